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
    SessionEnd,
    Prompt(&'static str),
    PreShell(&'static str),
    /// A Python file, by a subagent, since a main thread is told to delegate it.
    PreWrite(&'static str),
    PreRead,
    PreSpawn,
    PostShell {
        command: &'static str,
        output: &'static str,
    },
    PostWrite(&'static str),
    FailedShell,
    /// With the model's last message.
    Stop(&'static str),
    SubagentStart,
    SubagentStop,
    TaskCompleted,
    PreCompact,
    Statusline,
    /// No event, but a command line.
    Verb(&'static str),
}

/// Where and when an event happens.
pub struct Setting<'a> {
    pub host: Host,
    pub project: &'a Path,
    pub transcript: &'a Path,
    pub session: usize,
    /// Makes each prompt and tool call a new one, which a hook cannot drop as already seen.
    pub call: usize,
    /// How many times the event's text is repeated.
    pub scale: usize,
}

/// An id in the form that both clients use.
pub fn uuid(number: usize) -> String {
    format!("01a2d74b-24db-7341-ab99-{number:012x}")
}

impl Event {
    /// Whether Codex sends it too.
    pub fn is_shared(self) -> bool {
        !matches!(
            self,
            Self::PreRead | Self::FailedShell | Self::TaskCompleted | Self::Statusline | Self::Verb(_)
        )
    }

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
        let scaled = |text: &str| text.repeat(setting.scale);
        let agent = format!("a{}", setting.call);
        match self {
            Self::Verb(_) => json!({}),
            Self::Statusline => crate::statusline::fields(setting.project, setting.call),
            Self::SessionStart => json!({"hook_event_name": "SessionStart", "source": "startup"}),
            Self::SessionEnd => json!({"hook_event_name": "SessionEnd", "reason": "other"}),
            Self::Prompt(prompt) => json!({"hook_event_name": "UserPromptSubmit", "prompt": scaled(prompt)}),
            Self::PreShell(command) => setting.shell("PreToolUse", &scaled(command)),
            Self::PreWrite(content) => setting.write("PreToolUse", &scaled(content)),
            Self::PostWrite(content) => setting.write("PostToolUse", &scaled(content)),
            Self::PreRead => setting.call("PreToolUse", "Read", &json!({"file_path": "src/lib.rs"})),
            Self::PreSpawn => setting.spawn(),
            Self::PostShell { command, output } => {
                let mut fields = setting.shell("PostToolUse", command);
                fields["tool_response"] = match setting.host {
                    Host::Claude => json!({"stdout": scaled(output), "stderr": "", "interrupted": false}),
                    Host::Codex => scaled(output).into(),
                };
                fields
            }
            Self::FailedShell => {
                let mut fields = setting.shell("PostToolUseFailure", "ls docs");
                fields["error"] = "Exit code 2\nls: cannot access 'docs': No such file or directory".into();
                fields
            }
            Self::Stop(message) => {
                json!({"hook_event_name": "Stop", "last_assistant_message": scaled(message)})
            }
            Self::SubagentStart => {
                json!({"hook_event_name": "SubagentStart", "agent_id": agent, "agent_type": "general-purpose"})
            }
            Self::SubagentStop => json!({
                "hook_event_name": "SubagentStop", "agent_id": agent, "agent_type": "general-purpose",
                "last_assistant_message": "The parser is in src/lib.rs.",
            }),
            Self::TaskCompleted => {
                json!({"hook_event_name": "TaskCompleted", "task_id": setting.call, "task_subject": "Fix the parser"})
            }
            Self::PreCompact => json!({"hook_event_name": "PreCompact", "trigger": "auto"}),
        }
    }
}

impl Setting<'_> {
    fn call(&self, event: &str, tool: &str, input: &Value) -> Value {
        let id = format!("call_{}", self.call);
        json!({"hook_event_name": event, "tool_name": tool, "tool_input": input, "tool_use_id": id})
    }

    fn shell(&self, event: &str, command: &str) -> Value {
        self.call(event, "Bash", &json!({"command": command}))
    }

    fn write(&self, event: &str, content: &str) -> Value {
        let path = self.project.join("src/list.py");
        let mut fields = match self.host {
            Host::Claude => self.call(event, "Write", &json!({"file_path": path, "content": content})),
            Host::Codex => {
                let added: String = content.lines().flat_map(|line| ["+", line, "\n"]).collect();
                let text =
                    format!("*** Begin Patch\n*** Add File: {}\n{added}*** End Patch\n", path.display());
                self.call(event, "apply_patch", &json!({"command": text}))
            }
        };
        fields["agent_id"] = "a1".into();
        fields
    }

    fn spawn(&self) -> Value {
        let job = "Find out why the parser rejects a trailing comma, and propose a fix.";
        let (tool, input) = match self.host {
            Host::Claude => {
                ("Agent", json!({"description": "Study the parser", "prompt": job, "model": "sonnet"}))
            }
            Host::Codex => ("spawn_agent", json!({"task_name": "study_parser", "message": job})),
        };
        self.call("PreToolUse", tool, &input)
    }
}
