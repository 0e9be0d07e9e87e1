//! How each workspace stands. The verbs, the Primary's table and its gate all count from here, so they agree.

use anyhow::Result;
use serde::Serialize;

use super::Mesh;
use super::app::{Brief, Builder};
use super::hivecontrol::{Call, Hivecontrol, Listed, Place};
use super::identity::is_uuid;
use super::lifecycle::plan::Plan;
use super::send::ARCHIVE_REQUEST_MARK;
use super::store::{Backlog, Gate, Liveness, Urgency, Workspace};
use crate::os::{HOUR, MINUTE, Millis, paths};
use crate::settings::keys;
use crate::text::excerpt;

const NOT_DRAINING: Millis = 20 * MINUTE;
const QUIET: Millis = 6 * HOUR;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Escalated,
    Stale,
    NotDraining,
    ArchiveReady,
    Idle,
    Active,
    Dormant,
    Archived,
}

impl State {
    pub fn label(self) -> &'static str {
        match self {
            Self::Escalated => "escalated",
            Self::Stale => "stale",
            Self::NotDraining => "not-draining",
            Self::ArchiveReady => "archive-ready",
            Self::Idle => "idle",
            Self::Active => "active",
            Self::Dormant => "dormant",
            Self::Archived => "archived",
        }
    }
}

#[derive(Debug)]
pub struct Standing<'m> {
    pub workspace: Workspace,
    pub builder: Option<&'m Builder>,
    pub state: State,
    pub unread: i64,
    pub backlog: Option<Backlog>,
    pub gates: Vec<Gate>,
    pub is_archive_ready: bool,
    pub is_dormant: bool,
}

impl Standing<'_> {
    /// The app's title, unless that is only the branch and we know a better one. Not yet made harmless.
    pub fn title(&self) -> &str {
        let own = self.workspace.title.as_deref();
        let shown = self
            .builder
            .and_then(|it| it.label.as_deref().filter(|_| it.label != it.branch || own.is_none()));
        shown.or(own).unwrap_or(&self.workspace.id)
    }

    /// Its id for a message, with its title if it has one.
    pub fn name(&self) -> String {
        let id = &self.workspace.id;
        if self.title() == id { id.clone() } else { format!("{id} ({:?})", excerpt(self.title(), 40)) }
    }

    pub fn is_done(&self) -> bool {
        Gate::all_set(&self.gates, &["done"])
    }

    /// A child that neither we nor the app have archived.
    pub fn is_open_child(&self) -> bool {
        !self.workspace.is_primary && self.state != State::Archived
    }
}

