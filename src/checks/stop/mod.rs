//! Checks at the end of a turn, in the order in which their reasons are merged.

pub mod claim_guard;
mod claim_ledger;
mod speculation_guard;

use super::{Check, carry, jev, task};

pub static CHECKS: &[&Check] = &[
    &claim_guard::CHECK,
    &carry::auto_handover::CHECK,
    &speculation_guard::CHECK,
    &jev::speculation_judge::CHECK,
    &carry::compact_advice::CHECK,
    &claim_ledger::CHECK,
    &task::task_guard::CHECK,
    &task::tasklist_guard::CHECK,
    &task::silent_agents::CHECK,
    &task::codex_nudge::CHECK,
];
