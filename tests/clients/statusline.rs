//! The statusline, as Claude Code's terminal interface shows it.

use std::fs;

use anti_hall::os::Env;
use anti_hall::usage;

use crate::harness::{Machine, Script, on_client, write};

on_client!(claude, Claude: both_lines_fit_a_wide_and_a_narrow_terminal, the_users_own_line_stays_above_the_phase);

fn both_lines_fit_a_wide_and_a_narrow_terminal(machine: &Machine) {
    machine.install(&[]);
    write(&machine.project.join("notes.txt"), "");
    let mut session = machine.interactive();

    // The client compacts later in a session that starts large.
    session.ask("Good morning.", Script::new().say("Hello.").using_tokens(12_000));
    session.ask("Read it all.", Script::new().say("It is long.").using_tokens(200_000));

    let terminal = session.terminal();
    terminal.wait_to_show("▊ project ● Test │ 🌿 main ?1 │ ");
    terminal.wait_to_show("[██████████──────────] 50% context · 200k/400k tokens");
    let env = Env::bare(&machine.home, 0);
    assert_eq!(usage::compaction_point(&env, "claude-opus-5-6"), Some(400_000));

    terminal.resize(40);
    terminal.wait_to_show("▊ project │ 🌿 main ?1 │ Opus 5.6 ");
    terminal.wait_to_show("[█████─────] 50% context ");
}

fn the_users_own_line_stays_above_the_phase(machine: &Machine) {
    let own = r#"{"statusLine": {"type": "command", "command": "echo my own line"}}"#;
    fs::write(machine.hooks_file(), own).unwrap();
    machine.anti_hall(&["statusline", "install"]);
    let session = machine.interactive();

    machine.anti_hall(&["phase", "set", "P2", "api", "2", "5"]);

    session.terminal().wait_to_show("my own line");
    session.terminal().wait_to_show("40% | P2 - api 2/5");
}
