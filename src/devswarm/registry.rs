//! Giving a worktree its row. A workspace keeps one row whatever it is called, and so one mailbox.

use std::path::Path;

use anyhow::Result;

use super::identity::{check_id, is_id, is_mesh_id, is_uuid};
use super::store::{Key, Store, Workspace};
use super::{Caller, Mesh, Worktree, refuse};
use crate::host::is_codex_command;

#[derive(Clone, Copy, Default)]
pub struct Registration<'a> {
    /// Without it, the caller's.
    pub id: Option<&'a str>,
    pub worktree: Option<&'a Path>,
    pub session: Option<&'a str>,
    pub nudge: &'a [String],
    /// Only fill in what is missing.
    pub keeps_values: bool,
}

impl Mesh<'_> {
    /// Creates or updates a workspace's row.
    pub fn register(&self, request: &Registration) -> Result<Workspace> {
        let worktree = request.worktree.map(|path| self.sibling(path)).transpose()?;
        let worktree = worktree.as_ref().unwrap_or(&self.here);
        self.write(|store| {
            let caller = self.caller()?;
            let is_here = worktree.root() == self.here.root();
            let id = match request.id {
                Some(id) => self.check_name(id, worktree, request.keeps_values).map(|()| id.to_owned())?,
                None if is_here => self.own_name(&caller, !is_codex_command(self.env))?,
                None => self.name_for(worktree),
            };
            let row = self.row_for(store, &id, worktree)?;
            if row.archived.is_some() {
                refuse!(
                    "workspace-archived",
                    "{} is archived; `anti-hall devswarm unarchive` restores it",
                    row.id
                );
            }
            let is_moving = !request.keeps_values && request.worktree.is_some() && !row.is_primary;
            if !row.is_at(worktree.root()) && !is_moving && !request.keeps_values && !row.is_worktree_gone() {
                refuse!(
                    "ownership-mismatch",
                    "{id} is registered on another worktree; pass --worktree to move it"
                );
            }
            let is_moving = is_moving || !request.keeps_values && row.is_worktree_gone();
            // A caller that registers another workspace lends it neither its session nor its position.
            let is_own = is_here && (is_moving || row.is_at(worktree.root()));
            let session = request.session.or(self.session.as_deref().filter(|_| is_own));
            let session = session.filter(|it| !row.is_primary || self.may_take_seat(&row, it));
            let row = store.update(row.key, |row| {
                row.registered_at.get_or_insert(self.env.now);
                if is_own || !request.keeps_values || row.seen_at.is_none() {
                    row.seen_at = Some(self.env.now);
                }
                if is_moving {
                    row.worktree = Some(worktree.root().to_owned());
                }
                if session.is_some() && !(request.keeps_values && row.session.is_some()) {
                    row.take_session(session);
                }
                if !request.nudge.is_empty() && (row.nudge.is_empty() || !request.keeps_values) {
                    row.nudge = request.nudge.to_vec();
                }
            })?;
            if is_own {
                self.join(&row)?;
            }
            Ok(row)
        })
    }

    /// Registers a worktree that was just made, so that it can be sent mail before its agent starts.
    pub fn register_spawned(&self, path: &Path, builder: Option<&str>) -> Result<Workspace> {
        let worktree = self.sibling(path)?;
        self.write(|store| {
            // An archived row that never got a name must not lend its mail to the path's next tenant.
            for row in store.on_worktree(&worktree.mesh_id)? {
                if row.is_unnamed() && row.archived.is_some() {
                    store.update(row.key, |row| row.id = format!("{}.{}", row.id, row.key))?;
                }
            }
            let row =
                self.row_for(store, builder.filter(|id| is_id(id)).unwrap_or(&worktree.mesh_id), &worktree)?;
            store.update(row.key, |row| {
                row.registered_at.get_or_insert(self.env.now);
                row.seen_at = Some(self.env.now);
            })
        })
    }

    /// Another worktree of this project.
    fn sibling(&self, path: &Path) -> Result<Worktree> {
        let Some(worktree) = Worktree::around(path) else {
            refuse!("no-project", "{} is in no git worktree", path.display());
        };
        if worktree.repo_key != self.here.repo_key {
            let (path, project) = (path.display(), &worktree.repo_key);
            refuse!("project-context-mismatch", "{path} belongs to the project {project}; run it from there");
        }
        Ok(worktree)
    }

    fn check_name(&self, id: &str, worktree: &Worktree, may_be_alias: bool) -> Result<()> {
        check_id(id)?;
        let is_known = self.lookup(id)?.is_some_and(|row| row.registered_at.is_some());
        let is_primarys = id == worktree.mesh_id && self.is_primary_checkout(worktree);
        if is_mesh_id(id) && !is_primarys && !(may_be_alias && is_known) {
            refuse!(
                "child-label-id",
                "{id} is a worktree's label; register a child under its DEVSWARM_BUILDER_ID"
            );
        }
        if is_known { Ok(()) } else { self.refuse_foreign(id) }
    }

    fn name_for(&self, worktree: &Worktree) -> String {
        let builder = self.app().and_then(|app| app.builder_at(worktree.root())).filter(|it| is_id(&it.id));
        builder.map_or(&worktree.mesh_id, |builder| &builder.id).clone()
    }

    /// The id under which the caller registers itself. Its variable counts, where `trusts_variables`, unless
    /// the store or the app places that id elsewhere.
    pub(super) fn own_name(&self, caller: &Caller, trusts_variables: bool) -> Result<String> {
        let claimed = super::builder_id(self.env).filter(|id| trusts_variables && *id != caller.label);
        let Some(id) = claimed.filter(|id| !is_mesh_id(id)) else { return Ok(caller.label.clone()) };
        let root = self.here.root();
        let is_vacant = || {
            let by_app = self.app().and_then(|app| app.builder(id).or_else(|| app.builder_at(root)));
            by_app.is_none_or(|it| it.id == id && it.is_at(root)) && self.refuse_foreign(id).is_ok()
        };
        let is_fit =
            self.store()?.named(id)?.map_or_else(is_vacant, |row| row.worktree.is_none() || row.is_at(root));
        Ok(if is_fit { id } else { &caller.label }.to_owned())
    }

    /// The row that `id` means on `worktree`, made or renamed if need be, and not yet marked as registered.
    pub(super) fn row_for(&self, store: &Store, id: &str, worktree: &Worktree) -> Result<Workspace> {
        let settle = |key: Key, id: &str, is_primary: bool| {
            store.update(key, |row| {
                (row.id, row.is_primary) = (id.to_owned(), is_primary);
                row.worktree = Some(worktree.root().to_owned());
            })
        };
        let known = if is_mesh_id(id) { self.lookup(id)? } else { store.named(id)? };
        let is_primarys_name = || {
            let is_builder = if super::builder_id(self.env) == Some(id) {
                !super::has_parent(self.env)
            } else {
                is_uuid(id)
            };
            (id == worktree.mesh_id || is_builder) && self.is_primary_checkout(worktree)
        };
        match known {
            Some(row) if row.is_primary => return Ok(row),
            // Imported mail was waiting under this id.
            Some(row) if row.worktree.is_none() && id != worktree.mesh_id && !is_primarys_name() => {
                return settle(row.key, id, false);
            }
            Some(row) if row.worktree.is_some() && (id != worktree.mesh_id || !is_primarys_name()) => {
                return Ok(row);
            }
            _ => {}
        }
        let waiting = store.named(&worktree.mesh_id)?.filter(|row| row.id == worktree.mesh_id);
        if is_primarys_name() {
            // The project has one Primary, which follows the checkout if that has moved.
            let former = store.primary()?;
            let key = match waiting.as_ref().or(former.as_ref()) {
                Some(row) => row.key,
                None => store.add_workspace(&worktree.mesh_id)?,
            };
            let row = settle(key, &worktree.mesh_id, true)?;
            if let Some(former) = former {
                store.update(former.key, |former| former.is_primary = former.key == key)?;
                store.add_alias(&former.id, key)?;
            }
            store.add_alias(id, key)?;
            return Ok(row);
        }
        let is_reused = |row: &Workspace| {
            let made = self.app().and_then(|app| app.builder(id)?.created_at);
            row.archived.is_some_and(|archived| made > Some(archived.at))
        };
        match waiting.filter(|row| !row.is_primary && !is_reused(row)) {
            Some(row) => settle(row.key, id, false),
            None => settle(store.add_workspace(id)?, id, false),
        }
    }

    /// The caller's row, made without registering it if it has none.
    pub(super) fn sender(&self, store: &Store, caller: &Caller) -> Result<Workspace> {
        match &caller.workspace {
            Some(row) if row.id == caller.label || !row.is_unnamed() => Ok(row.clone()),
            _ => self.row_for(store, &caller.label, &self.here),
        }
    }
}

impl Workspace {
    pub(super) fn take_session(&mut self, session: Option<&str>) {
        if self.session.as_deref() != session {
            (self.session, self.transcript) = (session.map(str::to_owned), None);
        }
    }
}
