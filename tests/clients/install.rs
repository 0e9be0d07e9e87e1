//! What `install` and `uninstall` do to a client that its user has already set up.

use std::fs;

use serde_json::{Value, json};

use crate::git_guard::{FORCE_PUSH, remote_tip, rewrite_history};
use crate::harness::{Machine, Script, on_each_client};
use crate::protocol::PROTOCOL;

const OWN_CONTEXT: &str = "This user likes short answers.";

on_each_client!(the_users_own_hook_runs_beside_ours, uninstall_puts_everything_back);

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

/// Both clients take hooks in this form.
fn add_own_hook(machine: &Machine) {
    let handler = json!({"type": "command", "command": format!("echo {OWN_CONTEXT}")});
    let file = json!({"hooks": {"SessionStart": [{"hooks": [handler]}]}});
    fs::write(machine.hooks_file(), file.to_string()).unwrap();
    machine.trust_hooks();
}

fn read_hooks_file(machine: &Machine) -> Value {
    serde_json::from_slice(&fs::read(machine.hooks_file()).unwrap()).unwrap()
}
