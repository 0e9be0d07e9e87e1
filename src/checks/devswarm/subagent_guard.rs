//! devswarm-subagent-mailbox-guard: a subagent shares its session's position, so what it acks the main thread
//! never sees.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::devswarm::invocation::Words;
use crate::host::{Sample, Trigger};
use crate::settings::keys;
use crate::text::is_one_of;

pub static CHECK: Check = Check {
    name: "devswarm-subagent-mailbox-guard",
    purpose: "Stops a subagent from consuming its workspace's mail or speaking for it",
    triggers: &[Trigger::Shell],
    switch: None,
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Other {
        what: "a subagent calls `anti-hall devswarm inbox ack`",
        payload: r#"{"hook_event_name":"PreToolUse","agent_id":"a1","tool_name":"Bash","tool_input":{"command":"anti-hall devswarm inbox ack"}}"#,
    }]),
    passes: Example::of(&[Sample::Shell("anti-hall devswarm inbox ack")]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    if ctx.event.agent.is_none() {
        return Ok(Verdict::Pass);
    }
    let found =
        ctx.script().invocations.iter().find(|it| Words::of_mesh(it).is_some_and(|words| is_owners(&words)));
    Ok(match found {
        Some(invocation) if !ctx.settings().get(&keys::ALLOW_SUBAGENT_MAILBOX) => Verdict::block(
            format!(
                "{} is for the main thread, which would miss what a subagent does to its mailbox.",
                quoted(invocation)
            ),
            "report to the main thread, and let it run this.",
        ),
        _ => Verdict::Pass,
    })
}

fn is_owners(words: &Words) -> bool {
    match words.verb() {
        ("inbox", "messages") => words.has("--ack --ack-as-owner"),
        ("inbox", verb) => {
            is_one_of(verb, "pull ack ack-primary read read-primary drain-primary-legacy tick")
        }
        ("mesh", "read") => !words.has("--peek --seq"),
        ("roster", _) => words.has("--ack"),
        (verb, _) => is_one_of(verb, "heartbeat register archive reap-orphans"),
    }
}
