//! The notices at session start.

use serde_json::{Value, json};

use super::{add_program, eventually, now, with_own_path};
use crate::home::{BINARY, Home, Run};

fn start(home: &Home, check: &str) -> Run {
    home.check(check, json!({"hook_event_name": "SessionStart", "source": "startup"})).ok()
}

fn saved(home: &Home, name: &str) -> Value {
    serde_json::from_str(&home.read(format!("../.anti-hall/{name}.json"))).unwrap()
}

/// A home in which the day's probe has found a `claude` that prints `version`.
fn probed(version: &str) -> Home {
    let home = with_own_path(Home::bare());
    add_program(&home, "claude", &format!("echo >> ~/calls; echo '{version}'"));
    assert!(start(&home, "claude-cli-version").is_silent());
    eventually(|| home.path.join(".anti-hall/cache/claude-version.json").exists().then_some(()));
    home
}

#[test]
fn another_series_of_the_client_is_told_once_and_probed_daily() {
    let home = probed("2.2.0 (Claude Code)");
    let run = start(&home, "claude-cli-version");
    assert!(run.notice().unwrap().contains("Claude Code is at 2.2.0") && run.advice().is_none());
    assert!(start(&home, "claude-cli-version").is_silent());
    assert_eq!(home.read("../calls"), "\n");

    add_program(&home, "claude", "echo v3.0.1");
    let old = json!({"version": 1, "at": now() - 25 * 3_600_000, "value": "2.2.0"});
    home.write("../.anti-hall/cache/claude-version.json", old.to_string());
    assert!(eventually(|| start(&home, "claude-cli-version").notice()).contains("3.0.1"));
}

#[test]
fn a_patch_release_an_odd_answer_and_a_missing_client_are_silent() {
    for version in ["2.1.999 (Claude Code)", "unknown option"] {
        assert!(start(&probed(version), "claude-cli-version").is_silent());
    }
    let home = with_own_path(Home::bare());
    assert!(start(&home, "claude-cli-version").is_silent());
    assert!(!home.path.join(".anti-hall/cache").exists());
}

#[test]
fn a_newer_cache_is_left_untouched() {
    let home = Home::bare();
    let newer = r#"{"version":2,"at":0,"value":{"installed":"9.0.0"}}"#;
    home.write("../.anti-hall/cache/claude-version.json", newer);
    let home = with_own_path(home);
    assert!(home.run(&["refresh", "claude-version"]).stderr.contains("newer anti-hall"));
    assert_eq!(home.read("../.anti-hall/cache/claude-version.json"), newer);
}

#[test]
fn fable_is_announced_only_where_the_account_has_it() {
    let home = Home::bare();
    let access = |entitled: bool| json!([null, {"apiName": "claude-fable-5", "entitled": entitled}]);
    let cases = [
        (json!({"modelAccessCache": access(true)}), json!(true)),
        (
            json!({"modelAccessCache": access(false), "additionalModelOptionsCache": [{"value": "fable"}]}),
            json!(false),
        ),
        (json!({"modelAccessCache": {}, "additionalModelOptionsCache": [{"label": "Fable 5"}]}), json!(true)),
        (json!({"additionalModelOptionsCache": [{"model": "fable", "disabled": true}]}), json!(false)),
        (json!({"projects": {"/home/fable": {}}}), Value::Null),
        (json!("damaged"), Value::Null),
    ];
    for (file, expected) in cases {
        home.write("../.claude.json", file.to_string());
        let advice = start(&home, "fable-availability").advice();
        assert_eq!(
            advice.is_some_and(|text| text.contains("args.fableAvailable=true")),
            expected == true,
            "{file}"
        );
        assert_eq!(saved(&home, "fable-availability")["available"], expected, "{file}");
    }
}

#[test]
fn codex_is_recommended_unless_it_is_absent_or_out_of_quota() {
    let home = with_own_path(Home::bare());
    home.write("../bin/codex", "not executable");
    assert!(start(&home, "codex-availability").is_silent());
    assert_eq!(saved(&home, "codex-availability")["available"], false);

    add_program(&home, "codex", "touch ~/ran");
    let advice_until = |until: i64| {
        let quota = json!({"available": false, "until": until, "reason": "usage limit", "recordedAt": 1});
        home.write("../.anti-hall/codex-availability.json", json!({"quota": quota}).to_string());
        let advice = start(&home, "codex-availability").advice().unwrap();
        let file = saved(&home, "codex-availability");
        assert!(file["available"] == true && file["quota"] == quota, "{file}");
        advice
    };
    assert!(advice_until(4_000_000_000_000).starts_with("codex is out of quota until 2096-10-0"));
    assert!(advice_until(now() - 1).contains("login is unproven"));
    assert!(!home.path.join("ran").exists());
}

#[test]
fn a_codex_session_hears_nothing_of_claude_code() {
    let home = probed("9.0.0");
    add_program(&home, "codex", "");
    home.write("../.claude.json", r#"{"additionalModelOptionsCache":[{"value":"fable"}]}"#);
    let event =
        json!({"hook_event_name": "SessionStart", "source": "startup", "cwd": home.project}).to_string();
    for check in ["claude-cli-version", "fable-availability", "codex-availability"] {
        assert!(Run::of(home.command(BINARY).args([check, "--host", "codex"]), event.as_bytes()).is_silent());
    }
}

#[test]
fn with_every_notice_session_start_keeps_its_budget() {
    let home = with_own_path(Home::new());
    add_program(&home, "codex", "");
    home.write("../.claude.json", r#"{"additionalModelOptionsCache":[{"value":"fable"}]}"#);
    let advice = start(&home, "hook").advice().unwrap();
    assert!(advice.contains("fable is") && advice.contains("codex is"));
    assert!(advice.len() < 5500, "{} bytes", advice.len());
}

#[test]
fn drift_is_reported_once_and_only_in_our_own_checkout() {
    let home = Home::new();
    home.write("skills/one/SKILL.md", "");
    home.write("docs/checks/repo-self-drift.md", "The model guidance dates from 2020-01-01.\n");
    home.write("README.md", "It has **4 skills**, and 1 checks, of which 0 checks are off.\n");
    home.write("Cargo.toml", "[package]\nname = \"another\"\n");
    assert!(start(&home, "repo-self-drift").is_silent());

    home.write("Cargo.toml", "[package]\r\nname = \"anti-hall\"\r\n");
    let advice = start(&home, "repo-self-drift").advice().unwrap();
    assert!(
        advice
            .contains(": README.md says 4 skills, and there are 1; the model guidance dates from 2020-01-01")
    );
    assert!(start(&home, "repo-self-drift").is_silent());

    home.write("skills/two/SKILL.md", "");
    let advice = start(&home, "repo-self-drift").advice().unwrap();
    assert!(advice.contains("there are 2") && !advice.contains("guidance"), "{advice}");
}
