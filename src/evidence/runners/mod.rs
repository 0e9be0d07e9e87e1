//! What a command runs, and what its output reports.
//!
//! Two text tables hold all knowledge of particular tools: `commands.txt` for [`role`], and `formats.txt` for
//! [`read`] and [`read_with_counts`]. As text they cost a process nothing until they are used.

mod commands;
mod counts;
mod echoes;
mod formats;
mod lines;
mod pattern;
mod programs;
mod quotable;
mod reports;
mod tasks;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::{Kind, Suite};

pub use commands::role;
pub use echoes::echoed;
pub use quotable::read_with_counts;
pub use reports::read;

/// What one invocation can prove.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Runs(Run),
    /// A program or target that we do not know, which could have run anything.
    Opaque {
        /// The script file that it runs, as written.
        script: Option<String>,
    },
    /// The product itself or a snippet of inline code, tried by hand.
    Trial,
    Formats,
    /// It cannot have run a check, whatever it prints.
    Inert,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// What it proves by succeeding. The first is its purpose, and the only one that its failure speaks of.
    pub kinds: Vec<Kind>,
    pub filtered_by_name: bool,
    pub suite: Option<Suite>,
}

/// One result in a command's output. A run can give several: one for each package, crate or target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub runner: &'static str,
    pub kind: Kind,
    pub outcome: Outcome,
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub total: Option<u32>,
    /// Whether the runner says that a filter left tests out.
    pub filtered_out: bool,
    /// The words that prove it, not yet redacted.
    pub line: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    /// No test ran, or there was nothing to commit.
    Empty,
    Pending,
}

/// A kind as the tables spell it.
fn kind_named(name: &str) -> Option<Kind> {
    Some(match name {
        "tests" => Kind::Tests,
        "build" => Kind::Build,
        "lint" => Kind::Lint,
        "types" => Kind::Types,
        "ci" => Kind::Ci,
        "commit" => Kind::Commit,
        "push" => Kind::Push,
        _ => return None,
    })
}

/// A table's lines, without blanks and comments.
fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
