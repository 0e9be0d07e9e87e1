//! Codex being out of quota, which one session learns and every session can read.

mod message;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::os::json::{self, Object};
use crate::os::{Env, HOUR, Lock, Millis, files};

/// How long an outage lasts when its message does not say.
const USUAL_OUTAGE: Millis = 6 * HOUR;
const MAX_CHARS: usize = 20_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outage {
    available: bool,
    pub until: Millis,
    #[serde(default)]
    pub reason: String,
    #[serde(default)]
    recorded_at: Millis,
}

fn path(env: &Env) -> PathBuf {
    env.data_dir().join("codex-availability.json")
}

impl Outage {
    /// The outage that lasts now, as recorded or as a background job has logged it.
    pub fn current(env: &Env) -> Option<Self> {
        let recorded = || Self::deserialize(json::read::<Object>(&path(env)).ok()?.get("quota")?).ok();
        recorded().filter(|it| !it.available && it.until > env.now).or_else(|| Self::in_job_logs(env))
    }

    /// The outage that the start of an agent's answer reports.
    pub fn in_answer(text: &str, env: &Env) -> Option<Self> {
        let head = text.char_indices().nth(MAX_CHARS).map_or(text, |(end, _)| &text[..end]);
        let outage = Self::reported(head, env.now, env)?;
        // The refusal is fresh, so a retry time that has passed was misread.
        Some(if outage.until > env.now { outage } else { Self { until: env.now + USUAL_OUTAGE, ..outage } })
    }

    /// A job that runs in the background reports its refusal nowhere else.
    pub fn in_job_logs(env: &Env) -> Option<Self> {
        let logged = |log: PathBuf| {
            let written = files::modified(&log).filter(|written| env.now - written < 24 * HOUR)?;
            let tail = files::read_tail(&log, MAX_CHARS as u64).ok()?;
            Self::reported(&String::from_utf8_lossy(&tail), written, env)
        };
        files::matching(&env.claude_dir(), "plugins/data/codex-openai-codex/state/*/jobs/*.log")
            .into_iter()
            .filter_map(logged)
            .filter(|outage| outage.until > env.now)
            .max_by_key(|outage| outage.until)
    }

    fn reported(text: &str, written: Millis, env: &Env) -> Option<Self> {
        let refusal = message::refusal(text, written)?;
        let until = refusal.retry_at.unwrap_or(written + USUAL_OUTAGE);
        Some(Self { available: false, until, reason: refusal.reason, recorded_at: env.now })
    }

    /// Keeps the file's other keys. It is only a cache, so a damaged one is replaced.
    pub fn record(&self, env: &Env) -> Result<()> {
        let path = path(env);
        let _lock = Lock::acquire(&path, env.patience(Duration::from_secs(2)))?;
        let mut file: Object = json::read(&path).unwrap_or_default();
        file.insert("quota".into(), serde_json::to_value(self)?);
        files::replace(&path, json::pretty(&file).as_bytes())
    }
}
