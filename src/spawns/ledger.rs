//! Recent spawns across the user's sessions.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::os::{Env, Lock, Millis, files, json};

/// Spawns that are allowed in a minute.
pub const RATE_LIMIT: usize = 20;
const VERSION: u32 = 1;
const MAX_ENTRIES: usize = 500;
const PATIENCE: Duration = Duration::from_secs(3);

/// The rate has a file of its own, since either check can be off, or be run alone.
const ADMITTED: Ledger = Ledger { name: "swarm-spawns.json", kept: Duration::from_mins(1) };
const TRACKED: Ledger = Ledger { name: "session-spawns.json", kept: Duration::from_mins(20) };

struct Ledger {
    name: &'static str,
    kept: Duration,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(default)]
    spawns: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    at: Millis,
    session: Option<String>,
}

impl Entry {
    /// A parallel hook may have read the clock after us, and a clock that was set back must not block for long.
    fn is_within(&self, window: Duration, env: &Env) -> bool {
        u128::from(env.now.abs_diff(self.at)) < window.as_millis()
    }
}

impl Ledger {
    fn path(&self, env: &Env) -> PathBuf {
        env.data_dir().join(self.name)
    }

    /// A damaged file counts as empty.
    fn read(&self, env: &Env) -> Result<Vec<Entry>> {
        let path = self.path(env);
        let (version, mut spawns) = match json::read(&path) {
            Ok(Stored { version, spawns }) => (u64::from(version), spawns),
            Err(_) => (json::version(&path).unwrap_or_default(), Vec::new()),
        };
        json::ensure_known(&path, version, VERSION)?;
        spawns.retain(|entry| entry.is_within(self.kept, env));
        Ok(spawns)
    }

    /// Adds a spawn unless there are `limit` already, in one step. Then it returns their times.
    fn add(&self, env: &Env, session: Option<&str>, limit: usize) -> Result<Option<Vec<Millis>>> {
        let _lock = Lock::acquire(&self.path(env), env.patience(PATIENCE))?;
        let mut spawns = self.read(env)?;
        if spawns.len() >= limit {
            return Ok(Some(spawns.iter().map(|entry| entry.at).collect()));
        }
        spawns.push(Entry { at: env.now, session: session.map(str::to_owned) });
        spawns.drain(..spawns.len().saturating_sub(MAX_ENTRIES));
        files::replace_cached(&self.path(env), &serde_json::to_vec(&Stored { version: VERSION, spawns })?)?;
        Ok(None)
    }
}

/// Counts a spawn towards the rate. At the limit it counts nothing, so that retries cannot prevent recovery, and
/// returns the times of the past minute's spawns.
pub fn admit(env: &Env, session: Option<&str>) -> Result<Option<Vec<Millis>>> {
    ADMITTED.add(env, session, RATE_LIMIT)
}

/// Records an allowed spawn for [`recent`].
pub fn track(env: &Env, session: &str) -> Result<()> {
    TRACKED.add(env, Some(session), usize::MAX).map(drop)
}

/// How many agents this session has spawned within `window`, which reaches back 20 minutes at most. One small
/// read, and no lock.
pub fn recent(env: &Env, session: &str, window: Duration) -> usize {
    let is_wanted =
        |entry: &&Entry| entry.session.as_deref() == Some(session) && entry.is_within(window, env);
    TRACKED.read(env).unwrap_or_default().iter().filter(is_wanted).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn recent_spawns_are_those_of_one_session_and_window() {
        let home = tempfile::tempdir().unwrap();
        let at = |minute: Millis| Env::bare(home.path(), minute * 60_000);
        for (minute, session) in [(0, "a"), (10, "a"), (10, "b"), (11, "a")] {
            track(&at(minute), session).unwrap();
        }
        assert_eq!(recent(&at(11), "a", Duration::from_mins(2)), 2);
        assert_eq!(recent(&at(11), "a", Duration::from_mins(20)), 3);
        assert_eq!(recent(&at(25), "b", Duration::from_mins(20)), 1);
        assert_eq!(recent(&at(40), "a", Duration::from_hours(1)), 0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::with_cases(6) })]

        #[test]
        fn a_spawn_is_admitted_exactly_when_the_past_minute_has_room(gaps in prop::collection::vec(0..4000_i64, 60)) {
            let home = tempfile::tempdir().unwrap();
            let (mut now, mut admitted) = (0, Vec::new());
            for gap in gaps {
                now += gap;
                let has_room = admitted.iter().filter(|&&at| now - at < 60_000).count() < RATE_LIMIT;
                prop_assert_eq!(admit(&Env::bare(home.path(), now), None).unwrap().is_none(), has_room);
                admitted.extend(has_room.then_some(now));
            }
        }
    }
}
