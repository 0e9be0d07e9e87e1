//! Facts survive damaged transcripts, parallel hooks and long sessions.

use std::fs;

use proptest::prelude::*;
use serde_json::json;

use super::{CLAIM, GREEN, RED};
use crate::home::{Home, SESSION};
use crate::transcript::{Transcript, ran, stop};

fn said(session: &Transcript) -> String {
    let run = session.send("claim-guard", stop(CLAIM));
    run.block().or(run.notice()).unwrap_or_default()
}

fn state(home: &Home) -> String {
    home.read(format!("../.anti-hall/sessions/{SESSION}.json"))
}

#[test]
fn damaged_lines_cost_no_other_fact() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.append("{\"type\":\"user\",\"mess\n\0\u{1}\n\n{\"type\":\"from-the-future\",\"message\":7}\n");
    session
        .append(&format!("{{\"message\":{{\"content\":\"{}\"}},\"type\":\"user\"}}\n", "x".repeat(50 << 20)));
    session.ran("pytest", 1, RED).append("{\"type\":\"assis");
    assert!(said(&session).contains("1 failed"));
}

#[test]
fn a_replaced_or_missing_transcript_loses_nothing() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.ran("pytest", 0, GREEN);
    assert!(said(&session).contains("41 passed"));

    fs::remove_file(&session.path).unwrap();
    assert!(said(&session).contains("41 passed"));

    let session = Transcript::new(&home);
    session.edited("src/app.py").say(&"Longer than before. ".repeat(200));
    assert!(said(&session).contains("changed after the last test run"));
}

#[test]
fn payloads_count_while_the_transcript_lags() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.ran("pytest", 0, GREEN);
    session.send("hook", ran("pytest | tail -1", 0, RED)).ok();
    assert!(said(&session).contains("1 failed"));
}

#[test]
fn with_nothing_known_of_a_session_a_claim_is_in_doubt() {
    assert!(Home::new().hook(stop(CLAIM)).is_silent());
}

#[test]
fn parallel_hooks_lose_no_update() {
    let home = Home::new();
    std::thread::scope(|scope| {
        for number in 0..20 {
            let home = &home;
            scope.spawn(move || {
                home.hook(ran("pytest", 0, &format!("{} passed in 1.0s", 7000 + number))).ok()
            });
        }
    });
    let state = state(&home);
    assert!(
        (7000..7020)
            .all(|count| state.contains(&format!("{count},")) || state.contains(&format!("{count}]")))
    );
}

#[test]
fn state_from_a_newer_version_is_left_alone() {
    let home = Home::new();
    let newer = r#"{"version":99,"state":[]}"#;
    home.write(format!("../.anti-hall/sessions/{SESSION}.json"), newer);
    home.hook(ran("pytest", 0, GREEN)).ok();
    assert_eq!(state(&home), newer);
}

#[test]
fn state_stays_small_and_holds_no_secret() {
    grow(3_000);
}

#[test]
#[ignore = "takes half a minute without optimisation"]
fn state_stays_small_over_100_000_calls() {
    grow(100_000);
}

fn grow(calls: usize) {
    let home = Home::new();
    let session = Transcript::new(&home);
    let lines = (0..calls).map(|n| {
        let (name, input, detail) = match n % 5 {
            0 => ("Bash", json!({"command": format!("pytest -k t{n} --token=ghp_{n:036}")}), json!({})),
            1 => (
                "Write",
                json!({"file_path": format!("src/f{n}.py"), "content": "x"}),
                json!({"type": "create"}),
            ),
            2 => (
                "Agent",
                json!({"description": "Work"}),
                json!({"agentId": format!("a{n}"), "isAsync": true}),
            ),
            3 => ("Bash", json!({"command": format!("cd /srv/{n} && make > {n}.log")}), json!({})),
            _ => ("Bash", json!({"command": "make"}), json!({"backgroundTaskId": format!("b{n}")})),
        };
        let id = format!("call{n}");
        let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "content": format!("{n} passed in 1.0s")});
        let call = json!({"type": "assistant", "cwd": home.project, "message": {"content": [call]}});
        format!(
            "{call}\n{}\n",
            json!({"type": "user", "message": {"content": [result]}, "toolUseResult": detail})
        )
    });
    session.append(&lines.collect::<String>());
    said(&session);

    let state = state(&home);
    assert!(state.contains(&format!("-k t{}", calls - 5)) && !state.contains("ghp_"));
    assert!(state.len() < 48 << 10, "{} bytes", state.len());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn where_reading_pauses_does_not_change_the_verdict(steps in prop::collection::vec(0..4, 1..6), cuts in prop::collection::vec(any::<prop::sample::Index>(), 3)) {
        let home = Home::new();
        let session = Transcript::new(&home);
        for step in steps {
            match step {
                0 => session.ran("pytest", 0, GREEN),
                1 => session.ran("pytest | tail", 0, RED),
                2 => session.ran("pytest -k tax", 0, GREEN),
                _ => session.edited("src/app.py"),
            };
        }
        let at_once = said(&session);
        fs::remove_dir_all(home.path.join(".anti-hall")).unwrap();

        let whole = fs::read(&session.path).unwrap();
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(whole.len())).collect();
        cuts.sort_unstable();
        for cut in cuts {
            fs::write(&session.path, &whole[..cut]).unwrap();
            session.send("claim-guard", stop("Working.")).ok();
        }
        fs::write(&session.path, whole).unwrap();
        prop_assert_eq!(said(&session), at_once);
    }
}
