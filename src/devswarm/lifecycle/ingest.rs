//! The daemon that moves the Primary's mail from DevSwarm's own queue into the store.
//!
//! It has no signal handler and needs none: `hivecontrol` prints straight to a spool file, which the next reader
//! replays, so the daemon may die at any moment.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};
use semver::Version;
use serde::{Deserialize, Serialize};

use super::{housekeeping, units};
use crate::cache::Slot;
use crate::devswarm::hivecontrol::{Drain, Hivecontrol};
use crate::devswarm::native::Pulled;
use crate::devswarm::store::{self, Durability};
use crate::devswarm::{self, Mesh, Refusal, Worktree, ago};
use crate::os::{Env, Lock, MINUTE, Millis, SECOND, files};
use crate::settings::{Settings, keys};
use crate::text::iso_time;

const PAUSE: Duration = Duration::from_secs(2);
const MAX_PAUSE: Duration = Duration::from_mins(5);
const LOCK_CHECK: Duration = Duration::from_millis(500);
const HEARTBEAT: Duration = Duration::from_mins(1);
const HEARTBEAT_LIFE: Millis = 3 * MINUTE;
const MAX_FAILURES: u32 = 3;
/// From this version on `monitor` misses mail that came before it started, and reading consumes nothing.
const KEEPS_HISTORY_SINCE: Version = Version::new(2, 5, 7);

/// How the daemon's polls have gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Polls {
    pub pid: u32,
    /// A scheduler started it, and not a person.
    pub is_scheduled: bool,
    pub started_at: Millis,
    pub last_ok_at: Option<Millis>,
    pub consecutive_failures: u32,
    pub last_error: Option<String>,
    /// `hivecontrol` cannot start, which reinstalling may mend. A slow one it would not.
    pub is_config_fault: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Healthy,
    /// It is not running, or has stopped showing life.
    Stale,
    /// It is running, and its polls fail.
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Health {
    pub status: State,
    #[serde(flatten)]
    pub polls: Polls,
}

/// Why a daemon is no longer running.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    AlreadyRunning,
    LockLost,
}

fn seat(env: &Env, repo_key: &str) -> PathBuf {
    store::dir(env).join(format!("{repo_key}.ingest"))
}

/// Its time of modification is the daemon's heartbeat.
fn lock_file(env: &Env, repo_key: &str) -> PathBuf {
    files::suffixed(&seat(env, repo_key), ".lock")
}

fn polls(env: &Env, repo_key: &str) -> Slot<Polls> {
    Slot::named(env, &format!("ingest/{repo_key}"))
}

/// Makes the project's daemon exit by taking its lock away, so that no process need be signalled.
pub(super) fn dismiss(env: &Env, repo_key: &str) {
    fs::remove_file(lock_file(env, repo_key)).ok();
}

/// `None` if the project has no daemon.
pub fn health(env: &Env, settings: &Settings, repo_key: &str) -> Option<Health> {
    let lock = File::open(lock_file(env, repo_key)).ok()?;
    let polls = polls(env, repo_key).read()?.value;
    let has_beaten =
        lock.metadata().is_ok_and(|meta| devswarm::modified_at(&meta) > env.now - HEARTBEAT_LIFE);
    // A poll that is still waiting for mail has not failed.
    let patience = settings
        .get(&keys::MONITOR_NO_OK_FAIL_MIN)
        .saturating_mul(60)
        .saturating_add(settings.get(&keys::MONITOR_TIMEOUT_SEC));
    let is_overdue = polls.last_ok_at.unwrap_or(polls.started_at) < ago(env, patience, SECOND);
    let status = match polls.consecutive_failures {
        _ if !has_beaten || lock.try_lock_shared().is_ok() => State::Stale,
        failures if failures >= MAX_FAILURES || is_overdue => State::Failed,
        _ => State::Healthy,
    };
    Some(Health { status, polls })
}

impl Health {
    /// The fact and the remedy, if a daemon that should be running is not doing its work.
    pub fn fault(&self) -> Option<&'static str> {
        match self.status {
            State::Stale if self.polls.is_scheduled => {
                Some("the ingest daemon is not running. run `anti-hall doctor`.")
            }
            State::Failed if self.polls.is_config_fault => {
                Some("the ingest daemon cannot start hivecontrol. run `anti-hall doctor`.")
            }
            State::Failed => Some(
                "hivecontrol is not answering the ingest daemon; mesh mail is unaffected. ask the user to check the DevSwarm app.",
            ),
            State::Healthy | State::Stale => None,
        }
    }
}

