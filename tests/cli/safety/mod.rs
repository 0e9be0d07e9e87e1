//! git-guard, git-stash-guard and data-guard.

mod data_guard;
mod data_loss;
mod git_guard;
mod stash_guard;

use crate::home::{Home, bash};

/// Asserts that `check` blocks each command, with `says` in its reason. The commands are only described.
#[track_caller]
fn assert_blocks(home: &Home, check: &str, says: &str, commands: &[&str]) {
    let is_wrong =
        |command: &&&str| !home.check(check, bash(command)).block().is_some_and(|it| it.contains(says));
    let wrong: Vec<_> = commands.iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "not blocked with {says:?}: {wrong:#?}");
}

#[track_caller]
fn assert_passes(home: &Home, check: &str, commands: &[&str]) {
    let runs = commands.iter().map(|command| (command, home.check(check, bash(command))));
    let wrong: Vec<_> = runs.filter(|(_, run)| !run.is_silent()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
