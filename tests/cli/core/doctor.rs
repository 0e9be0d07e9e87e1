//! `doctor`. Each run plays every check's examples, so one run here looks for many things.

use serde_json::{Value, json};

use super::*;

#[track_caller]
fn assert_finds(report: &Value, level: &str, subject: &str, text: &str) {
    let is_it = |it: &Value| {
        it["level"] == level && it["subject"] == subject && it["text"].as_str().unwrap().contains(text)
    };
    assert!(report["findings"].as_array().unwrap().iter().any(is_it), "no {text:?} in {report:#}");
}

#[test]
fn a_healthy_install_passes_with_notes_and_nothing_is_changed() {
    let home = with_clients();
    install(&home, &["--claude"]).ok();
    home.set("safety.gitGuard", "off");
    home.run(&["skip", "git-stash-guard"]).ok();
    feed(&home, &["hook"], "{");
    let before = files(&home);

    let report = home.run(&["doctor", "--json"]).ok().json();

    assert_finds(&report, "ok", "Claude Code", BINARY);
    assert_finds(&report, "note", "Codex", "run `anti-hall install --codex`");
    assert_finds(&report, "note", "git-guard", "turned off by safety.gitGuard");
    assert_finds(&report, "note", "hook errors", "1 in the last day");
    assert_finds(&report, "ok", "git-guard", "blocked when");
    assert_eq!(files(&home), before);
}

#[test]
fn whatever_keeps_the_hooks_from_working_is_a_failure() {
    let home = with_clients();
    install(&home, &[]).ok();
    let switched_off = json!({"disableAllHooks": true, "enabledPlugins": {"anti-hall@skills-dir": false}});
    home.write(CLAUDE_SETTINGS, switched_off.to_string());
    home.write(CODEX_CONFIG, "features.hooks = false\n");
    home.write(OUR_SETTINGS, "{");
    // The self-tests must go through the program that the hooks call.
    let mute = home.write("../anti-hall", "#!/bin/sh\n");
    home.sh("chmod +x ~/anti-hall");
    for path in [CODEX_HOOKS, &format!("{CLAUDE_PLUGIN}/hooks/hooks.json")] {
        home.write(path, home.read(path).replace(BINARY, mute.to_str().unwrap()));
    }

    let run = home.run(&["doctor", "--json"]);

    assert_eq!(run.code, 1);
    let report = run.json();
    assert_finds(&report, "fail", "Claude Code", "remove `disableAllHooks`");
    assert_finds(&report, "fail", "Claude Code", "claude plugin enable");
    assert_finds(&report, "fail", "Codex", "approve the hooks");
    assert_finds(&report, "fail", "Codex", "remove `features.hooks`");
    assert_finds(&report, "fail", "settings", "is not valid");
    assert_finds(&report, "fail", "git-guard", "stayed silent");
}

#[test]
fn a_missing_binary_and_a_home_without_room_for_state_are_failures() {
    let home = with_clients();
    install(&home, &["--codex"]).ok();
    home.write(CODEX_HOOKS, home.read(CODEX_HOOKS).replace(BINARY, "/gone/anti-hall"));
    home.write("../.anti-hall", "not a directory");

    let report = home.run(&["doctor", "--json"]).json();

    assert_finds(&report, "fail", "Codex", "/gone/anti-hall, which cannot be run");
    assert_finds(&report, "fail", "state", "cannot be written");
}
