//! jev-observer: the questions about a prompt, whose answers are only logged.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Trigger};
use crate::jev::integrations::{NEW_REQUEST, POST_HANDOVER_GATE};
use crate::settings::keys;

const PROMPT: Example = Example::of(&[Sample::Prompt("Fix the login.")]);

pub static CHECK: Check = Check {
    name: "jev-observer",
    purpose: "Has Jev classify each prompt, for its log alone",
    triggers: &[Trigger::Prompt],
    switch: Some(&keys::JEV_ENABLED.spec),
    class: Class::Ordinary,
    // Without a key, nothing is sent.
    fires: PROMPT.with(&[("ANTIHALL_JEV", "on")]),
    passes: PROMPT,
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(prompt) = ctx.event.prompt().filter(|_| !ctx.is_paused(&CHECK)) else {
        return Ok(Verdict::Pass);
    };
    let after_handover = || {
        let is_written = ctx.state().carry.alarm.as_ref().is_some_and(|alarm| alarm.baseline.is_some());
        let budget = ctx.settings().get(&keys::GATE_BUDGET_PCT);
        is_written.then(|| format!("budget: {budget}% of the context\n\nrequest: {prompt}"))
    };
    let asked = [
        ctx.jev().observe(&NEW_REQUEST, None, || [prompt]).then(|| NEW_REQUEST.id()),
        ctx.jev().observe(&POST_HANDOVER_GATE, None, after_handover).then(|| POST_HANDOVER_GATE.id()),
    ];
    let asked: Vec<_> = asked.into_iter().flatten().collect();
    Ok(if asked.is_empty() { Verdict::Pass } else { Verdict::Record(asked.join(", ")) })
}
