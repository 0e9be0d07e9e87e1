//! Notices about the machine and the plan. They read cached facts, and leave slow questions to probes.

mod availability;
mod claude_cli_version;
mod codex_availability;
mod fable_availability;
mod limit_conserve;
mod repo_self_drift;

use super::Check;
use crate::os::Millis;

pub static CHECKS: &[&Check] = &[
    &limit_conserve::CHECK,
    &claude_cli_version::CHECK,
    &fable_availability::CHECK,
    &codex_availability::CHECK,
    &repo_self_drift::CHECK,
];

/// To the minute, on the user's clock.
fn local_minute(time: Millis) -> String {
    crate::text::local_time(time, "%Y-%m-%d %H:%M")
}
