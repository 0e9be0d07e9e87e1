//! Codex's transcript, which it calls a rollout.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::patch;
use crate::host::payload::shaped;
use crate::host::transcript::{Entry, Line};
use crate::host::{Call, Change, FileEdit, Outcome, Spawn, Status, Tool};
use crate::os::{Env, files, json};
use crate::text::timestamp;

#[derive(Deserialize)]
struct Row<'a> {
    timestamp: Option<&'a str>,
    #[serde(borrow)]
    payload: Payload<'a>,
}

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(borrow)]
    item: Option<Item<'a>>,
    cwd: Option<PathBuf>,
    name: Option<String>,
    arguments: Option<String>,
    call_id: Option<String>,
    #[serde(borrow)]
    source: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Item<'a> {
    r#type: &'a str,
    #[serde(default)]
    id: String,
    #[serde(default)]
    command: Vec<String>,
    cwd: Option<String>,
    status: Option<&'a str>,
    exit_code: Option<i32>,
    aggregated_output: Option<String>,
    #[serde(default)]
    changes: BTreeMap<PathBuf, FileChange>,
    #[serde(default)]
    content: Vec<Text>,
    server: Option<&'a str>,
    tool: Option<&'a str>,
    kind: Option<&'a str>,
    agent_thread_id: Option<&'a str>,
    #[serde(default)]
    receiver_thread_ids: Vec<String>,
}

