//! The two Stop gates.

use std::fs;

use serde_json::{Value, json};

use super::stand_in::uuid;
use super::swarm::{Swarm, Terminal, ack};
use crate::transcript::{prompt, stop, stop_again};

fn parent_gate(primary: &Terminal) -> Option<String> {
    primary.check("devswarm-parent-gate", stop("Done.")).block()
}

fn child_gate(child: &Terminal) -> Option<String> {
    child.check("devswarm-child-gate", stop("Done.")).block()
}

fn age_mail(swarm: &Swarm, minutes: i64) {
    swarm.sql(&format!("UPDATE messages SET ts = ts - {}", minutes * 60_000));
}

#[test]
fn every_count_agrees_and_each_block_is_cleared_by_its_own_command() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary().in_app(&uuid(0)), swarm.child("kid").in_app("kid"));
    child.ok("send --to-primary --question --message 'which port?'");
    child.ok("send --to-primary --message 'also this'");
    let shown = primary.check("devswarm-parent-inbox", prompt("go on")).advice().unwrap();
    let block = parent_gate(&primary).unwrap();
    for text in [&shown, &block] {
        assert!(
            text.contains("2 unread messages") && text.find("which port?") < text.find("2 unread"),
            "{text}"
        );
    }
    assert!(
        primary
            .run("inbox tick --quiet")
            .stdout
            .contains(": unread 2, known true, meshGap false, watcherArmed false\n")
    );
    assert_eq!(primary.ok("roster --json")["workspaces"][0]["directUnread"], 2);
    assert!(primary.check("devswarm-parent-gate", stop_again("Done.")).block().is_none());
    primary.obey(&block);
    assert_eq!(parent_gate(&primary), None);

    child.check("hook", prompt("go on"));
    let block = child_gate(&child).unwrap();
    assert!(block.contains("1 unread message") && block.contains("heard nothing"), "{block}");
    child.obey(&block);
    assert_eq!(child_gate(&child), None);
}

#[test]
fn new_mail_never_renews_a_budget_and_a_cleared_cause_does() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary().in_app(&uuid(0)), swarm.child("kid").in_app("kid"));
    let rounds = |gate: fn(&Terminal) -> Option<String>, gated, sender: &Terminal, to: &str| -> Vec<String> {
        (0..5)
            .filter_map(|_| {
                sender.ok(&format!("send {to} --message more")).get("ok").and_then(|_| gate(gated))
            })
            .collect()
    };
    let blocks = rounds(parent_gate, &primary, &child, "--to-primary");
    assert_eq!(
        blocks.iter().map(|block| block.contains("tell the user")).collect::<Vec<_>>(),
        [false, false, true]
    );
    primary.ok("inbox ack");
    assert_eq!(parent_gate(&primary), None);
    swarm.home.set("devswarm.parentGateCap", "4");
    assert_eq!(rounds(parent_gate, &primary, &child, "--to-primary").len(), 4);

    // Another kind of cause has a budget of its own.
    child.ok("send --to-primary --question --message why");
    assert!(parent_gate(&primary).is_some_and(|block| block.contains("why") && !block.contains("unread")));
    assert_eq!(rounds(child_gate, &child, &primary, "--to kid").len(), 2);
}

#[test]
fn a_read_excuses_its_own_mail_for_a_while_and_a_question_still_holds() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary().in_app(&uuid(0)), swarm.child("kid"));
    child.ok("send --to-primary --message hi");
    let read = primary.ok("inbox read-primary");
    assert_eq!(parent_gate(&primary), None);
    swarm.sql("UPDATE receipts SET at = at - 600001");
    assert_eq!(parent_gate(&primary.with("ANTIHALL_DEVSWARM_DRAIN_TTL_MS", "3600000")), None);
    assert!(parent_gate(&primary).is_some());
    primary.ok(&ack(&read));

    child.ok("send --to-primary --question --message why");
    primary.ok("inbox ack");
    assert!(parent_gate(&primary).is_some());
    swarm.home.set("devswarm.parentReplyTracker", "false");
    assert_eq!(parent_gate(&primary), None);
}

