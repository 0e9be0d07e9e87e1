//! Codex.

mod patch;
pub(super) mod rollout;
mod tools;
pub mod wiring;

pub(super) use rollout::{is_headless, is_rollout};
pub(super) use tools::{outcome, tool};
