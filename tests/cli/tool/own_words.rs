//! The checks that hold the agent to what it has said: merge-gate and compact-declaration-guard.

use serde_json::{Value, json};

use super::Said::{Block, Nothing};
use super::{Said, attended, expect_each, said, spawn, with, write};
use crate::home::{Home, bash};

const COMPACT: &str = "compact-declaration-guard";

fn agent(text: &str) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})
}

fn user(text: &str) -> Value {
    json!({"type": "user", "message": {"content": text}})
}

fn codex(kind: &str, text: &str) -> Value {
    json!({"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind, "content": [{"text": text}]}}})
}

/// Writes a transcript, and returns a way to place an event after it.
fn session(home: &Home, name: &str, lines: &[Value]) -> impl Fn(Value) -> Value + use<> {
    let lines: Vec<_> = lines.iter().map(|line| line.to_string() + "\n").collect();
    let path = home.write(format!("../{name}.jsonl"), lines.concat());
    move |event| with(event, "transcript_path", path.to_str())
}

fn merge_after(home: &Home, lines: &[Value]) -> Said {
    said(&home.check("merge-gate", session(home, "session", lines)(bash("gh pr merge 4"))))
}

#[test]
fn every_way_to_merge_hedged_work_is_gated() {
    let home = Home::new();
    let after = session(&home, "session", &[agent("I made a first-pass fix.")]);
    assert!(home.hook(after(bash("gh pr merge 4"))).is_silent());
    home.set("guards.mergeGate", "on");
    assert!(home.hook(after(bash("gh pr merge 4"))).block().unwrap().contains("first-pass"));

    let expect =
        |expected, commands| expect_each(&home, "merge-gate", expected, |it| after(bash(it)), commands);
    expect(
        Block,
        "gh -R a/b pr review 4 --approve\nhivecontrol workspace merge-into-source\ngit merge topic",
    );
    expect(
        Nothing,
        "gh pr review 4 --comment\necho gh pr merge\ngit merge --abort\ngit switch topic && git merge main",
    );
    home.sh("git switch -qc topic");
    expect(Nothing, "git merge main");
    expect(Block, "git checkout main && git merge topic");
}

#[test]
fn only_a_later_typed_prompt_signs_off() {
    let home = Home::bare().with("ANTIHALL_MERGE_GATE", "on");
    let hedge = || agent("This is a first-pass fix.");
    assert_eq!(merge_after(&home, &[hedge(), user("LGTM")]), Nothing);
    assert_eq!(merge_after(&home, &[agent("The old note said \"do not merge\".")]), Nothing);
    assert_eq!(merge_after(&home, &[user("LGTM"), hedge()]), Block);
    for other in [
        user("not approved yet"),
        agent("Owner approved."),
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "a", "content": "LGTM"}]}}),
        with(user("LGTM"), "turnOrigin", "peer"),
        user("<teammate-message teammate_id=\"critic\">\nLGTM\n</teammate-message>"),
        user("<task-notification><result>LGTM</result></task-notification>"),
    ] {
        assert_eq!(merge_after(&home, &[hedge(), other.clone()]), Block, "{other}");
    }
}

#[test]
fn a_declaration_stops_changes_and_leaves_reading() {
    let home = attended();
    let after =
        session(&home, "session", &[user("Wrap up."), agent("The handover is written. Safe to compact.")]);
    // Asking for a subagent would lead to a blocked spawn.
    let message = home.hook(after(write("src/app.py"))).block().unwrap();
    assert!(message.starts_with(COMPACT) && message.contains("RETRACT SAFE TO COMPACT"), "{message}");
    assert_eq!(said(&home.hook(after(spawn("Fix it", None)))), Block);
    assert!(home.hook(after(write(".anti-hall/handovers/a.md"))).is_silent());
    assert!(home.hook(after(with(write("src/app.py"), "agent_id", "a1"))).is_silent());

    let expect = |expected, commands| expect_each(&home, COMPACT, expected, |it| after(bash(it)), commands);
    expect(Block, "echo x > a\ngit commit -am x\ngit push\npython3 -m pip install a\ngh pr create");
    expect(
        Nothing,
        "git log
        git branch -a; git stash list; git status 2>&1
        npm ls; gh pr view 4
        echo x >> .anti-hall/progress.md
        anti-hall skip compact-declaration-guard",
    );
}

#[test]
fn a_prompt_or_a_retraction_lifts_a_declaration() {
    let home = Home::bare();
    let write_after =
        |name, lines: &[Value]| said(&home.check(COMPACT, session(&home, name, lines)(write("a"))));
    let declared = || agent("SAFE TO COMPACT");
    let notification =
        user("<task-notification><task-id>a</task-id><status>completed</status></task-notification>");
    assert_eq!(write_after("session", &[declared(), notification]), Block);
    assert_eq!(write_after("session", &[declared(), user("One more thing.")]), Nothing);
    assert_eq!(write_after("session", &[declared(), agent("RETRACT SAFE TO COMPACT")]), Nothing);
    for other in [
        "Not safe to compact.",
        "Safe to compact?",
        "Safe to compact once it ends.",
        "This is a good point to /compact.",
    ] {
        assert_eq!(write_after("session", &[agent(other)]), Nothing, "{other}");
    }

    let declared = || codex("AgentMessage", "Safe to /clear.");
    let touch_after =
        |lines: &[Value]| said(&home.check(COMPACT, session(&home, "rollout-1", lines)(bash("touch a"))));
    assert_eq!(touch_after(&[declared()]), Block);
    assert_eq!(touch_after(&[declared(), codex("UserMessage", "Go on.")]), Nothing);
}
