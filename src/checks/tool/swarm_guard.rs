//! swarm-guard: agents that spawn agents can exhaust a machine, or overwrite each other's work.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Sample, Spawn, Tool, Trigger};
use crate::os::{MINUTE, SECOND, files};
use crate::settings::keys;
use crate::spawns::{self, RATE_LIMIT, Shortage};
use crate::text::{iso_time, list};

const SPAWN: Example = Example::of(&[Sample::Spawn { prompt: "Fix the parser", model: Some("sonnet") }]);
const BUSY_MINUTE: &str = r#"# 20 spawns in the past minute
mkdir -p ~/.anti-hall
spawns=$(yes "{\"at\":$(date +%s)000}" | head -20 | paste -sd, -)
echo "{\"version\":1,\"spawns\":[$spawns]}" > ~/.anti-hall/swarm-spawns.json"#;

pub static CHECK: Check = Check {
    name: "swarm-guard",
    purpose: "Stops spawns past 20 a minute or when memory is nearly gone, and notes two writers in one tree",
    triggers: &[Trigger::Spawn],
    switch: Some(&keys::SWARM_GUARD.spec),
    class: Class::Ordinary,
    fires: SPAWN.after(BUSY_MINUTE),
    passes: SPAWN,
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(Tool::Spawn(spawn)) = ctx.event.tool() else { return Ok(Verdict::Pass) };
    if let Some(shortage) = Shortage::now() {
        return Ok(Verdict::block(
            format!("{shortage}."),
            "let running agents finish, or do this work yourself.",
        ));
    }
    // Without a count, as in a home that cannot be written, the spawn goes ahead.
    if let Ok(Some(times)) = spawns::admit(ctx.env, ctx.event.session.as_deref()) {
        let count = times.len();
        let line = format!("{} blocked a spawn: {count} in 60 s", iso_time(ctx.env.now));
        files::append_log(&ctx.env.data_dir().join("swarm-trips.log"), &line).ok();
        let wait = times.iter().min().map_or(0, |oldest| (oldest + MINUTE - ctx.env.now) / SECOND) + 1;
        return Ok(Verdict::block(
            format!(
                "{count} agents were spawned on this machine in the last 60 s, and the limit is {RATE_LIMIT}."
            ),
            format!("let running agents finish; there is room again in {wait} s."),
        ));
    }
    let note = ctx.settings().get(&keys::SHARED_TREE_AGENT_NOTE).then(|| shared_tree_note(ctx, spawn));
    Ok(note.flatten().map_or(Verdict::Pass, |note| CHECK.advise(note)))
}

fn shared_tree_note(ctx: &Context, spawn: &Spawn) -> Option<String> {
    let root = ctx.project().root;
    let can_write = |agent_type: &Option<String>| spawns::can_write(agent_type.as_deref(), ctx.env, &root);
    if spawn.is_isolated || spawns::works_in_scratch(spawn) || !can_write(&spawn.agent_type) {
        return None;
    }
    let mut others = super::running_agents(ctx);
    others.retain(|agent| !agent.brief.is_isolated && can_write(&agent.brief.agent_type));
    if others.is_empty() {
        return None;
    }
    let offers_worktree = ctx.event.host == Host::Claude && !spawns::forbids_worktrees(&root);
    Some(format!(
        "this agent shares a working tree with {}, still running, so they may commit each other's \
         changes. {}have them take turns, or give each a scratch clone.",
        list(&others.iter().map(super::label).collect::<Vec<_>>(), 3),
        if offers_worktree { "use isolation: \"worktree\", " } else { "" },
    ))
}
