//! Codex, whose exit codes are only in its rollout.

use serde_json::{Value, json};

use super::{CLAIM, GREEN};
use crate::home::Home;
use crate::transcript::{Transcript, stop};

pub fn rollout<'a>(home: &'a Home, name: &str) -> Transcript<'a> {
    let path = home.write(format!("../.codex/sessions/2027/01/02/rollout-{name}.jsonl"), "");
    let rollout = Transcript { home, path };
    rollout.row(json!({"type": "session_meta", "payload": {"cwd": home.project, "source": "cli"}}));
    item(&rollout, &json!({"type": "UserMessage", "content": [{"text": "Fix it."}]}));
    rollout
}

pub fn item(rollout: &Transcript, item: &Value) {
    rollout.row(json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}));
}

/// Records a command, and returns the event that follows it.
fn execute(rollout: &Transcript, command: &str, exit_code: i32, output: &str) -> Value {
    let argv = ["bash", "-lc", command];
    item(
        rollout,
        &json!({"type": "CommandExecution", "id": command, "command": argv, "exit_code": exit_code, "aggregated_output": output}),
    );
    json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": command, "tool_input": {"command": command}, "tool_response": output})
}

#[test]
fn a_silent_failure_is_known_from_the_rollout() {
    let home = Home::new();
    let session = rollout(&home, "main");
    let advice = session.send("hook", execute(&session, "make build", 2, "")).advice().unwrap();
    assert!(advice.contains("anti-hall-root-cause"), "{advice}");

    let reply = session.send("claim-guard", stop("The build succeeds."));
    assert!(reply.block().unwrap().contains("exit 2"));
    assert_eq!(reply.json().get("hookSpecificOutput"), None);
}

#[test]
fn a_patch_makes_a_run_stale_until_a_subagent_repeats_it() {
    let home = Home::new();
    let session = rollout(&home, "main");
    execute(&session, "pytest", 0, GREEN);
    let change = json!({"type": "update", "unified_diff": "@@\n-a = 1\n+a = 2\n"});
    item(
        &session,
        &json!({"type": "FileChange", "id": "p", "changes": {home.project.join("src/app.py").to_str().unwrap(): change}}),
    );
    assert!(session.send("claim-guard", stop(CLAIM)).block().unwrap().contains("src/app.py changed"));

    let worker = rollout(&home, "worker");
    worker
        .send("hook", json!({"hook_event_name": "SubagentStart", "agent_id": "w", "agent_type": "default"}))
        .ok();
    execute(&worker, "pytest -q", 0, GREEN);
    assert!(session.send("claim-guard", stop(CLAIM)).notice().unwrap().contains("pytest -q: 41 passed"));
}
