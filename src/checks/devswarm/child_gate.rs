//! devswarm-child-gate: a child that goes idle in silence looks, to its parent, like one that is still working.

use anyhow::Result;

use super::gate::{self, Gate};
use super::{as_role, examples};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::devswarm::attend::Presence;
use crate::devswarm::holds::{Cause, Kind};
use crate::devswarm::store::Workspace;
use crate::devswarm::{Mesh, Role};
use crate::host::{Sample, Trigger};
use crate::os::{MINUTE, Millis};
use crate::settings::keys;

/// A turn that ends this soon after an empty tick was only that tick.
const TICK_TURN: Millis = 2 * MINUTE;
const STOP: Example = Example::of(&[Sample::Reply("That is all.")]).with(examples::CHILD);

pub static CHECK: Check = Check {
    name: "devswarm-child-gate",
    purpose: "Sends a child workspace back that stops with unread mail or without a report",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::CHILD_GATE.spec),
    class: Class::Ordinary,
    fires: STOP.after(examples::CHILD_WITH_MAIL),
    passes: STOP.after(examples::QUIET_CHILD),
    run: |ctx| Ok(as_role(ctx, Role::Child, |presence| run(ctx, presence))),
};

fn run(ctx: &Context, presence: &Presence) -> Result<Verdict> {
    let mesh = presence.mesh;
    // The remedies need a row.
    let row = presence
        .row
        .clone()
        .map_or_else(|| presence.attend(ctx.event.transcript.as_deref()).map(|it| it.0), Ok)?;
    if mesh.is_own_archived(&row) && ctx.settings().get(&keys::ARCHIVED_CHILD_STOP) {
        return Ok(Verdict::Pass);
    }
    let mail = gate::own_mail(mesh, &row)?.or_else(|| native_mail(ctx, mesh, &row));
    let causes = mail.into_iter().chain(silence(ctx, mesh, &row)).collect();
    let gate = Gate { check: &CHECK, cap: 2, last_word: "" };
    gate.judge(ctx, mesh, causes, gate::schedule_note(ctx, mesh, &row).as_slice())
}

fn native_mail(ctx: &Context, mesh: &Mesh, row: &Workspace) -> Option<Cause> {
    let waiting = ctx.settings().get(&keys::CHILD_GATE_STRICT).then(|| mesh.native_waiting(row).ok())??;
    (waiting > 0).then(|| Cause {
        kind: Kind::Unread,
        subject: String::new(),
        fact: format!("DevSwarm's own queue holds {waiting} for you."),
        remedy: format!("run `{} inbox pull {}`, then read your mail.", mesh.launcher(), row.id),
    })
}

fn silence(ctx: &Context, mesh: &Mesh, row: &Workspace) -> Option<Cause> {
    let began = Some(ctx.session().turn.began);
    let empty_tick = row.tick.filter(|tick| tick.unread == 0 && tick.at > ctx.env.now - TICK_TURN);
    (row.reported_at.max(empty_tick.map(|tick| tick.at)) < began).then(|| Cause {
        kind: Kind::Unreported,
        subject: String::new(),
        fact: "your parent has heard nothing from you in this turn.".to_owned(),
        remedy: format!(
            "run `{} heartbeat {} --summary 'what is done, and what is next'`.",
            mesh.launcher(),
            row.id
        ),
    })
}