#[derive(Deserialize)]
struct FileChange {
    r#type: String,
    content: Option<String>,
    unified_diff: Option<String>,
    move_path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Text {
    text: Option<String>,
}

pub fn is_rollout(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rollout-"))
}

/// The rollouts of past sessions, of every project.
pub fn history(env: &Env) -> Vec<PathBuf> {
    let mut rollouts = files::matching(&env.codex_dir(), "sessions/*/*/*/rollout-*.jsonl");
    rollouts.retain(|path| !heading(path).is_some_and(|line| line.contains(r#""source":{"subagent""#)));
    rollouts
}

/// The rollouts of a session's subagents, by thread id. Each has its id in its name, under the day that it began.
pub fn subagent_files(rollout: &Path) -> Vec<(String, PathBuf)> {
    let (Ok(file), Some(sessions)) = (files::open_regular(rollout), rollout.ancestors().nth(4)) else {
        return Vec::new();
    };
    let locate = |line: Vec<u8>| {
        let item = serde_json::from_slice::<Row>(&line).ok()?.payload.item?;
        let id = item.spawned()?;
        let pattern = format!("*/*/*/rollout-*-{}.jsonl", glob::Pattern::escape(id));
        Some((id.to_owned(), files::matching(sessions, &pattern).pop()?))
    };
    let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
    lines.filter(|line| !is_noise(line)).filter_map(locate).collect()
}

/// The first line, which describes the session.
fn heading(path: &Path) -> Option<String> {
    let mut line = String::new();
    BufReader::new(files::open_regular(path).ok()?.take(1 << 20)).read_line(&mut line).ok()?;
    Some(line)
}

/// Whether the session was started by `codex exec`.
pub fn is_headless(path: &Path) -> bool {
    let is_exec = |line: String| {
        Some(shaped::<&str>(serde_json::from_str::<Row>(&line).ok()?.payload.source)? == "exec")
    };
    heading(path).and_then(is_exec).unwrap_or(false)
}

/// How a command that has just ended exited, which its payload does not say. Its line repeats its output.
pub fn status_of(path: &Path, call: &str, output_bytes: usize) -> Option<Status> {
    let tail = files::read_tail(path, (16 << 10) + 4 * output_bytes as u64).ok()?;
    let mut lines = tail.rsplit(|&byte| byte == b'\n');
    let line = lines.find(|line| !is_noise(line) && memmem::find(line, call.as_bytes()).is_some())?;
    match read(&json::well_formed(line))?.entries.pop()? {
        Entry::Result(id, outcome) if id == call => Some(outcome.status),
        _ => None,
    }
}

/// Only finished items, plans and the session's heading matter, and a line names its type early.
pub fn is_noise(line: &[u8]) -> bool {
    static MARKS: LazyLock<[memmem::Finder; 3]> = LazyLock::new(|| {
        ["\"item_completed\"", "\"session_meta\"", "\"update_plan\""].map(memmem::Finder::new)
    });
    let head = &line[..line.len().min(224)];
    MARKS.iter().all(|mark| mark.find(head).is_none())
}

pub fn read(text: &str) -> Option<Line> {
    let row: Row = serde_json::from_str(text).ok()?;
    let at = row.timestamp.and_then(timestamp);
    let Some(item) = row.payload.item else {
        return Some(Line { at, entries: row.payload.plan().unwrap_or_default(), cwd: row.payload.cwd });
    };
    let cwd = item.cwd.as_deref().and_then(|url| url.strip_prefix("file://"));
    let cwd =
        cwd.map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into());
    Some(Line { at, cwd, entries: item.entries()? })
}

impl Payload<'_> {
    fn plan(&self) -> Option<Vec<Entry>> {
        let tool = Tool::Task(crate::host::tasks::call(self.name.as_ref()?, self.arguments.as_ref()?)?);
        let id = self.call_id.clone()?;
        Some(vec![Entry::Call(Call { id: id.clone(), tool }), Entry::Result(id, Outcome::default())])
    }
}

impl Item<'_> {
    /// The thread that this item started. The same types also record waits, messages and endings.
    fn spawned(&self) -> Option<&str> {
        match (self.r#type, self.kind, self.tool) {
            ("SubAgentActivity", Some("started"), _) => self.agent_thread_id,
            ("CollabAgentToolCall", _, Some("spawn_agent")) => {
                self.receiver_thread_ids.first().map(String::as_str)
            }
            _ => None,
        }
    }

    fn entries(mut self) -> Option<Vec<Entry>> {
        let text =
            || self.content.iter().filter_map(|part| part.text.as_deref()).collect::<Vec<_>>().join("\n");
        let is_new_file =
            !self.changes.is_empty() && self.changes.values().all(|change| change.r#type == "add");
        let tool = match self.r#type {
            "UserMessage" => return Some(vec![Entry::Prompt(text())]),
            "AgentMessage" => return Some(vec![Entry::Reply(text())]),
            "ContextCompaction" => return Some(vec![Entry::Compaction(None)]),
            // The shell's own words come first.
            "CommandExecution" => Tool::Shell { command: self.command.pop()?, in_background: false },
            "FileChange" => Tool::Edit(self.changes.into_iter().flat_map(file_edits).collect()),
            "McpToolCall" => Tool::External(format!("mcp__{}__{}", self.server?, self.tool?)),
            _ if self.spawned().is_some() => Tool::Spawn(Spawn::default()),
            _ => return None,
        };
        let status = match (self.status, self.exit_code) {
            (Some("declined"), _) | (Some("failed"), None) => Status::Abandoned,
            (_, Some(0)) => Status::Succeeded,
            (_, Some(exit_code)) => Status::Failed { exit_code },
            (_, None) if matches!(tool, Tool::Shell { .. }) => Status::Unknown,
            (_, None) => Status::Succeeded,
        };
        let output = self.aggregated_output.unwrap_or_default();
        let outcome = Outcome { status, output, is_new_file, ..Outcome::default() };
        Some(vec![Entry::Call(Call { id: self.id.clone(), tool }), Entry::Result(self.id, outcome)])
    }
}

fn file_edits((path, file): (PathBuf, FileChange)) -> Vec<FileEdit> {
    let change = match file.r#type.as_str() {
        "add" => Change::Write(file.content.unwrap_or_default()),
        "delete" => Change::Delete,
        _ => Change::Replace(patch::hunks(file.unified_diff.unwrap_or_default().lines())),
    };
    match file.move_path {
        Some(target) => vec![FileEdit { path, change: Change::Move }, FileEdit { path: target, change }],
        None => vec![FileEdit { path, change }],
    }
}
