//! A session showing up in its workspace, as the hooks see it.

use std::path::Path;

use anyhow::Result;

use super::seat::Seat;
use super::store::{Durability, Workspace};
use super::{Mesh, Role, Worktree};
use crate::host::{Event, Host};
use crate::os::Env;
use crate::settings::Settings;

/// The workspace of a hook's session.
pub struct Presence<'a> {
    pub mesh: &'a Mesh<'a>,
    /// The id that it has, or would register under.
    pub id: String,
    /// `None` until it has registered.
    pub row: Option<Workspace>,
    host: Host,
}

impl<'a> Mesh<'a> {
    /// The mesh of a hook's session, or `None` outside DevSwarm. It opens no database.
    pub fn of_event(event: &Event, env: &'a Env, settings: &'a Settings<'a>) -> Option<Self> {
        let here = super::is_active(env, settings).then(|| home_worktree(event, env))??;
        let mut mesh = Self::at(env, settings, here);
        mesh.session.clone_from(&event.session);
        Some(mesh)
    }

    /// Whether the session may have `role`, as far as can be told without a database.
    pub fn allows(&self, event: &Event, role: Role) -> bool {
        match (role, is_told_child(event, self.env)) {
            (Role::Primary, is_told_child) => !is_told_child,
            (Role::Child, is_told_child) => {
                is_told_child || event.host != Host::Claude || !self.here.is_main()
            }
        }
    }
}

impl<'a> Presence<'a> {
    /// `None` if the session turns out to have another role.
    pub fn of(event: &Event, mesh: &'a Mesh<'a>, role: Role) -> Result<Option<Self>> {
        let caller = mesh.caller()?;
        let id = mesh.own_name(&caller, event.host == Host::Claude)?;
        let is_primary = caller.is_primary && (id == caller.label || !is_told_child(event, mesh.env));
        if is_primary != (role == Role::Primary) {
            return Ok(None);
        }
        let row = match caller.registered() {
            Some(row) if is_primary || id == caller.label || row.is_unnamed() => Some(row.clone()),
            _ => mesh.store()?.named(&id)?.filter(|row| row.registered_at.is_some()),
        };
        Ok(Some(Self { mesh, id, row, host: event.host }))
    }

    /// Whether another running session holds the Primary seat, so that this one has no mail to answer for.
    pub fn is_unseated(&self) -> bool {
        let is_taken =
            |row: &Workspace| self.mesh.seat_for(row, self.mesh.session.as_deref()) == Seat::Conflict;
        self.mesh.session.is_some() && self.row.as_ref().is_some_and(|row| row.is_primary && is_taken(row))
    }

    /// Registers the workspace, seats the session and records a sign of life. An archived workspace stays
    /// archived, and a seat that is held stays held. Returns the row, and how the seat stood.
    pub fn attend(&self, transcript: Option<&Path>) -> Result<(Workspace, Seat)> {
        let (mesh, session) = (&self.mesh, self.mesh.session.as_deref());
        mesh.write_as(Durability::Lazy, |store| {
            let row = mesh.row_for(store, &self.id, &mesh.here)?;
            let seat = if row.is_primary { mesh.seat_for(&row, session) } else { Seat::Elsewhere };
            if row.archived.is_some() || matches!(seat, Seat::Conflict | Seat::Unknown) {
                return Ok((row, seat));
            }
            let row = store.update(row.key, |row| {
                row.registered_at.get_or_insert(mesh.env.now);
                row.beat(mesh.env.now);
                row.agent = Some(self.host.program().to_owned());
                if session.is_some() {
                    row.take_session(session);
                    row.transcript = transcript.map(Path::to_owned).or(row.transcript.take());
                }
            })?;
            mesh.join(&row).map(|()| (row, seat))
        })
    }
}

fn is_told_child(event: &Event, env: &Env) -> bool {
    event.host == Host::Claude && super::has_parent(env)
}

/// Claude Code's `cwd` follows the model's `cd`, and a visit to another worktree must not move the session there.
fn home_worktree(event: &Event, env: &Env) -> Option<Worktree> {
    let started = event.host.started_in(env).and_then(Worktree::around);
    match started {
        Some(started) if started.is_main() != is_told_child(event, env) => Some(started),
        _ => Worktree::around(&event.cwd).or(started),
    }
}
