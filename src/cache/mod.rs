//! Answers that are slow to get, kept in small files so that a hook or the statusline only has to read them.

mod probe;

use std::fs;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

pub use probe::{Probe, Refresh, VERB};

use crate::os::{Env, Millis, files, json};
use crate::text::fingerprint;

const VERSION: u32 = 1;
const KEPT: Duration = Duration::from_hours(30 * 24);

/// Whether `at` lies less than `age` in the past. A time in the future does not, or it would never expire.
/// A second's grace covers a process that started after this one read the clock.
pub fn is_recent(env: &Env, at: Millis, age: Duration) -> bool {
    let elapsed = env.now.saturating_sub(at);
    elapsed > -1000 && i128::from(elapsed) < age.as_millis().cast_signed()
}

/// Whether `topic` has never come up on this machine. Asking marks it as said, and a topic that cannot be
/// marked is no news, or it would be repeated for ever.
pub fn is_news(env: &Env, topic: &str) -> bool {
    let mark = Slot::keyed(env, "said", topic);
    mark.read().is_none() && mark.write(env, &()).is_ok()
}

/// A value and when it was saved.
#[derive(Serialize, Deserialize)]
pub struct Saved<T> {
    version: u32,
    pub at: Millis,
    pub value: T,
}

/// The file that holds one value.
pub struct Slot<T> {
    path: PathBuf,
    holds: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Slot<T> {
    pub fn named(env: &Env, name: &str) -> Self {
        Self { path: env.data_dir().join(format!("cache/{name}.json")), holds: PhantomData }
    }

    /// One of a family of slots, such as one per session. The key may be any text.
    pub fn keyed(env: &Env, family: &str, key: &str) -> Self {
        Self::named(env, &format!("{family}/{:012x}", fingerprint(key)))
    }

    /// `None` if the file is missing, damaged or a newer anti-hall's.
    pub fn read(&self) -> Option<Saved<T>> {
        self.read_as().filter(|saved| saved.version <= VERSION)
    }

    fn read_as<U: DeserializeOwned>(&self) -> Option<Saved<U>> {
        serde_json::from_slice(&fs::read(&self.path).ok()?).ok()
    }

    /// Fails if the file is a newer anti-hall's.
    fn ensure_known(&self) -> Result<()> {
        let version = self.read_as::<IgnoredAny>().map_or(VERSION, |saved| saved.version);
        json::ensure_known(&self.path, version, VERSION)
    }

    pub fn write(&self, env: &Env, value: &T) -> Result<()> {
        self.ensure_known()?;
        files::replace_cached(
            &self.path,
            &serde_json::to_vec(&Saved { version: VERSION, at: env.now, value })?,
        )
    }

    /// Removes the slots of this one's family that nobody has written for a month.
    pub fn prune_family(&self, env: &Env) {
        let entries = self.path.parent().and_then(|family| fs::read_dir(family).ok());
        for path in entries.into_iter().flatten().flatten().map(|entry| entry.path()) {
            if files::modified(&path).is_some_and(|at| at < env.now && !is_recent(env, at, KEPT)) {
                fs::remove_file(path).ok();
            }
        }
    }
}
