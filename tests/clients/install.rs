//! What `install` and `uninstall` do to a client that its user has already set up.

use std::fs;

use anti_hall::host::Host;
use anti_hall::skills;
use serde_json::{Value, json};

use crate::git_guard::{FORCE_PUSH, remote_tip, rewrite_history};
use crate::harness::{Machine, Script, on_client, on_each_client, write};
use crate::protocol::PROTOCOL;

const OWN_CONTEXT: &str = "This user likes short answers.";

on_each_client!(
    the_users_own_hook_runs_beside_ours,
    uninstall_puts_everything_back,
    the_team_preset_turns_the_task_tool_on,
    the_skills_are_offered,
);
on_client!(claude_only, Claude:
    the_plugin_is_valid,
    the_model_is_no_longer_told_to_credit_itself,
    a_terminal_is_asked_for_the_preset,
);
on_client!(codex_only, Codex: we_and_codex_agree_on_what_is_trusted);

fn the_users_own_hook_runs_beside_ours(machine: &Machine) {
    add_own_hook(machine);
    machine.install(&[]);

    let turn = machine.headless().ask("Good morning.", Script::new().say("Hello."));

    assert!(turn.main()[0].shows(OWN_CONTEXT));
    assert!(turn.main()[0].shows(PROTOCOL));
}

fn uninstall_puts_everything_back(machine: &Machine) {
    add_own_hook(machine);
    let before = read_hooks_file(machine);
    machine.install(&[]);
    assert_ne!(read_hooks_file(machine), before, "there is nothing to put back");
    rewrite_history(machine);

    machine.anti_hall(&["uninstall"]);
    assert_eq!(read_hooks_file(machine), before);

    let turn = machine.headless().ask("Publish it.", Script::new().shell(FORCE_PUSH).say("That is all."));
    assert!(turn.main()[0].shows(OWN_CONTEXT));
    assert!(!turn.main()[0].shows(PROTOCOL));
    assert_eq!(remote_tip(machine), machine.git(&["rev-parse", "main"]));
}

fn the_team_preset_turns_the_task_tool_on(machine: &Machine) {
    let is_offered = || {
        let turn = machine.headless().ask("Good morning.", Script::new().say("Hello."));
        turn.main()[0].offers(machine.task_tool())
    };
    machine.install(&["--preset", "team"]);
    assert!(is_offered());
    machine.anti_hall(&["uninstall"]);
    assert!(!is_offered());
}

fn the_skills_are_offered(machine: &Machine) {
    machine.install(&[]);
    // The protocol names them too.
    machine.anti_hall(&["skip", "all"]);

    let turn = machine.headless().ask("Good morning.", Script::new().say("Hello."));

    assert!(!turn.main()[0].shows(PROTOCOL));
    let host = if machine.hooks_file().ends_with("hooks.json") { Host::Codex } else { Host::Claude };
    for skill in skills::of(host) {
        assert!(turn.main()[0].shows(&host.skill(skill.name)), "{}", skill.name);
    }
}

fn the_plugin_is_valid(machine: &Machine) {
    machine.install(&[]);
    let plugin = machine.home.join(".claude/skills/anti-hall");
    let verdict = machine.run_client(&["plugin", "validate", "--strict", plugin.to_str().unwrap()]);
    assert!(verdict.contains("passed"), "{verdict}");
}

fn the_model_is_no_longer_told_to_credit_itself(machine: &Machine) {
    let is_told = || {
        let turn = machine.headless().ask("Good morning.", Script::new().say("Hello."));
        turn.main()[0].shows("Co-Authored-By: Claude")
    };
    assert!(is_told());
    machine.install(&[]);
    assert!(!is_told());
}

fn a_terminal_is_asked_for_the_preset(machine: &Machine) {
    let terminal = machine.anti_hall_in_terminal(&["install", "--no-self-tests"]);
    terminal.wait_to_show("team or solo? [team]");
    terminal.submit("neither");
    terminal.submit("Solo");
    terminal.wait_to_show("(sets attribution, sets statusLine)");

    let again = machine.anti_hall_in_terminal(&["install", "--no-self-tests"]);
    again.wait_to_show("team or solo? [solo]");
    again.submit("");
    again.wait_to_show("You chose solo.");
}

/// Codex records its own hashes here, and `install` computes them again to tell whether a step is left.
fn we_and_codex_agree_on_what_is_trusted(machine: &Machine) {
    let assert_trusted = |expected: bool| {
        let turn = machine.headless().ask("Good morning.", Script::new().say("Hello."));
        assert_eq!(turn.main()[0].shows(PROTOCOL), expected, "Codex");
        assert_eq!(!machine.install_untrusted(&[]).contains("approve the hooks"), expected, "anti-hall");
    };
    // A record is named after the path of the file, so a link on the way matters.
    fs::rename(machine.home.join(".codex"), machine.home.join("dotfiles")).unwrap();
    std::os::unix::fs::symlink("dotfiles", machine.home.join(".codex")).unwrap();
    add_own_hook(machine);
    machine.install_untrusted(&[]);
    assert_trusted(false);

    machine.trust_hooks();
    machine.install_untrusted(&["--preset", "team"]);
    assert_trusted(true);

    let mut file = read_hooks_file(machine);
    file["hooks"]["SessionStart"][1]["matcher"] = "startup|compact".into();
    write(&machine.hooks_file(), &file.to_string());
    assert_trusted(false);
    machine.trust_hooks();
    assert_trusted(true);

    file["hooks"]["SessionStart"].as_array_mut().unwrap().swap(0, 1);
    write(&machine.hooks_file(), &file.to_string());
    assert_trusted(false);
}

/// Both clients take hooks in this form.
fn add_own_hook(machine: &Machine) {
    let handler = json!({"type": "command", "command": format!("echo {OWN_CONTEXT}")});
    let file = json!({"hooks": {"SessionStart": [{"hooks": [handler]}]}});
    write(&machine.hooks_file(), &file.to_string());
    machine.trust_hooks();
}

fn read_hooks_file(machine: &Machine) -> Value {
    serde_json::from_slice(&fs::read(machine.hooks_file()).unwrap()).unwrap()
}
