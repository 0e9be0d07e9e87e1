//! The Anthropic Messages API.

use serde_json::{Value, json};

use super::Claude;
use crate::harness::client::{Api, header};
use crate::harness::script::{Action, Reply};
use crate::harness::turn::Thread;

/// Only its wording tells a request for a summary from any other.
const COMPACTION_PHRASES: [&str; 2] = ["<summary>", "TEXT ONLY"];

impl Api for Claude {
    fn endpoint(&self) -> &'static str {
        "/v1/messages"
    }

    fn thread(&self, http: &tiny_http::Request, body: &Value) -> Thread {
        let messages = body["messages"].as_array().unwrap();
        let latest = messages.iter().rfind(|message| message["role"] == "user").unwrap().to_string();
        if body["tools"].as_array().is_none_or(Vec::is_empty) {
            Thread::Side
        } else if COMPACTION_PHRASES.iter().all(|phrase| latest.contains(phrase)) {
            Thread::Compaction
        } else if header(http, "x-claude-code-agent-id").is_some() {
            Thread::Subagent
        } else {
            Thread::Main
        }
    }

    fn events(&self, reply: &Reply, id: &str, model: &Value) -> Vec<Value> {
        let Block { start, delta, stop_reason } = Block::of(&reply.action, id);
        let usage = json!({"input_tokens": reply.input_tokens, "output_tokens": 20});
        let message = json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model,
            "content": [], "usage": usage,
        });
        vec![
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": start}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]
    }
}

/// A content block, which is streamed as an empty one and then its filling.
struct Block {
    start: Value,
    delta: Value,
    stop_reason: &'static str,
}

impl Block {
    fn of(action: &Action, id: &str) -> Self {
        match action {
            Action::Say(text) => Self::text(text),
            Action::Shell(command) => Self::tool(id, "Bash", &json!({"command": command})),
            Action::Write { path, content } => {
                Self::tool(id, "Write", &json!({"file_path": path, "content": content}))
            }
            Action::Spawn { task } => {
                let input = json!({"description": task, "prompt": task, "subagent_type": "general-purpose", "model": "sonnet"});
                Self::tool(id, "Agent", &input)
            }
            Action::AddTask { subject } => {
                Self::tool(id, "TaskCreate", &json!({"subject": subject, "description": subject}))
            }
            // There is no tool for this: the client wakes the model when the subagent ends.
            Action::AwaitSubagent => Self::text("Waiting for the subagent."),
        }
    }

    fn text(text: &str) -> Self {
        Self {
            start: json!({"type": "text", "text": ""}),
            delta: json!({"type": "text_delta", "text": text}),
            stop_reason: "end_turn",
        }
    }

    fn tool(id: &str, name: &str, input: &Value) -> Self {
        Self {
            start: json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            delta: json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            stop_reason: "tool_use",
        }
    }
}
