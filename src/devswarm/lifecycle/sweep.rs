//! The supervisor: one pass over every project of this machine, within a budget of time.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::budget::{Budget, Reach};
use super::liveness::Judgement;
use super::retention::{self, Retained};
use super::straying::News;
use super::{housekeeping, units};
use crate::cache::Slot;
use crate::devswarm::app::sync::Differences;
use crate::devswarm::hivecontrol::Hivecontrol;
use crate::devswarm::log::Level;
use crate::devswarm::store::{self, Durability, EVERYONE, Store};
use crate::devswarm::{self, Mesh, Worktree, ago};
use crate::os::{Env, Lock, Millis, SECOND};
use crate::settings::{Key, Settings, keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Chore {
    AppSync,
    Liveness,
    Straying,
    AutoArchive,
    Reconcile,
    Retention,
    Housekeeping,
}

const CHORES: [Chore; 7] = [
    Chore::AppSync,
    Chore::Liveness,
    Chore::Straying,
    Chore::AutoArchive,
    Chore::Reconcile,
    Chore::Retention,
    Chore::Housekeeping,
];

#[derive(Debug, Default, Serialize)]
pub struct Sweep {
    /// Why nothing was done.
    pub skipped: Option<&'static str>,
    pub projects: Vec<Swept>,
    /// The project and chore at which time ran out, and the next sweep starts.
    pub deferred: Option<(String, Chore)>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Swept {
    pub repo_key: String,
    pub app_sync: Option<Differences>,
    pub verdicts: Vec<Judgement>,
    pub warnings: Vec<News>,
    /// Or, where `autoArchive.mode` is `dry-run`, would have been.
    pub auto_archived: Vec<String>,
    pub imported: usize,
    pub retention: Option<Retained>,
    pub expired: usize,
    pub errors: Vec<String>,
}

impl Swept {
    /// Whether anything was changed or found.
    pub fn is_news(&self) -> bool {
        self.verdicts.len() + self.warnings.len() + self.auto_archived.len() + self.imported + self.expired
            > 0
            || self.app_sync.as_ref().is_some_and(Differences::has_changes)
            || self.retention.as_ref().is_some_and(|it| it.eligible > 0)
    }
}

fn bookmark(env: &Env) -> Slot<Option<(String, Chore)>> {
    Slot::named(env, "supervisor")
}

/// When the last sweep began.
pub fn last_run(env: &Env) -> Option<Millis> {
    bookmark(env).read().map(|saved| saved.at)
}

pub fn run(env: &Env, settings: &Settings) -> Result<Sweep> {
    let skipped = |why| Ok(Sweep { skipped: Some(why), ..Sweep::default() });
    if devswarm::is_disabled(env, settings) {
        return skipped("disabled");
    }
    // The defaults archive workspaces and mail, which the user may have turned off in that file.
    if settings.problem.is_some() {
        return skipped("settings-invalid");
    }
    let Some(_lock) = Lock::try_acquire(&devswarm::dir(env).join("supervisor"), Duration::ZERO)? else {
        return skipped("already-running");
    };
    housekeeping::rotate(&units::supervisor_log(env), settings);

    let budget = Budget::of_millis(settings.get(&keys::SWEEP_BUDGET_MS));
    let repo_keys = store::repo_keys(env);
    let mut chores: Vec<_> =
        repo_keys.iter().flat_map(|key| CHORES.map(|chore| (key.clone(), chore))).collect();
    let first = bookmark(env).read().and_then(|saved| saved.value);
    let start = chores.partition_point(|chore| Some(chore) < first.as_ref());
    chores.rotate_left(start);

    let mut sweep = Sweep::default();
    for of_project in chores.chunk_by(|one, other| one.0 == other.0) {
        let mut swept = Swept { repo_key: of_project[0].0.clone(), ..Swept::default() };
        let env = &super::later(env);
        match checkout(env, &swept.repo_key) {
            Ok(Some(here)) => {
                let mut mesh = Mesh::at(env, settings, here);
                mesh.session = None;
                sweep.deferred = mesh.do_chores(of_project, budget, sweep.projects.is_empty(), &mut swept);
            }
            Ok(None) => continue,
            Err(error) => swept.errors.push(format!("{error:#}")),
        }
        sweep.projects.push(swept);
        if sweep.deferred.is_some() {
            break;
        }
    }
    bookmark(env).write(env, &sweep.deferred).map(|()| sweep)
}

/// A worktree of the project that is still there, the Primary's if possible.
fn checkout(env: &Env, repo_key: &str) -> Result<Option<Worktree>> {
    let Some(store) = Store::open(env, repo_key)? else { return Ok(None) };
    let find = |row: store::Workspace| Worktree::around(&row.worktree?).filter(|it| it.repo_key == repo_key);
    match store.primary()?.and_then(find) {
        None => Ok(store.workspaces()?.into_iter().find_map(find)),
        primary => Ok(primary),
    }
}

impl Mesh<'_> {
    /// Returns the chore that there was no time to finish. A sweep always does its very first.
    fn do_chores(
        &self,
        chores: &[(String, Chore)],
        budget: Budget,
        is_first: bool,
        swept: &mut Swept,
    ) -> Option<(String, Chore)> {
        let is_unfinished = |&(place, (_, chore)): &(usize, &(String, Chore))| {
            (place > 0 || !is_first) && budget.is_spent()
                || self.do_chore(*chore, budget, swept).unwrap_or_else(|error| {
                    self.record(Level::Error, "sweep", format!("{chore:?}: {error:#}"));
                    swept.errors.push(format!("{error:#}"));
                    Reach::Whole
                }) == Reach::Part
        };
        chores.iter().enumerate().find(is_unfinished).map(|(_, chore)| chore.clone())
    }

    fn do_chore(&self, chore: Chore, budget: Budget, swept: &mut Swept) -> Result<Reach> {
        match chore {
            Chore::Liveness => return self.judge_children(budget, &mut swept.verdicts),
            Chore::Straying => return self.supervise(budget, &mut swept.warnings),
            Chore::AutoArchive => return self.auto_archive(budget, &mut swept.auto_archived),
            Chore::Retention => {
                swept.retention = retention::visit(self, budget)?;
                return Ok(if swept.retention.as_ref().is_some_and(|it| it.unfinished) {
                    Reach::Part
                } else {
                    Reach::Whole
                });
            }
            Chore::AppSync if self.settings.get(&keys::APP_SYNC) => {
                swept.app_sync = self.sync_app()?.map(|(differences, _)| differences);
                self.app().map(|app| self.date_archived(app)).transpose()?;
            }
            Chore::Reconcile if self.comes_due(&keys::RECONCILE_SWEEP, &keys::RECONCILE_SWEEP_SEC)? => {
                self.consult_hivecontrol(budget, swept)?;
            }
            Chore::Housekeeping
                if self.comes_due(&keys::HOUSEKEEPING_SWEEP, &keys::HOUSEKEEPING_SWEEP_SEC)? =>
            {
                swept.expired = self.keep_house()?;
            }
            Chore::AppSync | Chore::Reconcile | Chore::Housekeeping => {}
        }
        Ok(Reach::Whole)
    }

    /// Whether a chore is on and its time has come. It then counts as done, so that a failing one waits too.
    fn comes_due(&self, switch: &Key<String>, seconds: &Key<u64>) -> Result<bool> {
        let (note, now) = (format!("done-at:{}", switch.spec.name), self.env.now);
        let recent = ago(self.env, self.settings.get(seconds), SECOND)..=now;
        let is_due =
            self.settings.get(switch) != "off" && !recent.contains(&self.store()?.note(EVERYONE, &note)?);
        is_due
            .then(|| self.write_as(Durability::Lazy, |store| store.set_note(EVERYONE, &note, &now, now)))
            .transpose()?;
        Ok(is_due)
    }

    /// The app may be closed, or may not know a worktree, so what `hivecontrol` refuses is only logged.
    fn consult_hivecontrol(&self, budget: Budget, swept: &mut Swept) -> Result<()> {
        let Some(hive) = Hivecontrol::find(self.env, self.settings) else { return Ok(()) };
        let mut failures = Vec::new();
        for (row, pulled) in self.reconcile(budget.left())? {
            match pulled {
                Some(Ok(pulled)) => swept.imported += pulled.imported,
                Some(Err(error)) => failures.push(format!("{}: {error:#}", row.id)),
                None => {}
            }
        }
        if self.app().is_none() {
            failures.extend(self.take_listing(&hive).err().map(|error| format!("{error:#}")));
        }
        if !failures.is_empty() {
            self.record(Level::Warn, "reconcile", crate::text::list(&failures, 2));
        }
        if self.settings.get(&keys::STARTUP_SAMPLING) && !budget.is_spent() {
            self.sample_terminals(&hive)?;
        }
        Ok(())
    }
}