#[test]
fn a_child_holds_the_primary_when_it_neglects_mail_is_stale_or_waits_on_a_human() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let (primary, child) = (swarm.primary().in_app(&uuid(0)), swarm.child("kid").in_app("kid"));
    let transcript = swarm.home.write("../kid.jsonl", "");
    child.check(
        "devswarm-child-turn",
        json!({"hook_event_name": "UserPromptSubmit", "prompt": "go", "transcript_path": transcript}),
    );
    let did = |minutes_ago: i64, tool: &str, input: Value, is_answered: bool| {
        let at = (chrono::Utc::now() - chrono::Duration::minutes(minutes_ago)).to_rfc3339();
        let call = json!({"type": "assistant", "timestamp": at, "message": {"content": [{"type": "tool_use", "id": "c", "name": tool, "input": input}]}});
        let result = json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "c", "content": ""}]}});
        fs::write(&transcript, if is_answered { format!("{call}\n{result}\n") } else { format!("{call}\n") })
            .unwrap();
    };
    // Each look is a new session's, so that no budget runs out.
    let look = |primary: &Terminal| {
        let event = json!({"hook_event_name": "Stop", "last_assistant_message": "", "session_id": fastrand::u64(..).to_string()});
        primary.check("devswarm-parent-gate", event).block()
    };
    let spared_by = |name: &str, value: &str| assert_eq!(look(&primary.with(name, value)), None, "{name}");
    let held_by = |words: &str| {
        let block = look(&primary).unwrap_or_default();
        assert!(block.contains(words) && block.is_empty() == words.is_empty(), "{words:?} in {block:?}");
    };

    primary.ok("send --to kid --message hi");
    held_by("");
    age_mail(&swarm, 2);
    held_by("kid has left 1 unread message");
    spared_by("ANTIHALL_DEVSWARM_PARENT_GATE_NEGLECT_MIN_UNREAD", "1");
    spared_by("ANTIHALL_DEVSWARM_PARENT_GATE_NEGLECT_GRACE_MIN", "30");
    did(1, "Bash", json!({"command": "anti-hall devswarm inbox tick --quiet | head"}), true);
    held_by("has left");
    did(1, "Bash", json!({"command": "cargo test"}), false);
    held_by("");
    assert_eq!(parent_gate(&primary), None);
    assert!(
        primary.check("devswarm-parent-inbox", prompt("go on")).advice().unwrap().contains("kid is busy")
    );
    age_mail(&swarm, 60);
    held_by("has left");
    spared_by("ANTIHALL_DEVSWARM_PARENT_GATE_BUSY_MAX_AGE_MIN", "90");

    child.ok("inbox ack");
    for (minutes, tool) in [(0, "AskUserQuestion"), (0, "ExitPlanMode"), (6, "Bash")] {
        did(minutes, tool, json!({"command": "make", "questions": [{"question": "which?"}]}), false);
        held_by("waiting on a human");
    }
    assert_eq!(primary.ok("roster --json")["workspaces"][1]["hints"], json!(["waiting-on-human"]));
    spared_by("ANTIHALL_DEVSWARM_PARENT_GATE_BUSY_FRESH_MIN", "30");
    did(6, "Bash", json!({"command": "make"}), true);
    held_by("");

    swarm.sql("UPDATE workspaces SET verdict = '\"escalated\"' WHERE id = 'kid'");
    held_by("kid is escalated");
    app.add_builder("kid", "kid", &child.dir);
    app.sql("UPDATE builders SET lastSelectedAt = createdAt WHERE id = 'kid'", []);
    held_by("");
    app.sql("UPDATE builders SET lastSelectedAt = NULL", []);
    app.archive("kid");
    held_by("");
}

#[test]
fn an_unknown_count_holds_only_the_primary_and_only_within_the_cap() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.at("").in_app(&uuid(0)), swarm.worktree("kid").in_app("kid"));
    swarm.home.write(swarm.store_path(), "junk".repeat(500));
    let blocks: Vec<_> = (0..5).filter_map(|_| parent_gate(&primary)).collect();
    assert!(blocks.len() == 3 && blocks[0].contains("unread count is unknown"), "{blocks:?}");
    let run = child.check("devswarm-child-gate", stop("Done."));
    assert!(run.block().is_none() && run.notice().unwrap().contains("damaged"));
    assert_eq!(parent_gate(&child), None);
}

#[test]
fn a_child_reports_each_turn_unless_the_turn_was_an_empty_tick() {
    let (swarm, app) = Swarm::with_app("2.5.7");
    let child = swarm.worktree("feature").in_app(&uuid(1));
    app.add_builder(&uuid(1), "feature", &child.dir);
    for excuse in ["send --broadcast --message hi", "inbox tick"] {
        child.check("devswarm-child-turn", prompt(excuse));
        child.ok("heartbeat");
        assert!(child_gate(&child).unwrap().contains("heard nothing"));
        child.ok(excuse);
        assert_eq!(child_gate(&child), None);
    }

    app.post("main", "feature", "native");
    assert_eq!(child_gate(&child.with("ANTIHALL_DEVSWARM_CHILD_GATE_STRICT", "0")), None);
    let block = child_gate(&child).unwrap();
    assert!(app.calls("read-messages").is_empty(), "a hook changes nothing in the app");
    child.obey(&block);
    child.ok("inbox ack");
    assert_eq!(child_gate(&child), None);

    child.check("devswarm-child-turn", prompt("again"));
    app.archive(&uuid(1));
    assert_eq!(child_gate(&child), None);
    assert!(child_gate(&child.with("ANTIHALL_DEVSWARM_ARCHIVED_CHILD_STOP", "0")).is_some());
}

#[test]
fn a_missing_schedule_is_mentioned_once() {
    let swarm = Swarm::new();
    let child = swarm.child("kid").in_app("kid");
    swarm.sql("UPDATE workspaces SET registered_at = registered_at - 7200000");
    assert!(child_gate(&child).unwrap().contains("CronCreate"));
    assert!(!child_gate(&child).unwrap().contains("CronCreate"));

    let patient =
        swarm.child("patient").in_app("patient").with("ANTIHALL_DEVSWARM_CRON_MISSING_WARN_MIN", "180");
    swarm.sql("UPDATE workspaces SET registered_at = registered_at - 7200000");
    assert!(!child_gate(&patient).unwrap().contains("CronCreate"));
}
