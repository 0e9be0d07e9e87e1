//! Writing the logs. No row holds the judged text, but for the snippets that the user can ask for.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::client::Exchange;
use super::integrations::{Change, Integration, Mode};
use super::memory::LOCK_PATIENCE;
use super::protocol::{Answer, Ruling};
use super::{Jev, Vendor, budget, rollup};
use crate::cache::Slot;
use crate::os::{Env, Lock, files};
use crate::project::Project;
use crate::settings::keys;
use crate::text::{excerpt, iso_time};

pub const VERSION: u32 = 1;
const MOST_GENERATIONS: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Log {
    Decisions,
    Triage,
    Snippets,
    Labels,
}

impl Log {
    pub fn path(self, env: &Env) -> PathBuf {
        let name = match self {
            Self::Decisions => "assist",
            Self::Triage => "triage",
            Self::Snippets => "audit",
            Self::Labels => "labels",
        };
        env.data_dir().join(format!("logs/jev-{name}.ndjson"))
    }

    fn is_full(self, bytes: u64) -> bool {
        match self {
            Self::Decisions => bytes >= 2 << 20,
            Self::Triage | Self::Snippets => bytes >= 1 << 20,
            // They are the user's own work.
            Self::Labels => false,
        }
    }

    /// The files that exist, oldest first.
    pub fn files(self, env: &Env) -> Vec<PathBuf> {
        let path = self.path(env);
        (0..=MOST_GENERATIONS).rev().map(|age| generation(&path, age)).filter(|it| it.is_file()).collect()
    }
}

fn generation(path: &Path, age: u64) -> PathBuf {
    if age == 0 { path.to_owned() } else { files::suffixed(path, &format!(".{age}")) }
}

pub struct Decision<'a> {
    pub id: &'a str,
    pub hash: &'a str,
    pub mode: Mode,
    /// As it was sent.
    pub text: &'a str,
    pub base: Option<&'a Ruling>,
    pub answer: Option<&'a Answer>,
    /// What the answer does in the mode `on`.
    pub change: Option<Change>,
    pub exchange: &'a Exchange,
}

/// What became of a block that Jev added.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    EvidenceAdded,
    RepeatSpeculation,
    UserOverride,
}

impl Jev<'_> {
    /// Adds a row with our version and the time.
    pub(super) fn append(&self, log: Log, fields: &impl Serialize) -> Result<()> {
        #[derive(Serialize)]
        struct Row<T> {
            v: u32,
            ts: String,
            #[serde(flatten)]
            fields: T,
        }
        let line = serde_json::to_string(&Row { v: VERSION, ts: iso_time(self.env.now), fields })? + "\n";
        let path = log.path(self.env);
        // The lock keeps a row from slipping in between a rollup and its rotation. It is not worth losing one for.
        let lock = Lock::acquire(&path, LOCK_PATIENCE);
        if lock.is_ok() && fs::metadata(&path).is_ok_and(|meta| log.is_full(meta.len())) {
            self.rotate(log, &path).ok();
        }
        Ok(files::open_private(&path)?.write_all(line.as_bytes())?)
    }

    fn rotate(&self, log: Log, path: &Path) -> Result<()> {
        if log == Log::Decisions {
            rollup::add(self.env, path, self.settings.get(&keys::JEV_ROLLUP_DAYS))?;
        }
        let kept = self.settings.get(&keys::JEV_LOG_GENERATIONS);
        for age in (0..=MOST_GENERATIONS).rev().filter(|&age| generation(path, age).is_file()) {
            if age >= kept {
                fs::remove_file(generation(path, age))?;
            } else {
                fs::rename(generation(path, age), generation(path, age + 1))?;
            }
        }
        Ok(())
    }

    /// A log that cannot be written must not cost a verdict.
    pub(super) fn log(&self, decision: &Decision) {
        let &Decision { id, hash, mode, text, base, answer, change, exchange } = decision;
        let made = change.filter(|_| mode == Mode::On);
        let ruling = answer.map(|answer| &answer.ruling);
        let cost = budget::cost(self.settings, exchange);
        let root = Project::around(self.cwd, self.env).root;
        let row = json!({
            "id": id, "h": hash, "mode": mode, "base": base,
            "jev": ruling, "conf": answer.map(|answer| answer.confidence),
            "final": if made.is_some() { ruling } else { base }, "changed": made, "wouldChange": change,
            "ms": exchange.took.as_millis(), "backend": backend(exchange), "cached": exchange.is_cached(),
            "project": root.file_name().map(|name| name.to_string_lossy()),
            "sessionId": self.session.map(|id| excerpt(id, 128)),
            "transport": exchange.vendor, "fellBack": exchange.fell_back,
            "reason": exchange.answers.as_ref().err().map(|failure| failure.reason()), "compare": base,
            "tokensIn": exchange.usage.input_tokens, "tokensOut": exchange.usage.output_tokens,
            "costUsd": cost.map(|(usd, _)| usd), "costSource": cost.map(|(_, source)| source),
        });
        if let Some((usd, _)) = cost {
            self.watch_budget(usd).ok();
        }
        if change.is_some() && !text.is_empty() && self.settings.get(&keys::JEV_SNIPPETS) {
            self.append(Log::Snippets, &json!({"id": id, "h": hash, "snippet": excerpt(text, 200)})).ok();
        }
        self.append(Log::Decisions, &row).ok();
    }

    fn awaited(&self, row: &Integration) -> Slot<Option<String>> {
        Slot::keyed(self.env, "jev-outcomes", &format!("{} {}", row.id(), self.session.unwrap_or_default()))
    }

    pub(super) fn await_outcome(&self, row: &Integration, hash: &str) {
        let slot = self.awaited(row);
        slot.prune_family(self.env);
        slot.write(self.env, &Some(hash.to_owned())).ok();
    }

    /// Logs what became of the block that this row last added in the session, if that is still open.
    pub fn settle(&self, row: &Integration, outcome: impl FnOnce() -> Option<Outcome>) {
        if self.mode(row) == Mode::On
            && let Some(hash) = self.awaited(row).read().and_then(|saved| saved.value)
            && self.awaited(row).write(self.env, &None).is_ok()
            && let Some(outcome) = outcome()
        {
            let row = json!({"type": "outcome", "id": row.id(), "h": hash, "outcome": outcome});
            self.append(Log::Decisions, &row).ok();
        }
    }
}

pub fn backend(exchange: &Exchange) -> &'static str {
    match (&exchange.answers, exchange.vendor) {
        (Err(_), _) => "baseline-only",
        (Ok(_), None) => "cache",
        (Ok(_), Some(Vendor::Anthropic)) => "anthropic",
        (Ok(_), Some(_)) => "jev",
    }
}
