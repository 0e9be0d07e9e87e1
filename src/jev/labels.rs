//! The user's word on whether a decision was right, and the snippets that it can be judged by.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::log::{Log, VERSION};
use super::{Jev, rows};
use crate::os::{Env, Lock, Millis, files};
use crate::text::timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Label {
    #[serde(rename = "tp")]
    Right,
    #[serde(rename = "fp")]
    Wrong,
}

/// A row of the labels or of the snippets.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Note {
    v: u32,
    ts: String,
    #[serde(alias = "hash")]
    h: String,
    label: Option<Label>,
    snippet: Option<String>,
}

impl Note {
    fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok().filter(|note: &Self| note.v <= VERSION)
    }
}

fn notes(env: &Env, log: Log) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    for path in log.files(env) {
        notes.extend(files::read_text(&path)?.unwrap_or_default().lines().filter_map(Note::parse));
    }
    Ok(notes)
}

/// Each label with its decision's hash, oldest first.
pub(super) fn all(env: &Env) -> Result<Vec<(String, Label)>> {
    Ok(notes(env, Log::Labels)?.into_iter().filter_map(|note| Some((note.h, note.label?))).collect())
}

#[derive(Serialize)]
pub struct Labelled {
    pub id: String,
    pub label: Option<Label>,
    pub snippet: Option<String>,
}

/// What is known of a decision, after giving it `label` if there is one.
pub fn label(jev: &Jev, hash: &str, label: Option<Label>) -> Result<Labelled> {
    let mut id = None;
    rows::visit_all(jev.env, |row| {
        if row.h == Some(hash) {
            id = Some(row.id.to_owned());
        }
    })?;
    let id = id.with_context(|| {
        format!("no decision has the hash {hash:?}; it is `h` in {}", Log::Decisions.path(jev.env).display())
    })?;
    if label.is_some() {
        jev.append(Log::Labels, &json!({"id": id, "h": hash, "label": label}))?;
    }
    let latest = |log| notes(jev.env, log).map(|notes| notes.into_iter().rfind(|note| note.h == hash));
    let (label, snippet) =
        (latest(Log::Labels)?.and_then(|it| it.label), latest(Log::Snippets)?.and_then(|it| it.snippet));
    Ok(Labelled { id, label, snippet })
}

/// Drops the snippets from before `cutoff`, and says how many there were.
pub fn prune_snippets(env: &Env, cutoff: Millis) -> Result<usize> {
    let paths = Log::Snippets.files(env);
    if paths.is_empty() {
        return Ok(0);
    }
    let _lock = Lock::acquire(&Log::Snippets.path(env), Duration::from_secs(2))?;
    ensure!(paths == Log::Snippets.files(env), "the snippets were rotated just now; try again");
    let is_old =
        |line: &&str| Note::parse(line).and_then(|note| timestamp(&note.ts)).is_some_and(|at| at < cutoff);
    let mut dropped = 0;
    for path in paths {
        let text = files::read_text(&path)?.unwrap_or_default();
        let (old, kept): (Vec<_>, Vec<_>) = text.split_inclusive('\n').partition(is_old);
        dropped += old.len();
        if kept.is_empty() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        } else if !old.is_empty() {
            files::replace(&path, kept.concat().as_bytes())?;
        }
    }
    Ok(dropped)
}
