//! Measuring the context, and asking for a handover in time.

use serde_json::json;

use super::handover::write_handover;
use crate::home::{Home, SESSION};
use crate::transcript::{Transcript, prompt, ran, stop};

fn known_window() -> Home {
    Home::new().with("ANTIHALL_CONTEXT_WINDOW_TOKENS", "100000")
}

fn at_prompt(session: &Transcript, text: &str) -> String {
    session
        .send("hook", prompt(text))
        .advice()
        .unwrap_or_default()
        .lines()
        .find(|line| line.starts_with("auto-handover"))
        .unwrap_or_default()
        .to_owned()
}

fn at_stop(session: &Transcript) -> String {
    session.send("hook", stop("That is all.")).block().unwrap_or_default()
}

#[test]
fn it_fires_once_at_whichever_event_sees_the_crossing_and_rearms() {
    let home = known_window();
    let session = Transcript::new(&home);
    assert_eq!(at_prompt(session.used(84_000), "Go on."), "");

    let mut workers = ran("ls", 0, "");
    workers["agent_id"] = "a1".into();
    assert!(session.used(86_000).send("hook", workers).is_silent());
    let advice = session.send("hook", ran("ls", 0, "")).advice().unwrap();
    assert!(
        advice.contains("86% (86k tokens)")
            && advice.contains("/session-1/HANDOVER.md")
            && advice.contains("/compact focus"),
        "{advice}"
    );
    assert_eq!(at_stop(&session) + &at_prompt(&session, "Go on."), "");

    assert!(at_prompt(session.used(91_000), "Go on.").contains("write a handover now"), "none was written");
    assert_eq!(at_prompt(session.compacted("manual", 91_000), "Go on."), "");
    assert!(at_stop(session.used(87_000)).contains("write a handover now"));
}

#[test]
fn an_unknown_window_gets_one_suggestion_and_a_compaction_makes_it_known() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let mut large = stop("That is all.");
    large["context_window"] = json!({"context_window_size": 1_000_000});
    large["model"] = "model-1".into();
    assert!(session.used(180_000).send("hook", large).is_silent());
    assert_eq!(at_prompt(&session, "Go on."), "");

    assert_eq!(at_stop(session.used(350_000)), "");
    assert!(at_prompt(&session, "Go on.").contains("about 87%"));
    assert_eq!(at_prompt(session.used(390_000), "Go on."), "");

    at_prompt(session.compacted("auto", 500_000), "Go on.");
    assert_eq!(at_stop(session.used(400_000)), "");
    assert!(at_stop(session.used(430_000)).contains("is at 86%"));
}

#[test]
fn a_few_responses_without_a_count_are_passed_over_and_many_leave_the_fill_unknown() {
    for (uncounted, is_due) in [(3, true), (20, false)] {
        let home = known_window();
        let session = Transcript::new(&home);
        (0..uncounted).fold(session.used(90_000), |it, _| it.row(uncounted_response()));
        assert_eq!(at_stop(&session).contains("write a handover now"), is_due);
    }
}

fn uncounted_response() -> serde_json::Value {
    json!({"type": "assistant", "message": {"content": "API error", "usage": {"input_tokens": 0}}})
}

#[test]
fn codex_is_measured_by_its_last_count_and_not_its_total() {
    let home = Home::new();
    let session = Transcript { home: &home, path: home.write("../.codex/rollout-1.jsonl", "") };
    let counted = |tokens: u64| {
        let info = json!({"total_token_usage": {"total_tokens": 9_000_000}, "last_token_usage": {"total_tokens": tokens}, "model_context_window": 1000});
        at_prompt(
            session.row(json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}})),
            "Go on.",
        )
    };
    assert_eq!(counted(500), "");
    assert!(counted(900).contains("anti-hall-handover"));
}

#[test]
fn after_the_handover_new_work_is_sized_and_the_turn_closes_decisively() {
    let home = known_window();
    home.set("autoHandover.gateHousekeepingMarkers", "Ping");
    let session = Transcript::new(&home);
    at_prompt(session.used(85_000), "Go on.");
    write_handover(&home);

    assert!(at_prompt(&session, "Now rewrite it all.").contains("size this request"));
    assert_eq!(at_prompt(&session, "Inbox tick") + &at_prompt(&session, "ping"), "");
    assert!(at_stop(session.used(90_000)).contains("GOOD POINT TO /clear NOW"));
    assert!(at_prompt(session.used(92_000), "More.").contains("refresh it first"));
    assert!(at_prompt(&session, "More.").contains("size this request"));

    home.set("autoHandover.gateNewWork", "off");
    home.set("autoHandover.decisivePrompt", "off");
    assert_eq!(at_prompt(&session, "More."), "");
    assert!(at_stop(session.used(96_000)).contains("time to compact"));
    home.run(&["auto-handover", "nag", "off"]).ok();
    assert_eq!(at_stop(session.used(120_000)), "");
}

