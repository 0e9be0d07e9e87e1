//! What the model was shown.

use serde_json::Value;

/// Who made a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thread {
    Main,
    Subagent,
    /// The client wants a summary to replace the conversation.
    Compaction,
    /// The client's own errands, such as naming the session.
    Side,
}

pub struct Request {
    pub(super) thread: Thread,
    pub(super) id: String,
    pub(super) body: Value,
}

impl Request {
    pub fn shows(&self, text: &str) -> bool {
        self.count(text) > 0
    }

    /// Whether the model could call this tool: Claude Code lists it by name, and Codex declares it for scripts.
    pub fn offers(&self, tool: &str) -> bool {
        self.shows(&format!("\n{tool}\n")) || self.shows(&format!("{tool}(args"))
    }

    /// How often `text` occurs anywhere in the request: instructions, messages and tool results.
    pub fn count(&self, text: &str) -> usize {
        occurrences(&self.body, text)
    }
}

fn occurrences(value: &Value, text: &str) -> usize {
    match value {
        Value::String(string) => string.matches(text).count(),
        Value::Array(items) => items.iter().map(|item| occurrences(item, text)).sum(),
        Value::Object(fields) => fields.values().map(|field| occurrences(field, text)).sum(),
        _ => 0,
    }
}

/// The requests that one prompt led to.
#[derive(Default)]
pub struct Turn {
    pub(super) requests: Vec<Request>,
}

impl Turn {
    /// The main thread's requests, in order. Request `n + 1` holds the result of reply `n`.
    pub fn main(&self) -> Vec<&Request> {
        self.by(Thread::Main)
    }

    pub fn subagent(&self) -> Vec<&Request> {
        self.by(Thread::Subagent)
    }

    pub fn was_compacted(&self) -> bool {
        !self.by(Thread::Compaction).is_empty()
    }

    fn by(&self, thread: Thread) -> Vec<&Request> {
        self.requests.iter().filter(|request| request.thread == thread).collect()
    }
}
