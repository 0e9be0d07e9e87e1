//! What is kept between calls: the latest answers, and small counters.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::protocol::Answers;
use crate::cache::Slot;
use crate::os::{Env, Lock};

const ANSWERS: &str = "jev-answers";
const MOST_ANSWERS: usize = 500;
pub const LOCK_PATIENCE: Duration = Duration::from_millis(250);

/// Oldest first.
type Kept = Vec<(String, Answers)>;

/// Sixteen hex digits that stand for a decision, in the cache and in the logs.
pub fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let digest =
        parts.into_iter().fold(Sha256::new(), |digest, part| digest.chain_update(part).chain_update([0]));
    hex::encode(&digest.finalize()[..8])
}

pub fn read<T: Serialize + DeserializeOwned + Default>(env: &Env, name: &str) -> T {
    Slot::named(env, name).read().map(|saved| saved.value).unwrap_or_default()
}

/// Changes a slot that other processes change too.
pub fn update<T, R>(env: &Env, name: &str, change: impl FnOnce(&mut T) -> R) -> Result<R>
where
    T: Serialize + DeserializeOwned + Default,
{
    let _lock = Lock::acquire(&env.data_dir().join("cache").join(name), LOCK_PATIENCE)?;
    let mut value = read(env, name);
    let result = change(&mut value);
    Slot::named(env, name).write(env, &value)?;
    Ok(result)
}

/// The answers as they stood when this was read.
pub struct Cache(Kept);

impl Cache {
    pub fn load(env: &Env) -> Self {
        Self(read(env, ANSWERS))
    }

    pub fn get(&self, hash: &str) -> Option<Answers> {
        self.0.iter().find(|(kept, _)| kept == hash).map(|(_, answers)| answers.clone())
    }
}

/// An answer that cannot be kept is only asked for again.
pub fn keep(env: &Env, hash: &str, answers: &Answers) {
    let add = |kept: &mut Kept| {
        kept.retain(|(other, _)| other != hash);
        kept.push((hash.to_owned(), answers.clone()));
        kept.drain(..kept.len().saturating_sub(MOST_ANSWERS));
    };
    update(env, ANSWERS, add).ok();
}
