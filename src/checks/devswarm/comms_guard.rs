//! devswarm-comms-guard: `SendMessage` reaches only a running session and leaves no record, so it is no way to
//! reach a workspace.

use anyhow::Result;

use super::{examples, is_active, launcher};
use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::devswarm::Sessions;
use crate::host::{Sample, Tool, Trigger};
use crate::os::paths;
use crate::settings::keys;

const MESSAGE: Example = Example::of(&[Sample::Other {
    what: "the agent uses SendMessage on the session `worker`",
    payload: r#"{"hook_event_name":"PreToolUse","tool_name":"SendMessage","tool_input":{"to":"worker"}}"#,
}])
.with(examples::PRIMARY);

pub static CHECK: Check = Check {
    name: "devswarm-comms-guard",
    purpose: "Stops SendMessage to a session in a DevSwarm workspace",
    triggers: &[Trigger::MessageAgent],
    switch: Some(&keys::COMMS_GUARD.spec),
    class: Class::Ordinary,
    fires: MESSAGE.after(
        r#"mkdir -p ~/.claude/sessions && echo "{\"name\":\"worker\",\"cwd\":\"$HOME/.devswarm/repos/0/a\"}" > ~/.claude/sessions/1.json"#,
    ),
    passes: MESSAGE,
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(Tool::MessageAgent(target)) = ctx.event.tool().filter(|_| is_active(ctx)) else {
        return Ok(Verdict::Pass);
    };
    let target = target.trim();
    let name = target
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['))
        .map_or(target, |(name, _)| name.trim_end());
    let (sessions, workspaces) = (Sessions::new(ctx.env), paths::real(&ctx.env.home.join(".devswarm/repos")));
    let named = sessions
        .files()
        .unwrap_or_default()
        .iter()
        .filter(|file| file.name.as_deref() == Some(name) || file.session_id == name);
    if name.is_empty()
        || !named.filter_map(|file| file.cwd.as_ref()).any(|cwd| paths::real(cwd).starts_with(&workspaces))
    {
        return Ok(Verdict::Pass);
    }
    Ok(Verdict::block(
        format!("{} is a DevSwarm workspace, and would lose this message if it has closed.", quoted(&name)),
        format!("use `{} send --to ID`; its `roster` has the ids.", launcher(ctx)),
    ))
}
