//! Checks around a tool call.

mod ask_guard;
mod branch;
mod codex_quota_detect;
mod command_guard;
mod compact_declaration_guard;
mod delegation;
mod edit_guard;
pub mod gitignore_hint;
mod merge_gate;
mod model_routing_guard;
mod phase_tracker;
mod places;
mod scan_throttle;
mod ship_it_guard;
mod stale_agent_stop_note;
mod swarm_guard;
mod targets;

use super::{Check, Context, quoted};
use crate::session::Agent;

/// The first block ends a call. So the checks that would also stop a subagent come before the two that ask for
/// one, and those that count spawns come after all that could block one.
pub static CHECKS: &[&Check] = &[
    &compact_declaration_guard::CHECK,
    &merge_gate::CHECK,
    &ship_it_guard::CHECK,
    &command_guard::CHECK,
    &edit_guard::CHECK,
    &scan_throttle::CHECK,
    &model_routing_guard::CHECK,
    &swarm_guard::CHECK,
    &phase_tracker::CHECK,
    &ask_guard::CHECK,
    &stale_agent_stop_note::CHECK,
    &codex_quota_detect::CHECK,
    &gitignore_hint::CHECK,
];

/// The session's running agents, other than the caller.
fn running_agents(ctx: &Context) -> Vec<Agent> {
    let is_other = |agent: &&Agent| Some(&agent.id) != ctx.event.agent.as_ref();
    ctx.session().agents.running().filter(is_other).cloned().collect()
}

/// What a message calls an agent.
fn label(agent: &Agent) -> String {
    let description = Some(&agent.brief.description).filter(|description| !description.is_empty());
    quoted(agent.brief.name.as_ref().or(description).unwrap_or(&agent.id))
}
