//! `~/.anti-hall/<model>-availability.json`, which skills read to choose a reviewer.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::cache::is_recent;
use crate::os::json::{self, Object};
use crate::os::{Env, Lock, files};

const RENEWAL: Duration = Duration::from_hours(24);
const PATIENCE: Duration = Duration::from_millis(200);

/// Saves the answer if it changed or is a day old, and keeps the file's other keys. `None` is unknown.
pub fn publish(env: &Env, model: &str, is_available: Option<bool>, source: &str) -> Result<()> {
    let path = env.data_dir().join(format!("{model}-availability.json"));
    let read = || json::read::<Object>(&path).unwrap_or_default();
    let saved = Value::from(read());
    let is_fresh = saved["checkedAt"].as_i64().is_some_and(|at| is_recent(env, at, RENEWAL));
    if is_fresh && saved["available"].as_bool() == is_available && saved["source"] == source {
        return Ok(());
    }
    let _lock = Lock::acquire(&path, env.patience(PATIENCE))?;
    let mut file = read();
    let answer =
        [("available", is_available.into()), ("checkedAt", env.now.into()), ("source", source.into())];
    file.extend(answer.map(|(key, value)| (key.to_owned(), value)));
    files::replace(&path, json::pretty(&file).as_bytes())
}
