//! The supervisor and the ingest daemon as scheduled jobs. Nothing installs one unasked.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::{CALLER, SUPERVISOR, ingest};
use crate::devswarm::hivecontrol::Hivecontrol;
use crate::devswarm::identity::mesh_id;
use crate::devswarm::{Worktree, refuse, wake};
use crate::git::Git;
use crate::os::scheduler::{Installed, Job, Kind, Rhythm, Scheduler, Step, Unit};
use crate::os::{Env, paths};
use crate::settings::{Settings, keys};

const SUPERVISOR_ID: &str = "devswarm-supervisor";
const INGEST_FAMILY: &str = "devswarm-ingest";
const ALLOW_TEMPORARY: &str = "ANTIHALL_INGEST_ALLOW_TMP_HOME";
const USUAL_PATH: [&str; 4] = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"];
/// They say where files are, and a scheduler would not have them.
const CARRIED: [&str; 4] = ["HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "ANTIHALL_DEVSWARM_APP_DB"];

pub(super) fn supervisor_log(env: &Env) -> PathBuf {
    env.data_dir().join("devswarm-supervisor.log")
}

pub(super) fn ingest_log(env: &Env) -> PathBuf {
    env.data_dir().join("devswarm-ingest.log")
}

#[derive(Clone, Debug)]
pub enum Companion {
    Supervisor,
    /// Of the project that has this worktree.
    Ingest(Worktree),
}

/// What installing or removing a companion takes.
#[derive(Debug, Serialize)]
pub struct Change {
    pub unit: String,
    pub scheduler: Kind,
    pub steps: Vec<Step>,
    pub warnings: Vec<String>,
}

/// An installed job of ours or of the Node plugin's, the reaper's included.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitState {
    pub unit: String,
    pub file: Option<PathBuf>,
    /// `None` if the scheduler cannot say.
    pub loaded: Option<bool>,
    /// Why it should not be there.
    pub leak: Option<String>,
    /// It runs something other than this installation, so [`heal`] would change it.
    pub outdated: bool,
    /// An ingest daemon's.
    pub health: Option<ingest::Health>,
    /// `None` if it is no companion, or its project is gone.
    #[serde(skip)]
    pub companion: Option<Companion>,
}

impl Companion {
    fn of(entry: &Installed) -> Option<Self> {
        if entry.unit == Unit::new(SUPERVISOR_ID) {
            return Some(Self::Supervisor);
        }
        let is_ingest =
            entry.unit == Unit::new(INGEST_FAMILY) || entry.unit.instance_of(INGEST_FAMILY).is_some();
        Worktree::around(entry.dir.as_ref().filter(|_| is_ingest)?).map(Self::Ingest)
    }

    pub fn unit(&self) -> Unit {
        match self {
            Self::Supervisor => Unit::new(SUPERVISOR_ID),
            Self::Ingest(worktree) => Unit::new(format!("{INGEST_FAMILY}.{}", worktree.repo_key)),
        }
    }

    fn job(&self, env: &Env, settings: &Settings) -> Job {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let (verb, description, dir, log, rhythm) = match self {
            Self::Supervisor => {
                let rhythm = Rhythm::Every(settings.get(&keys::SWEEP_INTERVAL_SEC));
                (
                    SUPERVISOR,
                    "anti-hall's DevSwarm supervisor",
                    env.home.as_path(),
                    supervisor_log(env),
                    rhythm,
                )
            }
            Self::Ingest(worktree) => (
                "ingest",
                "anti-hall's DevSwarm ingest daemon",
                worktree.main_root(),
                ingest_log(env),
                Rhythm::Always,
            ),
        };
        // `hivecontrol` is a wrapper that needs `node`.
        let found =
            ["node", "git"].into_iter().filter_map(|program| Some(text(env.which(program)?.parent()?)));
        let mut path: Vec<String> = Vec::new();
        for dir in found.chain(USUAL_PATH.map(str::to_owned)) {
            path.extend((!path.contains(&dir)).then_some(dir));
        }
        let mut vars = vec![
            (CALLER, verb.to_owned()),
            ("ANTIHALL_DEVSWARM_AUTOMATION", "1".to_owned()),
            ("PATH", path.join(":")),
        ];
        vars.extend(
            Hivecontrol::find(env, settings).map(|hive| ("ANTIHALL_DEVSWARM_HIVECONTROL", text(&hive.path))),
        );
        vars.extend(CARRIED.into_iter().filter_map(|name| Some((name, text(env.path(name)?)))));
        let argv = [&text(&wake::program(env, settings)), "devswarm", verb, "run", "--quiet"]
            .map(str::to_owned)
            .to_vec();
        Job { unit: self.unit(), description, argv, dir: dir.to_owned(), vars, log, rhythm }
    }

