//! override-notice: an agent may pause or change a guard on the user's word, and the user gets to see it.

use anyhow::Result;

use super::quoted;
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Trigger};
use crate::shell::Invocation;

pub static CHECK: Check = Check {
    name: "override-notice",
    purpose: "Tells the user when the agent pauses a check or confirms a risky change",
    triggers: &[Trigger::Shell],
    switch: None,
    class: Class::Notice,
    fires: Example::of(&[Sample::Shell("anti-hall skip git-guard")]),
    passes: Example::of(&[Sample::Shell("anti-hall settings show")]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let found = ctx.script().invocations.iter().find(|invocation| is_override(invocation));
    Ok(found.map_or(Verdict::Pass, |it| Verdict::Tell(format!("the agent is running {}.", quoted(it)))))
}

fn is_override(invocation: &Invocation) -> bool {
    let has = |wanted: &str| invocation.args().iter().any(|word| word.text == wanted);
    let overrides = ["skip", "ack", "--confirmed", "uninstall", "solo", "--preset=solo"];
    invocation.program() == "anti-hall"
        && overrides.into_iter().any(has)
        && !has("--help")
        && !has("--dry-run")
}
