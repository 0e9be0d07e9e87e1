//! The registry: one row, and so one mailbox, for each workspace.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Params, Row, params};
use serde::{Deserialize, Serialize};

use super::{Json, Key, Store};
use crate::devswarm::identity::mesh_id;
use crate::os::Millis;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workspace {
    pub key: Key,
    pub id: String,
    /// `None` for an orphan: imported mail whose workspace is unknown.
    pub worktree: Option<PathBuf>,
    pub is_primary: bool,
    /// `None` for an orphan, and for a worktree that has only sent mail.
    pub registered_at: Option<Millis>,
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    /// Such as `claude` or `codex`.
    pub agent: Option<String>,
    pub title: Option<String>,
    /// The arguments of the command that pokes it.
    pub nudge: Vec<String>,
    /// The arguments of the command that an escalation runs.
    pub escalate: Vec<String>,
    /// When it last registered or showed life.
    pub seen_at: Option<Millis>,
    /// When it last showed life itself: a heartbeat, a turn or a tick.
    pub heartbeat_at: Option<Millis>,
    pub progress: Progress,
    pub working_on: Option<String>,
    /// When it last sent a message or a summary.
    pub reported_at: Option<Millis>,
    pub tick: Option<Tick>,
    pub verdict: Liveness,
    pub archived: Option<Archived>,
    /// Reminders about it are muted.
    pub is_archive_ignored: bool,
    /// The floor as last recorded. [`Store::update`] leaves this and the next two alone.
    pub floor: i64,
    /// The `seq` of the last broadcast that it has read.
    pub broadcast_seen: i64,
    /// How many messages its mailbox has ever had.
    pub total: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    #[serde(rename = "progress")]
    pub percent: Option<f64>,
    pub phase: Option<String>,
    pub wip: Vec<String>,
    pub blockers: Vec<String>,
}

/// Its last scheduled look at the mailbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tick {
    pub at: Millis,
    /// How many there have been.
    pub count: u64,
    pub unread: i64,
}

