//! Made-up events, for self-tests, `explain` and the reference pages.

use std::path::Path;

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug)]
pub enum Sample<'a> {
    SessionStart,
    SubagentStart,
    Shell(&'a str),
    Ran { command: &'a str, output: &'a str, exit_code: i32 },
    Reply(&'a str),
}

impl Sample<'_> {
    /// The payload that Claude Code would send as the `number`th event of a session.
    pub fn payload(self, session: &str, number: usize, cwd: &Path) -> Value {
        let shell = |command| json!({"tool_name": "Bash", "tool_input": {"command": command}});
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
        };
        payload["hook_event_name"] = name.into();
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
            Self::Ran { command, output, exit_code } => {
                format!("`{command}` prints `{}` and exits {exit_code}", output.replace('\n', " "))
            }
            Self::Reply(text) => format!("the agent ends with \"{text}\""),
        }
    }
}
