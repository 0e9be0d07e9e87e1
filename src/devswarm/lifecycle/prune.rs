//! Deleting archived workspaces in the app: only those of a fresh plan, and only all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::merge::Proof;
use super::private_files::is_private;
use crate::devswarm::app::{Builder, Snapshot};
use crate::devswarm::hivecontrol::{Call, Place};
use crate::devswarm::log::Level;
use crate::devswarm::store::lifecycle::Sent;
use crate::devswarm::store::{ArchivedBy, Durability, EVERYONE, Workspace};
use crate::devswarm::{Mesh, ago, refuse};
use crate::git::{Git, Standing};
use crate::os::{DAY, MINUTE, Millis, files};

const PLAN_LIFE: Millis = 15 * MINUTE;
const PLANS: &str = "prune-plan:";
const FIRST_SEEN: &str = "first-seen-archived";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub id: String,
    pub label: Option<String>,
    pub branch: Option<String>,
    pub age_days: Option<i64>,
    pub merged: Option<bool>,
    pub uncommitted: Option<bool>,
    pub unread: i64,
    pub worktree_bytes: Option<u64>,
    pub eligible: bool,
    pub blockers: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub rows: Vec<Row>,
    pub eligible_ids: BTreeSet<String>,
    pub nonce: String,
    pub expires_at: Millis,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    ids: BTreeSet<String>,
    days: u64,
    expires_at: Millis,
    is_spent: bool,
}

#[derive(Debug, Serialize)]
pub struct Deletion {
    pub id: String,
    pub ok: bool,
    /// What has changed since the plan.
    pub refused: Option<Vec<&'static str>>,
    pub error: Option<String>,
}

