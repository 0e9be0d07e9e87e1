//! Calls the programs by turns, so that a change in the machine's load falls on all of them alike.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::payload::Event;
use crate::program::{self, Program};
use crate::row::{Answer, Case, State};
use crate::scratch::Scratch;

/// A cold call takes a hundred times as long as the others, and varies less.
const COLD_ROUNDS: usize = 9;

/// What one send adds to SQLite's log.
const SYNCED_BYTES: usize = 4 * 4096;

pub struct Results {
    /// The median time of `cat`.
    pub floor: Duration,
    pub hooks: Vec<Figures>,
}

pub struct Figures {
    pub name: String,
    pub median: Duration,
    /// Unknown without GNU time.
    pub peak_kib: Option<u32>,
    pub answer: Answer,
}

pub fn case(case: &Case, ours: &Program, others: &[Program], rounds: usize) -> Result<Results> {
    let scratch = Scratch::new(case)?;
    let cat = Program::parse("cat=cat")?;
    let mut subjects =
        vec![Subject::warmed_up(&cat, &scratch, false)?, Subject::warmed_up(ours, &scratch, true)?];
    for other in others.iter().filter(|_| !matches!(case.row.event, Event::Verb(_))) {
        subjects.push(Subject::warmed_up(other, &scratch, false)?);
    }

    let count = subjects.len();
    for round in 0..if case.row.state == State::Cold { rounds.min(COLD_ROUNDS) } else { rounds } {
        // Each round starts one further on, so that no program always goes first.
        for place in 0..count {
            subjects[(round + place) % count].time()?;
        }
    }
    let mut hooks = subjects.into_iter().map(Subject::figures).collect::<Result<Vec<_>>>()?;
    Ok(Results { floor: hooks.remove(0).median, hooks })
}

/// A program being measured, with a home directory of its own.
struct Subject<'a> {
    program: &'a Program,
    scratch: &'a Scratch<'a>,
    home: TempDir,
    is_ours: bool,
    calls: usize,
    times: Vec<Duration>,
    answer: Answer,
}

impl<'a> Subject<'a> {
    fn warmed_up(program: &'a Program, scratch: &'a Scratch, is_ours: bool) -> Result<Self> {
        let home = if is_ours { scratch.furnished_home(&program.path)? } else { scratch.new_home()? };
        let mut subject =
            Self { program, scratch, home, is_ours, calls: 0, times: Vec::new(), answer: Answer::Pass };
        // DevSwarm's gates let a turn end only after their last reminder.
        for _ in 0..if scratch.case.row.swarm.is_some() { 5 } else { 1 } {
            subject.call(&[])?;
        }
        Ok(subject)
    }

    fn time(&mut self) -> Result<()> {
        let row = self.scratch.case.row;
        let (elapsed, output) = self.call(&[])?;
        let waited = if self.is_ours && row.syncs { self.sync()? } else { Duration::ZERO };
        self.times.push(elapsed.saturating_sub(waited));
        self.answer = answer_in(&output);
        // A reminder now and then is part of a session that passes. Any other answer is the timing of something else.
        let is_reminder = row.expected == Answer::Pass && self.answer == Answer::Context;
        ensure!(
            !self.is_ours || self.answer == row.expected || is_reminder,
            "expected {:?}: {output:?}",
            row.expected
        );
        Ok(())
    }

    /// What the disk takes for a send: SQLite syncs its log and, once in each process, the log's folder.
    fn sync(&self) -> Result<Duration> {
        let mut log = File::options().create(true).append(true).open(self.home.path().join("sync"))?;
        log.write_all(&vec![1; SYNCED_BYTES])?;
        let (folder, start) = (File::open(self.home.path())?, Instant::now());
        log.sync_all()?;
        folder.sync_all()?;
        Ok(start.elapsed())
    }

    fn figures(mut self) -> Result<Figures> {
        self.times.sort();
        let median = self.times[self.times.len() / 2];
        Ok(Figures {
            name: self.program.name.clone(),
            median,
            peak_kib: self.peak_kib()?,
            answer: self.answer,
        })
    }

    /// A child's peak starts at the size of the process that it was forked from, so asking the kernel from here
    /// would often give the benchmark's own size. GNU time is a parent smaller than any program measured.
    fn peak_kib(&mut self) -> Result<Option<u32>> {
        let Some(time) = program::find("gtime").or_else(|| program::find("time")) else { return Ok(None) };
        let (_, output) = self.call(&[&time.to_string_lossy(), "--format", "\n%M"])?;
        Ok(String::from_utf8_lossy(&output.stderr).lines().last().and_then(|line| line.parse().ok()))
    }

    /// Calls the program once, behind the words of `wrapper` if there are any.
    fn call(&mut self, wrapper: &[&str]) -> Result<(Duration, Output)> {
        let row = self.scratch.case.row;
        if row.state == State::Cold {
            self.home = self.scratch.new_home()?;
        }
        self.calls += 1;
        if self.is_ours {
            (row.before)(self.home.path(), self.calls)?;
        }
        let mut words = wrapper.iter().map(AsRef::as_ref).chain([self.program.path.as_os_str()]);
        let mut command = self.scratch.command(words.next().unwrap_or_default(), self.home.path());
        command.args(words).args(&self.program.args);
        run(&mut command, &self.scratch.payload(self.calls))
            .with_context(|| format!("cannot run {command:?}"))
    }
}

/// Does what a client does, from the spawn to the exit.
fn run(command: &mut Command, payload: &str) -> Result<(Duration, Output)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn()?;
    // A hook is free to exit without reading.
    child.stdin.take().context("stdin is not a pipe")?.write_all(payload.as_bytes()).ok();
    let output = child.wait_with_output()?;
    Ok((start.elapsed(), output))
}

fn answer_in(output: &Output) -> Answer {
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let specific = &reply["hookSpecificOutput"];
    match output.status.code() {
        Some(2) => Answer::Block,
        Some(0) if reply["decision"] == "block" || specific["permissionDecision"] == "deny" => Answer::Block,
        Some(0) if specific["additionalContext"].is_string() => Answer::Context,
        Some(0) => Answer::Pass,
        _ => Answer::Error,
    }
}
