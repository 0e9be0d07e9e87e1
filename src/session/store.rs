//! The state file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::State;
use crate::os::{Env, Lock, files, json};

const VERSION: u32 = 1;
/// Long enough for another hook to read a very large transcript for the first time.
const PATIENCE: Duration = Duration::from_secs(15);
const DAY: Duration = Duration::from_hours(24);
const KEPT_DAYS: u32 = 30;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    state: T,
}

/// A session's state, locked against its other hooks for as long as this lives.
pub struct Session {
    pub state: State,
    /// `Err` says why this state lasts only as long as the process.
    file: Result<Held>,
}

struct Held {
    path: PathBuf,
    content: Vec<u8>,
    _lock: Lock,
}

fn directory(env: &Env) -> PathBuf {
    env.data_dir().join("sessions")
}

/// A session's id as it can stand in a path.
pub fn file_stem(id: &str) -> String {
    let stem: String =
        id.chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).take(128).collect();
    if stem.is_empty() { "unknown-session".to_owned() } else { stem }
}

fn path(env: &Env, id: &str) -> PathBuf {
    directory(env).join(format!("{}.json", file_stem(id)))
}

fn encode(state: &State) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Stored { version: VERSION, state })?)
}

impl Session {
    /// Never fails: without its file a session starts empty, and only saving reports the cause.
    pub fn open(env: &Env, id: Option<&str>) -> Self {
        let load = || -> Result<(State, Held)> {
            let id = id.ok_or_else(|| anyhow!("the event names no session"))?;
            let path = path(env, id);
            let lock = Lock::acquire(&path, env.patience(PATIENCE))?;
            let content = fs::read(&path).or_else(|_| encode(&State::default()))?;
            Ok((decode(&content, &path)?, Held { path, content, _lock: lock }))
        };
        match load() {
            Ok((state, held)) => Self { state, file: Ok(held) },
            Err(error) => Self { state: State::default(), file: Err(error) },
        }
    }

    /// Replaces the file if the state has changed.
    pub fn save(&mut self) -> Result<()> {
        let held = self.file.as_mut().map_err(|error| anyhow!("{error:#}"))?;
        let content = encode(&self.state)?;
        if content != held.content {
            files::replace_cached(&held.path, &content)?;
            held.content = content;
        }
        Ok(())
    }
}

/// A session's state as it was last saved, read without waiting for its lock.
pub fn peek(env: &Env, id: &str) -> Option<State> {
    let path = path(env, id);
    decode(&fs::read(&path).ok()?, &path).ok()
}

/// The id of the session that saved its state last, of those that `is_wanted` picks.
pub fn latest(env: &Env, is_wanted: impl Fn(&State) -> bool) -> Option<String> {
    let mut paths = files::matching(&directory(env), "*.json");
    paths.sort_by_cached_key(|path| std::cmp::Reverse(files::modified(path)));
    let ids = paths.iter().filter_map(|path| path.file_stem()?.to_str()).take(50);
    ids.into_iter().find(|id| peek(env, id).is_some_and(|state| is_wanted(&state))).map(str::to_owned)
}

/// A damaged file gives an empty state, which the transcript refills. A newer one is left untouched.
fn decode(content: &[u8], path: &Path) -> Result<State> {
    let (version, state) = if let Ok(stored) = serde_json::from_slice::<Stored<State>>(content) {
        (stored.version, stored.state)
    } else {
        let stored = serde_json::from_slice::<Stored<serde::de::IgnoredAny>>(content);
        (stored.map_or(VERSION, |stored| stored.version), State::default())
    };
    json::ensure_known(path, version, VERSION)?;
    Ok(state)
}

/// Removes the files of sessions that have been idle for a month, looking at most once a day.
pub fn prune(env: &Env) -> Result<()> {
    let now = std::time::UNIX_EPOCH + Duration::from_millis(env.now.unsigned_abs());
    let age = |path: &Path| now.duration_since(path.metadata().ok()?.modified().ok()?).ok();
    let stamp = directory(env).join("pruned");
    if age(&stamp).is_some_and(|age| age < DAY) {
        return Ok(());
    }
    files::replace(&stamp, b"")?;
    // Cached files are replaced too often to tidy up each time.
    let cache = env.data_dir().join("cache");
    for dir in files::matching(&cache, "*").into_iter().chain([cache.clone()]) {
        files::sweep(&dir);
    }
    let ledgers = files::matching(&env.data_dir().join("claim-ledger"), "*.jsonl*");
    for path in files::matching(&directory(env), "*").into_iter().chain(ledgers) {
        // A lock or a ledger can be as old as its session, so it goes by the session's state.
        let state = directory(env).join(path.file_prefix().unwrap_or_default()).with_extension("json");
        let idle = age(if state.exists() { &state } else { &path });
        if idle.is_some_and(|idle| idle > DAY * KEPT_DAYS) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
