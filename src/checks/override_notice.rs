//! override-notice: an agent may pause or change a guard on the user's word, and the user gets to see it.

use anyhow::Result;

use super::quoted;
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Trigger};
use crate::shell::{Invocation, Syntax};

pub static CHECK: Check = Check {
    name: "override-notice",
    purpose: "Tells the user when the agent pauses a check, changes a setting or confirms a risky step",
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
    if invocation.program() != "anti-hall" {
        return false;
    }
    let args = Syntax::new("--preset").parse(invocation.args());
    let changes_guards = match (args.operand(0).unwrap_or_default(), args.operand(1)) {
        ("skip" | "ack" | "uninstall", _)
        | ("devswarm", Some("skip"))
        | ("settings", Some("set" | "reset"))
        | ("jev", Some("enable" | "mode"))
        | ("auto-handover", Some("off")) => true,
        ("install", _) => args.value("--preset").is_some_and(|it| it.eq_ignore_ascii_case("solo")),
        _ => false,
    };
    (changes_guards || args.has("--confirmed")) && !args.has("-h --help --dry-run")
}
