//! The Primary seat: one session at a time speaks for the project.

use anyhow::Result;
use serde::Serialize;

use super::store::Workspace;
use super::{Caller, Mesh, refuse};
use crate::os::{MINUTE, Millis};
use crate::text::excerpt;

/// Without session files, a holder that has been silent this long has closed.
const SILENCE: Millis = 10 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Seat {
    /// This is not the Primary checkout.
    #[serde(rename = "n/a")]
    Elsewhere,
    None,
    Own,
    /// Its holder has closed.
    Adopt,
    /// Another session holds it, and is running.
    Conflict,
    Unknown,
}

impl Mesh<'_> {
    /// How the seat stands for the caller.
    pub fn seat(&self, caller: &Caller) -> Seat {
        match &caller.workspace {
            _ if !caller.is_primary => Seat::Elsewhere,
            Some(row) => self.seat_for(row, self.session.as_deref()),
            None => Seat::None,
        }
    }

    pub(super) fn seat_for(&self, primary: &Workspace, session: Option<&str>) -> Seat {
        let Some(holder) = primary.session.as_deref() else { return Seat::None };
        if session == Some(holder) {
            return Seat::Own;
        }
        // Codex keeps no session files, so their lack proves nothing about it.
        if self.sessions.files().is_some() && primary.agent.as_deref() != Some("codex") {
            return if self.sessions.running(holder).is_some() { Seat::Conflict } else { Seat::Adopt };
        }
        let shown = || self.app()?.builder_at(primary.worktree.as_ref()?)?.proven_session(self.env);
        let is_silent = primary.heartbeat_at.or(primary.seen_at) < Some(self.env.now - SILENCE);
        if is_silent || session.is_some() && shown() == session { Seat::Adopt } else { Seat::Unknown }
    }

    pub(super) fn may_take_seat(&self, primary: &Workspace, session: &str) -> bool {
        matches!(self.seat_for(primary, Some(session)), Seat::None | Seat::Own | Seat::Adopt)
    }

    /// Refuses a session in the Primary checkout while another one holds the seat.
    pub fn require_seat(&self, caller: &Caller) -> Result<()> {
        if self.session.is_some() && self.seat(caller) == Seat::Conflict {
            refuse!(
                "primary-seat-conflict",
                "session {} is this project's Primary, and is running; use that one or, if the user agrees, run \
                 `anti-hall devswarm primary takeover`",
                holder(caller.workspace.as_ref())
            );
        }
        Ok(())
    }

    /// Registers the Primary and seats the caller's session, if it has one. Also returns who held it before.
    pub fn register_primary(&self, by_force: bool) -> Result<(Workspace, Option<String>)> {
        self.write(|store| {
            if !self.is_primary_checkout(&self.here) {
                refuse!(
                    "not-primary-checkout",
                    "this worktree is a child's; run it in the project's main checkout"
                );
            }
            let before = self.row_for(store, &self.here.mesh_id, &self.here)?;
            let session = self.session.as_deref();
            if session.is_some() && !by_force && self.seat_for(&before, session) == Seat::Conflict {
                let holder = holder(Some(&before));
                refuse!(
                    "live-primary-conflict",
                    "session {holder} is the Primary, and is running; --force replaces it"
                );
            }
            let row = store.update(before.key, |row| {
                row.registered_at.get_or_insert(self.env.now);
                row.beat(self.env.now);
                if session.is_some() {
                    row.take_session(session);
                }
            })?;
            self.join(&row)?;
            Ok((row, before.session))
        })
    }
}

pub fn holder(primary: Option<&Workspace>) -> String {
    excerpt(primary.and_then(|row| row.session.as_deref()).unwrap_or_default(), 64)
}
