//! The checks that advise or record.

use serde_json::Value;

use super::RED;
use crate::home::{Home, SESSION};
use crate::transcript::{Transcript, prompt, ran, stop};

#[test]
fn a_mixed_run_is_pointed_out_once_a_turn() {
    let home = Home::new();
    let advice = |command, exit_code, output| {
        home.check("output-verify-guard", ran(command, exit_code, output)).advice()
    };

    assert!(advice("pytest | tail", 0, RED).unwrap().contains("1 failed, 40 passed"));
    assert_eq!(advice("pytest | tail", 0, "1 failed, 40 passed in 9.99s"), None);
    home.hook(prompt("Again.")).ok();
    assert!(advice("pytest", 1, RED).is_some());
    assert!(advice("go test ./...", 124, "ok  \texample.com/a\t0.2s").unwrap().contains("exit 124"));

    assert_eq!(
        advice("cargo test", 0, "test result: ok. 7 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out"),
        None
    );
    assert_eq!(advice("cat old.log", 0, "2 failed, 3 passed in 1.0s"), None);
}

#[test]
fn a_failure_asks_for_its_cause_once_a_turn_for_each_agent() {
    let home = Home::new();
    let advice = |event| home.check("failure-root-cause-nudge", event).advice();
    for answer in ["grep x README.md", "test -f x", "diff a b", "command -v x", "git diff --quiet"] {
        assert_eq!(advice(ran(answer, 1, "")), None, "{answer}");
    }
    let mut interrupted = ran("make", 2, "");
    interrupted["is_interrupt"] = true.into();
    assert_eq!(advice(interrupted), None);

    assert!(advice(ran("make", 2, "")).unwrap().contains("anti-hall:root-cause"));
    assert_eq!(advice(ran("make all", 2, "")), None);
    let mut workers = ran("make", 2, "");
    workers["agent_id"] = "a1".into();
    assert!(advice(workers).is_some());
}

#[test]
fn a_guess_is_sent_back_unless_it_is_labelled() {
    let home = Home::new();
    let block = |reply| home.check("speculation-guard", stop(reply)).block();
    assert_eq!(block("Probably DNS; I haven't checked."), None);
    assert_eq!(block("Inputs must be validated."), None);
    assert!(block("It's probably DNS.").unwrap().contains("\"probably\""));
}

#[test]
fn without_a_reply_in_the_payload_the_transcript_gives_it() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.say("It's probably DNS.");
    assert!(session.send("hook", serde_json::json!({"hook_event_name": "Stop"})).block().is_some());
}

#[test]
fn the_ledger_records_unsupported_figures_once_and_never_blocks() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let reply = "It took 2.5 s and touched 314 files in commit 9fceb02.";
    session.ran("time ./job", 0, "real 2.46").say(reply);
    for _ in 0..2 {
        assert!(session.send("claim-ledger", stop(reply)).is_silent());
    }

    let row: Value =
        serde_json::from_str(&home.read(format!("../.anti-hall/claim-ledger/{SESSION}.jsonl"))).unwrap();
    let kinds: Vec<_> =
        row["flags"].as_array().unwrap().iter().map(|flag| [&flag["cls"], &flag["kind"]]).collect();
    assert_eq!(kinds, [["hard", "count"], ["hard", "sha"]]);
    assert_eq!(row["tools_this_turn"], 1);
}
