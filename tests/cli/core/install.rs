//! `install`, `uninstall` and the links.

use std::fs;

use serde_json::{Value, json};

use super::*;

fn force_push() -> String {
    bash(FORCE_PUSH).to_string()
}

/// Makes the call that Codex would, with the command in its `hooks.json`.
fn call_as_codex(home: &Home) -> Run {
    let hooks = read_json(home, CODEX_HOOKS);
    let command = hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    Run::of(home.command("bash").args(["-c", command]), force_push().as_bytes())
}

fn call_as_claude(home: &Home) -> Run {
    let hooks = read_json(home, &format!("{CLAUDE_PLUGIN}/hooks/hooks.json"));
    let handler = &hooks["hooks"]["PreToolUse"][0]["hooks"][0];
    let args = handler["args"].as_array().unwrap().iter().filter_map(Value::as_str);
    Run::of(home.command(handler["command"].as_str().unwrap()).args(args), force_push().as_bytes())
}

#[test]
fn both_clients_are_wired_to_commands_that_work() {
    let home = with_clients();
    let output = install(&home, &[]).ok().stdout;

    assert_says(&output, ".codex/hooks.json");
    assert_says(&output, "settings.json (sets attribution, sets statusLine)");
    assert_says(&output, "open `codex` and approve the hooks");
    assert!(output.lines().last().unwrap().starts_with("Not ready in Codex:"), "{output}");
    assert!(output.contains(" skills in ") && !output.contains("SKILL.md"), "{output}");
    assert_eq!((call_as_claude(&home).code, call_as_codex(&home).code), (2, 2));
    let mut settings = read_json(&home, CLAUDE_SETTINGS);
    assert!(settings.as_object_mut().unwrap().shift_remove("statusLine").is_some());
    assert_eq!(settings, json!({"attribution": {"commit": "", "pr": ""}}));
    assert!(exists(&home, &format!("{CLAUDE_PLUGIN}/skills/root-cause/SKILL.md")));
    assert!(exists(&home, "../.codex/skills/anti-hall-root-cause/SKILL.md"));
    assert!(!exists(&home, CODEX_CONFIG), "trust is the user's to give");
}

#[test]
fn a_second_install_changes_nothing_and_uninstall_leaves_nothing() {
    let home = with_clients();
    let before = files(&home);
    install(&home, &["--preset", "team"]).ok();
    let installed = files(&home);

    let again = install(&home, &["--preset", "team", "--json"]).ok().json();
    assert!(again["parts"].as_array().unwrap().iter().all(|part| part["steps"] == json!([])), "{again}");
    assert_eq!(files(&home), installed);

    home.run(&["uninstall"]).ok();
    assert_eq!(files(&home), before);
    assert_says(&home.run(&["uninstall"]).ok().stdout, "nothing to change");
}

