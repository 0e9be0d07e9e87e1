//! Checks at the end of a turn, in the order in which their reasons are merged.

use super::{Check, carry, task};

pub static CHECKS: &[&Check] = &[
    &carry::auto_handover::CHECK,
    &task::task_guard::CHECK,
    &task::tasklist_guard::CHECK,
    &task::silent_agents::CHECK,
    &task::codex_nudge::CHECK,
];
