//! The phase that a coordinator says it is in.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::repository;
use crate::cache::is_recent;
use crate::loose::label;
use crate::os::{Env, Lock, Millis, files, json};
use crate::project::Project;

const VERSION: u32 = 1;
const FILE_NAME: &str = "phase-state.json";
/// A phase that nobody has updated for this long was abandoned.
const SHOWN: Duration = Duration::from_mins(30);
const PATIENCE: Duration = Duration::from_secs(5);
const LARGEST: u64 = 64 << 10;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Phase {
    version: u32,
    #[serde(deserialize_with = "label")]
    pub code: String,
    #[serde(deserialize_with = "label")]
    pub desc: String,
    pub done: u32,
    pub total: u32,
    pub started: Option<Millis>,
    pub agents: Option<u32>,
    #[serde(deserialize_with = "label")]
    pub step: String,
}

/// Outside git nothing says where a project ends, so the phase is kept in the home directory.
fn project(env: &Env, cwd: &Path) -> Option<Project> {
    repository(env, cwd).map(|repo| Project::around(&repo.root, env))
}

/// The project's file if it has one, and else the one in the home directory, with when it was written.
fn in_force(env: &Env, cwd: &Path) -> Option<(PathBuf, Millis)> {
    let dirs = project(env, cwd).map(|project| project.dir()).into_iter().chain([env.data_dir()]);
    dirs.map(|dir| dir.join(FILE_NAME)).find_map(|path| files::modified(&path).map(|at| (path, at)))
}

pub(super) fn shown(env: &Env, cwd: &Path) -> Option<Phase> {
    let (path, _) = in_force(env, cwd).filter(|&(_, at)| is_recent(env, at, SHOWN))?;
    let bytes = files::read_tail(&path, LARGEST).ok()?;
    let phase: Phase = serde_json::from_str(json::well_formed(&bytes).trim_start_matches('\u{feff}')).ok()?;
    let is_whole = !phase.code.is_empty() && !phase.desc.is_empty() && phase.total > 0;
    (phase.version <= VERSION && is_whole).then_some(phase)
}

/// Locks the file, unless a newer anti-hall wrote it.
fn claim(path: &Path) -> Result<Lock> {
    let lock = Lock::acquire(path, PATIENCE)?;
    json::ensure_known(path, json::version(path).unwrap_or_default(), VERSION)?;
    Ok(lock)
}

fn save(path: &Path, mut phase: Phase, change: impl FnOnce(&mut Phase) -> Result<()>) -> Result<Phase> {
    change(&mut phase)?;
    ensure!(!phase.code.is_empty() && !phase.desc.is_empty(), "a phase needs a code and a description");
    ensure!(phase.total > 0, "the total must be at least 1");
    phase.version = VERSION;
    files::replace(path, &serde_json::to_vec(&phase)?)?;
    Ok(phase)
}

/// Starts a phase, and its clock, in place of any other.
pub fn begin(env: &Env, cwd: &Path, describe: impl FnOnce(&mut Phase) -> Result<()>) -> Result<Phase> {
    let dir = project(env, cwd).map_or_else(|| Ok(env.data_dir()), |project| project.create_dir())?;
    let path = dir.join(FILE_NAME);
    let _lock = claim(&path)?;
    save(&path, Phase { started: Some(env.now), ..Phase::default() }, describe)
}

pub fn update(env: &Env, cwd: &Path, change: impl FnOnce(&mut Phase) -> Result<()>) -> Result<Phase> {
    let (path, _) = in_force(env, cwd)
        .context("there is no phase; start one with `anti-hall phase set <code> <desc> <done> <total>`")?;
    let _lock = claim(&path)?;
    save(&path, json::read(&path)?, change)
}

pub fn clear(env: &Env, cwd: &Path) -> Result<()> {
    let Some((path, _)) = in_force(env, cwd) else { return Ok(()) };
    let _lock = claim(&path)?;
    fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
}
