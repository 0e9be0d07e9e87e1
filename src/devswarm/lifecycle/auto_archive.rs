//! Archiving the workspaces that are provably finished.

use anyhow::Result;
use serde::Serialize;

use super::budget::{Budget, Reach};
use super::idleness::Idleness;
use super::merge::Proof;
use crate::devswarm::app::{Builder, PullRequest, Snapshot};
use crate::devswarm::log::Level;
use crate::devswarm::store::lifecycle::Sent;
use crate::devswarm::store::{ArchivedBy, Gate, Store, Urgency, Workspace};
use crate::devswarm::{Mesh, ago, refuse};
use crate::os::{MINUTE, Millis};
use crate::settings::keys;
use crate::text::excerpt;

const UNVIEWED: Millis = 10 * MINUTE;
/// The commits at which a workspace has been auto-archived or brought back.
const HELD_HEADS: &str = "held-heads";

#[derive(Debug, Serialize)]
pub struct Candidate {
    pub id: String,
    pub eligible: bool,
    pub blockers: Vec<Blocker>,
    pub facts: Facts,
}

#[derive(Debug, Serialize)]
pub struct Blocker {
    pub gate: &'static str,
    pub detail: String,
}

/// `None` is unknown.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub head: Option<String>,
    pub done: bool,
    pub merged: Option<bool>,
    pub clean: Option<bool>,
    pub unread: i64,
    pub last_selected_at: Option<Millis>,
    pub last_active_at: Option<Millis>,
}

