//! fable-availability: the review skills seat Fable only where the account has it.

use anyhow::Result;

use super::availability;
use crate::account::Account;
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Sample, Trigger};

const ADVICE: &str =
    "fable is available on this account. pass args.fableAvailable=true to ship-it and deadly-loop.";

pub static CHECK: Check = Check {
    name: "fable-availability",
    purpose: "Tells the agent when the account can use the Fable model",
    triggers: &[Trigger::SessionStart],
    switch: None,
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).after(
        r#"echo '{"modelAccessCache":[{"apiName":"claude-fable-5","entitled":true}]}' > ~/.claude.json"#,
    ),
    passes: Example::of(&[Sample::SessionStart]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    if ctx.event.host != Host::Claude {
        return Ok(Verdict::Pass);
    }
    let access = Account::current(ctx.env).fable;
    let is_granted = access.as_ref().map(|access| access.is_granted);
    let source = access.as_ref().map_or("unknown", |access| &access.source);
    // The advice holds even where the home cannot be written.
    availability::publish(ctx.env, "fable", is_granted, source).ok();
    Ok(if is_granted == Some(true) { Verdict::Advise(ADVICE.to_owned()) } else { Verdict::Pass })
}