/// The supervisor's verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Liveness {
    #[default]
    Alive,
    Stale,
    Nudged,
    Escalated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Archived {
    pub at: Millis,
    pub by: ArchivedBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArchivedBy {
    /// One of our verbs, which the app's state never undoes.
    #[serde(rename = "anti-hall")]
    Verb,
    #[serde(rename = "devswarm-app")]
    App,
    #[serde(rename = "devswarm-app-deleted")]
    AppDeleted,
}

impl Workspace {
    pub fn mesh_id(&self) -> Option<String> {
        self.worktree.as_deref().map(mesh_id)
    }

    /// Registered and not archived.
    pub fn is_open(&self) -> bool {
        self.registered_at.is_some() && self.archived.is_none()
    }

    /// Open, with a session on record.
    pub fn is_live(&self) -> bool {
        self.is_open() && self.session.is_some()
    }

    /// A child that is known only by its worktree so far, and takes the first id that is registered there.
    pub fn is_unnamed(&self) -> bool {
        !self.is_primary && self.mesh_id().as_ref() == Some(&self.id)
    }

    pub fn is_at(&self, root: &Path) -> bool {
        self.worktree.as_deref() == Some(root)
    }

    pub fn is_worktree_gone(&self) -> bool {
        self.worktree.as_ref().is_some_and(|root| root.try_exists().is_ok_and(|exists| !exists))
    }

    /// Records a sign of life, which also ends any verdict against it.
    pub fn beat(&mut self, now: Millis) {
        (self.seen_at, self.heartbeat_at, self.verdict) = (Some(now), Some(now), Liveness::Alive);
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let path = |column| row.get::<_, Option<String>>(column).map(|path| path.map(PathBuf::from));
        Ok(Self {
            key: row.get(0)?,
            id: row.get(1)?,
            worktree: path(2)?,
            is_primary: row.get(3)?,
            registered_at: row.get(4)?,
            session: row.get(5)?,
            transcript: path(6)?,
            agent: row.get(7)?,
            title: row.get(8)?,
            nudge: row.get::<_, Json<_>>(9)?.0,
            escalate: row.get::<_, Json<_>>(10)?.0,
            seen_at: row.get(11)?,
            heartbeat_at: row.get(12)?,
            progress: row.get::<_, Json<_>>(13)?.0,
            working_on: row.get(14)?,
            reported_at: row.get(15)?,
            tick: row.get::<_, Json<_>>(16)?.0,
            verdict: row.get::<_, Json<_>>(17)?.0,
            archived: row.get::<_, Json<_>>(18)?.0,
            is_archive_ignored: row.get(19)?,
            floor: row.get(20)?,
            broadcast_seen: row.get(21)?,
            total: row.get::<_, Option<i64>>(22)?.unwrap_or(0),
        })
    }
}

impl Store {
    fn workspaces_where(&self, condition: &str, params: impl Params) -> Result<Vec<Workspace>> {
        let sql = format!(
            "SELECT key, id, worktree, is_primary, registered_at, session, transcript, agent, title, nudge,
                escalate, seen_at, heartbeat_at, progress, working_on, reported_at, tick, verdict, archived,
                is_archive_ignored, floor, broadcast_seen, (SELECT max(idx) FROM messages WHERE mailbox = key)
            FROM workspaces WHERE {condition}"
        );
        self.all(&sql, params, Workspace::from_row)
    }

    /// Every registered workspace, archived ones included, oldest first.
    pub fn workspaces(&self) -> Result<Vec<Workspace>> {
        self.workspaces_where("registered_at NOTNULL", [])
    }

    /// Those of them that have any gate set.
    pub fn gated(&self) -> Result<Vec<Workspace>> {
        self.workspaces_where(
            "registered_at NOTNULL AND key IN (SELECT workspace FROM gates WHERE is_set)",
            [],
        )
    }

    /// Mailboxes that belong to no worktree.
    pub fn orphans(&self) -> Result<Vec<Workspace>> {
        self.workspaces_where("mesh_id ISNULL", [])
    }

    pub fn workspace(&self, key: Key) -> Result<Workspace> {
        self.workspaces_where("key = ?", [key])?.pop().context("a workspace has left the store")
    }

    pub fn primary(&self) -> Result<Option<Workspace>> {
        Ok(self.workspaces_where("is_primary AND registered_at NOTNULL", [])?.pop())
    }

    /// The row with this id or alias.
    pub fn named(&self, name: &str) -> Result<Option<Workspace>> {
        let key =
            "(SELECT key FROM workspaces WHERE id = ?1), (SELECT workspace FROM aliases WHERE name = ?1)";
        Ok(self.workspaces_where(&format!("key = coalesce({key})"), [name])?.pop())
    }

    /// The rows of the worktree with this mesh id.
    pub fn on_worktree(&self, mesh_id: &str) -> Result<Vec<Workspace>> {
        self.workspaces_where("mesh_id = ?", [mesh_id])
    }

    /// Whether a child on the worktree with this mesh id has mail above its recorded floor.
    pub fn may_have_unread_on(&self, mesh_id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM workspaces CROSS JOIN messages ON mailbox = key AND idx > floor
            WHERE mesh_id = ? AND NOT is_primary";
        Ok(self.number(sql, [mesh_id])? > 0)
    }

    pub fn aliases(&self, key: Key) -> Result<Vec<String>> {
        self.all("SELECT name FROM aliases WHERE workspace = ?", [key], |row| row.get(0))
    }

    /// A name that is taken stays with its owner.
    pub fn add_alias(&self, name: &str, key: Key) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO aliases SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT id FROM workspaces)";
        self.run(sql, params![name, key]).map(drop)
    }

    /// A new row with nothing but its id.
    pub fn add_workspace(&self, id: &str) -> Result<Key> {
        self.run("INSERT INTO workspaces (id) VALUES (?)", [id])?;
        Ok(self.db.last_insert_rowid())
    }

    /// Edits a row as it now stands. Call it inside [`Store::write`].
    pub fn update(&self, key: Key, edit: impl FnOnce(&mut Workspace)) -> Result<Workspace> {
        let before = self.workspace(key)?;
        let mut it = before.clone();
        edit(&mut it);
        if it == before {
            return Ok(it);
        }
        let text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.to_string_lossy().into_owned());
        // Setting an indexed column rewrites its index even if the value is the same.
        if (&it.id, &it.worktree) != (&before.id, &before.worktree) {
            let sql = "UPDATE workspaces SET (id, worktree, mesh_id) = (?, ?, ?) WHERE key = ?";
            self.run(sql, params![it.id, text(&it.worktree), it.mesh_id(), key])?;
        }
        let sql = "UPDATE workspaces SET (is_primary, registered_at, session, transcript, agent, title, nudge, escalate,
                seen_at, heartbeat_at, progress, working_on, reported_at, tick, verdict, archived, is_archive_ignored)
            = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE key = ?";
        let values = params![
            it.is_primary,
            it.registered_at,
            it.session,
            text(&it.transcript),
            it.agent,
            it.title,
            Json(&it.nudge),
            Json(&it.escalate),
            it.seen_at,
            it.heartbeat_at,
            Json(&it.progress),
            it.working_on,
            it.reported_at,
            Json(it.tick),
            Json(it.verdict),
            it.archived.map(Json),
            it.is_archive_ignored,
            key,
        ];
        self.run(sql, values)?;
        Ok(it)
    }

    /// Notes that a workspace has sent something and, if `registers`, that it can be sent mail.
    pub fn record_report(&self, key: Key, at: Millis, registers: bool) -> Result<()> {
        let sql = "UPDATE workspaces SET reported_at = ?2, registered_at = coalesce(registered_at, ?3) WHERE key = ?1";
        self.run(sql, params![key, at, registers.then_some(at)]).map(drop)
    }

    /// Archives a row, keeping its mail and positions. An earlier archiving stands.
    pub fn archive(&self, key: Key, by: ArchivedBy, at: Millis) -> Result<Workspace> {
        self.update(key, |row| row.archived = row.archived.or(Some(Archived { at, by })))
    }
}
