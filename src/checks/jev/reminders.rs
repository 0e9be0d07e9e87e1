//! jev-reminders: a classifier that is paid for should be looked at now and then.

use anyhow::Result;

use crate::checks::{ATTENDED, Check, Class, Context, Example, Verdict};
use crate::devswarm;
use crate::host::{Role, Sample, Trigger};
use crate::jev::reminders;

pub static CHECK: Check = Check {
    name: "jev-reminders",
    purpose: "Tells the user of Jev, of its verdicts and of integrations that are due for review",
    triggers: &[Trigger::SessionStart],
    // Each of its three notices has its own.
    switch: None,
    class: Class::Notice,
    fires: Example::of(&[Sample::SessionStart]).with(ATTENDED),
    passes: Example::of(&[Sample::SessionStart, Sample::SessionStart]).with(ATTENDED),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    // A notice that nobody sees would be spent all the same.
    if ctx.event.role(ctx.env) != Role::Coordinator {
        return Ok(Verdict::Pass);
    }
    let lines =
        reminders::due(ctx.env, ctx.settings(), || ctx.devswarm_role() == Some(devswarm::Role::Child));
    Ok(if lines.is_empty() { Verdict::Pass } else { Verdict::Tell(lines.join("\n")) })
}
