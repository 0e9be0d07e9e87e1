//! From command text to the invocations that would really run.
//!
//! This is the only reader of shell syntax. It follows chains, loops, functions, substitutions, wrappers,
//! `sh -c`, `eval`, `cd` and literal variables, and never runs anything. What cannot be known without running
//! something is a [`Gap`] in a [`Word`].

mod builtins;
mod conditions;
mod expand;
mod fan_out;
mod flow;
mod launch;
mod options;
mod output;
mod parse;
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

pub use options::{Args, Syntax};
pub use output::Reader;
pub use rehearsal::Rehearsal;
pub use script::{FileWrite, Input, Invocation, Script, Sink};
pub use word::{Gap, Word};

use crate::os::Env;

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

type Delegations<'a> = &'a (dyn Fn(&Invocation) -> Option<Delegation> + Sync);

/// Works out what `command` would do if a shell ran it in `cwd`.
pub fn resolve(command: &str, cwd: &Path, env: &Env) -> Script {
    resolve_with(command, cwd, env, &|_| None)
}

/// Like [`resolve`], and also follows what `delegations` knows.
pub fn resolve_with(command: &str, cwd: &Path, env: &Env, delegations: Delegations) -> Script {
    walk(command, cwd, env, delegations, None)
}

/// Like [`resolve_with`], but against the disk as it is now. See [`Rehearsal`].
pub fn rehearse(
    command: &str,
    cwd: &Path,
    env: &Env,
    delegations: Delegations,
    rehearsal: Rehearsal,
) -> Script {
    walk(command, cwd, env, delegations, Some(rehearsal))
}

fn walk(
    command: &str,
    cwd: &Path,
    env: &Env,
    delegations: Delegations,
    rehearsal: Option<Rehearsal>,
) -> Script {
    // The syntax tree of a chain is as deep as the chain is long, so a long command needs a long stack.
    const FITS_ANY_STACK: usize = 8 << 10;
    const STACK_PER_BYTE: usize = 512;

    let walk = || walk::Walker::new(cwd, env, delegations, rehearsal).resolve(command);
    let refused = || Script { past_limit: Some(Limit::Size), ..Script::default() };
    match command.len() {
        length if length > MAX_BYTES => refused(),
        length if length < FITS_ANY_STACK => walk(),
        length => std::thread::scope(|scope| {
            let roomy = std::thread::Builder::new().stack_size((8 << 20) + length * STACK_PER_BYTE);
            roomy.spawn_scoped(scope, walk).ok().and_then(|thread| thread.join().ok()).unwrap_or_else(refused)
        }),
    }
}
