//! Ending the MCP servers that crashed sessions leave behind. Until the user installs it, it only reports them.

mod rules;
pub mod timer;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;

use rules::Rules;
pub use rules::pattern;

use crate::devswarm::ago;
use crate::os::processes::{self, Process, Signal};
use crate::os::{Env, Millis, SECOND, files, process};
use crate::settings::{Settings, keys};
use crate::text::{excerpt, iso_time};

const LOG_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Found,
    Terminated,
    Killed,
    /// It outlived SIGTERM, and no longer meets the rules.
    Spared,
    AbandonedBroker,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sighting {
    pub pid: u32,
    started_at: Millis,
    pub action: Fate,
    pub command: String,
}

impl Sighting {
    fn new(process: &Process, action: Fate) -> Self {
        let command = excerpt(&process.argv.join(" "), 200);
        Self { pid: process.pid, started_at: process.started_at, action, command }
    }
}

pub struct Sweep<'a> {
    env: &'a Env,
    rules: Rules,
    may_signal: bool,
    most: usize,
    grace: Duration,
    log: PathBuf,
    /// Set if brokers are looked for: when the youngest that counts was started.
    brokers_started_by: Option<Millis>,
}

fn number<T: std::str::FromStr>(env: &Env, name: &str) -> Option<T> {
    env.var(name)?.trim().parse().ok()
}

impl<'a> Sweep<'a> {
    /// Short, since a client gives the last hook three seconds.
    pub fn at_session_end(env: &'a Env, settings: &Settings) -> Result<Self> {
        let age = number(env, "ANTI_HALL_SESSION_END_REAPER_MIN_AGE_S").unwrap_or(60);
        Ok(Self {
            env,
            rules: Rules::new(settings, ago(env, age, SECOND), false)?,
            may_signal: may_signal(env, settings),
            most: number(env, "ANTI_HALL_SESSION_END_REAPER_MAX").unwrap_or(16),
            grace: Duration::from_millis(500),
            log: env.data_dir().join("logs/session-end-reaper.log"),
            brokers_started_by: None,
        })
    }

    pub fn on_timer(env: &'a Env, settings: &Settings) -> Result<Self> {
        let short = Self::at_session_end(env, settings)?;
        let broker_age = settings.get(&keys::REAPER_CODEX_BROKER_MIN_AGE_S);
        let grace = number(env, "MCP_REAP_GRACE").and_then(|it| Duration::try_from_secs_f64(it).ok());
        Ok(Self {
            env,
            rules: Rules { takes_subreapers: true, ..short.rules },
            may_signal: short.may_signal,
            most: usize::MAX,
            grace: grace.unwrap_or(Duration::from_secs(3)),
            log: timer::log(env),
            brokers_started_by: settings
                .get(&keys::REAPER_CODEX_BROKER)
                .then(|| ago(env, broker_age, SECOND)),
        })
    }

    /// What a sweep would find. It signals nothing and writes nothing.
    pub fn look(&self) -> Result<Vec<Sighting>> {
        let mut seen: Vec<_> = self.orphans()?.iter().map(|it| Sighting::new(it, Fate::Found)).collect();
        seen.extend(self.brokers()?);
        Ok(seen)
    }

    /// Logs what it finds and, if the user has installed the reaper, ends it.
    pub fn run(&self) -> Result<Vec<Sighting>> {
        let seen = if self.may_signal { self.reap()? } else { self.look()? };
        let earlier = files::read_tail(&self.log, 64 << 10).unwrap_or_default();
        for sighting in &seen {
            let (line, same) = (
                json!({"version": LOG_VERSION, "at": iso_time(self.env.now), "process": sighting}),
                json!(sighting),
            );
            // What is only reported would otherwise be logged every minute.
            if memchr::memmem::find(&earlier, same.to_string().as_bytes()).is_none() {
                files::append_log(&self.log, &line.to_string())?;
            }
        }
        Ok(seen)
    }

    fn reap(&self) -> Result<Vec<Sighting>> {
        let mut asked = self.orphans()?;
        asked.retain(|it| it.signal(Signal::TERM).unwrap_or(false));
        let is_running = |it: &Process| it.is_running().unwrap_or(true);
        let start = Instant::now();
        while start.elapsed() < self.grace && asked.iter().any(is_running) {
            std::thread::sleep(Duration::from_millis(50));
        }
        let still =
            if asked.iter().any(is_running) { self.orphans().unwrap_or_default() } else { Vec::new() };
        let finish = |process: &Process| {
            // A signal reaches only a process with the start time and the command that were first seen.
            let qualifies = still.iter().any(|it| it.pid == process.pid);
            let is_killed = qualifies && process.signal(Signal::KILL).unwrap_or(false);
            let otherwise = || if is_running(process) { Fate::Spared } else { Fate::Terminated };
            Sighting::new(process, if is_killed { Fate::Killed } else { otherwise() })
        };
        Ok(asked.iter().map(finish).chain(self.brokers().unwrap_or_default()).collect())
    }

    fn orphans(&self) -> Result<Vec<Process>> {
        let Some(init) = processes::find(1)?.filter(rules::is_init) else { return Ok(Vec::new()) };
        let mut found = self.rules.orphans(&processes::all()?);
        if init.program() != "launchd" {
            found.retain(|it| {
                std::fs::read_to_string(format!("/proc/{}/cgroup", it.pid))
                    .is_ok_and(|text| !is_service(&text))
            });
        } else if !found.is_empty() {
            let agents = launchd_jobs(self.env)?;
            found.retain(|it| !agents.contains(&it.pid));
        }
        found.truncate(self.most);
        Ok(found)
    }

    fn brokers(&self) -> Result<Vec<Sighting>> {
        let Some(started_by) = self.brokers_started_by else { return Ok(Vec::new()) };
        let found = rules::abandoned_brokers(&processes::all()?, started_by);
        Ok(found.iter().map(|it| Sighting::new(it, Fate::AbandonedBroker)).collect())
    }
}

/// Settings that do not parse may hold exclusions.
pub fn may_signal(env: &Env, settings: &Settings) -> bool {
    timer::is_installed(env)
        && settings.problem.is_none()
        && env.var("MCP_REAP_DRYRUN").is_none_or(|value| value.trim() == "0")
}

/// Whether one of a process's control groups is a service. A user's manager is one too, but holds everything.
fn is_service(cgroups: &str) -> bool {
    let mut groups = cgroups.lines().flat_map(|line| line.split('/'));
    groups.any(|group| group.ends_with(".service") && !group.starts_with("user@"))
}

fn launchd_jobs(env: &Env) -> Result<Vec<u32>> {
    let launchctl =
        env.which("launchctl").context("launchctl is not on PATH, so services cannot be told apart")?;
    let output = process::run(Command::new(launchctl).arg("list"), b"", Duration::from_secs(1))?;
    ensure!(output.status.success(), "`launchctl list` failed, so services cannot be told apart");
    let listing = String::from_utf8_lossy(&output.stdout);
    Ok(listing.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect())
}

#[cfg(test)]
mod tests {
    use super::is_service;

    #[test]
    fn a_service_is_told_from_a_terminal_by_its_control_group() {
        assert!(is_service("0::/user.slice/user-1.slice/user@1.service/app.slice/notes.service\n"));
        assert!(is_service("1:cpu:/\n0::/system.slice/notes.service/worker\n"));
        assert!(!is_service("0::/user.slice/user-1.slice/user@1.service/app.slice/vte-spawn-1.scope\n"));
    }
}
