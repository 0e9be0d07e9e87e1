//! session-end-mcp-reaper: a client that crashes leaves its MCP servers running.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Occasion, Sample, Trigger};
use crate::reaper::{Fate, Sweep};
use crate::settings::keys;
use crate::text::counted;

pub static CHECK: Check = Check {
    name: "session-end-mcp-reaper",
    purpose: "Logs orphaned MCP servers when a session ends, and ends them once the reaper is installed",
    triggers: &[Trigger::SessionEnd],
    switch: Some(&keys::SESSION_END_REAPER.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Other {
        what: "the user quits the client",
        payload: r#"{"hook_event_name":"SessionEnd","reason":"prompt_input_exit"}"#,
    }]),
    passes: Example::of(&[Sample::Other {
        what: "the user clears the session",
        payload: r#"{"hook_event_name":"SessionEnd","reason":"clear"}"#,
    }]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    if !matches!(ctx.event.occasion, Occasion::SessionEnd { is_exit: true }) || ctx.is_paused(&CHECK) {
        return Ok(Verdict::Pass);
    }
    let seen = Sweep::at_session_end(ctx.env, ctx.settings())?.run()?;
    let ended = seen.iter().filter(|it| matches!(it.action, Fate::Terminated | Fate::Killed)).count();
    Ok(Verdict::Record(format!("found {}, and ended {ended}", counted(seen.len(), "orphaned MCP server"))))
}
