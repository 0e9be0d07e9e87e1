//! The JSON that each client writes to a hook.

use std::path::Path;

use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Host {
    Claude,
    Codex,
}

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Event {
    SessionStart,
    Prompt(&'static str),
    PreShell(&'static str),
    /// By a subagent, since a main thread is told to delegate it.
    PreWrite {
        path: &'static str,
        content: &'static str,
    },
    PostShell {
        command: &'static str,
        output: &'static str,
    },
    /// With the model's last message.
    Stop(&'static str),
    Statusline,
}

/// Where and when an event happens.
pub struct Setting<'a> {
    pub host: Host,
    pub project: &'a Path,
    pub transcript: &'a Path,
    pub session: usize,
    /// Makes each prompt and tool call a new one, which a hook cannot drop as already seen.
    pub call: usize,
}

/// An id in the form that both clients use.
pub fn uuid(number: usize) -> String {
    format!("01a2d74b-24db-7341-ab99-{number:012x}")
}

impl Event {
    pub fn payload(self, setting: &Setting) -> String {
        let mut payload = self.own_fields(setting);
        payload["session_id"] = uuid(setting.session).into();
        payload["transcript_path"] = json!(setting.transcript);
        payload["cwd"] = json!(setting.project);
        payload["permission_mode"] = "default".into();
        let (model, turn_field) = match setting.host {
            Host::Claude => ("claude-opus-5-6", "prompt_id"),
            Host::Codex => ("gpt-6.3-astra", "turn_id"),
        };
        if payload["model"].is_null() {
            payload["model"] = model.into();
        }
        if !matches!(self, Self::SessionStart) {
            payload[turn_field] = uuid(setting.call).into();
        }
        format!("{payload}\n")
    }

    fn own_fields(self, setting: &Setting) -> Value {
        let call = |event: &str, tool: &str, input: Value| {
            json!({
                "hook_event_name": event, "tool_name": tool, "tool_input": input,
                "tool_use_id": format!("call_{}", setting.call),
            })
        };
        let shell = |event, command: &str| call(event, "Bash", json!({"command": command}));
        match self {
            Self::Statusline => crate::statusline::fields(setting.project, setting.call),
            Self::SessionStart => json!({"hook_event_name": "SessionStart", "source": "startup"}),
            Self::Prompt(prompt) => json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}),
            Self::PreShell(command) => shell("PreToolUse", command),
            Self::PreWrite { path, content } => {
                let path = setting.project.join(path);
                let (tool, input) = match setting.host {
                    Host::Claude => ("Write", json!({"file_path": path, "content": content})),
                    Host::Codex => {
                        let added: String = content.lines().flat_map(|line| ["+", line, "\n"]).collect();
                        let text = format!(
                            "*** Begin Patch\n*** Add File: {}\n{added}*** End Patch\n",
                            path.display()
                        );
                        ("apply_patch", json!({"command": text}))
                    }
                };
                let mut fields = call("PreToolUse", tool, input);
                fields["agent_id"] = "a1".into();
                fields
            }
            Self::PostShell { command, output } => {
                let mut fields = shell("PostToolUse", command);
                fields["tool_response"] = match setting.host {
                    Host::Claude => {
                        json!({"stdout": output, "stderr": "", "interrupted": false, "isImage": false})
                    }
                    Host::Codex => output.into(),
                };
                fields
            }
            Self::Stop(message) => {
                json!({"hook_event_name": "Stop", "stop_hook_active": false, "last_assistant_message": message})
            }
        }
    }
}
