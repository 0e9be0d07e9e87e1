use std::time::Duration;

use anti_hall::os::Env;
use serde_json::{Value, json};

use super::{Said, on_codex, said, spawn, with};
use crate::home::{Home, SESSION, before};

const LEDGER: &str = "../.anti-hall/swarm-spawns.json";

fn job() -> Value {
    spawn("Fix the parser", Some("sonnet"))
}

fn tracked(home: &Home, session: &str) -> usize {
    let env = Env::bare(&home.path, chrono::Utc::now().timestamp_millis());
    anti_hall::spawns::recent(&env, session, Duration::from_mins(5))
}

fn fill(home: &Home, count: usize, seconds_ago: i64) {
    let entry = json!({"at": chrono::Utc::now().timestamp_millis() - seconds_ago * 1000});
    home.write(LEDGER, json!({"version": 1, "spawns": vec![entry; count]}).to_string());
}

#[test]
fn of_a_burst_across_sessions_exactly_twenty_are_allowed() {
    let home = Home::bare();
    let answers: Vec<_> = std::thread::scope(|scope| {
        let home = &home;
        let launch = |n: usize| {
            scope.spawn(move || home.hook(with(job(), "session_id", format!("s{}", n % 2))).block())
        };
        (0..24).map(launch).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let blocks: Vec<_> = answers.into_iter().flatten().collect();
    assert_eq!(blocks.len(), 4);
    assert!(blocks[0].contains("20 agents") && blocks[0].contains("finish"), "{}", blocks[0]);
    assert_eq!(home.read("../.anti-hall/swarm-trips.log").lines().count(), 4);
    assert_eq!(tracked(&home, "s0") + tracked(&home, "s1"), 20);
    assert_eq!(tracked(&home, "s2"), 0);
}

#[test]
fn blocked_spawns_are_not_counted() {
    let home = Home::bare();
    fill(&home, 19, 1);
    assert_eq!(said(&home.hook(spawn("Download the logs", Some("opus")))), Said::Block);
    assert!(home.hook(job()).is_silent());
    let full = home.read(LEDGER);
    let on_codex = on_codex(&home, "cli", before("collaborationspawn_agent", &json!({"message": "x"})));
    assert_eq!(said(&home.hook(on_codex)), Said::Block);
    assert_eq!(home.read(LEDGER), full);
    fill(&home, 20, 61);
    assert!(home.hook(job()).is_silent());
}

#[test]
fn a_left_lock_or_a_damaged_or_newer_file_stops_no_spawn() {
    let home = Home::bare();
    home.write(format!("{LEDGER}.lock"), "12345");
    home.write(LEDGER, "{broken");
    assert!(home.hook(job()).is_silent());
    assert!(home.read(LEDGER).contains(SESSION));
    home.write(LEDGER, r#"{"version":2,"spawns":{}}"#);
    assert!(home.hook(job()).is_silent());
    assert_eq!(home.read(LEDGER), r#"{"version":2,"spawns":{}}"#);
}

#[test]
fn spawns_are_tracked_with_the_guard_off() {
    let home = Home::bare().with("ANTIHALL_SWARM_GUARD", "off");
    fill(&home, 20, 1);
    assert!(home.hook(job()).is_silent());
    assert_eq!(tracked(&home, SESSION), 1);
}
