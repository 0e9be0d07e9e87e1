//! Checks at the start of a session, a subagent or a turn.

mod settings_notice;
mod verify_first;

use super::Check;

pub static CHECKS: &[&Check] =
    &[&verify_first::SESSION, &verify_first::ORCHESTRATION, &verify_first::SUBAGENT, &settings_notice::CHECK];