impl Mesh<'_> {
    /// Every registered workspace: the Primary, then the others in the order of the app's sidebar.
    pub fn roster(&self) -> Result<Vec<Standing<'_>>> {
        let store = self.store()?;
        let required = self.settings.get(&keys::REQUIRED_GATES);
        let mut roster: Vec<_> = store
            .read(|| store.workspaces()?.into_iter().map(|row| self.standing(row, &required)).collect())?;
        roster.sort_by_key(|it| {
            (!it.workspace.is_primary, it.builder.and_then(|it| it.rank).unwrap_or(i64::MAX))
        });
        Ok(roster)
    }

    fn standing(&self, workspace: Workspace, required: &[String]) -> Result<Standing<'_>> {
        let (store, now) = (self.store()?, self.env.now);
        let builder = self.app().and_then(|app| app.builder_of(&workspace));
        let count = self.count(&workspace)?;
        let backlog = if count.unread() > 0 { store.backlog(workspace.key, count.cursor)? } else { None };
        let gates = store.gates(workspace.key)?;
        let is_archive_ready = Gate::all_set(&gates, required);
        let is_archived = self.is_archived(&workspace);

        let (active_at, is_dormant) =
            if is_archived { (None, false) } else { self.last_activity(&workspace) };
        let state = match workspace.verdict {
            _ if is_archived => State::Archived,
            Liveness::Escalated => State::Escalated,
            Liveness::Stale | Liveness::Nudged => State::Stale,
            _ if backlog.is_some_and(|it| it.oldest_at < now - NOT_DRAINING) => State::NotDraining,
            _ if is_archive_ready => State::ArchiveReady,
            _ if is_dormant => State::Dormant,
            _ if active_at < Some(now - QUIET) => State::Idle,
            Liveness::Alive => State::Active,
        };
        Ok(Standing {
            workspace,
            builder,
            state,
            unread: count.unread(),
            backlog,
            gates,
            is_archive_ready,
            is_dormant,
        })
    }

    /// When it last showed life, and whether that makes it dormant.
    pub(super) fn last_activity(&self, row: &Workspace) -> (Option<Millis>, bool) {
        let (dormant_since, quiet_since) =
            (super::ago(self.env, self.settings.get(&keys::DORMANT_MS), 1), self.env.now - QUIET);
        let recorded_at = row.seen_at.max(row.reported_at).max(row.registered_at);
        if recorded_at >= Some(dormant_since.max(quiet_since)) {
            return (recorded_at, false);
        }
        let written_at = self.transcript_time(row);
        let since = if written_at.is_some() { dormant_since } else { dormant_since.min(quiet_since) };
        let active_at = recorded_at.max(written_at);
        (active_at, active_at < Some(since) && self.is_session_running(row) != Some(true))
    }

    pub fn has_open_child(&self) -> Result<bool> {
        Ok(self
            .store()?
            .workspaces()?
            .iter()
            .any(|row| !row.is_primary && !self.is_archived(row) && !row.is_worktree_gone()))
    }

    /// The project's open children that have no row, by the app's database or, without it, by `hivecontrol`.
    pub fn unregistered_children(&self, roster: &[Standing]) -> Vec<Listed> {
        let mut children = match self.app() {
            Some(app) => {
                let builders =
                    app.repository_of(&self.here).map(|id| app.builders_of(id)).unwrap_or_default();
                builders
                    .into_iter()
                    .filter(|it| it.is_active && it.is_primary != Some(true))
                    .map(Listed::from)
                    .collect()
            }
            None => Hivecontrol::find(self.env, self.settings)
                .and_then(|hive| hive.list(Call::ListAll, Place::Other(self.here.root())).ok())
                .unwrap_or_default(),
        };
        children.retain(|child| {
            let root = child.worktree_path.as_deref().map(paths::real).unwrap_or_default();
            let is_it = |row: &Workspace| row.id == child.id || row.is_at(&root) && !is_uuid(&row.id);
            let is_there = root.is_dir() && root != self.here.main_root();
            is_there && child.is_archived != Some(true) && !roster.iter().any(|it| is_it(&it.workspace))
        });
        children
    }

    /// Its plan, its gates, its pull request and its brief, in a few words.
    pub fn finish(&self, it: &Standing) -> String {
        let required = self.settings.get(&keys::REQUIRED_GATES);
        let set = required.iter().filter(|name| Gate::all_set(&it.gates, &[name])).count();
        let gates = (set > 0).then(|| format!("{set}/{} gates", required.len()));
        let request = it.builder.and_then(|builder| builder.current_pull_request(&self.here));
        let brief = it.builder.and_then(|builder| match self.app()?.brief(builder, self.env.now)? {
            Brief::NotDelivered => Some("brief not delivered".to_owned()),
            Brief::Withheld => Some("brief withheld".to_owned()),
            Brief::Delivered | Brief::Pending => None,
        });
        let plan = self.store().and_then(|store| Plan::of(store, &it.workspace)).ok().flatten();
        let straying =
            plan.as_ref().map(Plan::straying).filter(|signals| !signals.is_empty() && it.is_open_child());
        let straying = straying.map(|signals| format!("straying ({})", signals.join(", ")));
        let parts = [
            plan.as_ref().map(Plan::progress),
            straying,
            gates,
            request.map(super::app::PullRequest::summary),
            brief,
            it.is_open_child().then(|| self.second_opinion(&it.workspace, plan.as_ref())).flatten(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub fn hints(&self, it: &Standing) -> Vec<&'static str> {
        let all = [
            ("worktree-gone", it.workspace.is_worktree_gone()),
            ("dormant", it.is_dormant),
            ("archived", it.state == State::Archived),
            ("done", it.is_done()),
            ("waiting-on-human", it.is_open_child() && self.activity(&it.workspace).is_waiting_on_human),
        ];
        all.into_iter().filter_map(|(hint, applies)| applies.then_some(hint)).collect()
    }

    /// Whether the Primary is spared reminders about this child: it is muted, on screen, or only asked to archive.
    pub fn is_spared(&self, it: &Standing) -> Result<bool> {
        let row = &it.workspace;
        let is_on_screen =
            it.builder.zip(self.app()).is_some_and(|(builder, app)| app.is_on_screen(builder, self.env.now));
        // A request has high urgency, which spares reading the mail of most children.
        let may_be_request = it.unread == 1 && it.backlog.is_some_and(|mail| mail.urgency >= Urgency::High);
        if row.is_archive_ignored || is_on_screen || !may_be_request {
            return Ok(row.is_archive_ignored || is_on_screen);
        }
        let since = super::ago(self.env, self.settings.get(&keys::ARCHIVE_REQUEST_RENAG_HOURS), HOUR);
        let last = self.store()?.message_at(row.key, row.total)?;
        Ok(last.is_some_and(|last| last.ts > since && last.text().starts_with(ARCHIVE_REQUEST_MARK)))
    }
}
