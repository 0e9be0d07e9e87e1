//! Claude Code.

mod content;
pub mod plugins;
mod tools;
pub(super) mod transcript;
pub mod triggers;
pub mod wiring;

pub(super) use tools::{failure, prompt, running_tasks, success, tool};

use crate::text::is_one_of;

/// Whether `CLAUDE_CODE_ENTRYPOINT` names a front end that a person sits at.
pub(super) fn is_attended(entrypoint: &str) -> bool {
    is_one_of(entrypoint, "cli vscode jetbrains vim emacs claude-vscode claude-desktop")
        || entrypoint.starts_with("terminal_ide_")
}
