//! The checks, one file each, and the registry that lists them.

mod check;
mod context;
mod tool;
mod turn;

pub use check::{Block, Check, Class, Example, Verdict};
pub use context::Context;

/// In the order in which they run and speak. The safety guards come first, so that they answer before anything
/// can wait.
pub static ALL: &[&Check] = &[
    &tool::git_guard::CHECK,
    &tool::git_stash_guard::CHECK,
    &tool::override_notice::CHECK,
    &turn::verify_first::SESSION,
    &turn::verify_first::ORCHESTRATION,
    &turn::verify_first::SUBAGENT,
    &turn::settings_notice::CHECK,
];

pub fn find(name: &str) -> Option<&'static Check> {
    ALL.iter().copied().find(|check| check.name == name)
}

/// Like [`find`], with an error that lists the names, since agents guess them wrongly.
pub fn named(name: &str) -> anyhow::Result<&'static Check> {
    let names = || ALL.iter().map(|check| check.name).collect::<Vec<_>>().join(", ");
    find(name).ok_or_else(|| anyhow::anyhow!("there is no check {name:?}; the checks are {}", names()))
}
