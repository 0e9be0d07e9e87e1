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
pub use parse::Source;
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
    Source::of(command).resolve(cwd, env, &|_| None)
}

impl Source {
    /// Like [`resolve`], and also follows what `delegations` knows.
    pub fn resolve(&self, cwd: &Path, env: &Env, delegations: Delegations) -> Script {
        Walker::new(cwd, env, delegations, None).reading(self)
    }

    /// What `first` would be had earlier branches decided its variables.
    pub fn other_readings(
        &self,
        first: &Script,
        cwd: &Path,
        env: &Env,
        delegations: Delegations,
    ) -> Vec<Script> {
        Walker::new(cwd, env, delegations, None).other_readings(self, first)
    }

    /// Every reading, against the disk as it is now. See [`Rehearsal`].
    pub fn rehearse(
        &self,
        cwd: &Path,
        env: &Env,
        delegations: Delegations,
        rehearsal: Rehearsal,
    ) -> Vec<Script> {
        let mut walker = Walker::new(cwd, env, delegations, Some(rehearsal));
        let first = walker.reading(self);
        let others = walker.other_readings(self, &first);
        std::iter::once(first).chain(others).collect()
    }
}
