//! The checks, one file each, and the registry that lists them.

mod api_guard;
mod carry;
mod check;
mod context;
pub mod devswarm;
mod jev;
mod notice;
mod override_notice;
mod result;
pub mod safety;
pub mod stop;
mod task;
pub mod tool;
mod turn;
mod upkeep;

use anyhow::anyhow;

use check::ATTENDED;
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
    find(name).ok_or_else(|| {
        let letters = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let names = || all().map(|check| check.name);
        let close: Vec<_> = names().filter(|known| letters(known).contains(&letters(name))).collect();
        if close.is_empty() {
            anyhow!("there is no check {name:?}; the checks are {}", names().collect::<Vec<_>>().join(", "))
        } else {
            anyhow!("there is no check {name:?}; did you mean {}?", close.join(", "))
        }
    })
}

/// A command, or other input of the agent's, as a message shows it.
fn quoted(input: &impl ToString) -> String {
    format!("`{}`", crate::text::excerpt(&input.to_string(), 80))
}