#[test]
fn a_dry_run_lists_the_real_runs_steps_and_writes_nothing() {
    let home = with_clients();
    home.write(CLAUDE_SETTINGS, r#"{"model": "opus"}"#);
    for verb in [&["install", "--no-self-tests", "--preset", "solo"][..], &["uninstall"]] {
        let before = files(&home);
        let planned = home.run(&[verb, &["--json", "--dry-run"]].concat()).ok().json();
        assert_eq!(files(&home), before);

        assert_eq!(home.run(&[verb, &["--json"]].concat()).ok().json()["parts"], planned["parts"]);
        assert_ne!(files(&home), before);
    }
}

#[test]
fn only_the_named_client_is_changed_in_the_place_that_its_variable_names() {
    let home = with_clients();
    let place = |name: &str| home.path.join(name).to_str().unwrap().to_owned();
    let (claude, codex) = (place("work/claude"), place("work/codex"));
    let home = home.with("CLAUDE_CONFIG_DIR", &claude).with("CODEX_HOME", &codex);

    install(&home, &["--codex"]).ok();
    assert!(exists(&home, "../work/codex/hooks.json") && !exists(&home, "../work/claude"));
    install(&home, &["--claude"]).ok();
    home.run(&["uninstall", "--codex"]).ok();
    assert!(!exists(&home, "../work/codex/hooks.json") && exists(&home, "../work/claude/skills/anti-hall"));
    assert!(!exists(&home, CODEX_HOOKS) && !exists(&home, CLAUDE_PLUGIN));
}

#[test]
fn without_a_client_it_says_so_and_still_shows_the_guards_firing() {
    let home = without_clients();
    let output = home.run(&["install"]).ok().stdout;

    assert_says(&output, "Neither Claude Code nor Codex");
    let row = output.lines().find(|line| line.contains(" git-guard ")).unwrap();
    assert!(row.trim_start().starts_with("ok") && row.contains("blocked when"), "{row}");
    assert!(!exists(&home, "../.claude") && !exists(&home, "../.codex") && !exists(&home, "../.anti-hall"));
}

#[test]
fn a_binary_that_moved_to_an_awkward_path_is_rewired_in_place() {
    let home = with_clients();
    install(&home, &[]).ok();
    let moved = home.path.join("it's a $dir/anti-hall");
    fs::create_dir(moved.parent().unwrap()).unwrap();
    fs::hard_link(BINARY, &moved).unwrap();

    Run::of(home.command(&moved).args(["install", "--no-self-tests"]), b"").ok();

    assert_eq!(read_json(&home, CODEX_HOOKS)["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);
    assert_says(&home.read(CODEX_HOOKS), "a $dir");
    assert_eq!(fs::read_link(home.project.join(CLAUDE_PLUGIN).join("bin/anti-hall")).unwrap(), moved);
    assert_eq!((call_as_claude(&home).code, call_as_codex(&home).code), (2, 2));
}

#[test]
fn the_node_plugin_is_named_with_the_way_to_remove_it() {
    let home = with_clients();
    let installed = json!({"version": 2, "plugins": {"anti-hall@market": [{}], "other@market": [{}]}});
    home.write("../.claude/plugins/installed_plugins.json", installed.to_string());
    home.write(CODEX_CONFIG, "[plugins]\n'anti-hall@shop'.enabled = true\n'anti-hall@old'.enabled = false\n");
    let script = json!({"type": "command", "command": "node /opt/anti-hall/hooks/git-guard.js"});
    home.write(CODEX_HOOKS, json!({"hooks": {"PreToolUse": [{"hooks": [script]}]}}).to_string());

    let output = install(&home, &[]).ok().stdout;

    assert_says(&output, "`claude plugin uninstall anti-hall@market`");
    assert_says(&output, "`codex plugin remove anti-hall@shop`");
    assert_says(&output, "remove its `.js` entries");
    assert!(!output.contains("other@market") && !output.contains("anti-hall@old"), "{output}");
}

#[test]
fn a_folder_of_our_name_that_is_not_ours_is_kept_and_the_other_client_is_still_wired() {
    let home = with_clients();
    let own = home.write(format!("{CLAUDE_PLUGIN}/SKILL.md"), "mine");

    let run = install(&home, &[]);
    assert_eq!(run.code, 1);
    assert_says(&run.stdout, "is not ours");
    assert!(exists(&home, CODEX_HOOKS));
    home.run(&["uninstall"]).ok();
    assert_eq!(home.read(own), "mine");
}

#[test]
fn an_install_by_a_newer_version_is_left_untouched() {
    let home = with_clients();
    install(&home, &["--claude"]).ok();
    home.write(format!("{CLAUDE_PLUGIN}/.anti-hall-install.json"), r#"{"version": 99}"#);
    let before = files(&home);

    for run in [install(&home, &["--claude"]), home.run(&["uninstall"])] {
        assert_eq!(run.code, 1);
        assert_says(&run.stdout, "a newer anti-hall");
    }
    assert_eq!(files(&home), before);
}

#[test]
fn a_link_runs_its_check_alone() {
    let home = with_clients();
    home.write("bin/git-stash-guard", "another program");
    let before = files(&home);

    assert_says(
        &install(&home, &["--links", "bin"]).ok().stdout,
        "git-stash-guard exists and is not our link",
    );
    let call = |name: &str| Run::of(&mut home.command(home.project.join(name)), force_push().as_bytes());
    assert!(!exists(&home, CODEX_HOOKS), "only named clients are wired");
    assert!(call("bin/anti-hall-git-stash-guard").is_silent());
    let help = Run::of(home.command(home.project.join("bin/anti-hall-doctor")).arg("--help"), b"").ok();
    assert_says(&help.stdout, "Check the wiring");
    assert_eq!((call("bin/git-guard").code, call("bin/anti-hall-git-guard").code), (2, 2));

    home.run(&["uninstall", "--links", "bin"]).ok();
    home.sh("rm -r ~/.anti-hall");
    assert_eq!(files(&home), before);
}

#[test]
fn a_check_is_chosen_by_its_name_or_with_only() {
    let home = Home::bare();
    for args in [&["git-guard"][..], &["hook", "--only", "git-guard"], &["hook", "--only=git-guard"]] {
        assert_eq!(feed(&home, args, force_push()).code, 2, "{args:?}");
    }
    assert!(feed(&home, &["hook", "--only", "git-stash-guard"], force_push()).is_silent());
}
