//! Checks at the start of a session, a subagent or a turn.

pub mod settings_notice;
pub mod verify_first;