    /// The steps that remove this project's ingest units from when there was one for each worktree.
    fn retire_older(&self, env: &Env, scheduler: &Scheduler) -> Result<Vec<Step>> {
        let Self::Ingest(worktree) = self else { return Ok(Vec::new()) };
        let roots = Git::of(env, &worktree.repo).worktrees()?;
        let is_ours = |entry: &Installed| {
            let is_named = |suffix: &str| {
                roots.iter().any(|(root, _)| mesh_id(&paths::real(root)) == format!("primary-{suffix}"))
            };
            let runs_here = Self::of(entry).is_some_and(|it| it.unit() == self.unit());
            entry.unit != self.unit()
                && (runs_here || entry.unit.instance_of(INGEST_FAMILY).is_some_and(is_named))
        };
        let older = scheduler.installed()?.into_iter().filter(is_ours);
        Ok(older.map(|entry| scheduler.uninstall(&entry.unit)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn install(&self, env: &Env, settings: &Settings, is_dry: bool) -> Result<Change> {
        let (scheduler, job, mut warnings) = (Scheduler::find(env), self.job(env, settings), Vec::new());
        if let Some(path) = [&env.home, &job.dir]
            .into_iter()
            .find(|path| env.is_temp(path) && env.var(ALLOW_TEMPORARY) != Some("1"))
        {
            let message = format!(
                "{} is temporary, and the job would outlive it; {ALLOW_TEMPORARY}=1 installs it anyway",
                path.display()
            );
            if !is_dry {
                refuse!("temporary-path", "{message}");
            }
            warnings.push(message);
        }
        if Hivecontrol::find(env, settings).is_none() {
            warnings.push("hivecontrol is not on PATH; set devswarm.hivecontrol to its path".to_owned());
        }
        let steps = [self.retire_older(env, &scheduler)?, scheduler.install(&job)?].concat();
        if !is_dry {
            self.dismiss(env);
            scheduler.apply(&steps)?;
        }
        Ok(Change { unit: job.unit.name(), scheduler: scheduler.kind, steps, warnings })
    }

    pub fn uninstall(&self, env: &Env, is_dry: bool) -> Result<Change> {
        let scheduler = Scheduler::find(env);
        let steps = [self.retire_older(env, &scheduler)?, scheduler.uninstall(&self.unit())?].concat();
        if !is_dry {
            scheduler.apply(&steps)?;
            self.dismiss(env);
        }
        Ok(Change { unit: self.unit().name(), scheduler: scheduler.kind, steps, warnings: Vec::new() })
    }

    /// Ends a daemon that cron or a person started, which no scheduler would stop.
    fn dismiss(&self, env: &Env) {
        if let Self::Ingest(worktree) = self {
            ingest::dismiss(env, &worktree.repo_key);
        }
    }
}

/// Stops and removes a job by its name alone, since its project may be gone.
pub fn remove(env: &Env, unit: &Unit) -> Result<()> {
    let scheduler = Scheduler::find(env);
    scheduler.apply(&scheduler.uninstall(unit)?)?;
    if let Some(repo_key) = unit.instance_of(INGEST_FAMILY) {
        ingest::dismiss(env, repo_key);
    }
    Ok(())
}

/// Every installed job, and how it stands.
pub fn survey(env: &Env, settings: &Settings) -> Result<Vec<UnitState>> {
    let scheduler = Scheduler::find(env);
    let state = |entry: Installed| {
        let companion = Companion::of(&entry);
        let job = companion.as_ref().map(|it| it.job(env, settings));
        UnitState {
            unit: entry.unit.name(),
            loaded: scheduler.is_loaded(&entry.unit),
            leak: entry.leak(env),
            outdated: job.is_some_and(|job| (job.unit, job.argv) != (entry.unit.clone(), entry.argv.clone())),
            health: match &companion {
                Some(Companion::Ingest(worktree)) => ingest::health(env, settings, &worktree.repo_key),
                _ => None,
            },
            file: entry.file,
            companion,
        }
    };
    Ok(scheduler.installed()?.into_iter().map(state).collect())
}

impl UnitState {
    /// Whether installing it again would help. A daemon whose `hivecontrol` is only slow is left running.
    pub fn needs_healing(&self) -> bool {
        let is_broken = |it: &ingest::Health| {
            it.status == ingest::State::Stale
                || it.status == ingest::State::Failed && it.polls.is_config_fault
        };
        self.companion.is_some()
            && (self.outdated || self.loaded == Some(false) || self.health.as_ref().is_some_and(is_broken))
    }
}

/// Installs an installed companion afresh.
pub fn heal(env: &Env, settings: &Settings, state: &UnitState) -> Result<Change> {
    state
        .companion
        .as_ref()
        .with_context(|| format!("{} belongs to no project that is still here", state.unit))?
        .install(env, settings, false)
}