impl Mesh<'_> {
    fn archived_builders<'s>(&self, app: &'s Snapshot) -> Vec<&'s Builder> {
        let mut builders = app.repository_of(&self.here).map(|id| app.builders_of(id)).unwrap_or_default();
        builders.retain(|builder| builder.is_archived());
        builders
    }

    /// Dates the workspaces that the app has archived, since it does not say when it did.
    pub(super) fn date_archived(&self, app: &Snapshot) -> Result<()> {
        let before: BTreeMap<String, Millis> = self.store()?.note(EVERYONE, FIRST_SEEN)?;
        let dated = |it: &Builder| (it.id.clone(), before.get(&it.id).copied().unwrap_or(self.env.now));
        let seen: BTreeMap<_, _> = self.archived_builders(app).into_iter().map(dated).collect();
        if seen == before {
            return Ok(());
        }
        self.write_as(Durability::Lazy, |store| store.set_note(EVERYONE, FIRST_SEEN, &seen, self.env.now))
    }

    fn rows_of(&self, app: &Snapshot, builder: &Builder) -> Result<Vec<Workspace>> {
        let mut rows = self.store()?.workspaces()?;
        rows.retain(|row| {
            row.id == builder.id
                || row.worktree.as_deref() == builder.root()
                    && app.own_builder(row).is_some_and(|it| it.id == builder.id)
        });
        Ok(rows)
    }

    /// Whether it ignores a private file of which the main checkout has no copy.
    fn holds_private_file(&self, git: &Git, root: &Path) -> bool {
        let is_unique = |path: &Path| {
            let own = fs::read(root.join(path)).ok();
            own.is_some() && own != fs::read(self.here.main_root().join(path)).ok()
        };
        // A tree that cannot be read has a blocker of its own.
        let differences = git.differences().unwrap_or_default();
        differences
            .iter()
            .any(|it| it.standing == Standing::Ignored && is_private(&it.path) && is_unique(&it.path))
    }

    fn weigh(&self, app: &Snapshot, builder: &Builder, days: u64, waiting: &[Sent]) -> Result<Row> {
        let (store, git) = (self.store()?, self.git_at(builder.root()));
        let (mut gates, mut unread, mut marked_at) = (Vec::new(), 0, None);
        for row in self.rows_of(app, builder)? {
            gates.extend(store.gates(row.key)?);
            unread += self.unread_around(&row, builder.branch.as_deref(), waiting)?;
            marked_at = marked_at.max(row.archived.map(|mark| mark.at));
        }
        let archived_at =
            marked_at.or(store.note::<BTreeMap<String, Millis>>(EVERYONE, FIRST_SEEN)?.remove(&builder.id));
        let merged = Proof::of(git.as_ref()).or_recorded(&gates);
        let holds_private =
            git.as_ref().zip(builder.root()).is_some_and(|(git, root)| self.holds_private_file(git, root));
        let uncommitted = git.and_then(|git| git.is_clean().ok()).map(|is_clean| !is_clean);
        let is_shared = |root| app.builders.iter().any(|other| !other.is_archived() && other.is_at(root));
        let all = [
            ("not-archived", !builder.is_archived()),
            ("too-recent", archived_at.is_none_or(|at| at > ago(self.env, days, DAY))),
            ("primary", builder.is_primary != Some(false) || builder.is_at(self.here.main_root())),
            ("worktree-in-use", builder.is_archived() && builder.root().is_some_and(is_shared)),
            ("not-merged", merged != Some(true)),
            ("uncommitted", uncommitted == Some(true)),
            ("worktree-unreadable", uncommitted.is_none()),
            ("private-files", holds_private),
            ("unread", unread > 0),
        ];
        let blockers: Vec<_> =
            all.into_iter().filter_map(|(name, applies)| applies.then_some(name)).collect();
        Ok(Row {
            id: builder.id.clone(),
            label: builder.label.clone(),
            branch: builder.branch.clone(),
            age_days: archived_at.map(|at| (self.env.now - at) / DAY),
            merged,
            uncommitted,
            unread,
            worktree_bytes: None,
            eligible: blockers.is_empty(),
            blockers,
        })
    }

    /// Lists what could be deleted, and keeps that list as a plan.
    pub fn propose_prune(&self, days: u64) -> Result<Proposal> {
        let app = self.require_app()?;
        self.date_archived(app)?;
        let waiting = self.waiting_mail()?;
        let row = |it: &Builder| {
            Ok(Row {
                worktree_bytes: it.root().filter(|root| root.is_dir()).map(files::bytes_under),
                ..self.weigh(app, it, days, &waiting)?
            })
        };
        let rows = self.archived_builders(app).into_iter().map(row).collect::<Result<Vec<_>>>()?;
        let ids = rows.iter().filter(|row| row.eligible).map(|row| row.id.clone()).collect();
        let plan = Plan { ids, days, expires_at: self.env.now + PLAN_LIFE, is_spent: false };
        let nonce = format!("{:016x}", fastrand::u64(..));
        self.write(|store| {
            store.remove_notes_before(PLANS, self.env.now - DAY)?;
            store.set_note(EVERYONE, &format!("{PLANS}{nonce}"), &plan, self.env.now)
        })?;
        Ok(Proposal { rows, eligible_ids: plan.ids, nonce, expires_at: plan.expires_at })
    }

    pub fn prune(&self, ids: &BTreeSet<String>, nonce: &str) -> Result<Vec<Deletion>> {
        const REMEDY: &str = "make a new one with --older-than, and have the user approve it";
        super::refuse_automation(self.env, "prune-archived")?;
        self.hive_for("delete")?;
        let name = format!("{PLANS}{nonce}");
        let days = self.write(|store| match store.note::<Option<Plan>>(EVERYONE, &name)? {
            None => refuse!("plan-unknown", "this project has no such plan; {REMEDY}"),
            Some(plan) if plan.is_spent => refuse!("plan-used", "that plan has been used; {REMEDY}"),
            Some(plan) if plan.expires_at < self.env.now => {
                refuse!("plan-expired", "that plan is over 15 minutes old; {REMEDY}")
            }
            Some(plan) if plan.ids != *ids || ids.is_empty() => {
                refuse!("plan-mismatch", "--confirm-ids must be exactly the plan's eligibleIds")
            }
            Some(plan) => {
                let days = plan.days;
                store.set_note(EVERYONE, &name, &Plan { is_spent: true, ..plan }, self.env.now).map(|()| days)
            }
        })?;
        let attempt = |id: &String| {
            let (refused, error) = match self.afresh(|mesh| mesh.delete(id, days)) {
                Ok(blockers) => (Some(blockers).filter(|it| !it.is_empty()), None),
                Err(error) => (None, Some(format!("{error:#}"))),
            };
            let failure = error
                .clone()
                .or(refused.as_ref().map(|blockers| format!("refused: {}", blockers.join(", "))));
            let level = if failure.is_some() { Level::Warn } else { Level::Info };
            self.record(level, "prune", format!("{id}: {}", failure.as_deref().unwrap_or("deleted")));
            Deletion { id: id.clone(), ok: failure.is_none(), refused, error }
        };
        Ok(ids.iter().map(attempt).collect())
    }

    /// Deletes one workspace, or returns what now stands in the way.
    fn delete(&self, id: &str, days: u64) -> Result<Vec<&'static str>> {
        let app = self.require_app()?;
        let Some(builder) = app.builder(id) else { return Ok(vec!["not-in-app"]) };
        let rows = self.rows_of(app, builder)?;
        let blockers = self.weigh(app, builder, days, &self.waiting_mail()?)?.blockers;
        if blockers.is_empty() {
            let checkout =
                builder.repository_id.as_ref().and_then(|repository| app.primary_of(repository)?.root());
            self.hive_for("delete")?
                .run(Call::Delete(id), Place::Other(checkout.unwrap_or(self.here.main_root())))?
                .success()?;
            let is_gone = Snapshot::take(self.env).is_some_and(|app| app.builder(id).is_none());
            ensure!(is_gone, "hivecontrol reported no error, but the app does not show that it is deleted");
            self.write(|store| {
                rows.iter().try_for_each(|row| {
                    store.archive(row.key, ArchivedBy::AppDeleted, self.env.now).map(drop)
                })
            })?;
        }
        Ok(blockers)
    }
}
