use anti_hall::os::Env;
use anti_hall::quota::Outage;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::{Said, expect_each};
use crate::home::Home;

const FILE: &str = "../.anti-hall/codex-availability.json";
const MINUTE: i64 = 60_000;

fn answer(text: &str) -> Value {
    json!({
        "hook_event_name": "PostToolUse", "tool_name": "Agent", "tool_input": {"subagent_type": "codex:codex-rescue"},
        "tool_response": {"agentId": "a1", "content": [{"type": "text", "text": text}]},
    })
}

/// The recorded quota after this answer.
#[track_caller]
fn recorded(home: &Home, text: &str) -> Value {
    assert!(home.hook(answer(text)).advice().unwrap().contains("sonnet"), "{text}");
    serde_json::from_str::<Value>(&home.read(FILE)).unwrap()["quota"].clone()
}

#[test]
fn an_outage_lasts_until_the_stated_time() {
    let home = Home::bare().with("TZ", "EST5");
    home.write(FILE, r#"{"available":true,"source":"path"}"#);
    for (text, until) in [
        ("usage limit hit, try again at May 2nd, 2099 4:05 PM", "2099-05-02T21:05:00Z"),
        (
            "You've hit your usage limit. Upgrade, or try again at Sep 21st, 2099 12:30 AM UTC.",
            "2099-09-21T00:30:00Z",
        ),
        ("Error: rate_limit_exceeded (resets at 2099-01-02T03:04:05+01:00)", "2099-01-02T02:04:05Z"),
    ] {
        assert_eq!(
            recorded(&home, text)["until"],
            DateTime::parse_from_rfc3339(until).unwrap().timestamp_millis(),
            "{text}"
        );
    }
    for (text, minutes) in [
        ("Quota exceeded", 360),
        ("You exceeded your current quota, please check your plan.", 360),
        ("Your weekly usage limit has been used up.", 360),
        ("The review could not run: Codex is out of quota.", 360),
        ("Rate limit reached. Try again in 2 hours 5 minutes.", 125),
    ] {
        let quota = recorded(&home, text);
        assert_eq!(
            quota["until"].as_i64().unwrap() - quota["recordedAt"].as_i64().unwrap(),
            minutes * MINUTE,
            "{text}"
        );
        assert_eq!(quota["available"], false);
    }
    assert!(home.read(FILE).contains("\"source\""));
}

#[test]
fn talk_of_limits_is_no_outage() {
    let home = Home::bare();
    let reviews = format!(
        "The rate limit logic looks right.
        P1: when the rate limit is exceeded, the request is dropped.
        P2: rate limit exceeded errors are swallowed.
        The quota is never exceeded here.
        api.rs:40 returns 500 on \"quota exceeded\" errors.
        {} Quota exceeded.",
        "Fine. ".repeat(4000)
    );
    expect_each(&home, "codex-quota-detect", Said::Nothing, answer, &reviews);
    let mut other = answer("Quota exceeded");
    other["tool_input"]["subagent_type"] = "general-purpose".into();
    assert!(home.hook(other).is_silent());
    assert!(!home.project.join(FILE).exists());
}

#[test]
fn a_background_jobs_log_counts_while_it_is_fresh() {
    let home = Home::bare();
    let log = "../.claude/plugins/data/codex-openai-codex/state/demo/jobs/1.log";
    let current = || Outage::current(&Env::bare(&home.path, Utc::now().timestamp_millis()));
    home.write(log, "[job] You've hit your usage limit. Try again at May 2nd, 2020 4:05 PM.\n");
    assert!(home.hook(answer("Started in the background.")).is_silent());

    home.write(log, "[job] You've hit your usage limit. Try again at May 2nd, 2099 4:05 PM.\n");
    home.sh(&format!("touch -t 202001010000 {log}"));
    assert!(current().is_none());
    home.sh(&format!("touch {log}"));
    assert!(current().is_some());
    let quota = recorded(&home, "Started in the background.");
    home.sh(&format!("rm {log}"));
    assert_eq!(quota["until"], current().unwrap().until);
}
