//! Checks around a tool call.

pub mod git_guard;
pub mod git_stash_guard;
pub mod override_notice;

/// A command, or other input of the agent's, as a message shows it.
fn quoted(input: &impl ToString) -> String {
    format!("`{}`", crate::text::excerpt(&input.to_string(), 80))
}
