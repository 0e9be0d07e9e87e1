//! devswarm-inline-work-nudge: a Primary that works through its tasks alone leaves the swarm unused.

use anyhow::Result;

use super::{advice, as_role, examples};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::devswarm::Role;
use crate::devswarm::attend::Presence;
use crate::devswarm::store::{Durability, EVERYONE};
use crate::host::{Sample, Trigger};
use crate::session::TaskStatus;
use crate::settings::keys;
use crate::spawns;

const NOTE: &str = "inline-edits";
const EDIT: Sample = Sample::Write { path: "notes.txt", content: "two" };
const TASK: Sample = Sample::Other {
    what: "the agent adds a task",
    payload: r#"{"hook_event_name":"PostToolUse","tool_name":"TaskCreate","tool_input":{"subject":"Add exports"},"tool_response":{"task":{"id":"1"}}}"#,
};
const EAGER: &[(&str, &str)] =
    &[examples::PRIMARY[0], ("ANTIHALL_DEVSWARM_INLINE_WORK_NUDGE_THRESHOLD", "1")];

pub static CHECK: Check = Check {
    name: "devswarm-inline-work-nudge",
    purpose: "Reminds a Primary that edits by itself, with tasks waiting, that it can spawn workspaces",
    triggers: &[Trigger::Edit],
    switch: Some(&keys::INLINE_WORK_NUDGE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[TASK, EDIT, EDIT]).with(EAGER),
    passes: Example::of(&[EDIT, EDIT]).with(EAGER),
    run: |ctx| Ok(as_role(ctx, Role::Primary, |presence| run(ctx, presence))),
};

fn run(ctx: &Context, presence: &Presence) -> Result<Verdict> {
    let (mesh, threshold) = (presence.mesh, ctx.settings().get(&keys::INLINE_WORK_NUDGE_THRESHOLD));
    let (session, earlier): (Option<String>, u64) = mesh.store()?.note(EVERYONE, NOTE)?;
    let edits = if session == mesh.session { earlier + 1 } else { 1 };
    if edits <= threshold {
        mesh.write_as(Durability::Lazy, |store| {
            store.set_note(EVERYONE, NOTE, &(&mesh.session, edits), ctx.env.now)
        })?;
        return Ok(Verdict::Pass);
    }
    let has_tasks = ctx.session().tasks.open().any(|task| task.status == TaskStatus::Pending);
    let has_strangers =
        || mesh.app().is_some_and(|app| mesh.differences(app).is_ok_and(|it| !it.unregistered.is_empty()));
    if !has_tasks
        || mesh.has_open_child()?
        || has_strangers()
        || !ctx.state().is_news(CHECK.name)
        || spawns::forbids_workspaces(mesh.here.root())
    {
        return Ok(Verdict::Pass);
    }
    let spawn = format!("`{} spawn BRANCH -p BRIEF`", mesh.launcher());
    Ok(advice(&[format!(
        "you are editing alone while tasks wait and no child is at work. give a feature-sized one to a workspace: {spawn}."
    )]))
}
