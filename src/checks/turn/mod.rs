//! Checks at the start of a session, a subagent or a turn.

mod settings_notice;
mod verify_first;

use super::{Check, carry, task};

pub static CHECKS: &[&Check] = &[
    &verify_first::SESSION,
    &verify_first::ORCHESTRATION,
    &verify_first::SUBAGENT,
    &verify_first::TURN,
    &carry::resume::CHECK,
    &carry::snapshot::CHECK,
    &task::tracker::CHECK,
    &task::history::LOG,
    &task::history::PRUNE,
    &settings_notice::CHECK,
];
