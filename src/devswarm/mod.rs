//! Parallel agents in DevSwarm workspaces, and the mailbox between them.
//!
//! [`Mesh`] is the way in: one project, seen from one worktree. Its methods are spread over the files here by
//! subject. Each outside thing has one door: [`store`] for our SQLite file, [`app`] for the app's, and
//! [`hivecontrol`] for its command line.

pub mod activity;
pub mod app;
pub mod attend;
mod caller;
pub mod checkup;
pub mod health;
pub mod hivecontrol;
pub mod holds;
pub mod identity;
pub mod import;
pub mod inbox;
pub mod invocation;
pub mod lifecycle;
pub mod log;
mod mesh;
pub mod native;
pub mod notices;
mod refusal;
mod registry;
pub mod roster;
pub mod seat;
pub mod send;
pub mod sessions;
pub mod store;
pub mod wake;

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use caller::Caller;
pub use identity::Worktree;
pub use mesh::Mesh;
pub use refusal::Refusal;
pub(crate) use refusal::refuse;
pub use registry::Registration;
pub use sessions::{Reader, Sessions};

use crate::host::Host;
use crate::os::{Env, Millis, SECOND};
use crate::settings::{Settings, keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Primary,
    Child,
}

/// Whether the user has turned everything off, background jobs included.
pub fn is_disabled(env: &Env, settings: &Settings) -> bool {
    variable(env, "DISABLE_ANTIHALL_DEVSWARM") == Some("1") || settings.get(&keys::SUPERVISOR_MODE) == "off"
}

/// Whether the hooks run. Verbs work either way.
pub fn is_active(env: &Env, settings: &Settings) -> bool {
    let is_inside = variable(env, "DEVSWARM_REPO_ID").is_some();
    (is_inside || settings.get(&keys::SUPERVISOR_MODE) == "on") && !is_disabled(env, settings)
}

/// The role of a session in `cwd`, without opening a database. `None` outside DevSwarm.
pub fn role(env: &Env, settings: &Settings, host: Host, cwd: &Path) -> Option<Role> {
    is_active(env, settings).then(|| {
        // Codex's sessions share a daemon, and so the variables of whichever terminal started it.
        let is_told = host == Host::Claude && variable(env, "DEVSWARM_REPO_ID").is_some();
        let is_child =
            if is_told { has_parent(env) } else { Worktree::around(cwd).is_some_and(|it| !it.is_main()) };
        if is_child { Role::Child } else { Role::Primary }
    })
}

/// Our folder for DevSwarm, which was also the Node plugin's.
pub fn dir(env: &Env) -> PathBuf {
    env.data_dir().join("devswarm")
}

/// The time `amount` of `unit` ago, for a setting that has no upper limit.
pub fn ago(env: &Env, amount: u64, unit: Millis) -> Millis {
    env.now.saturating_sub(Millis::try_from(amount).unwrap_or(Millis::MAX).saturating_mul(unit))
}

pub fn modified_at(meta: &Metadata) -> Millis {
    meta.mtime() * SECOND + meta.mtime_nsec() / 1_000_000
}

fn variable<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    env.var(name).map(str::trim).filter(|value| !value.is_empty())
}

/// The workspace that the app says this terminal is for. It may be inherited, so it proves nothing alone.
fn builder_id(env: &Env) -> Option<&str> {
    variable(env, "DEVSWARM_BUILDER_ID").filter(|id| identity::is_id(id))
}

fn has_parent(env: &Env) -> bool {
    variable(env, "DEVSWARM_SOURCE_BRANCH").is_some()
}
