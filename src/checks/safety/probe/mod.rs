//! Learning what a program in a command would print, as in `git diff --name-only | xargs rm`.
//!
//! Programs that list and filter are really run, since nothing else knows their options as well. Only those that
//! `harmless` names are, and never from the project.

mod harmless;
mod sed;

use std::path::Path;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;

use crate::git::GitCommand;
use crate::os::{Env, process};
use crate::shell::{Gap, Input, Invocation};
use crate::text::is_one_of;

const MAX_RUNS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Probe<'a> {
    env: &'a Env,
    project: &'a Path,
    runs: AtomicUsize,
}

impl<'a> Probe<'a> {
    pub fn new(env: &'a Env, project: &'a Path) -> Self {
        Self { env, project, runs: AtomicUsize::new(0) }
    }

    /// What the program prints, however it ends. `None` if it may not be run, or its input is not to be had.
    pub fn output(&self, invocation: &Invocation) -> Result<Option<String>> {
        match GitCommand::of(invocation) {
            Some(git) if harmless::only_lists(&git) && self.admits(invocation) => git.listing(self.env),
            Some(_) => Ok(None),
            None => {
                Ok(self.run(invocation)?.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()))
            }
        }
    }

    /// How a question about changes ends: `git diff --quiet`, or a `grep -q` of a file or of known input.
    pub fn succeeds(&self, invocation: &Invocation) -> Option<bool> {
        match GitCommand::of(invocation) {
            Some(git) => {
                let asks = is_one_of(git.verb, "diff diff-index diff-files")
                    && git.args("").has("--quiet --exit-code");
                (asks && self.admits(invocation)).then(|| git.finds_no_difference(self.env))?
            }
            None if is_quiet_grep(invocation) && is_fed_in_full(invocation) => {
                Some(self.run(invocation).ok()??.status.success())
            }
            None => None,
        }
    }

    /// Takes one of the runs, if the invocation is known in full.
    fn admits(&self, invocation: &Invocation) -> bool {
        // `./grep` is some other program than the one on the `PATH`.
        let name = &invocation.words[0].text;
        (!name.contains('/') || name.starts_with('/'))
            && invocation.words.iter().all(|word| word.known().is_some())
            && self.runs.fetch_add(1, Ordering::Relaxed) < MAX_RUNS
    }

    fn run(&self, invocation: &Invocation) -> Result<Option<Output>> {
        let input = if invocation.stdin == Input::Inherited { Some("") } else { invocation.stdin.text() };
        let is_harmless = harmless::only_reads(invocation) && !harmless::names_stream(invocation);
        let dir =
            invocation.dir.as_deref().filter(|dir| is_harmless && dir.is_dir() && self.admits(invocation));
        let (Some(input), Some(dir)) = (input, dir) else { return Ok(None) };
        let Some(program) = self.env.outside(self.project).which(invocation.program()) else {
            return Ok(None);
        };
        let mut command = Command::new(program);
        command.args(&invocation.texts()[1..]).current_dir(dir);
        Ok(Some(process::run(&mut command, input.as_bytes(), self.env.patience(PATIENCE))?))
    }
}

pub fn is_quiet_grep(invocation: &Invocation) -> bool {
    matches!(invocation.texts()[..], ["grep", flags, ..] if flags.starts_with('-') && flags.contains('q'))
}

/// Whether no gap stands in what it reads from stdin.
pub fn is_fed_in_full(invocation: &Invocation) -> bool {
    Gap::within(invocation.stdin.text().unwrap_or_default()).next().is_none()
}
