//! What command-guard and edit-guard share: who must delegate, and how to ask for it.

use crate::checks::Context;
use crate::host::{Host, Role};
use crate::settings::keys;
use crate::spawns::{self, Shortage};

pub fn is_coordinator(ctx: &Context) -> bool {
    ctx.event.role(ctx.env) == Role::Coordinator
}

/// A main thread that can have no subagent must be left to do the work itself.
pub fn can_spawn(ctx: &Context) -> bool {
    let root = ctx.event.host.started_in(ctx.env).map_or_else(|| ctx.project().root, ToOwned::to_owned);
    let is_swarm_refused = || ctx.settings().get(&keys::SWARM_GUARD) && Shortage::now().is_some();
    !(spawns::is_turned_off(ctx.event.host, ctx.env, &root) || is_swarm_refused())
}

/// Whom to hand work to. It names a model, since model-routing-guard blocks a mechanical spawn without one.
pub fn subagent(ctx: &Context, model: &str) -> String {
    let subagent = match ctx.event.host {
        Host::Claude => format!("a subagent (model {model})"),
        Host::Codex => "a subagent (spawn_agent)".to_owned(),
    };
    let is_primary = ctx.devswarm_role() == Some(crate::devswarm::Role::Primary);
    if is_primary
        && ctx.settings().get(&keys::DISPATCH_TIER_TEXT)
        && !spawns::forbids_workspaces(&ctx.project().root)
    {
        return subagent + " or, if it is a whole feature, a child workspace (`anti-hall devswarm spawn`)";
    }
    subagent
}

/// For a client that lacks the spawn tool in a way that we cannot see.
pub const OTHERWISE: &str = "if you cannot spawn one, tell the user.";
