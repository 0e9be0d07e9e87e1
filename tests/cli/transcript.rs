//! A Claude Code transcript, written line by line as a session goes on.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::home::{Home, Run, SESSION};

static CALLS: AtomicUsize = AtomicUsize::new(0);

pub struct Transcript<'a> {
    pub home: &'a Home,
    pub path: PathBuf,
}

impl<'a> Transcript<'a> {
    /// It opens with one prompt.
    pub fn new(home: &'a Home) -> Self {
        let transcript =
            Self { home, path: home.write(format!("../.claude/projects/project/{SESSION}.jsonl"), "") };
        transcript.prompt("Please fix it.");
        transcript
    }

    /// The transcript of one of this session's subagents.
    pub fn subagent(&self, id: &str) -> Self {
        let path = self.path.with_extension("").join(format!("subagents/agent-{id}.jsonl"));
        Self { home: self.home, path: self.home.write(path, "") }
    }

    pub fn append(&self, text: &str) -> &Self {
        OpenOptions::new().append(true).open(&self.path).unwrap().write_all(text.as_bytes()).unwrap();
        self
    }

    pub fn row(&self, mut row: Value) -> &Self {
        // Times order the lines of different files, so no two may share one.
        std::thread::sleep(std::time::Duration::from_millis(2));
        let object = row.as_object_mut().unwrap();
        object.entry("timestamp").or_insert(chrono::Utc::now().to_rfc3339().into());
        object.entry("cwd").or_insert(json!(self.home.project));
        self.append(&format!("{row}\n"))
    }

    pub fn prompt(&self, text: &str) -> &Self {
        self.row(json!({"type": "user", "message": {"content": text}}))
    }

    pub fn say(&self, text: &str) -> &Self {
        self.row(json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}))
    }

    /// A call and its result. `detail` is the result as hooks see it, and a string for an error.
    pub fn call(&self, tool: &str, input: &Value, shown: &str, detail: &Value) -> &Self {
        let id = format!("toolu_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let call = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": shown, "is_error": detail.is_string()});
        self.row(json!({"type": "assistant", "message": {"content": [call]}}));
        self.row(json!({"type": "user", "message": {"content": [result]}, "toolUseResult": detail}))
    }

    pub fn ran(&self, command: &str, exit_code: i32, output: &str) -> &Self {
        let input = json!({"command": command});
        match exit_code {
            0 => self.call("Bash", &input, output, &json!({"stdout": output})),
            _ => self.call("Bash", &input, &format!("Exit code {exit_code}\n{output}"), &json!("Error")),
        }
    }

    pub fn replaced(&self, path: &str, old: &str, new: &str) -> &Self {
        let input = json!({"file_path": self.home.project.join(path), "old_string": old, "new_string": new});
        self.call("Edit", &input, "The file has been updated.", &json!({}))
    }

    pub fn edited(&self, path: &str) -> &Self {
        self.replaced(path, "x = 1", "x = 2")
    }

    /// A subagent that is launched in the background.
    pub fn launched(&self, id: &str, description: &str) -> &Self {
        let input = json!({"description": description, "prompt": description});
        self.call(
            "Agent",
            &input,
            "Async agent launched successfully.",
            &json!({"isAsync": true, "agentId": id}),
        )
    }

    /// Word that a background agent or command has ended.
    pub fn notified(&self, id: &str, status: &str) -> &Self {
        self.prompt(&format!(
            "<task-notification><task-id>{id}</task-id><status>{status}</status></task-notification>"
        ))
    }

    /// Sends an event of this session to one check, or with `hook` to all.
    pub fn send(&self, check: &str, mut event: Value) -> Run {
        event["transcript_path"] = json!(self.path);
        self.home.check(check, event)
    }
}

pub fn stop(reply: &str) -> Value {
    json!({"hook_event_name": "Stop", "last_assistant_message": reply, "stop_hook_active": false})
}

/// A Stop that follows a block.
pub fn stop_again(reply: &str) -> Value {
    json!({"hook_event_name": "Stop", "last_assistant_message": reply, "stop_hook_active": true})
}

pub fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "prompt": text})
}

/// The event that follows a shell command.
pub fn ran(command: &str, exit_code: i32, output: &str) -> Value {
    let mut event = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    if exit_code == 0 {
        event["hook_event_name"] = "PostToolUse".into();
        event["tool_response"] = json!({"stdout": output});
    } else {
        event["hook_event_name"] = "PostToolUseFailure".into();
        event["error"] = format!("Exit code {exit_code}\n{output}").into();
    }
    event
}
