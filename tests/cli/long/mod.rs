//! Long sessions: repeated text, tasks and handovers.

mod auto_handover;
mod handover;
mod prompts;
mod tasks;
mod trail;

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::home::Home;
use crate::transcript::Transcript;

impl Transcript<'_> {
    fn created(&self, id: u32, fields: &Value) -> &Self {
        self.call("TaskCreate", fields, &format!("Task #{id} created successfully"), &json!({}))
    }

    fn task(&self, id: u32, subject: &str) -> &Self {
        self.created(id, &json!({"subject": subject}))
    }

    fn updated(&self, id: u32, mut fields: Value) -> &Self {
        fields["taskId"] = id.to_string().into();
        self.call("TaskUpdate", &fields, "Updated task", &json!({}))
    }

    fn status(&self, id: u32, status: &str) -> &Self {
        self.updated(id, json!({"status": status}))
    }

    fn used(&self, tokens: u64) -> &Self {
        let usage = json!({"input_tokens": 10, "cache_read_input_tokens": tokens - 10});
        self.row(json!({"type": "assistant", "message": {"model": "model-1", "content": "Working.", "usage": usage}}))
    }

    fn compacted(&self, trigger: &str, tokens: u64) -> &Self {
        let metadata = json!({"trigger": trigger, "preTokens": tokens});
        self.row(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": metadata}))
    }
}

fn start(source: &str) -> Value {
    json!({"hook_event_name": "SessionStart", "source": source})
}

/// Dates a file back, making it if it is missing.
fn age(home: &Home, path: &str, hours: u64) {
    let path = home.write(path, std::fs::read(home.project.join(path)).unwrap_or_default());
    std::fs::File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
}
