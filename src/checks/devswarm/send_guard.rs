//! devswarm-send-guard: DevSwarm's own queue can lose a message, so all mail goes through the mesh.

use anyhow::Result;

use super::{examples, is_active, launcher};
use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::devswarm::invocation::Words;
use crate::host::{Sample, Trigger};
use crate::shell::Invocation;
use crate::text::is_one_of;

const SENDING: &str = "message-child message-parent";

pub static CHECK: Check = Check {
    name: "devswarm-send-guard",
    purpose: "Stops messages through DevSwarm's own queue",
    triggers: &[Trigger::Shell],
    switch: None,
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Shell("hivecontrol workspace message-parent done")]).with(examples::CHILD),
    passes: Example::of(&[Sample::Shell("hivecontrol workspace message-parent --help")])
        .with(examples::CHILD),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    if !is_active(ctx) {
        return Ok(Verdict::Pass);
    }
    let sends =
        |it: &&Invocation| Words::of_hivecontrol(it).is_some_and(|words| is_one_of(words.verb().0, SENDING));
    let Some(invocation) = ctx.script().invocations.iter().find(sends) else {
        let mentions = |words: &[&str]| {
            words.windows(2).any(|pair| pair[0] == "workspace" && is_one_of(pair[1], SENDING))
        };
        return Ok(ctx.refuse_unread(mentions).unwrap_or(Verdict::Pass));
    };
    Ok(Verdict::block(
        format!("{} would use DevSwarm's own queue, which can lose a message.", quoted(invocation)),
        format!(
            "use `{} send` with `--to ID` or `--to-primary`, or its `heartbeat --summary` for status.",
            launcher(ctx)
        ),
    ))
}