impl Mesh<'_> {
    pub(super) fn require_app(&self) -> Result<&Snapshot> {
        match self.app() {
            Some(app) => Ok(app),
            None => refuse!(
                "app-db-unavailable",
                "the DevSwarm app's database cannot be read; `anti-hall doctor` says why"
            ),
        }
    }

    /// Every open child, with what keeps it from being archived.
    pub fn archive_candidates(&self) -> Result<Vec<Candidate>> {
        self.require_app()?;
        let waiting = self.waiting_mail()?;
        self.open_children()?.iter().map(|row| self.candidate(row, &waiting)).collect()
    }

    /// Whether `hivecontrol` can archive, or why not.
    pub fn archive_capability(&self) -> Result<()> {
        self.hive_for("archive").map(drop)
    }

    fn is_done(&self, gates: &[Gate]) -> bool {
        Gate::all_set(gates, &["done"]) || Gate::all_set(gates, &self.settings.get(&keys::REQUIRED_GATES))
    }

    fn candidate(&self, row: &Workspace, waiting: &[Sent]) -> Result<Candidate> {
        let (store, app, git) = (self.store()?, self.require_app()?, self.git_of(row));
        let (builder, proof) = (app.own_builder(row), Proof::of(git.as_ref()));
        let mut gates = store.gates(row.key)?;
        gates.retain(|gate| gate.head.is_none() || gate.head == proof.head);
        let by_request = || {
            let request = builder?.current_pull_request(&self.here)?;
            let default = proof.default_branch.as_ref()?;
            let is_into_default =
                |it: &PullRequest| it.target_branch.as_ref().is_none_or(|target| target == default);
            (request.is_merged() && is_into_default(request) && proof.has_bound(&gates, "done"))
                .then_some(true)
        };
        let idleness = self.idleness(row, self.settings.get(&keys::AUTO_ARCHIVE_IGNORE_PINGS));
        let mailed_at = store.message_at(row.key, row.total)?.map(|last| last.ts);
        let facts = Facts {
            head: proof.head.clone(),
            done: self.is_done(&gates),
            merged: proof.or_recorded(&gates).or_else(by_request),
            clean: git.and_then(|git| git.is_clean().ok()),
            unread: self.unread_around(row, builder.and_then(|it| it.branch.as_deref()), waiting)?,
            last_selected_at: builder.and_then(|it| it.selected_at),
            last_active_at: match idleness {
                Idleness::Since(at) => {
                    proof.committed_at.map(|committed_at| at.max(committed_at).max(mailed_at.unwrap_or(at)))
                }
                Idleness::Working | Idleness::Unknown => None,
            },
        };

        let idle_min = self.settings.get(&keys::AUTO_ARCHIVE_IDLE_MIN);
        let unidle = match (idleness, facts.last_active_at) {
            (Idleness::Working, _) => Some("a call or background work has not ended".to_owned()),
            (_, None) => Some("its transcript or its last commit cannot be read".to_owned()),
            (_, Some(at)) => (at > ago(self.env, idle_min, MINUTE))
                .then(|| format!("it was active in the last {idle_min} minutes")),
        };
        let is_child = |it: &Builder| it.is_primary == Some(false) && !row.is_at(self.here.main_root());
        let is_view_unknown = app.missing.iter().any(|name| name == "builders.lastSelectedAt");
        let is_held = store
            .note::<Vec<String>>(row.key, HELD_HEADS)?
            .iter()
            .any(|head| Some(head) == proof.head.as_ref());
        let when = |applies: bool, detail: &str| applies.then(|| detail.to_owned());
        let all = [
            ("a-done", when(!facts.done, "it has not been reported done at this commit")),
            ("b-merged", (facts.merged != Some(true)).then(|| proof.shortfall())),
            (
                "c-clean",
                when(facts.clean == Some(false), "it has uncommitted files")
                    .or(when(facts.clean.is_none(), "git cannot read it")),
            ),
            ("d-unread", (facts.unread > 0).then(|| format!("{} unread, to it or from it", facts.unread))),
            ("e-primary", when(!builder.is_some_and(is_child), "the app does not show that it is a child")),
            (
                "f-viewed",
                when(
                    facts.last_selected_at > Some(self.env.now - UNVIEWED),
                    "it was selected in the last 10 minutes",
                )
                .or(when(is_view_unknown, "the app does not say when it was selected")),
            ),
            ("g-idle", unidle),
            ("h-repeat", when(is_held, "it was brought back at this commit")),
        ];
        let blockers: Vec<_> =
            all.into_iter().filter_map(|(gate, detail)| Some(Blocker { gate, detail: detail? })).collect();
        Ok(Candidate { id: row.id.clone(), eligible: blockers.is_empty(), blockers, facts })
    }

    /// The sweep's part. `archived` takes the ids that were archived or, in a dry run, would have been.
    pub(super) fn auto_archive(&self, budget: Budget, archived: &mut Vec<String>) -> Result<Reach> {
        let (mode, most) = (
            self.settings.get(&keys::AUTO_ARCHIVE_MODE),
            self.settings.get(&keys::AUTO_ARCHIVE_MAX_PER_SWEEP),
        );
        if mode == "off" || self.app().is_none() {
            return Ok(Reach::Whole);
        }
        let mut attempts = 0;
        let mut gated = self.store()?.gated()?;
        gated.retain(|row| !row.is_primary && !self.is_archived(row));
        self.each_of(gated, "auto-archive", budget, |row| {
            // The gates come first, since the other facts cost calls of git.
            let is_due = attempts < most
                && self.is_done(&self.store()?.gates(row.key)?)
                && self.archive_capability().is_ok();
            if is_due && self.candidate(row, &self.waiting_mail()?)?.eligible {
                attempts += 1;
                archived.extend(
                    (mode != "on" || self.afresh(|mesh| mesh.archive_if_finished(row))?)
                        .then(|| row.id.clone()),
                );
            }
            Ok(())
        })
    }

    fn archive_if_finished(&self, row: &Workspace) -> Result<bool> {
        let row = &self.store()?.workspace(row.key)?;
        let candidate = self.candidate(row, &self.waiting_mail()?)?;
        let Some(head) = candidate.facts.head.filter(|_| candidate.eligible && !self.is_archived(row)) else {
            return Ok(false);
        };
        // Held first, so that not even a crash lets it be archived twice.
        self.write(|store| self.hold_head(store, row, &head, true))?;
        if !self.archive_in_app(row).verified {
            return self.write(|store| self.hold_head(store, row, &head, false)).map(|()| false);
        }
        let title =
            row.title.as_deref().map(|title| format!(" ({:?})", excerpt(title, 60))).unwrap_or_default();
        let news = format!(
            "{}{title} was archived: it was done, merged, clean and idle. to undo that, restore it from the archived \
             workspaces in the DevSwarm app.",
            row.id
        );
        self.record(Level::Info, "auto-archive", format!("{} at {head}", row.id));
        self.write(|store| {
            store.archive(row.key, ArchivedBy::App, self.env.now)?;
            self.tell_primary(store, Urgency::Low, &news).map(|()| true)
        })
    }

    pub(super) fn hold_head(&self, store: &Store, row: &Workspace, head: &str, holds: bool) -> Result<()> {
        let mut heads: Vec<String> = store.note(row.key, HELD_HEADS)?;
        heads.retain(|held| held != head);
        heads.extend(holds.then(|| head.to_owned()));
        store.set_note(row.key, HELD_HEADS, &heads, self.env.now)
    }
}
