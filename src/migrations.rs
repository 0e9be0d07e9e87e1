//! The one list of migrations, which `doctor --repair`, `update` and repair-on-reload all run. A migration only
//! adds: its source is kept, and a client's settings are never touched.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::cache::Probe;
use crate::devswarm::import::{self, Scope};
use crate::devswarm::{Mesh, Worktree, store};
use crate::os::json::{self, Object};
use crate::os::{Env, Lock, files};
use crate::settings::{self, Settings, Source, keys};
use crate::update::VERSION;

const FORMAT: u32 = 1;

pub struct Migration {
    pub name: &'static str,
    pub purpose: &'static str,
    /// What it reads in our folder. Without any of these it has nothing to do, which a hook can see quickly.
    sources: &'static str,
    /// The pieces of work that are left, found without writing.
    pub pending: fn(&Env) -> Result<Vec<String>>,
    apply: fn(&Env, &str) -> Result<()>,
}

static ALL: [Migration; 2] = [
    Migration {
        name: "jev-settings",
        purpose: "copy jev.json into settings.json",
        sources: "jev.json",
        pending: legacy_settings,
        apply: copy_setting,
    },
    Migration {
        name: "devswarm-stores",
        purpose: "import the Node plugin's mail and workspaces",
        sources: "devswarm/store devswarm/workspaces devswarm/archived",
        pending: legacy_projects,
        apply: import_project,
    },
];

/// A detached run, at most hourly for each version, which is its subject. The answer is the first error.
pub static BACKGROUND_RUN: Probe<Option<String>> = Probe {
    name: "migrations",
    ask: |env, _| {
        let outcomes = run_all(env, budget(Settings::load(env).get(&keys::MIGRATION_BUDGET_MS)));
        outcomes.into_iter().find_map(|(_, outcome)| outcome.err()).map(|error| format!("{error:#}"))
    },
    life: |_| Duration::from_hours(1),
};

/// A setting in milliseconds, of which 0 is no limit.
pub fn budget(millis: u64) -> Duration {
    if millis == 0 { Duration::MAX } else { Duration::from_millis(millis) }
}

/// The version at which each migration last found nothing left. The Node plugin's stamps are of its own versions,
/// so this is another file.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stamps {
    version: u32,
    done: BTreeMap<String, String>,
}

impl Stamps {
    fn path(env: &Env) -> PathBuf {
        env.data_dir().join("migrations.json")
    }

    /// Damaged stamps cost only another pass.
    fn read(env: &Env) -> Self {
        json::read(&Self::path(env)).unwrap_or_default()
    }

    fn cover(&self, migration: &Migration) -> bool {
        let stamp = self.done.get(migration.name).and_then(|stamp| Version::parse(stamp).ok());
        self.version > FORMAT || stamp >= Version::parse(VERSION).ok()
    }
}

/// The migrations that have a source, and have not been through it at this version or a later one.
pub fn unstamped(env: &Env) -> Vec<&'static Migration> {
    let dir = env.data_dir();
    let mut due: Vec<_> =
        ALL.iter().filter(|it| it.sources.split(' ').any(|name| dir.join(name).exists())).collect();
    if !due.is_empty() {
        let stamps = Stamps::read(env);
        due.retain(|migration| !stamps.cover(migration));
    }
    due
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub done: usize,
    /// What waits for the next run, since time ran out.
    pub left: usize,
}

pub fn run_all(env: &Env, budget: Duration) -> Vec<(&'static Migration, Result<Progress>)> {
    let start = Instant::now();
    let run = |migration: &'static Migration| {
        (migration, migration.run(env, budget.saturating_sub(start.elapsed())))
    };
    unstamped(env).into_iter().map(run).collect()
}

impl Migration {
    /// However small the budget, one piece is done, so that every run gets further. A piece that fails does not
    /// hold up the others.
    pub fn run(&self, env: &Env, budget: Duration) -> Result<Progress> {
        let start = Instant::now();
        let _lock = Lock::acquire(&Stamps::path(env), budget.min(Duration::from_secs(30)))?;
        let (mut progress, mut failure) = (Progress::default(), None);
        for piece in (self.pending)(env)? {
            if progress.done > 0 && start.elapsed() >= budget {
                progress.left += 1;
            } else if let Err(error) = (self.apply)(env, &piece) {
                failure.get_or_insert(error.context(piece));
            } else {
                progress.done += 1;
            }
        }
        if failure.is_none() && (self.pending)(env)?.is_empty() {
            let mut done = Stamps::read(env).done;
            done.insert(self.name.to_owned(), VERSION.to_owned());
            files::replace(&Stamps::path(env), &serde_json::to_vec(&Stamps { version: FORMAT, done })?)?;
        }
        failure.map_or(Ok(progress), Err)
    }
}

/// The settings whose value only `jev.json` has.
fn legacy_settings(env: &Env) -> Result<Vec<String>> {
    json::read::<Object>(&env.data_dir().join("jev.json"))?;
    // A variable would hide the value for as long as it is set.
    let bare = Env::bare(&env.home, env.now);
    let settings = Settings::load(&bare);
    ensure!(settings.problem.is_none(), "{} must be mended first", settings::path(env).display());
    let legacy = keys::all().into_iter().filter(|spec| settings.resolve(spec).1 == Source::Legacy);
    Ok(legacy.map(|spec| spec.name.to_owned()).collect())
}

fn copy_setting(env: &Env, name: &str) -> Result<()> {
    let (bare, spec) = (Env::bare(&env.home, env.now), keys::find(name)?);
    let (value, _) = Settings::load(&bare).resolve(spec);
    // The value is in force already, so there is nothing new to confirm.
    settings::change(&bare, spec, Some(&value), true).map(drop)
}

/// A worktree of each project that the Node plugin knew and that has no store of ours.
fn legacy_projects(env: &Env) -> Result<Vec<String>> {
    let new = import::projects(env).into_iter().filter(|it| !store::path(env, &it.repo_key).exists());
    Ok(new.map(|it| it.root().to_string_lossy().into_owned()).collect())
}

fn import_project(env: &Env, root: &str) -> Result<()> {
    let settings = Settings::load(env);
    let mesh = Mesh::at(env, &settings, Worktree::around(root.as_ref()).context("the worktree is gone")?);
    // The first use imports, and refuses to go on past damage, which is a person's decision.
    mesh.store()?;
    if import::misfiled(env).iter().any(|it| it.repo_key == mesh.here.repo_key) {
        mesh.import(Scope::Everywhere, settings.get(&keys::MIGRATE_MARK_READ))?;
    }
    Ok(())
}
