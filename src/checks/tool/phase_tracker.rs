//! phase-tracker: the statusline and the Stop checks can tell that a session has just delegated work.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Trigger};
use crate::spawns;

pub static CHECK: Check = Check {
    name: "phase-tracker",
    purpose: "Records the time and session of each allowed spawn, for the statusline",
    triggers: &[Trigger::Spawn],
    switch: None,
    class: Class::Notice,
    fires: Example::of(&[Sample::Spawn { prompt: "Fix the parser", model: Some("sonnet") }]),
    passes: Example::of(&[Sample::Shell("ls")]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    // A missed record costs a figure on the statusline, which is not worth an error on each spawn.
    let is_tracked =
        ctx.event.session.as_deref().is_some_and(|session| spawns::track(ctx.env, session).is_ok());
    Ok(if is_tracked { Verdict::Record("a spawn".to_owned()) } else { Verdict::Pass })
}
