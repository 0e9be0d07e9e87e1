//! Finding what is amiss in a project's mesh, and the few repairs that remain when all state is in one store.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::Mesh;
use super::hivecontrol::{Call, Hivecontrol, Listed, Place};
use super::identity::is_uuid;
use super::native::Pulled;
use super::store::{ArchivedBy, Durability, Filter, Liveness, Workspace};
use crate::git::{Git, Repo};
use crate::os::{MINUTE, Millis, SECOND, files, paths};
use crate::settings::keys;

/// A heartbeat this recent proves life.
pub const HEARTBEAT_LIFE: Millis = 15 * MINUTE;

/// A mailbox with unread mail and no workspace.
#[derive(Debug, Serialize)]
pub struct Orphan {
    pub id: String,
    pub unread: i64,
    #[serde(skip)]
    row: Workspace,
}

/// The open rows of one worktree.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MeshTarget {
    pub mesh_id: String,
    pub resolves_to: Option<String>,
    pub ids: Vec<String>,
    pub live_rows: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Registered {
    pub id: String,
    pub worktree_path: Option<String>,
    pub session_id: Option<String>,
    pub live: bool,
    pub unread: i64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub repo_key: String,
    pub registry: Vec<Registered>,
    pub mesh_targets: Vec<MeshTarget>,
    pub orphans: Vec<Orphan>,
    /// Their worktree is gone.
    pub stale_registry_partitions: Vec<Registered>,
    /// Worktrees with several live rows.
    pub splits: Vec<String>,
    /// Worktrees with several rows and no live one.
    pub dead_splits: Vec<String>,
}

impl Diagnosis {
    /// Each kind of fault, with the ids that have it and the remedy.
    pub fn faults(&self) -> [(&'static str, Vec<&str>, &'static str); 4] {
        let stale = self.stale_registry_partitions.iter().map(|it| it.id.as_str()).collect();
        [
            (
                "orphans",
                self.orphans.iter().map(|it| it.id.as_str()).collect(),
                "unread mail with no workspace; see `reap-orphans`",
            ),
            ("staleRegistryPartitions", stale, "the worktree is gone; `archive` the workspace"),
            (
                "splits",
                self.splits.iter().map(String::as_str).collect(),
                "several live workspaces share it; `archive` all but one",
            ),
            (
                "deadSplits",
                self.dead_splits.iter().map(String::as_str).collect(),
                "its workspaces have no session; `archive` all but one",
            ),
        ]
    }
}

/// How the registry differs from the app's list.
#[derive(Debug, Default)]
pub struct Drift {
    pub without_workspace: Vec<Workspace>,
    pub without_registry: Vec<Listed>,
    pub moved: Vec<(Workspace, Listed)>,
}

