//! silent-agent-nudge: a dead worker must not be waited on for ever.

use std::path::Path;

use anyhow::Result;

use super::deference;
use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::heartbeats;
use crate::host::transcript;
use crate::host::{Sample, Trigger};
use crate::os::{MINUTE, Millis, files, minutes};
use crate::session::Agent;
use crate::settings::keys;
use crate::text::{excerpt, list};

pub static CHECK: Check = Check {
    name: "silent-agent-nudge",
    purpose: "Points out a running agent that has shown no sign of life for a while",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::SILENT_AGENT_NUDGE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Reply("Waiting for the worker.")]).after(
        r#"mkdir -p ~/.anti-hall/agents && echo '{"id":"worker","ts":1,"status":"running","session":"self-test"}' > ~/.anti-hall/agents/worker.json"#,
    ),
    passes: Example::of(&[Sample::SubagentStart, Sample::Reply("Waiting for the worker.")]),
    run,
};

struct Worker {
    /// Changes when it is resumed.
    key: String,
    name: String,
    heard: Millis,
}

fn run(ctx: &Context) -> Result<Verdict> {
    let mut state = ctx.session();
    let now = ctx.env.now;
    let is_silent = |since: Millis| now - since >= minutes(ctx.settings().get(&keys::SILENT_AGENT_NUDGE_MIN));
    let agents = state.agents.running().filter(|agent| is_silent(agent.started)).map(|agent| Worker {
        key: format!("silent {} {}", agent.id, agent.started),
        name: format!("{} \"{}\"", excerpt(&agent.id, 40), agent.brief.description),
        heard: last_sign(ctx, agent),
    });
    let beats = heartbeats::read(ctx.env)
        .into_iter()
        .filter(|it| !it.is_finished() && it.session.is_some() && it.session == ctx.event.session);
    let beats = beats.map(|it| Worker {
        key: format!("silent {} {}", it.id, it.at),
        name: excerpt(&it.id, 60),
        heard: it.at,
    });
    let mut silent: Vec<_> = agents.chain(beats).filter(|worker| is_silent(worker.heard)).collect();
    if silent.is_empty() || deference::is_outdated(ctx) {
        return Ok(Verdict::Pass);
    }
    silent.retain(|worker| state.is_news(&worker.key));
    if silent.is_empty() {
        return Ok(Verdict::Pass);
    }
    let named: Vec<_> =
        silent.iter().map(|it| format!("{} ({} min)", it.name, (now - it.heard) / MINUTE)).collect();
    let terms = Terms {
        signature: Some(silent.iter().map(|it| it.key.as_str()).collect()),
        is_ackable: true,
        ..Terms::default()
    };
    Ok(Verdict::block_on(
        terms,
        format!("no sign of life from {}.", list(&named, 3)),
        "look at its output; if it is dead, stop it and launch a narrower one.",
    ))
}

fn last_sign(ctx: &Context, agent: &Agent) -> Millis {
    let beside = ctx
        .event
        .transcript
        .as_deref()
        .map(|path| transcript::subagent_files(ctx.event.host, path))
        .unwrap_or_default();
    let own = beside.iter().filter(|(id, _)| *id == agent.id).map(|(_, path)| path.as_path());
    let named = [&agent.output_file, &agent.transcript].into_iter().flatten().map(Path::new);
    own.chain(named).filter_map(files::modified).fold(agent.started, Millis::max)
}
