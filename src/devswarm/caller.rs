//! Who is calling, and which workspace a name means.

use anyhow::Result;

use super::identity::{self, check_id, is_mesh_id, is_uuid};
use super::mesh::find_anywhere;
use super::store::Workspace;
use super::{Mesh, Refusal, refuse};
use crate::settings::keys;

#[derive(Clone, Debug)]
pub struct Caller {
    /// The name that its messages carry.
    pub label: String,
    pub is_primary: bool,
    /// Its row, which may be archived or not yet registered.
    pub workspace: Option<Workspace>,
    /// `DEVSWARM_BUILDER_ID` picked it among the rows of its worktree.
    is_pinned: bool,
}

impl Caller {
    fn of(row: &Workspace) -> Self {
        Self {
            label: row.id.clone(),
            is_primary: row.is_primary,
            workspace: Some(row.clone()),
            is_pinned: false,
        }
    }

    pub fn registered(&self) -> Option<&Workspace> {
        self.workspace.as_ref().filter(|row| row.registered_at.is_some())
    }

    pub fn is(&self, row: &Workspace) -> bool {
        self.workspace.as_ref().is_some_and(|own| own.key == row.key)
    }
}

impl Mesh<'_> {
    /// The worktree decides. A variable only chooses among the workspaces that are registered on it.
    pub fn caller(&self) -> Result<Caller> {
        let mut rows = self.store()?.on_worktree(&self.here.mesh_id)?;
        rows.retain(|row| row.is_at(self.here.root()));
        let called = |id: &str| rows.iter().find(|row| row.id == id);
        if let Some(row) =
            super::builder_id(self.env).and_then(called).filter(|it| it.registered_at.is_some())
        {
            return Ok(Caller { is_pinned: true, ..Caller::of(row) });
        }
        if let Some(row) = rows.iter().find(|row| row.is_primary) {
            return Ok(Caller::of(row));
        }
        let unregistered = |label: &str, is_primary| Caller {
            label: label.to_owned(),
            is_primary,
            workspace: None,
            is_pinned: false,
        };
        if self.is_primary_checkout(&self.here) {
            return Ok(unregistered(&self.here.mesh_id, true));
        }

        // The open rows, or else the best that there are.
        let standing = |row: &Workspace| (row.is_open(), row.registered_at.is_some());
        let best = rows.iter().map(standing).max();
        let current: Vec<_> = rows.iter().filter(|row| Some(standing(row)) == best).collect();
        let builder = self.builder_at(self.here.root()).filter(|it| identity::is_id(&it.id));
        if let Some(builder) = builder {
            // A row under another builder's id, or archived before this one was made, is the path's last tenant.
            let is_same = |row: &Workspace| {
                !is_uuid(&row.id)
                    && row.archived.is_none_or(|archived| builder.created_at < Some(archived.at))
            };
            return Ok(match (called(&builder.id), &current[..]) {
                (Some(row), _) => Caller::of(row),
                (None, [row]) if is_same(row) && row.is_unnamed() => {
                    Caller { label: builder.id.clone(), ..Caller::of(row) }
                }
                (None, [row]) if is_same(row) => Caller::of(row),
                _ => unregistered(&builder.id, false),
            });
        }
        Ok(match &current[..] {
            [row] => Caller::of(row),
            _ => {
                Caller { workspace: self.likeliest(rows.clone()), ..unregistered(&self.here.mesh_id, false) }
            }
        })
    }

    /// Of the rows on one worktree, the one that its mesh id stands for.
    fn likeliest(&self, rows: Vec<Workspace>) -> Option<Workspace> {
        if rows.len() < 2 {
            return rows.into_iter().next();
        }
        let fresh_since = super::ago(self.env, self.settings.get(&keys::ROW_STALE_MS), 1);
        rows.into_iter().max_by_key(|row| {
            let is_fresh = row.is_open() && row.seen_at >= Some(fresh_since);
            let is_known = row.registered_at.is_some();
            (
                row.is_primary,
                row.is_open(),
                is_fresh && row.is_live(),
                is_fresh,
                row.is_live(),
                is_known,
                row.seen_at,
            )
        })
    }

    /// The row that an id, an alias, a mesh id or the app's id for a worktree stands for.
    pub fn lookup(&self, name: &str) -> Result<Option<Workspace>> {
        check_id(name)?;
        let store = self.store()?;
        if is_mesh_id(name) {
            let rows = store.on_worktree(name)?;
            let open: Vec<_> = rows.iter().filter(|row| row.is_open()).collect();
            if open.len() > 1 && !open.iter().any(|row| row.is_primary || row.is_live()) {
                let ids: Vec<_> = open.iter().map(|row| row.id.as_str()).collect();
                let message =
                    format!("{name} could mean {}, and none has a session; name one", ids.join(" or "));
                return Err(Refusal::new("ambiguous-recipient", message).with("candidates", ids).into());
            }
            if let Some(row) = self.likeliest(rows) {
                return Ok(Some(row));
            }
        }
        if let Some(row) = store.named(name)? {
            return Ok(Some(row));
        }
        let builder = self.app().and_then(|app| app.builder(name)).filter(|builder| !builder.is_archived());
        let Some(root) = builder.and_then(super::app::Builder::root) else { return Ok(None) };
        let rows = store.on_worktree(&identity::mesh_id(root))?;
        Ok(rows.into_iter().find(|row| row.is_primary || row.is_unnamed() && row.archived.is_none()))
    }

    /// The workspace that `name` means, which may be archived or an orphan. If there is none, the refusal has
    /// the reason `unknown`.
    pub fn resolve(&self, name: &str, unknown: &'static str) -> Result<Workspace> {
        match self.lookup(name)? {
            Some(row) if row.registered_at.is_some() || row.worktree.is_none() => Ok(row),
            _ => {
                self.refuse_foreign(name)?;
                refuse!(
                    unknown,
                    "no workspace of this project is called {name}; `anti-hall devswarm roster` lists them"
                )
            }
        }
    }

    pub(super) fn refuse_foreign(&self, name: &str) -> Result<()> {
        match find_anywhere(self.env, name) {
            Some((project, _)) if project != self.here.repo_key => {
                let here = &self.here.repo_key;
                refuse!(
                    "project-context-mismatch",
                    "{name} belongs to the project {project}, and this is {here}; run it from there"
                )
            }
            _ => Ok(()),
        }
    }

    /// The mailbox that `name` means, or the caller's. `None` if that is the caller's, and it has none yet.
    pub fn mailbox(&self, caller: &Caller, name: Option<&str>) -> Result<Option<Workspace>> {
        match name {
            Some(name) if name != caller.label && name != self.here.mesh_id => {
                self.resolve(name, "unregistered-workspace").map(Some)
            }
            _ => Ok(caller.registered().cloned()),
        }
    }

    pub fn owns(&self, caller: &Caller, row: &Workspace) -> bool {
        caller.is(row) || !caller.is_pinned && row.is_at(self.here.root())
    }

    /// The mailbox that `name` means, or the caller's, if the caller owns it.
    pub fn own_mailbox(&self, caller: &Caller, name: Option<&str>) -> Result<Workspace> {
        let label = &caller.label;
        match self.mailbox(caller, name)? {
            Some(row) if self.owns(caller, &row) => Ok(row),
            Some(row) if caller.registered().is_some() => {
                refuse!(
                    "ownership-mismatch",
                    "this worktree is {label}, not {}; run it from that workspace",
                    row.id
                )
            }
            _ => {
                let verb = if caller.is_primary { "register-primary" } else { "register" };
                refuse!(
                    "caller-not-registered",
                    "this worktree is not registered; run `anti-hall devswarm {verb}`"
                )
            }
        }
    }
}
