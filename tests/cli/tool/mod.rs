//! The checks around a tool call.

mod agents;
mod allow_files;
mod command_guard;
mod edit_guard;
mod gitignore_hint;
mod model_routing;
mod own_words;
mod quota;
mod scan_throttle;
mod ship_it;
mod swarm_guard;

use serde_json::{Value, json};

use crate::home::{Home, Run, bash, before};

/// The main thread of an interactive Claude Code session, with its own temp directory in `~/../temp`.
fn attended() -> Home {
    let home = Home::new().with("CLAUDE_CODE_ENTRYPOINT", "cli");
    let temp = home.path.with_file_name("temp");
    std::fs::create_dir(&temp).unwrap();
    home.with("TMPDIR", temp.to_str().unwrap())
}

fn with(mut event: Value, key: &str, value: impl Into<Value>) -> Value {
    event[key] = value.into();
    event
}

fn write(path: &str) -> Value {
    before("Write", &json!({"file_path": path, "content": "x"}))
}

fn spawn(prompt: &str, model: Option<&str>) -> Value {
    before("Agent", &json!({"description": "job", "prompt": prompt, "model": model}))
}

/// The event as Codex sends it, in a session that was started from `source`.
fn on_codex(home: &Home, source: &str, event: Value) -> Value {
    let heading = json!({"type": "session_meta", "payload": {"source": source}});
    let rollout = home.write(format!("../rollout-{source}.jsonl"), format!("{heading}\n"));
    with(with(event, "turn_id", "turn-1"), "transcript_path", rollout.to_str())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Said {
    Nothing,
    Advice,
    Block,
}

#[track_caller]
fn said(run: &Run) -> Said {
    match (run.block(), run.advice()) {
        (Some(_), _) => Said::Block,
        (_, Some(_)) => Said::Advice,
        _ => Said::Nothing,
    }
}

/// Each line of `cases` must get this answer from the check. All that do not are reported.
#[track_caller]
fn expect_each(home: &Home, check: &str, expected: Said, event: impl Fn(&str) -> Value, cases: &str) {
    let cases = cases.lines().map(str::trim).filter(|case| !case.is_empty());
    let wrong: Vec<_> = cases.filter(|case| said(&home.check(check, event(case))) != expected).collect();
    assert!(wrong.is_empty(), "{check} should have said {expected:?} to {wrong:#?}");
}

#[track_caller]
fn expect_commands(home: &Home, check: &str, expected: Said, commands: &str) {
    expect_each(home, check, expected, bash, commands);
}
