//! From command text to the invocations that would really run.
//!
//! This is the only reader of shell syntax. It follows chains, loops, functions, substitutions, wrappers,
//! `sh -c`, `eval`, `cd` and literal variables, and never runs anything. What cannot be known without running
//! something is a [`Gap`] in a [`Word`].

mod builtins;
mod bytes;
mod conditions;
mod expand;
mod fan_out;
mod filter;
mod flow;
mod launch;
mod options;
mod output;
mod parse;
mod reader;
mod rehearsal;
mod scope;
mod script;
#[cfg(test)]
mod tests;
mod variables;
mod walk;
mod word;
mod wrappers;

use std::path::Path;

pub use filter::Filter;
pub use options::{Args, Syntax};
pub use reader::Reader;
pub use rehearsal::Rehearsal;
pub use script::{FileWrite, Input, Invocation, Script, Sink};
pub use word::{Gap, Word};

use crate::os::Env;
use walk::Walker;

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 64;

/// A stated limit that a command is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Size,
    Depth,
}

impl std::fmt::Display for Limit {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Size => write!(out, "is longer than {} MB", MAX_BYTES >> 20),
            Self::Depth => write!(out, "is nested too deeply to check"),
        }
    }
}

/// Commands that a program starts in its turn, which only knowledge of that program can tell.
pub enum Delegation {
    /// The invocation is another name for this command.
    Instead(Vec<Word>),
    /// The invocation runs these too.
    Also(Vec<Vec<Word>>),
}

pub type Delegations<'a> = &'a (dyn Fn(&Invocation) -> Option<Delegation> + Sync);

/// Works out what `command` would do if a shell ran it in `cwd`.
pub fn resolve(command: &str, cwd: &Path, env: &Env) -> Script {
    resolve_with(command, cwd, env, &|_| None)
}

/// Like [`resolve`], and also follows what `delegations` knows.
pub fn resolve_with(command: &str, cwd: &Path, env: &Env, delegations: Delegations) -> Script {
    Walker::new(cwd, env, delegations, None).resolve(command, false)
}

/// Like [`resolve_with`], and once more for each other value that branches give a variable. See [`Script::readings`].
pub fn resolve_branches(command: &str, cwd: &Path, env: &Env, delegations: Delegations) -> Script {
    Walker::new(cwd, env, delegations, None).resolve(command, true)
}

/// Like [`resolve_branches`], but against the disk as it is now. See [`Rehearsal`].
pub fn rehearse(
    command: &str,
    cwd: &Path,
    env: &Env,
    delegations: Delegations,
    rehearsal: Rehearsal,
) -> Script {
    Walker::new(cwd, env, delegations, Some(rehearsal)).resolve(command, true)
}
