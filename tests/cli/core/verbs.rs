//! `skip`, `explain` and `log`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::*;

const SKIPS: &str = "../.anti-hall/skip.json";
const LOG: &str = "../.anti-hall/logs/decisions.ndjson";
const FAR_FUTURE: i64 = 99_999_999_999_999;

fn logged(home: &Home, options: &[&str]) -> Vec<Value> {
    home.run(&[&["log", "--json"], options].concat()).ok().json().as_array().unwrap().clone()
}

#[test]
fn a_skip_pauses_its_check_for_fifteen_minutes_and_keeps_other_entries() {
    let home = Home::bare();
    home.write(SKIPS, r#"{"other-guard": 5}"#);
    let now = || chrono::Utc::now().timestamp_millis();

    let earliest = now();
    assert_says(&home.run(&["skip", "git-guard"]).ok().stdout, "git-guard is paused until");
    let skips = read_json(&home, SKIPS);

    assert!((earliest..=now()).contains(&(skips["git-guard"].as_i64().unwrap() - 15 * 60_000)));
    assert_eq!(skips["other-guard"], 5);
    assert!(!stops_force_push(&home));
    assert_eq!(logged(&home, &["--check", "git-guard"])[0]["action"], "skipped");

    home.run(&["skip", "git-guard", "--end"]).ok();
    assert!(stops_force_push(&home));
}

#[test]
fn all_leaves_the_safety_guards_on() {
    let home = Home::bare();
    home.run(&["skip", "all", "--ttl", "60"]).ok();
    assert!(stops_force_push(&home));
    assert_eq!(home.hook(session_start()).advice(), None);
}

#[test]
fn only_a_time_in_the_future_pauses_a_check() {
    let home = Home::bare();
    let live = json!({"git-guard": FAR_FUTURE}).to_string();
    let files = [
        (format!("\u{feff}{live}\r\n"), false),
        (json!({"git-guard": 1}).to_string(), true),
        (json!({"git-guard": FAR_FUTURE.to_string()}).to_string(), false),
        (json!({"git-guard": "inf"}).to_string(), true),
        (json!({"git-guard": true}).to_string(), true),
        (live.replace('}', ","), true),
    ];
    for (text, is_on) in files {
        home.write(SKIPS, &text);
        assert_eq!(stops_force_push(&home), is_on, "{text}");
    }
}

#[test]
fn a_wrong_name_or_time_is_refused() {
    let home = Home::bare();
    assert_says(&home.run(&["skip", "gitGuard"]).stderr, "did you mean git-guard?");
    assert_says(&home.run(&["skip", "pushes"]).stderr, "the checks are git-guard, ");
    assert_says(&home.run(&["log", "--check", "gitguard"]).stderr, "did you mean git-guard?");
    assert_says(&home.run(&["skip", "override-notice"]).stderr, "cannot be paused");
    for ttl in ["0", "-1", "inf", "NaN", "1e300", "soon"] {
        assert_eq!(home.run(&["skip", "git-guard", "--ttl", ttl]).code, 1, "{ttl}");
    }
    assert!(!exists(&home, SKIPS));
}

#[test]
fn the_user_is_told_when_the_agent_overrides_a_guard() {
    let home = Home::bare().with("CLAUDE_CODE_ENTRYPOINT", "cli");
    for command in [
        "anti-hall skip git-guard",
        "anti-hall settings set safety.gitGuard off --confirmed",
        "anti-hall install --preset solo",
        "anti-hall install --preset=SOLO",
        "anti-hall uninstall",
        "anti-hall --json settings set guards.claimGuard off",
        "anti-hall jev enable",
        "anti-hall devswarm skip git-guard",
    ] {
        assert_says(&home.hook(bash(command)).ok().notice().unwrap(), command);
    }
    for command in ["anti-hall devswarm inbox ack", "anti-hall help skip", "anti-hall uninstall --dry-run"] {
        assert!(home.hook(bash(command)).is_silent(), "{command}");
    }
}

#[test]
fn explain_gives_the_verdict_and_what_would_run_without_running_or_logging_it() {
    let home = Home::bare();
    let command = "touch made; cd src && bash -c 'git push origin +main'";
    let before = files(&home);

    let text = home.run(&["explain", command]).ok().stdout;
    assert!(text.starts_with("block  git-guard:"), "{text}");
    assert_says(&text, "through bash");

    let explained = home.run(&["explain", command, "--json"]).ok().json();
    assert_eq!((&explained["verdict"], &explained["check"]), (&json!("block"), &json!("git-guard")));
    let push = explained["invocations"].as_array().unwrap().last().unwrap();
    assert_eq!(push["words"], json!(["git", "push", "origin", "+main"]));
    assert_eq!(push["dir"], json!(home.project.join("src")));
    assert_eq!(files(&home), before);
}

#[test]
fn explain_tells_a_pass_a_partial_parse_and_a_paused_check() {
    let home = Home::bare();
    assert!(home.run(&["explain", "echo git push --force"]).ok().stdout.starts_with("allow\n"));
    assert_says(&home.run(&["explain", "echo 'open"]).ok().stdout, "parses only in part");

    assert_says(&home.run(&["explain", "git", "push", "-f"]).stderr, "in quotes");

    home.run(&["skip", "git-guard"]).ok();
    let explained = home.run(&["explain", FORCE_PUSH, "--role", "subagent", "--json"]).ok().json();
    assert_eq!(explained["verdict"], "allow");
    assert_eq!(explained["findings"][0]["verdict"], "skipped");
}

#[test]
fn the_log_holds_what_did_not_pass_and_can_be_filtered() {
    let home = Home::bare();
    home.hook(bash("ls"));
    assert_says(&home.run(&["log"]).ok().stdout, "No decisions yet");

    home.check("verify-first-session", session_start());
    let mut push = bash(FORCE_PUSH);
    push["session_id"] = "other".into();
    home.hook(push);
    home.write(LOG, home.read(LOG) + "{\"cut");

    let checks = |options| logged(&home, options).iter().map(|it| it["check"].clone()).collect::<Vec<_>>();
    assert_eq!(checks(&[]), ["verify-first-session", "git-guard"]);
    for options in [["-n", "1"], ["--check", "git-guard"], ["--session", "oth"]].each_ref() {
        assert_eq!(checks(options), ["git-guard"], "{options:?}");
    }
    assert_says(&home.run(&["log"]).ok().stdout, "blocked");
    assert_says(&home.run(&["log", "--check", "data-guard"]).ok().stdout, "No decision matches");
}

#[test]
fn the_log_is_private_and_holds_no_secret_or_control_character() {
    let home = Home::bare();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    assert_eq!(home.hook(bash(&format!("git push -f https://me:{token}@example.com/r '\u{1b}[2J'"))).code, 2);

    assert!(!home.read(LOG).contains("a1B2") && !home.read(LOG).contains("\\u001b"), "{}", home.read(LOG));
    assert_eq!(fs::metadata(home.project.join(LOG)).unwrap().permissions().mode() & 0o777, 0o600);
}
