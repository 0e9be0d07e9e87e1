//! The self-tests. They play every check's examples, so other tests leave them out; `ops` has the rest of doctor.

use super::*;
use crate::ops::{assert_finds, with_stand_in_scheduler};

#[test]
fn every_check_passes_through_the_installed_wiring_and_nothing_is_changed() {
    let home = with_stand_in_scheduler(with_clients());
    install(&home, &["--claude"]).ok();
    home.set("safety.gitGuard", "off");
    let before = files(&home);

    let run = home.run(&["doctor", "--json"]).ok();

    let wanted =
        ["ok Claude Code: its hook blocks a force push", "ok git-guard: blocked when", "ok api-guard"];
    assert_finds(&run.json(), &wanted);
    assert_eq!(files(&home), before);
}

#[test]
fn the_self_tests_go_through_the_program_that_the_hooks_call() {
    let home = with_stand_in_scheduler(with_clients());
    install(&home, &["--codex"]).ok();
    let version = env!("CARGO_PKG_VERSION");
    home.sh(&format!(r"printf '#!/bin/sh\necho {version}\n' > ~/anti-hall; chmod +x ~/anti-hall"));
    home.write(
        CODEX_HOOKS,
        home.read(CODEX_HOOKS).replace(BINARY, home.path.join("anti-hall").to_str().unwrap()),
    );

    let run = home.run(&["doctor", "--json"]);

    assert_eq!(run.code, 1);
    assert_finds(
        &run.json(),
        &["fail Codex: its hook lets a force push through", "fail git-guard: stayed silent"],
    );
}

#[test]
fn install_shows_only_the_chief_guards_firing() {
    let text = with_clients().run(&["install", "--claude"]).ok().stdout;
    let summary: Vec<_> = text.lines().skip_while(|line| *line != "Self-tests").skip(1).collect();
    let names: Vec<_> =
        summary.iter().filter_map(|line| line.strip_prefix("  ok")?.split_whitespace().next()).collect();
    assert!(["git-guard", "data-guard", "claim-guard"].iter().all(|name| names.contains(name)), "{text}");
    assert!(summary.len() < 12 && summary[summary.len() - 2].contains("more passed"), "{text}");
    assert!(text.ends_with("Restart any session that is open.\n"), "{text}");
}

#[test]
fn what_is_ignored_in_the_users_files_is_named() {
    let home = with_stand_in_scheduler(with_clients());
    let settings = json!({
        "guards": {"claimGuard": "of", "ApiGuard": false, "gitGuard": false, "mergeGate": "on", "reaperMatch": ""},
        "jev": {"budget": {"mode": "watch"}, "prices": {"default": {"inPerMTok": 1}}},
    });
    home.write(OUR_SETTINGS, settings.to_string());
    home.write("../.anti-hall/skip.json", r#"{"git-guard": "tomorrow"}"#);

    let report = home.run(&["doctor", "--no-self-tests", "--json"]).json();

    let wanted = [
        r#"warn settings: guards.claimGuard takes true or false, so "of" is ignored"#,
        "warn settings: guards.ApiGuard is ignored; spell it guards.apiGuard",
        r#"note settings: there is no setting "guards.gitGuard"; did you mean safety.gitGuard?"#,
        r#"warn skips: "git-guard" in "#,
    ];
    assert_finds(&report, &wanted);
    assert_eq!(
        report["findings"].as_array().unwrap().iter().filter(|it| it["subject"] == "settings").count(),
        3
    );
}
