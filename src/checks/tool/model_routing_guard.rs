//! model-routing-guard: a subagent's model fits its job.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Sample, Spawn, Tool, Trigger};
use crate::jev::integrations::MODEL_ROUTING;
use crate::settings::keys;
use crate::spawns::{Job, Tier};

pub static CHECK: Check = Check {
    name: "model-routing-guard",
    purpose: "Keeps mechanical work off costly models, and risky or hard work off cheap ones",
    triggers: &[Trigger::Spawn],
    // `guards.modelRouting` is read below, since the rule on updates holds in every mode.
    switch: None,
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Spawn { prompt: "Download the logs", model: Some("opus") }]),
    passes: Example::of(&[Sample::Spawn { prompt: "Fix the list view", model: None }]),
    run,
};

const NAME_A_MODEL: &str = "set model to haiku, or to sonnet if it writes code.";

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(Tool::Spawn(spawn)) = ctx.event.tool() else { return Ok(Verdict::Pass) };
    let job = Job::of(&spawn.description, &spawn.prompt);
    if job.updates_anti_hall && ctx.settings().get(&keys::UPDATE_IN_SESSION) {
        let fact = "this agent would update anti-hall, whose migrations the main session must judge.";
        return Ok(Verdict::block(fact, "run `anti-hall update` in the main session."));
    }
    let mode = ctx.settings().get(&keys::MODEL_ROUTING);
    let verdict = match ctx.event.host {
        _ if mode == "off" => return Ok(Verdict::Pass),
        Host::Claude => route(ctx, spawn, &job),
        Host::Codex => route_codex(spawn, &job),
    };
    let brief = || [format!("{}\n\n{}", spawn.description, spawn.prompt)];
    let is_soft = matches!(verdict, Verdict::Block(_))
        && (mode == "advisory" || ctx.jev_overrules(&CHECK, &MODEL_ROUTING, &verdict, brief));
    Ok(match verdict {
        Verdict::Block(block) if is_soft => advice(&block.fact, &block.remedy),
        Verdict::Block(_) => verdict,
        _ if job.writes_handover && ctx.state().is_news("delegated handover") => advice(
            "a subagent has not seen this session, so its handover would be guesswork.",
            "write it yourself.",
        ),
        _ => verdict,
    })
}

fn advice(fact: &str, remedy: &str) -> Verdict {
    CHECK.advise(format!("{fact} {remedy}"))
}

/// The first rule that matches decides.
fn route(ctx: &Context, spawn: &Spawn, job: &Job) -> Verdict {
    let model =
        spawn.model.as_deref().map(str::trim).filter(|model| !model.is_empty() && *model != "inherit");
    let tier = model.and_then(Tier::of);
    let is_generic =
        spawn.agent_type.as_deref().is_none_or(|kind| kind.is_empty() || kind == "general-purpose");
    let floor_name = ctx.settings().get(&keys::MODEL_ROUTING_DEPLOY_FLOOR);
    let floor = Tier::of(&floor_name).filter(|_| job.is_sensitive);

    if floor.is_some() && (model.is_none() || tier.is_some() && tier < floor) {
        let fact =
            "this job touches deploys, migrations or secrets, where a mistake costs more than a model.";
        return advice(fact, &format!("set model to at least {floor_name}."));
    }
    if floor.is_none() && job.is_mechanical {
        if is_generic && model.is_none() {
            return Verdict::block(
                "this job is mechanical, and would inherit the parent's model.",
                NAME_A_MODEL,
            );
        }
        if tier == Some(Tier::Opus) {
            let fact = "this job is mechanical, and names a costly model.";
            let is_doubtful = !is_generic || job.is_reviewer || job.is_research && !job.executes;
            return if is_doubtful { advice(fact, NAME_A_MODEL) } else { Verdict::block(fact, NAME_A_MODEL) };
        }
    }
    if tier == Some(Tier::Haiku) && job.needs_judgement {
        return advice(
            "design, planning, code review and root causes need more than haiku.",
            "set model to opus.",
        );
    }
    if is_generic && job.is_research && !job.writes && !job.executes {
        return advice("this job only reads.", "set subagent_type to Explore, which cannot edit or spawn.");
    }
    Verdict::Pass
}

/// Codex's models have no lasting names to rank or to recommend, so nothing is blocked there.
fn route_codex(spawn: &Spawn, job: &Job) -> Verdict {
    if job.is_mechanical && !job.is_sensitive && spawn.agent_type.is_none() && spawn.model.is_none() {
        return advice(
            "this job is mechanical, and inherits the parent's model.",
            "name a smaller one for such jobs.",
        );
    }
    Verdict::Pass
}
