//! The Responses API, as spoken by a model that calls its tools from JavaScript, which the default one does.

use serde_json::{Value, json};

use super::Codex;
use crate::harness::client::{Api, header};
use crate::harness::process::PATIENCE;
use crate::harness::script::{Action, Reply};
use crate::harness::turn::Thread;

impl Api for Codex {
    fn endpoint(&self) -> &'static str {
        "/v1/responses"
    }

    fn thread(&self, http: &tiny_http::Request, _: &Value) -> Thread {
        let metadata: Value = serde_json::from_str(header(http, "x-codex-turn-metadata").unwrap()).unwrap();
        if metadata["request_kind"] == "compaction" {
            Thread::Compaction
        } else if header(http, "x-openai-subagent").is_some() {
            Thread::Subagent
        } else if metadata["thread_source"] == "user" {
            Thread::Main
        } else {
            Thread::Side
        }
    }

    fn events(&self, reply: &Reply, id: &str, model: &Value) -> Vec<Value> {
        let tokens = reply.input_tokens;
        let usage = json!({"input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20});
        let response = json!({"id": format!("resp_{id}"), "model": model, "usage": usage});
        vec![
            json!({"type": "response.created", "response": response}),
            json!({"type": "response.output_item.done", "item": item(&reply.action, id)}),
            json!({"type": "response.completed", "response": response}),
        ]
    }
}

fn item(action: &Action, id: &str) -> Value {
    match action {
        Action::Say(text) => json!({
            "type": "message", "role": "assistant", "id": format!("msg_{id}"),
            "content": [{"type": "output_text", "text": text}],
        }),
        Action::Shell(command) => scripted_call(id, "exec_command", &json!({"cmd": command})),
        Action::Write { path, content } => {
            let added = content.lines().flat_map(|line| ["+", line, "\n"]).collect::<String>();
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n");
            scripted_call(id, "apply_patch", &patch.into())
        }
        Action::Spawn { task } => agent_call(
            id,
            "spawn_agent",
            &json!({"task_name": "task", "message": task, "fork_turns": "none"}),
        ),
        Action::AddTask { subject } => {
            scripted_call(id, "update_plan", &json!({"plan": [{"step": subject, "status": "pending"}]}))
        }
        Action::AwaitSubagent => agent_call(id, "wait_agent", &json!({"timeout_ms": PATIENCE.as_millis()})),
    }
}

fn scripted_call(id: &str, tool: &str, argument: &Value) -> Value {
    let code = format!("text(await tools.{tool}({argument}));");
    json!({"type": "custom_tool_call", "call_id": format!("call_{id}"), "name": "exec", "input": code})
}

fn agent_call(id: &str, tool: &str, arguments: &Value) -> Value {
    json!({
        "type": "function_call", "call_id": format!("call_{id}"), "namespace": "collaboration", "name": tool,
        "arguments": arguments.to_string(),
    })
}