#[test]
fn the_alias_sets_the_threshold_and_the_ceiling() {
    let home = Home::new();
    let session = Transcript::new(&home);
    for bad in [["set", "100"], ["nag-step", "0"], ["max-tokens", "x"]] {
        assert_eq!(home.run(&["auto-handover", bad[0], bad[1]]).code, 1);
    }
    home.run(&["auto-handover", "max-tokens", "50000"]).ok();
    home.run(&["auto-handover", "off"]).ok();
    assert_eq!(at_stop(session.used(60_000)), "");

    let shown = home.run(&["auto-handover", "set", "70", "--json"]).json();
    assert_eq!(shown["raw"], json!({"maxTokens": 50_000, "enabled": true, "pct": 70}));
    assert!(at_stop(&session).contains("write a handover now"));

    let off = known_window().with("ANTIHALL_AUTO_HANDOVER_PCT", "0");
    assert_eq!(at_stop(Transcript::new(&off).used(99_000)), "");
}

#[test]
fn needless_advice_to_compact_is_sent_back() {
    let home = known_window();
    let session = Transcript::new(&home);
    let block = |reply: &str| session.send("compact-advice-guard", stop(reply)).block();
    session.used(30_000);
    assert!(block("Safe to compact.").unwrap().contains("at 30%"));
    assert_eq!(block("It is not safe to compact."), None);
    assert_eq!(block("Safe to compact.\n\nRETRACT SAFE TO COMPACT"), None);
    session.used(76_000);
    assert_eq!(block("Done. Safe to compact."), None);
    session.compacted("manual", 76_000).used(76_000);
    assert!(block("This is a good point to compact.").unwrap().contains("compacted only 1 response ago"));

    write_handover(&home);
    assert_eq!(block("The handover is written. Safe to compact."), None);
}

#[test]
fn the_step_and_the_budget_follow_their_settings() {
    let home = known_window();
    home.set("autoHandover.nagStepPct", "2");
    home.set("autoHandover.gateBudgetPct", "1");
    let session = Transcript::new(&home);
    at_prompt(session.used(85_000), "Go on.");
    assert!(at_prompt(session.used(87_000), "Go on.").contains("write a handover now"));

    write_handover(&home);
    assert!(at_prompt(&session, "More.").contains("over 1% more"));
}

#[test]
fn a_ceiling_asks_early_and_a_quiet_stop_reminds_after_some_minutes() {
    let home = known_window();
    let session = Transcript::new(&home);
    assert_eq!(at_prompt(session.used(50_000), "Go on."), "");
    home.set("autoHandover.maxTokens", "50000");
    assert!(at_prompt(&session, "Go on.").contains("write a handover now"));

    let (path, then) =
        (format!("../.anti-hall/sessions/{SESSION}.json"), chrono::Utc::now().timestamp_millis() - 300_000);
    let reminded = regex::Regex::new(r#""reminded_at":\d+"#).unwrap();
    home.write(&path, &*reminded.replace(&home.read(&path), format!(r#""reminded_at":{then}"#)));
    assert_eq!(at_stop(session.used(52_000)), "");
    home.set("autoHandover.nagQuietMin", "4");
    home.set("autoHandover.nag", "off");
    assert_eq!(at_stop(&session), "");
    home.set("autoHandover.nag", "on");
    assert!(at_stop(&session).contains("write a handover now"));
}

#[test]
fn needless_advice_is_judged_by_its_settings() {
    let home = known_window();
    let session = Transcript::new(&home);
    let block = |reply: &str| session.send("compact-advice-guard", stop(reply)).block();
    session.compacted("manual", 76_000).used(76_000);
    home.set("guards.compactAdviceRecentTurns", "0");
    assert_eq!(block("Safe to compact."), None);
    home.set("guards.compactAdviceMarginPct", "5");
    assert!(block("Safe to compact.").unwrap().contains("short of 80%"));
}
