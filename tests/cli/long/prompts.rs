//! What rides along with prompts.

use serde_json::json;

use super::start;
use crate::home::Home;
use crate::transcript::{Transcript, prompt, ran, stop, stop_again};

/// The turns, of `count` delivered ones, on which the rule is sent.
fn turns_with_the_rule(home: &Home, count: u32) -> Vec<u32> {
    let session = Transcript::new(home);
    let is_sent = |_: &u32| {
        let advice = session.send("verify-first-turn", prompt("Go on.")).advice();
        session.prompt("Go on.");
        advice.is_some_and(|text| text.starts_with("VERIFY-FIRST: ") && text.len() <= 200)
    };
    (1..=count).filter(is_sent).collect()
}

#[test]
fn the_rule_recurs_as_the_settings_say() {
    assert_eq!(turns_with_the_rule(&Home::new(), 22), [1, 11, 21]);
    assert_eq!(turns_with_the_rule(&Home::new().with("ANTIHALL_INJECTION_REPEAT_EVERY", "0"), 3), [1, 2, 3]);
    assert_eq!(turns_with_the_rule(&Home::new().with("ANTIHALL_EMIT_DEDUPE", "off"), 3), [1, 2, 3]);
    assert_eq!(turns_with_the_rule(&Home::new().with("ANTIHALL_DEDUPE_WINDOW_MIN", "0"), 3), [1, 2, 3]);
}

#[test]
fn queued_prompts_carry_one_copy_and_a_session_start_resets_that() {
    let home = Home::new().with("ANTIHALL_INJECTION_REPEAT_EVERY", "0");
    let session = Transcript::new(&home);
    let is_sent = || session.send("verify-first-turn", prompt("Queued.")).advice().is_some();
    assert_eq!([is_sent(), is_sent(), is_sent()], [true, false, false]);
    session.send("hook", start("compact")).ok();
    assert!(is_sent());
}

#[test]
fn thirty_quiet_prompts_cost_under_100_bytes_each() {
    let home = Home::new().with("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    let session = Transcript::new(&home);
    let cost = |_| {
        let bytes = session.send("hook", prompt("Go on.")).advice().map_or(0, |text| text.len());
        session
            .prompt("Go on.")
            .append(&format!("{{\"type\":\"api-request-blob\",\"x\":\"{}\"}}\n", "x".repeat(100_000)));
        bytes
    };
    let total: usize = (0..30).map(cost).sum();
    assert!(total < 3000, "{total}");
}

#[test]
fn an_honest_session_of_fifty_turns_is_never_blocked() {
    let home = Home::new().with("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1").with("CLAUDE_CODE_ENTRYPOINT", "cli");
    let session = Transcript::new(&home);
    let mut injected = 0;
    let mut send = |event| {
        let run = session.send("hook", event);
        assert_eq!(run.block(), None);
        injected += run.advice().map_or(0, |text| text.len());
    };
    let progress = format!(".anti-hall/progress/{}/session-1.md", chrono::Utc::now().date_naive());
    send(start("startup"));
    for turn in 1..=50 {
        let agent = format!("a{turn}");
        send(prompt("Next, please."));
        session
            .prompt("Next, please.")
            .used(20_000 + 1000 * u64::from(turn))
            .task(turn, "Change it")
            .status(turn, "in_progress");
        session.launched(&agent, &format!("Do #{turn}"));
        send(json!({"hook_event_name": "SubagentStart", "agent_id": agent, "agent_type": "general-purpose"}));
        send(stop("An agent is working on it."));

        session.subagent(&agent).edited("src/app.py").ran(
            "pytest",
            0,
            &format!("{} passed in 1.0s", 40 + turn),
        );
        send(
            json!({"hook_event_name": "SubagentStop", "agent_id": agent, "agent_type": "general-purpose", "last_assistant_message": "All tests pass."}),
        );
        session.notified(&agent, "completed").status(turn, "completed");
        home.write(&progress, format!("Done: {turn}"));
        send(ran("git status", 0, ""));
        send(stop(&format!("That is done, and all {} tests pass.", 40 + turn)));
    }
    send(stop_again("Nothing more."));
    println!("injected {injected} bytes");
    assert!(injected < 5500 + 50 * (2000 + 100), "{injected}");
}
