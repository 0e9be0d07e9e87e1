//! `~/.anti-hall/<model>-availability.json`, which skills read to choose a reviewer.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::cache::is_recent;
use crate::os::json::{self, Object};
use crate::os::{Env, Lock, Millis, files};

const RENEWAL: Duration = Duration::from_hours(24);
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    available: Option<bool>,
    checked_at: Millis,
    source: String,
}

/// Saves the answer if it changed or is a day old, and keeps the file's other keys. `None` is unknown.
pub fn publish(env: &Env, model: &str, is_available: Option<bool>, source: &str) -> Result<()> {
    let path = env.data_dir().join(format!("{model}-availability.json"));
    let stands = |saved: Answer| {
        saved.available == is_available && saved.source == source && is_recent(env, saved.checked_at, RENEWAL)
    };
    if json::read(&path).is_ok_and(stands) {
        return Ok(());
    }
    let _lock = Lock::acquire(&path, env.patience(PATIENCE))?;
    let mut file: Object = json::read(&path).unwrap_or_default();
    let answer = Answer { available: is_available, checked_at: env.now, source: source.to_owned() };
    file.extend(Object::deserialize(serde_json::to_value(answer)?)?);
    files::replace(&path, json::pretty(&file).as_bytes())
}
