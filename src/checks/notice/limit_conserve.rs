//! limit-conserve: stretches a plan that is nearly spent.

use anyhow::Result;

use super::local_minute;
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Sample, Trigger};
use crate::settings::keys;
use crate::usage::limits;

const CLAUDE_REMEDY: &str = "send work to codex, sonnet or haiku, and postpone heavy jobs. suggest once that the \
                             user pick a cheaper main model with the same context size.";
const CODEX_REMEDY: &str = "give agents the cheapest model that can do the job, and postpone heavy jobs.";
const PROMPT: &[Sample] = &[Sample::Prompt("Review the whole codebase.")];

pub static CHECK: Check = Check {
    name: "limit-conserve",
    purpose: "Tells the agent to spare the plan when one of its rate limits is nearly spent",
    triggers: &[Trigger::Prompt],
    switch: Some(&keys::LIMIT_MODE.spec),
    class: Class::Ordinary,
    fires: Example::of(PROMPT).with(&[("ANTIHALL_LIMIT_CONSERVE", "on")]),
    passes: Example::of(PROMPT),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let is_claude = ctx.event.host == Host::Claude;
    // The readings are of the Claude plan, which a Codex session does not spend.
    let spent = if is_claude { limits::nearly_spent(ctx.env, ctx.settings()) } else { Vec::new() };
    let fact = if !spent.is_empty() {
        // The threshold and not the figure, which would make each point of growth a new message.
        let names: Vec<_> = spent.iter().map(|bucket| bucket.window.name()).collect();
        let reset = spent.iter().filter_map(|bucket| bucket.resets_at).min();
        format!(
            "plan usage has reached {}% ({}){}",
            ctx.settings().get(&keys::LIMIT_THRESHOLD),
            names.join(", "),
            reset.map(|reset| format!("; the next reset is at {}", local_minute(reset))).unwrap_or_default()
        )
    } else if ctx.settings().get(&keys::LIMIT_MODE) == "on" {
        "the user wants the plan's usage kept low".to_owned()
    } else {
        return Ok(Verdict::Pass);
    };
    let text = format!("{fact}. {}", if is_claude { CLAUDE_REMEDY } else { CODEX_REMEDY });
    Ok(if ctx.is_due(CHECK.name, &text) { CHECK.advise(text) } else { Verdict::Pass })
}
