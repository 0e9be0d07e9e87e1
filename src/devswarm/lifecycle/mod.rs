//! Spawning, supervising, finishing and recovering workspaces.
//!
//! These touch people's branches and processes, so a fact that cannot be read is never taken as proven.

pub mod archive;
pub mod auto_archive;
mod budget;
mod gates;
pub mod globs;
mod housekeeping;
mod idleness;
pub mod ingest;
mod listing;
pub mod liveness;
pub mod merge;
pub mod opinions;
pub mod plan;
mod private_files;
pub mod prune;
pub mod ready;
pub mod recover;
pub mod report;
pub mod respawn;
pub mod retention;
pub mod spawn;
pub mod straying;
pub mod sweep;
pub mod units;

use anyhow::{Context, Result};

use super::app::{Builder, Snapshot};
use super::log::{self, Entry, Level};
use super::store::lifecycle::Sent;
use super::store::{Draft, Store, Urgency, Workspace};
use super::{Mesh, Refusal, Worktree, refuse};
use crate::git::{Git, Repo};
use crate::os::Env;
use crate::settings::Settings;

/// Our background jobs set it, and pass it on to whatever they start.
const CALLER: &str = "ANTIHALL_CALLER";
/// The sender of what the supervisor tells the Primary.
const SUPERVISOR: &str = "supervisor";

/// `env` at the present time, for work that goes on after a wait.
pub fn later(env: &Env) -> Env {
    let mut env = env.clone();
    env.now = chrono::Utc::now().timestamp_millis();
    env
}

fn is_automated(env: &Env) -> bool {
    super::variable(env, CALLER).is_some_and(|caller| caller != "interactive")
}

fn refuse_automation(env: &Env, verb: &str) -> Result<()> {
    if is_automated(env) {
        refuse!(
            "automation-refused",
            "no background job may run `{verb}`; leave it to the user or their agent"
        );
    }
    Ok(())
}

impl Snapshot {
    /// The builder that is provably `row`. One that came to its path later is another workspace.
    fn own_builder(&self, row: &Workspace) -> Option<&Builder> {
        self.builder_of(row)
            .filter(|it| it.id == row.id || it.created_at.is_some_and(|at| Some(at) <= row.registered_at))
    }
}

impl<'a> Mesh<'a> {
    /// The mesh of the workspace called `name`, as seen from its own worktree.
    pub fn of_workspace(env: &'a Env, settings: &'a Settings<'a>, name: &str) -> Option<Self> {
        Some(Self::at(env, settings, Worktree::around(&super::mesh::find_anywhere(env, name)?.1?)?))
    }

    /// Runs `work` on what the clock, the app and the sessions show now.
    fn afresh<T>(&self, work: impl FnOnce(&Mesh) -> T) -> T {
        let env = later(self.env);
        let mut mesh = Mesh::at(&env, self.settings, self.here.clone());
        mesh.session.clone_from(&self.session);
        work(&mesh)
    }

    /// The workspace with this id or alias, or the only one whose id begins so.
    pub fn pick(&self, name: &str) -> Result<Workspace> {
        let unknown = match self.resolve(name, "unregistered-workspace") {
            Err(error) if Refusal::of(&error).reason == "unregistered-workspace" => error,
            known => return known,
        };
        let mut rows = self.store()?.workspaces()?;
        rows.retain(|row| row.id.starts_with(name));
        if rows.len() > 1 {
            let ids: Vec<_> = rows.iter().map(|row| row.id.as_str()).collect();
            let message = format!("{name} could mean {}; give more of the id", crate::text::list(&ids, 5));
            return Err(Refusal::new("ambiguous-id", message).with("candidates", ids).into());
        }
        rows.pop().ok_or(unknown)
    }

    /// The same, if it is a child and not archived.
    pub fn open_child(&self, name: &str) -> Result<Workspace> {
        match self.pick(name)? {
            row if row.is_primary => {
                refuse!("primary-checkout", "{} is the Primary; name one of its children", row.id)
            }
            row if self.is_archived(&row) => {
                refuse!("workspace-archived", "{} is archived; `unarchive` it first", row.id)
            }
            row => Ok(row),
        }
    }

    fn open_children(&self) -> Result<Vec<Workspace>> {
        let mut rows = self.store()?.workspaces()?;
        rows.retain(|row| !row.is_primary && !self.is_archived(row));
        Ok(rows)
    }

    fn git(&self) -> Git<'a> {
        Git::of(self.env, &self.here.repo)
    }

    /// Git in exactly this worktree, and never in one around a folder that is no longer a worktree.
    fn git_at(&self, root: Option<&std::path::Path>) -> Option<Git<'a>> {
        Some(Git::of(self.env, &Repo::at(root?)?))
    }

    fn git_of(&self, row: &Workspace) -> Option<Git<'a>> {
        self.git_at(row.worktree.as_deref())
    }

    /// The Primary's row, which is registered now if it has never been, so that its mail is kept for it.
    fn primary_row(&self, store: &Store) -> Result<Workspace> {
        if let Some(primary) = store.primary()? {
            return Ok(primary);
        }
        let by_app = self.app().and_then(|app| app.primary_of(app.repository_of(&self.here)?)?.root());
        let checkout = Worktree::around(by_app.unwrap_or(self.here.main_root()));
        let checkout = checkout.context("the project has no main checkout")?;
        let row = self.row_for(store, &checkout.mesh_id, &checkout)?;
        store.update(row.key, |row| row.registered_at = Some(self.env.now))
    }

    fn tell_primary(&self, store: &Store, urgency: Urgency, body: &str) -> Result<()> {
        let (mailbox, ts) = (self.primary_row(store)?.key, self.env.now);
        store
            .append(&Draft {
                mailbox,
                ts,
                sender: Some(SUPERVISOR),
                urgency,
                body: Some(body),
                ..Draft::default()
            })
            .map(drop)
    }

    /// The mail that waits in the open workspaces.
    fn waiting_mail(&self) -> Result<Vec<Sent>> {
        let (store, mut waiting) = (self.store()?, Vec::new());
        for row in store.workspaces()?.iter().filter(|row| row.is_open() && row.floor < row.total) {
            waiting.extend(store.senders_after(row.key, self.floor(row)?)?);
        }
        Ok(waiting)
    }

    /// The direct mail to and from a workspace that has not been read.
    fn unread_around(&self, row: &Workspace, branch: Option<&str>, waiting: &[Sent]) -> Result<i64> {
        let own = self.store()?.workspace(row.key)?;
        let is_from_it =
            |it: &&Sent| it.sender == Some(row.key) || branch.is_some() && it.branch.as_deref() == branch;
        let sent = waiting.iter().filter(|it| it.mailbox != row.key).filter(is_from_it);
        Ok(own.total - self.floor(&own)? + sent.map(|it| it.count).sum::<i64>())
    }

    fn record(&self, level: Level, op: &str, msg: String) {
        let (component, repo_key) = ("devswarm-lifecycle".to_owned(), Some(self.here.repo_key.clone()));
        log::record(
            self.env,
            Entry { level, component, op: op.to_owned(), repo_key, msg, ..Entry::default() },
        );
    }
}
