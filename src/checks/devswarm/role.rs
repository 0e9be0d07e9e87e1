//! devswarm-child-role: a session learns its place in the mesh when it starts, whichever that is.

use anyhow::Result;

use super::{advice, as_role, examples};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::devswarm::Role;
use crate::devswarm::attend::Presence;
use crate::devswarm::seat::{self, Seat};
use crate::handover::Shelf;
use crate::host::{Sample, Trigger};
use crate::settings::keys;
use crate::spawns;
use crate::text::excerpt;

pub static CHECK: Check = Check {
    name: "devswarm-child-role",
    purpose: "Registers a DevSwarm session, and tells it its role and how to be woken for mail",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::CHILD_ROLE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).with(examples::PRIMARY),
    passes: Example::of(&[Sample::SessionStart]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    Ok(match as_role(ctx, Role::Primary, |presence| greet(ctx, presence)) {
        Verdict::Pass => as_role(ctx, Role::Child, |presence| greet(ctx, presence)),
        verdict => verdict,
    })
}

fn greet(ctx: &Context, presence: &Presence) -> Result<Verdict> {
    let (row, seat) = presence.attend(ctx.event.transcript.as_deref())?;
    let (mesh, id) = (presence.mesh, &row.id);
    let run = mesh.launcher();
    if seat == Seat::Conflict {
        return Ok(advice(&[format!(
            "session {} is this project's Primary and is still running, so this one cannot send, ack, spawn or merge. \
             only if the user wants this session to lead, run `{run} primary takeover`.",
            seat::holder(Some(&row))
        )]));
    }
    if mesh.is_own_archived(&row) {
        return Ok(advice(&[format!(
            "this workspace, {id}, is archived. take on no new work, and schedule nothing."
        )]));
    }
    let mut lines = vec![format!(
        "you are {}, {id}. message other workspaces only with `{run} send`, never hivecontrol's message verbs or \
         SendMessage. read mail with its `inbox read-primary`, then run the ackCommand. the {} skill has the rest.",
        if row.is_primary { "the Primary" } else { "a child workspace" },
        ctx.event.host.skill("devswarm"),
    )];
    if !row.is_primary {
        lines.push(
            "ask your parent and not the human: `send --to-primary --question --message TEXT`. before you go idle, \
             report with `heartbeat --summary TEXT`. when the work is finished and committed, run `done`."
                .to_owned(),
        );
    } else if ctx.settings().get(&keys::DISPATCH_TIER_TEXT) && !spawns::forbids_workspaces(mesh.here.root()) {
        lines.push(
            "give work the size of a feature to a child workspace: `spawn BRANCH -p BRIEF`.".to_owned(),
        );
    }
    if seat == Seat::Adopt {
        let handover = Shelf::new(ctx.project(), ctx.event.session.as_deref(), ctx.env.now).to_resume();
        let path =
            handover.map(|it| format!(" its handover is {}.", excerpt(&it.path.to_string_lossy(), 300)));
        lines.push(format!(
            "you have adopted the seat, and the mail, of a session that closed.{}",
            path.unwrap_or_default()
        ));
    }
    lines.push(mesh.wake_directive(&run, id, !row.is_primary, ctx.event.host.program()));
    Ok(advice(&lines))
}
