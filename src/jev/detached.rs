//! Questions whose answers nobody waits for, asked by another copy of this program.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::integrations::{self, Integration, Mode, TRIAGE};
use super::{Jev, Query, transports};
use crate::os::{Env, process};
use crate::settings::Settings;

/// The hidden verb, below `jev`, that the other process is started with.
pub const VERB: &str = "ask";
const MAX_JOB_BYTES: u64 = 16 << 20;
const PATIENCE: Duration = Duration::from_mins(2);

/// It goes through a pipe, so that its text is in no file and no process list.
#[derive(Serialize, Deserialize)]
struct Job {
    id: String,
    cwd: PathBuf,
    session: Option<String>,
    queries: Vec<Query>,
}

impl Jev<'_> {
    /// Says whether there was anything to ask.
    pub(super) fn detach(&self, row: &Integration, mut queries: Vec<Query>) -> bool {
        queries.retain(|query| !query.text.trim().is_empty());
        let Some(first) = queries.first() else { return false };
        if self.key(transports(self.settings)[0]).is_err() {
            // No call can be made, so there is nothing to wait for. The log says why.
            self.consult(row, first);
            return true;
        }
        let session = self.session.map(str::to_owned);
        hand_over(&Job { id: row.id().to_owned(), cwd: self.cwd.to_owned(), session, queries }).ok();
        true
    }
}

fn hand_over(job: &Job) -> Result<()> {
    let job = serde_json::to_vec(job)?;
    let mut child = process::detach(&["jev", VERB], Stdio::piped())?;
    Ok(child.stdin.take().context("the process has no stdin")?.write_all(&job)?)
}

/// The other process's side.
pub fn run(env: &Env, input: impl Read) -> Result<()> {
    let job = std::io::read_to_string(input.take(MAX_JOB_BYTES))?;
    let job: Job = serde_json::from_str(&job).ok().context("this verb is for anti-hall's own use")?;
    let row = integrations::find(&job.id)?;
    let jev = Jev { env, settings: &Settings::load(env), cwd: &job.cwd, session: job.session.as_deref() };
    if jev.mode(row) != Mode::Off {
        jev.each(&job.queries, PATIENCE, |jev, query| {
            if row.is(&TRIAGE) { jev.triage_one(query).map(drop) } else { jev.consult(row, query).map(drop) }
        });
    }
    Ok(())
}
