//! The log of failed verbs and background work, in the Node plugin's file and with its keys.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer, Serialize};

use crate::os::{Env, Millis, files, lines};
use crate::text::excerpt;
use crate::text::timestamp;

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    #[default]
    Info,
    Warn,
    Error,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pub version: u32,
    #[serde(deserialize_with = "either_time")]
    pub ts: Millis,
    pub level: Level,
    /// Such as `devswarm-cli`.
    pub component: String,
    /// The verb or step.
    pub op: String,
    pub repo_key: Option<String>,
    pub reason: Option<String>,
    pub msg: String,
}

fn either_time<'de, D: Deserializer<'de>>(input: D) -> Result<Millis, D::Error> {
    let value = serde_json::Value::deserialize(input)?;
    Ok(value.as_i64().or_else(|| timestamp(value.as_str()?)).unwrap_or(0))
}

fn path(env: &Env) -> PathBuf {
    env.data_dir().join("logs/devswarm.jsonl")
}

/// Stamps and appends an entry. A log that cannot be written must not cost the work that it is about.
pub fn record(env: &Env, entry: Entry) {
    let entry = Entry { version: VERSION, ts: env.now, msg: excerpt(&entry.msg, 500), ..entry };
    if let Ok(line) = serde_json::to_string(&entry) {
        files::append_log(&path(env), &line).ok();
    }
}

/// Every entry that is kept, oldest first.
pub fn read(env: &Env) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in [files::rotated(&path(env)), path(env)] {
        match files::open_regular(&path) {
            Err(error) if files::is_absent(&error) => Ok(0),
            file => file.and_then(|file| {
                lines::visit(file, 1 << 20, |it| entries.extend(serde_json::from_slice(it).ok()))
            }),
        }
        .with_context(|| format!("cannot read {}", path.display()))?;
    }
    Ok(entries)
}
