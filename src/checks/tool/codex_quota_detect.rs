//! codex-quota-detect: once Codex has refused one session, no other wastes a review on it.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Tool, Trigger};
use crate::quota::Outage;
use crate::settings::keys;

pub static CHECK: Check = Check {
    name: "codex-quota-detect",
    purpose: "Records that Codex is out of quota, for every session",
    triggers: &[Trigger::AfterSpawn],
    switch: Some(&keys::CODEX_QUOTA_DETECT.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Other {
        what: "`codex:codex-rescue` answers \"Quota exceeded\"",
        payload: r#"{"hook_event_name":"PostToolUse","tool_name":"Agent",
                     "tool_input":{"subagent_type":"codex:codex-rescue"},"tool_response":"Quota exceeded"}"#,
    }]),
    passes: Example::of(&[Sample::Other {
        what: "it answers \"The client retries when the rate limit is hit\"",
        payload: r#"{"hook_event_name":"PostToolUse","tool_name":"Agent",
                     "tool_input":{"subagent_type":"codex:codex-rescue"},
                     "tool_response":"The client retries when the rate limit is hit"}"#,
    }]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let (Some(Tool::Spawn(spawn)), Some(outcome)) = (ctx.event.tool(), ctx.event.outcome()) else {
        return Ok(Verdict::Pass);
    };
    if spawn.agent_type.as_deref() != Some("codex:codex-rescue") {
        return Ok(Verdict::Pass);
    }
    let Some(outage) = Outage::in_answer(&outcome.output, ctx.env).or_else(|| Outage::in_job_logs(ctx.env))
    else {
        return Ok(Verdict::Pass);
    };
    // This session can be told even if the others cannot.
    if !ctx.is_paused(&CHECK) {
        outage.record(ctx.env).ok();
    }
    let until = crate::text::local_time(outage.until, "%Y-%m-%d %H:%M");
    Ok(CHECK.advise(format!("Codex is out of quota until {until}. review with sonnet until then.")))
}
