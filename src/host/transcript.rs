//! Either client's transcript, as entries in our own terms.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use super::{Call, Host, Notification, Outcome, claude, codex};
use crate::os::{Env, Millis, files, json, lines};

/// A longer line is an image or a dump, and is passed over.
const MAX_LINE_BYTES: usize = 2 << 20;
const BATCH_LINES: usize = 32;

#[derive(Debug)]
pub struct Line {
    pub at: Option<Millis>,
    pub cwd: Option<PathBuf>,
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub enum Entry {
    /// What the user typed.
    Prompt(String),
    Notification(Vec<Notification>),
    Reply(String),
    Call(Call),
    /// How the call with this id ended.
    Result(String, Outcome),
    /// With the size of the context, if that was what set it off.
    Compaction(Option<u64>),
}

/// Takes the lines of a transcript in order.
pub trait Visitor {
    fn line(&mut self, line: Line);

    /// Whether the result of this call is worth decoding.
    fn wants_result(&self, _call: &str) -> bool {
        false
    }
}

impl<F: FnMut(Line)> Visitor for F {
    fn line(&mut self, line: Line) {
        self(line);
    }
}

/// Shows `visitor` each line that can be understood, and returns the bytes that the finished lines took.
pub fn read(host: Host, source: impl Read, visitor: &mut impl Visitor) -> std::io::Result<u64> {
    lines::visit(source, MAX_LINE_BYTES, |bytes| {
        let line = match host {
            Host::Claude if !claude::transcript::is_noise(bytes) => {
                claude::transcript::read(&json::well_formed(bytes), &|call| visitor.wants_result(call))
            }
            Host::Codex if !codex::rollout::is_noise(bytes) => {
                codex::rollout::read(&json::well_formed(bytes))
            }
            _ => None,
        };
        if let Some(line) = line {
            visitor.line(line);
        }
    })
}

/// Like [`read`], for a long source: another thread decodes it while `visitor` works.
pub fn read_ahead(host: Host, source: impl Read + Send, visitor: &mut impl Visitor) -> std::io::Result<u64> {
    let (sender, decoded) = mpsc::sync_channel(4);
    thread::scope(|scope| {
        let decoder = scope.spawn(move || {
            let mut batcher = Batcher { sender, lines: Vec::new() };
            let finished = read(host, source, &mut batcher);
            batcher.sender.send(batcher.lines).ok();
            finished
        });
        decoded.into_iter().flatten().for_each(|line| visitor.line(line));
        decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

struct Batcher {
    sender: mpsc::SyncSender<Vec<Line>>,
    lines: Vec<Line>,
}

impl Visitor for Batcher {
    fn line(&mut self, line: Line) {
        self.lines.push(line);
        if self.lines.len() == BATCH_LINES {
            self.sender.send(std::mem::take(&mut self.lines)).ok();
        }
    }

    fn wants_result(&self, _call: &str) -> bool {
        true
    }
}

/// The entries in the last `bytes` of a transcript.
pub fn tail(host: Host, path: &Path, bytes: u64) -> Vec<Entry> {
    let mut entries = Vec::new();
    let text = files::read_tail(path, bytes).unwrap_or_default();
    read(host, &text[..], &mut |line: Line| entries.extend(line.entries)).ok();
    entries
}

/// The transcripts of a session's subagents that can be found from its own, each with its agent's id.
pub fn subagent_files(host: Host, transcript: &Path) -> Vec<(String, PathBuf)> {
    match host {
        Host::Claude => claude::transcript::subagent_files(transcript),
        Host::Codex => Vec::new(),
    }
}

/// The same for a past session, where no hook has named them. For Codex that takes a reading of the whole file.
pub fn past_subagent_files(host: Host, transcript: &Path) -> Vec<(String, PathBuf)> {
    match host {
        Host::Claude => claude::transcript::subagent_files(transcript),
        Host::Codex => codex::rollout::subagent_files(transcript),
    }
}

/// The transcripts that a client has kept.
pub fn history(host: Host, env: &Env) -> Vec<PathBuf> {
    match host {
        Host::Claude => claude::transcript::history(env),
        Host::Codex => codex::rollout::history(env),
    }
}

/// The client that wrote a transcript, and the directory that its session started in.
pub fn origin(path: &Path) -> std::io::Result<(Host, Option<PathBuf>)> {
    let mut head = Vec::new();
    files::open_regular(path)?.take(256 << 10).read_to_end(&mut head)?;
    let is_codex = codex::is_rollout(path) || !head.is_empty() && !codex::rollout::is_noise(&head);
    let host = if is_codex { Host::Codex } else { Host::Claude };
    let mut cwd = None;
    read(host, &head[..], &mut |line: Line| cwd = cwd.take().or(line.cwd))?;
    Ok((host, cwd))
}