fn claim(env: &Env, repo_key: &str) -> Result<Option<Lock>> {
    // A look at its health holds the lock for a moment.
    Lock::try_acquire(&seat(env, repo_key), Duration::from_millis(200))
}

/// Polls once. `None` if a daemon is doing so.
pub fn run_once(mesh: &Mesh) -> Result<Option<Pulled>> {
    claim(mesh.env, &mesh.here.repo_key)?.map(|_lock| mesh.poll()).transpose()
}

/// Polls until the lock is lost. The polls have a thread of their own, so that none delays a heartbeat or the exit.
pub fn run(env: &Env, here: &Worktree) -> Result<Ending> {
    let Some(_lock) = claim(env, &here.repo_key)? else { return Ok(Ending::AlreadyRunning) };
    let path = lock_file(env, &here.repo_key);
    let held = files::open_private(&path)?;
    let inode = held.metadata()?.ino();
    let (own_env, own_here) = (env.clone(), here.clone());
    let mut beaten: Option<Instant> = None;
    let poller = thread::spawn(move || keep_polling(&own_env, &own_here));
    while fs::metadata(&path).is_ok_and(|meta| meta.ino() == inode) {
        if poller.is_finished() {
            bail!("the ingest daemon has crashed; its log has the cause");
        }
        if beaten.is_none_or(|at| at.elapsed() >= HEARTBEAT) {
            beaten = held.set_modified(SystemTime::now()).ok().map(|()| Instant::now());
        }
        thread::sleep(LOCK_CHECK);
    }
    Ok(Ending::LockLost)
}

fn keep_polling(env: &Env, here: &Worktree) {
    let mut record = Polls {
        pid: std::process::id(),
        is_scheduled: super::is_automated(env),
        started_at: env.now,
        ..Polls::default()
    };
    let mut pause = PAUSE;
    polls(env, &here.repo_key).write(env, &record).ok();
    loop {
        let env = &super::later(env);
        let settings = Settings::load(env);
        let outcome = if devswarm::is_disabled(env, &settings) {
            Ok(Pulled::default())
        } else {
            Mesh::at(env, &settings, here.clone()).poll()
        };
        let failure = outcome.err().map(|error| Refusal::of(&error));
        let error = failure.as_ref().map(ToString::to_string);
        if error != record.last_error {
            let log = units::ingest_log(env);
            housekeeping::rotate(&log, &settings);
            files::append_log(
                &log,
                &format!(
                    "{} {}: {}",
                    iso_time(env.now),
                    here.repo_key,
                    error.as_deref().unwrap_or("polling again")
                ),
            )
            .ok();
        }
        record.is_config_fault = failure.is_some_and(|it| it.reason == "hivecontrol-unavailable");
        record.consecutive_failures =
            if error.is_some() { record.consecutive_failures.saturating_add(1) } else { 0 };
        record.last_ok_at = error.is_none().then(|| super::later(env).now).or(record.last_ok_at);
        record.last_error = error;
        polls(env, &here.repo_key).write(env, &record).ok();
        thread::sleep(if record.is_config_fault { pause } else { PAUSE });
        pause = if record.is_config_fault { MAX_PAUSE.min(pause * 2) } else { PAUSE };
    }
}

impl Mesh<'_> {
    fn poll(&self) -> Result<Pulled> {
        let mut pulled = self.replay()?;
        let hive = Hivecontrol::require(self.env, self.settings)?;
        let primary = self.write_as(Durability::Lazy, |store| self.primary_row(store))?;
        if hive.capabilities()?.version() >= Some(KEEPS_HISTORY_SINCE) {
            pulled += self.ingest(&hive, &primary, Drain::ReadMessages)?;
        }
        pulled += self.ingest(
            &hive,
            &primary,
            Drain::Monitor { seconds: self.settings.get(&keys::MONITOR_TIMEOUT_SEC) },
        )?;
        Ok(pulled)
    }
}
