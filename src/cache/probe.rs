//! Slow questions, asked by a detached copy of this program while the caller goes on with the last answer.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Saved, Slot, is_recent};
use crate::os::{Env, files, process};

/// The hidden verb that the detached process is started with.
pub const VERB: &str = "refresh";

/// A question about a subject, such as a repository's path. One that needs no subject takes the empty one.
///
/// List each probe in `cli/refresh.rs`, where the detached process looks it up.
pub struct Probe<T> {
    pub name: &'static str,
    /// Runs detached. A failure is an answer too, so that the question is not asked again at once.
    pub ask: fn(&Env, &str) -> T,
    /// How long an answer holds.
    pub life: fn(&T) -> Duration,
}

impl<T: Serialize + DeserializeOwned> Probe<T> {
    fn slot(&self, env: &Env, subject: &str) -> Slot<T> {
        if subject.is_empty() { Slot::named(env, self.name) } else { Slot::keyed(env, self.name, subject) }
    }

    /// The last answer, however old. If it is missing or has run out, the question is asked again for next time.
    pub fn answer(&self, env: &Env, subject: &str) -> Option<Saved<T>> {
        self.answer_unless(env, subject, |_| false)
    }

    /// Like [`Self::answer`], but a question that `is_pointless`, given the last answer, is not asked again.
    pub fn answer_unless(
        &self,
        env: &Env,
        subject: &str,
        is_pointless: impl FnOnce(Option<&Saved<T>>) -> bool,
    ) -> Option<Saved<T>> {
        let slot = self.slot(env, subject);
        let saved = slot.read();
        let is_settled = match &saved {
            Some(saved) => is_recent(env, saved.at, (self.life)(&saved.value)),
            None => slot.ensure_known().is_err(),
        };
        if !is_settled && !is_pointless(saved.as_ref()) {
            // It fails if the question is being asked already, or if there is nowhere to keep the answer.
            self.detach(&slot, subject).ok();
        }
        saved
    }

    fn detach(&self, slot: &Slot<T>, subject: &str) -> Result<()> {
        let lock = files::open_private(&files::suffixed(&slot.path, ".lock"))?;
        lock.try_lock()?;
        // As its stdin, the lock passes to the child with no gap and ends with it, however it ends.
        process::detach(&[VERB, "--", self.name, subject], lock.into())?;
        Ok(())
    }
}

/// A probe, whatever the type of its answer.
pub trait Refresh {
    fn name(&self) -> &'static str;

    /// Asks now, and saves the answer.
    fn refresh(&self, env: &Env, subject: &str) -> Result<()>;
}

impl<T: Serialize + DeserializeOwned> Refresh for Probe<T> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn refresh(&self, env: &Env, subject: &str) -> Result<()> {
        let slot = self.slot(env, subject);
        let answer = (self.ask)(env, subject);
        // A home that was removed in the meantime must not come back.
        if !env.data_dir().is_dir() {
            return Ok(());
        }
        if !subject.is_empty() && slot.read().is_none() {
            slot.prune_family(env);
        }
        slot.write(env, &answer)
    }
}