impl Mesh<'_> {
    /// Those that the user has not asked to hold.
    pub fn orphans(&self) -> Result<Vec<Orphan>> {
        let mut rows = self.store()?.orphans()?;
        rows.retain(|row| {
            row.floor < row.total && !self.settings.get(&keys::HELD_PARTITIONS).contains(&row.id)
        });
        Ok(rows
            .into_iter()
            .map(|row| Orphan { id: row.id.clone(), unread: row.total - row.floor, row })
            .collect())
    }

    pub fn diagnose(&self) -> Result<Diagnosis> {
        let mut found = Diagnosis {
            repo_key: self.here.repo_key.clone(),
            orphans: self.orphans()?,
            ..Diagnosis::default()
        };
        let mut by_worktree: BTreeMap<String, Vec<Workspace>> = BTreeMap::new();
        for row in self.store()?.workspaces()?.into_iter().filter(Workspace::is_open) {
            let unread = row.total - self.floor(&row)?;
            let registered = || Registered {
                id: row.id.clone(),
                worktree_path: row.worktree.as_ref().map(|path| path.to_string_lossy().into_owned()),
                session_id: row.session.clone(),
                live: row.is_live(),
                unread,
            };
            found.registry.push(registered());
            if row.is_worktree_gone() {
                found.stale_registry_partitions.push(registered());
            } else if let Some(mesh_id) = row.mesh_id() {
                by_worktree.entry(mesh_id).or_default().push(row);
            }
        }
        for (mesh_id, rows) in by_worktree {
            let live_rows = rows.iter().filter(|row| row.is_live()).count();
            match (rows.len(), live_rows) {
                (2.., 0) => found.dead_splits.push(mesh_id.clone()),
                (_, 2..) => found.splits.push(mesh_id.clone()),
                _ => {}
            }
            let resolves_to = self.lookup(&mesh_id).ok().flatten().map(|row| row.id);
            found.mesh_targets.push(MeshTarget {
                mesh_id,
                resolves_to,
                ids: rows.into_iter().map(|row| row.id).collect(),
                live_rows,
            });
        }
        Ok(found)
    }

    /// Pulls each open worktree's native queue, longest unvisited first. `None` is one for which time ran out.
    pub fn reconcile(&self, budget: Option<Duration>) -> Result<Vec<(Workspace, Option<Result<Pulled>>)>> {
        const VISITED: &str = "reconciled-at";
        let (store, started) = (self.store()?, Instant::now());
        let mut rows = Vec::new();
        for row in
            store.workspaces()?.into_iter().filter(|row| !self.is_archived(row) && !row.is_worktree_gone())
        {
            rows.push((store.note::<Millis>(row.key, VISITED)?, row));
        }
        rows.sort_by_key(|(visited_at, _)| *visited_at);
        let mut results = Vec::new();
        for (_, row) in rows {
            let has_time = results.is_empty() || budget.is_none_or(|budget| started.elapsed() < budget);
            let outcome = has_time.then(|| {
                self.write_as(Durability::Lazy, |store| {
                    store.set_note(row.key, VISITED, &self.env.now, self.env.now)
                })?;
                // A worktree has one queue, which belongs to the workspace that its mesh id stands for.
                let owner = row.mesh_id().and_then(|id| self.lookup(&id).ok()?);
                if owner.is_some_and(|owner| owner.key != row.key) {
                    Ok(Pulled::default())
                } else {
                    self.pull(&row)
                }
            });
            results.push((row, outcome));
        }
        Ok(results)
    }

    pub fn drift(&self) -> Result<Drift> {
        let mut listed = Hivecontrol::require(self.env, self.settings)?
            .list(Call::ListAll, Place::Other(self.here.root()))?;
        let mut drift = Drift::default();
        let root = |it: &Listed| it.worktree_path.as_deref().map(paths::real);
        for row in self.store()?.workspaces()? {
            let by_path = || listed.iter().rposition(|it| !is_uuid(&row.id) && root(it) == row.worktree);
            match listed.iter().position(|it| it.id == row.id).or_else(by_path).map(|at| listed.remove(at)) {
                _ if row.archived.is_some() => {}
                Some(it) if root(&it).is_some_and(|root| !row.is_at(&root)) => drift.moved.push((row, it)),
                Some(_) => {}
                None => drift.without_workspace.push(row),
            }
        }
        let is_archived = |it: &Listed| {
            self.app()
                .and_then(|app| app.builder(&it.id))
                .map(super::app::Builder::is_archived)
                .or(it.is_archived)
        };
        drift.without_registry = listed.into_iter().filter(|it| is_archived(it) != Some(true)).collect();
        Ok(drift)
    }

    /// The open children that none of `names` means, in full or as the beginning of an id.
    pub fn children_besides(&self, names: &[&str]) -> Result<Vec<Workspace>> {
        let keys: Vec<_> = names.iter().filter_map(|name| Some(self.lookup(name).ok()??.key)).collect();
        let is_named =
            |row: &Workspace| keys.contains(&row.key) || names.iter().any(|name| row.id.starts_with(name));
        let mut rows = self.store()?.workspaces()?;
        rows.retain(|row| row.is_open() && !row.is_primary && !is_named(row));
        Ok(rows)
    }

    /// Records that the app has archived these, all or none.
    pub fn archive_as_app(&self, rows: &[Workspace]) -> Result<()> {
        self.write(|store| {
            rows.iter().try_for_each(|row| store.archive(row.key, ArchivedBy::App, self.env.now).map(drop))
        })
    }

    /// The children that the supervisor has given up on, each with the reason to leave it alone if there is one.
    pub fn stale_children(&self) -> Result<Vec<(Workspace, Option<&'static str>)>> {
        let mut rows = self.store()?.workspaces()?;
        rows.retain(|row| {
            row.is_open() && !row.is_primary && matches!(row.verdict, Liveness::Stale | Liveness::Escalated)
        });
        let idle_since = super::ago(self.env, self.settings.get(&keys::IDLE_SEC), SECOND);
        let excuse = |row: &Workspace| {
            let repo = row.worktree.as_deref().and_then(Repo::at);
            match repo.map(|repo| Git::of(self.env, &repo).head_commit()) {
                _ if row.heartbeat_at > Some(self.env.now - HEARTBEAT_LIFE) => Some("fresh-heartbeat"),
                Some(Ok(Some((_, committed_at)))) if committed_at > idle_since => Some("recent-commit"),
                Some(Err(_)) => Some("git-unavailable"),
                _ => None,
            }
        };
        Ok(rows.into_iter().map(|row| (excuse(&row), row)).map(|(excuse, row)| (row, excuse)).collect())
    }

    /// Archives a stale child, unless it has shown life since it was looked at.
    pub fn reap_stale(&self, row: &Workspace) -> Result<bool> {
        self.write(|store| {
            let is_unchanged = store.workspace(row.key)?.heartbeat_at == row.heartbeat_at;
            is_unchanged
                .then(|| store.archive(row.key, ArchivedBy::Verb, self.env.now))
                .transpose()
                .map(|row| row.is_some())
        })
    }

    /// Saves an orphan's unread mail to a file, checks the file, and only then marks that mail read.
    pub fn reap_orphan(&self, orphan: &Orphan) -> Result<PathBuf> {
        let (store, row) = (self.store()?, &orphan.row);
        let path = super::dir(self.env).join(format!("reaped/{}.ndjson", row.id));
        let mut file = files::open_private(&path)?;
        let mut position = row.floor;
        while position < row.total {
            let (messages, _) = store
                .messages(row.key, &Filter { after_index: position, limit: 1000, ..Filter::default() })?;
            let mut lines = Vec::new();
            for message in &messages {
                serde_json::to_writer(&mut lines, message)?;
                lines.push(b'\n');
            }
            file.write_all(&lines).and_then(|()| file.sync_all())?;
            ensure!(
                files::read_tail(&path, lines.len() as u64)? == lines,
                "{} did not keep the mail",
                path.display()
            );
            position = messages.last().map_or(row.total, |last| last.index);
        }
        self.write(|store| store.raise_floor(row.key, position)).map(|()| path)
    }
}
