//! limit-conserve, from the statusline's reading to the prompt.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::{draw, now, payload};
use crate::home::Home;

const OMC_CACHE: &str = "../.claude/plugins/oh-my-claudecode/.usage-cache-anthropic.json";
const HOUR: i64 = 3_600_000;

fn prompt(home: &Home, session: &str) -> Option<String> {
    let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go on.", "session_id": session});
    home.check("limit-conserve", event).ok().advice()
}

/// What a session that has been told nothing yet would hear.
fn advice(home: &Home) -> Option<String> {
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    prompt(home, &format!("s{}", SESSIONS.fetch_add(1, Ordering::Relaxed)))
}

fn show(home: &Home, session: &str, five_hour: f64, resets_at: i64) {
    let mut payload = payload(home, 12_100);
    payload["session_id"] = session.into();
    payload["rate_limits"] = json!({
        "five_hour": {"used_percentage": five_hour, "resets_at": resets_at / 1000},
        "seven_day": {"used_percentage": 40, "resets_at": 4_000_000_000_u64},
    });
    draw(home, &payload);
}

#[test]
fn it_begins_at_the_threshold_and_ends_at_the_reset() {
    let (home, soon) = (Home::bare(), now() + HOUR);
    assert_eq!(advice(&home), None);
    show(&home, "a", 84.9, soon);
    assert_eq!(advice(&home), None);
    show(&home, "a", 85.0, soon);
    assert!(advice(&home).unwrap().contains("has reached 85% (5-hour); the next reset is at 20"));
    home.set("limitConserve.threshold", "40");
    assert!(advice(&home).unwrap().contains("(5-hour, weekly)"));
    show(&home, "a", 99.0, now() - 2000);
    assert!(advice(&home).unwrap().contains("(weekly)"));
}

#[test]
fn growth_is_not_news() {
    let (home, soon) = (Home::bare(), now() + HOUR);
    show(&home, "a", 86.0, soon);
    assert!(prompt(&home, "a").is_some());
    show(&home, "a", 87.0, soon);
    assert_eq!(prompt(&home, "a"), None);
}

#[test]
fn an_idle_session_does_not_undo_a_busy_ones_reading() {
    let (home, soon) = (Home::bare(), now() + HOUR);
    show(&home, "idle", 10.0, soon);
    show(&home, "busy", 95.0, soon);
    show(&home, "idle", 10.0, soon);
    assert!(advice(&home).is_some());
}

#[test]
fn the_mode_overrides_the_readings() {
    let home = Home::bare();
    home.set("limitConserve.mode", "on");
    assert!(advice(&home).unwrap().contains("postpone heavy jobs"));
    home.set("limitConserve.mode", "off");
    show(&home, "a", 99.0, now() + HOUR);
    assert_eq!(advice(&home), None);
}

#[test]
fn oh_my_claudecodes_cache_serves_without_our_statusline() {
    let home = Home::bare();
    let advice_for = |age: i64, data| {
        home.write(OMC_CACHE, json!({"timestamp": now() - age, "data": data}).to_string());
        advice(&home)
    };
    let dated = json!({"sonnetWeeklyPercent": 90, "sonnetWeeklyResetsAt": "2096-01-01T00:00:00.000Z"});
    assert!(advice_for(7 * HOUR, dated).unwrap().contains("(weekly Sonnet)"));
    assert!(advice_for(5 * HOUR, json!({"weeklyPercent": 90})).is_some());
    assert_eq!(advice_for(7 * HOUR, json!({"weeklyPercent": 90})), None);
    assert_eq!(advice_for(-HOUR, json!({"weeklyPercent": 90})), None);
    assert_eq!(advice_for(0, json!(null)), None);
}

#[test]
fn another_accounts_reading_is_ignored() {
    let (home, soon) = (Home::bare(), now() + HOUR);
    home.write("../.claude.json", r#"{"userID":"first"}"#);
    show(&home, "a", 95.0, soon);
    assert!(advice(&home).is_some());

    home.write("../.claude.json", r#"{"userID":"second"}"#);
    assert_eq!(advice(&home), None);
    home.set("limitConserve.accountCheck", "false");
    assert!(advice(&home).is_some());
    home.set("limitConserve.accountCheck", "true");
    show(&home, "a", 96.0, soon);
    assert!(advice(&home).is_some());
}
