//! Either client's transcript, as entries in our own terms.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::{mem, thread};

use super::{Call, Host, Notification, Outcome, claude, codex};
use crate::os::{Env, Millis, files, json, lines};

/// A longer line is an image or a dump, and is passed over.
const MAX_LINE_BYTES: usize = 2 << 20;
const BATCH_LINES: usize = 64;
const BATCHES_AHEAD: usize = 4;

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

/// Shows `visit` each line that can be understood, and returns the bytes that the finished lines took.
pub fn read(host: Host, source: impl Read, mut visit: impl FnMut(Line)) -> io::Result<u64> {
    lines::visit(source, MAX_LINE_BYTES, |bytes| {
        let line = match host {
            Host::Claude if !claude::transcript::is_noise(bytes) => {
                claude::transcript::read(&json::well_formed(bytes))
            }
            Host::Codex if !codex::rollout::is_noise(bytes) => {
                codex::rollout::read(&json::well_formed(bytes))
            }
            _ => None,
        };
        if let Some(line) = line {
            visit(line);
        }
    })
}

/// The lines in the last `bytes` of a transcript.
pub fn tail_lines(host: Host, path: &Path, bytes: u64) -> Vec<Line> {
    let mut lines = Vec::new();
    read(host, &files::read_tail(path, bytes).unwrap_or_default()[..], |line| lines.push(line)).ok();
    lines
}

/// Like [`read`], for a long source: another thread decodes it while `visit` works.
pub fn read_ahead(host: Host, source: impl Read + Send, visit: impl FnMut(&Line)) -> io::Result<u64> {
    let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
    let decode = move || {
        // Freeing another thread's memory takes that thread's lock, so this one holds each batch until it is done with.
        let (mut sent, mut batch) = (VecDeque::new(), Vec::new());
        let finished = read(host, source, |line| {
            batch.push(line);
            if batch.len() == BATCH_LINES {
                let full = Arc::new(mem::take(&mut batch));
                sender.send(Arc::clone(&full)).ok();
                sent.push_back(full);
                while sent.pop_front_if(|batch| Arc::strong_count(batch) == 1).is_some() {}
            }
        });
        sender.send(Arc::new(batch)).ok();
        finished
    };
    thread::scope(|scope| {
        let (decoder, mut visit) = (scope.spawn(decode), visit);
        for batch in batches {
            batch.iter().for_each(&mut visit);
        }
        decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The entries in the last `bytes` of a transcript.
pub fn tail(host: Host, path: &Path, bytes: u64) -> Vec<Entry> {
    tail_lines(host, path, bytes).into_iter().flat_map(|line| line.entries).collect()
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
pub fn origin(path: &Path) -> io::Result<(Host, Option<PathBuf>)> {
    let mut head = Vec::new();
    files::open_regular(path)?.take(256 << 10).read_to_end(&mut head)?;
    let is_codex = codex::is_rollout(path) || !head.is_empty() && !codex::rollout::is_noise(&head);
    let host = if is_codex { Host::Codex } else { Host::Claude };
    let mut cwd = None;
    read(host, &head[..], |line| cwd = cwd.take().or(line.cwd))?;
    Ok((host, cwd))
}
