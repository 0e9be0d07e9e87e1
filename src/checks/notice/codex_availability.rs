//! codex-availability: a second vendor's model makes the best reviewer, when it can answer.

use anyhow::Result;

use super::{availability, local_minute};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Sample, Trigger};
use crate::quota::Outage;

const ADVICE: &str = "codex is on PATH, though its login is unproven. use it for a second model's review, and \
                      sonnet if it fails.";

pub static CHECK: Check = Check {
    name: "codex-availability",
    purpose: "Tells a Claude Code agent whether Codex is there to review its work",
    triggers: &[Trigger::SessionStart],
    switch: None,
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart])
        .after("mkdir ~/bin && touch ~/bin/codex && chmod +x ~/bin/codex"),
    passes: Example::of(&[Sample::SubagentStart]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    if ctx.event.host != Host::Claude {
        return Ok(Verdict::Pass);
    }
    let is_installed = ctx.env.which(Host::Codex.program()).is_some();
    // The advice holds even where the home cannot be written.
    availability::publish(ctx.env, "codex", Some(is_installed), "path-probe").ok();
    if !is_installed {
        return Ok(Verdict::Pass);
    }
    Ok(Verdict::Advise(match Outage::current(ctx.env) {
        Some(outage) => {
            format!(
                "codex is out of quota until {}. review with sonnet until then.",
                local_minute(outage.until)
            )
        }
        None => ADVICE.to_owned(),
    }))
}
