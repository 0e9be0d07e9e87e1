//! The checks, one file each, and the registry that lists them.

mod api_guard;
mod carry;
mod check;
mod context;
pub mod devswarm;
mod jev;
pub mod lifecycle;
mod notice;
mod override_notice;
mod result;
pub mod safety;
pub mod stop;
mod task;
pub mod tool;
mod turn;
mod upkeep;

pub use check::{Block, Check, Class, Example, Terms, Verdict};
pub use context::Context;

/// In the order in which they run and speak. The safety guards come first, so that they answer before anything
/// can wait.
pub fn all() -> impl Iterator<Item = &'static Check> {
    static ALONE: &[&Check] = &[&api_guard::CHECK, &override_notice::CHECK];
    [
        safety::CHECKS,
        tool::CHECKS,
        ALONE,
        result::CHECKS,
        stop::CHECKS,
        turn::CHECKS,
        jev::CHECKS,
        devswarm::CHECKS,
        lifecycle::CHECKS,
        upkeep::CHECKS,
        notice::CHECKS,
    ]
    .into_iter()
    .flatten()
    .copied()
}

pub fn find(name: &str) -> Option<&'static Check> {
    all().find(|check| check.name == name)
}

/// Like [`find`], with an error that lists the names, since agents guess them wrongly.
pub fn named(name: &str) -> anyhow::Result<&'static Check> {
    let names = || all().map(|check| check.name).collect::<Vec<_>>().join(", ");
    find(name).ok_or_else(|| anyhow::anyhow!("there is no check {name:?}; the checks are {}", names()))
}

/// A command, or other input of the agent's, as a message shows it.
fn quoted(input: &impl ToString) -> String {
    format!("`{}`", crate::text::excerpt(&input.to_string(), 80))
}
