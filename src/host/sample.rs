//! Made-up events, for self-tests, `explain` and the reference pages.

use std::path::Path;

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug)]
pub enum Sample<'a> {
    SessionStart,
    SubagentStart,
    Shell(&'a str),
    Ran {
        command: &'a str,
        output: &'a str,
        exit_code: i32,
    },
    Reply(&'a str),
    Prompt(&'a str),
    /// `path` is from the project's root.
    Write {
        path: &'a str,
        content: &'a str,
    },
    Spawn {
        prompt: &'a str,
        model: Option<&'a str>,
    },
    Ask(&'a str),
    /// Any other event: what happens, and its payload's own fields as JSON.
    Other {
        what: &'a str,
        payload: &'a str,
    },
}

impl Sample<'_> {
    /// The payload that Claude Code would send as the `number`th event of a session.
    pub fn payload(self, session: &str, number: usize, cwd: &Path) -> Value {
        let shell = |command| json!({"tool_name": "Bash", "tool_input": {"command": command}});
        let before = |tool, input: Value| ("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
        let (name, mut payload) = match self {
            Self::SessionStart => ("SessionStart", json!({"source": "startup"})),
            Self::SubagentStart => {
                ("SubagentStart", json!({"agent_id": "sample", "agent_type": "general-purpose"}))
            }
            Self::Shell(command) => ("PreToolUse", shell(command)),
            Self::Ran { command, output, exit_code } => {
                let mut payload = shell(command);
                if exit_code == 0 {
                    payload["tool_response"] = json!({"stdout": output});
                    ("PostToolUse", payload)
                } else {
                    payload["error"] = format!("Exit code {exit_code}\n{output}").into();
                    ("PostToolUseFailure", payload)
                }
            }
            Self::Reply(text) => ("Stop", json!({"last_assistant_message": text})),
            Self::Prompt(text) => ("UserPromptSubmit", json!({"prompt": text})),
            Self::Write { path, content } => {
                before("Write", json!({"file_path": cwd.join(path).to_string_lossy(), "content": content}))
            }
            Self::Spawn { prompt, model } => {
                before("Agent", json!({"description": prompt, "prompt": prompt, "model": model}))
            }
            Self::Ask(question) => before("AskUserQuestion", json!({"questions": [{"question": question}]})),
            Self::Other { payload, .. } => ("", serde_json::from_str(payload).unwrap_or_default()),
        };
        if !name.is_empty() {
            payload["hook_event_name"] = name.into();
        }
        // An example's setup can write it.
        payload["transcript_path"] = cwd.with_file_name("transcript.jsonl").to_string_lossy().into();
        payload["session_id"] = session.into();
        payload["tool_use_id"] = format!("call-{number}").into();
        payload["cwd"] = cwd.to_string_lossy().into();
        payload
    }

    /// What happens, in Markdown.
    pub fn describe(self) -> String {
        match self {
            Self::SessionStart => "a session starts".to_owned(),
            Self::SubagentStart => "a subagent starts".to_owned(),
            Self::Shell(command) => format!("the agent calls `{command}`"),
            Self::Ran { command, output: "", exit_code } => format!("`{command}` exits {exit_code}"),
            Self::Ran { command, output, exit_code } => {
                format!("`{command}` prints `{}` and exits {exit_code}", output.replace('\n', " "))
            }
            Self::Prompt(text) => format!("the user types \"{text}\""),
            Self::Write { path, content } => {
                format!("the agent writes `{}` to `{path}`", content.trim().replace('\n', "; "))
            }
            Self::Spawn { prompt, model } => {
                format!("the agent spawns \"{prompt}\" on {}", model.unwrap_or("its own model"))
            }
            Self::Ask(question) => format!("the agent asks \"{question}\""),
            Self::Other { what, .. } => what.to_owned(),
            Self::Reply(text) => format!("the agent ends with \"{text}\""),
        }
    }
}
