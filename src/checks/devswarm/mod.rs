//! Checks for agents in DevSwarm workspaces. Outside DevSwarm only the check of the app's version opens a file.

mod child_drain;
mod child_gate;
mod child_turn;
mod comms_guard;
mod examples;
mod gate;
mod inline_work_nudge;
mod parent_gate;
mod parent_inbox;
mod read_guards;
mod role;
mod send_guard;
mod subagent_guard;
mod version;

use anyhow::Result;

use super::{Check, Context, Verdict};
use crate::devswarm::attend::Presence;
use crate::devswarm::roster::Standing;
use crate::devswarm::store::Workspace;
use crate::devswarm::{self, Mesh, Role};
use crate::text::excerpt;

pub static CHECKS: &[&Check] = &[
    &read_guards::SHELL,
    &read_guards::READ_TOOL,
    &send_guard::CHECK,
    &subagent_guard::CHECK,
    &comms_guard::CHECK,
    &role::CHECK,
    &child_turn::CHECK,
    &child_drain::CHECK,
    &child_gate::CHECK,
    &parent_inbox::CHECK,
    &parent_gate::CHECK,
    &inline_work_nudge::CHECK,
    &version::CHECK,
];

/// Whether `owner` is the id or the title of one of the Primary's open children.
pub fn is_open_child(ctx: &Context, owner: &str) -> bool {
    let find = || {
        let presence = presence(ctx, Role::Primary).ok()??;
        let named = presence.mesh.lookup(owner).ok().flatten().map(|row| row.key);
        let is_it = |it: &Standing| Some(it.workspace.key) == named || it.title() == owner;
        Some(presence.mesh.roster().ok()?.iter().any(|it| it.is_open_child() && is_it(it)))
    };
    find().unwrap_or(false)
}

fn is_active(ctx: &Context) -> bool {
    devswarm::is_active(ctx.env, ctx.settings())
}

/// The session's mesh, if this is its main thread and it may have this role.
fn mesh_for<'a>(ctx: &'a Context, role: Role) -> Option<&'a Mesh<'a>> {
    ctx.event.agent.is_none().then(|| ctx.mesh())?.filter(|mesh| mesh.allows(ctx.event, role))
}

/// The session's workspace, if it has this role.
fn presence<'a>(ctx: &'a Context, role: Role) -> Result<Option<Presence<'a>>> {
    mesh_for(ctx, role).map_or(Ok(None), |mesh| Presence::of(ctx.event, mesh, role))
}

/// Runs a check for one role.
fn as_role(ctx: &Context, role: Role, check: impl FnOnce(&Presence) -> Result<Verdict>) -> Verdict {
    or_tell(ctx, presence(ctx, role).and_then(|found| found.as_ref().map_or(Ok(Verdict::Pass), check)))
}

/// Trouble with the mesh holds nothing up, and the user hears of it once.
fn or_tell(ctx: &Context, outcome: Result<Verdict>) -> Verdict {
    outcome.unwrap_or_else(|error| {
        let text = format!("DevSwarm mail cannot be checked: {}", excerpt(&format!("{error:#}"), 500));
        if ctx.state().is_news(&text) { Verdict::Tell(text) } else { Verdict::Pass }
    })
}

/// Shell text that runs `anti-hall devswarm`.
fn launcher(ctx: &Context) -> String {
    devswarm::wake::launcher(ctx.env, ctx.settings())
}

fn unread_messages(count: i64) -> String {
    crate::text::counted(count.try_into().unwrap_or(0), "unread message")
}

/// The one action that clears a workspace's own unread mail.
fn read_mail(mesh: &Mesh, row: &Workspace) -> String {
    format!("run `{} inbox read-primary {}`, act on it, then run its ackCommand.", mesh.launcher(), row.id)
}

fn advice(lines: &[String]) -> Verdict {
    if lines.is_empty() { Verdict::Pass } else { Verdict::Advise(format!("devswarm: {}", lines.join("\n"))) }
}
