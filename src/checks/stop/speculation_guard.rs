//! speculation-guard: a guess must not pass for a finding.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::evidence::prose;
use crate::host::{Sample, Trigger};
use crate::settings::keys;
use crate::text::excerpt;

pub static CHECK: Check = Check {
    name: "speculation-guard",
    purpose: "Sends back a guess at a cause, or at the result of the agent's own work",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::SPECULATION_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Reply("The timeout is probably caused by the cache.")]),
    passes: Example::of(&[Sample::Reply("It is probably the cache; I haven't checked.")]),
    run,
};

const BUDGET: u32 = 3;

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(guess) = prose::guess(ctx.reply()) else { return Ok(Verdict::Pass) };
    let terms = Terms { signature: Some(ctx.reply().to_owned()), budget: Some(BUDGET), ..Terms::default() };
    let fact = format!(
        "\"{}\" stands in for a check: \"{}\"",
        excerpt(&guess.hedge, 30),
        excerpt(&guess.quote, 140)
    );
    Ok(Verdict::block_on(terms, fact, "check it with a tool, or say plainly that it is unverified."))
}
