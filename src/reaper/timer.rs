//! Installing the reaper: the user's consent, and a job that sweeps every minute.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::os::scheduler::{Job, Rhythm, Scheduler, Step, Unit};
use crate::os::{Env, files, json};

const VERSION: u32 = 1;

/// A file, and not the job's presence, since the Node plugin's job had the same name and looser rules.
#[derive(Default, Serialize, Deserialize)]
struct Consent {
    version: u32,
}

fn consent_file(env: &Env) -> PathBuf {
    env.data_dir().join("reaper.json")
}

pub fn is_installed(env: &Env) -> bool {
    json::read(&consent_file(env)).is_ok_and(|it: Consent| it.version == VERSION)
}

pub fn unit() -> Unit {
    Unit::new("mcp-reaper")
}

pub(super) fn log(env: &Env) -> PathBuf {
    env.data_dir().join("mcp-reaper.log")
}

pub fn job(env: &Env, binary: &Path) -> Job {
    // A job gets none of the shell's variables, and without these it would end what the user has spared.
    let kept = ["ANTIHALL_REAPER_MATCH", "ANTIHALL_REAPER_EXCLUDE", "MCP_REAP_GRACE", "MCP_REAP_DRYRUN"];
    let mut vars = vec![("HOME", env.home.to_string_lossy().into_owned())];
    vars.extend(kept.into_iter().filter_map(|name| Some((name, env.var(name)?.to_owned()))));
    Job {
        unit: unit(),
        description: "anti-hall: end orphaned MCP servers",
        argv: [&binary.to_string_lossy(), "reaper", "run", "--quiet"].map(str::to_owned).into(),
        dir: env.home.clone(),
        vars,
        log: log(env),
        rhythm: Rhythm::Every(60),
    }
}

/// Takes the scheduler's `steps`, and only then allows signals.
pub fn install(env: &Env, scheduler: &Scheduler, steps: &[Step]) -> Result<()> {
    let is_new = steps.is_empty() || scheduler.entry(&unit())?.is_none();
    if let Err(error) = scheduler.apply(steps) {
        if is_new {
            scheduler.apply(&scheduler.uninstall(&unit())?)?;
        }
        return Err(error).context("the timer was not installed (--cron prints a line for cron instead)");
    }
    if is_installed(env) {
        return Ok(());
    }
    files::replace(&consent_file(env), &serde_json::to_vec(&Consent { version: VERSION })?)
}

/// From then on nothing is signalled, even if the job cannot be removed.
pub fn withdraw_consent(env: &Env) -> Result<()> {
    match fs::remove_file(consent_file(env)) {
        Err(error) if !files::is_absent(&error) => {
            Err(error).with_context(|| format!("cannot remove {}", consent_file(env).display()))
        }
        _ => Ok(()),
    }
}
