//! stale-agent-stop-note: an agent that was given more work after its report is not idle.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Tool, Trigger};
use crate::settings::keys;
use crate::text::local_time;

const REPORT: Sample = Sample::Other {
    what: "an agent reports",
    payload: r#"{"hook_event_name":"PostToolUse","tool_name":"Agent","tool_input":{"description":"Count files"},
                 "tool_response":{"status":"completed","agentId":"a1"}}"#,
};
const MESSAGE: Sample = Sample::Other {
    what: "it is sent a message",
    payload: r#"{"hook_event_name":"PostToolUse","tool_name":"SendMessage","tool_input":{"to":"a1"}}"#,
};
const STOP: Sample = Sample::Other {
    what: "the agent stops it",
    payload: r#"{"hook_event_name":"PreToolUse","tool_name":"TaskStop","tool_input":{"task_id":"a1"}}"#,
};

pub static CHECK: Check = Check {
    name: "stale-agent-stop-note",
    purpose: "Says when an agent that is being stopped was given more work after its last report",
    triggers: &[Trigger::StopAgent],
    switch: Some(&keys::STALE_AGENT_STOP_NOTE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[REPORT, MESSAGE, STOP]),
    passes: Example::of(&[REPORT, STOP]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(Tool::StopAgent(name)) = ctx.event.tool() else { return Ok(Verdict::Pass) };
    let session = ctx.session();
    let note = session.agents.find(name).and_then(|agent| {
        let reported = agent.reported?;
        let woken = agent.messaged.max(Some(agent.started)).filter(|&woken| woken > reported)?;
        Some(format!(
            "{} last reported at {} and was messaged or resumed at {}, so it may be working. \
             check what it has left unfinished.",
            super::label(agent),
            local_time(reported, "%H:%M:%S"),
            local_time(woken, "%H:%M:%S"),
        ))
    });
    Ok(note.map_or(Verdict::Pass, |note| CHECK.advise(note)))
}
