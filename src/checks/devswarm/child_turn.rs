//! devswarm-child-turn: each prompt shows that a child is alive, and shows the child its mail.

use anyhow::Result;

use super::{advice, as_role, child_drain, examples};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::devswarm::attend::Presence;
use crate::devswarm::lifecycle::plan::Plan;
use crate::devswarm::send::ARCHIVE_REQUEST_MARK;
use crate::devswarm::store::{Filter, Workspace};
use crate::devswarm::{Mesh, Role};
use crate::host::{Host, Sample, Trigger};
use crate::settings::keys;

const TURN: Example = Example::of(&[Sample::Prompt("go on")]).with(examples::CHILD);

pub static CHECK: Check = Check {
    name: "devswarm-child-turn",
    purpose: "Records that a child workspace is alive, and tells it of unread mail",
    triggers: &[Trigger::Prompt],
    switch: Some(&keys::CHILD_TURN.spec),
    class: Class::Ordinary,
    fires: TURN.after(examples::CHILD_WITH_MAIL),
    passes: TURN.after(examples::QUIET_CHILD),
    run: |ctx| Ok(as_role(ctx, Role::Child, |presence| run(ctx, presence))),
};

fn run(ctx: &Context, presence: &Presence) -> Result<Verdict> {
    let (mesh, (row, _)) = (presence.mesh, presence.attend(ctx.event.transcript.as_deref())?);
    let mut lines = Vec::new();
    let is_archived = mesh.is_own_archived(&row);
    if is_archived && ctx.settings().get(&keys::ARCHIVED_CHILD_STOP) && ctx.state().is_news(CHECK.name) {
        let cron =
            if ctx.event.host == Host::Claude { ", delete your mailbox job with CronDelete" } else { "" };
        lines.push(format!("this workspace has been archived. write a handover{cron}, and stop."));
    }
    let count = mesh.count(&row)?;
    lines.extend(child_drain::notice(ctx, mesh, &row, count, true)?);
    let is_request = |body: &str| body.starts_with(ARCHIVE_REQUEST_MARK);
    let filter =
        Filter { after_index: count.cursor, limit: 1, body_matches: Some(&is_request), ..Filter::default() };
    if count.unread() > 0 && !mesh.store()?.messages(row.key, &filter)?.0.is_empty() {
        lines.push(
            "the Primary asks for this workspace to be archived. ask your user before you do that."
                .to_owned(),
        );
    }
    if !is_archived && ctx.settings().get(&keys::PLAN_TRACKING) {
        lines.extend(plan_note(ctx, mesh, &row)?);
    }
    Ok(advice(&lines))
}

/// How to report on a plan, or to write one, said once in a session.
fn plan_note(ctx: &Context, mesh: &Mesh, row: &Workspace) -> Result<Option<String>> {
    let note = match Plan::of(mesh.store()?, row)? {
        Some(_) if ctx.state().is_news("devswarm: plan") => {
            "your plan is tracked (`RUN plan show`). report each step with `RUN heartbeat --step N --status \
             doing|done|blocked`, and extra work that the user asks for with `RUN scope add --glob G --note TEXT`."
        }
        None if ctx.settings().get(&keys::PLAN_REQUIRED) && ctx.state().is_news("devswarm: no plan") => {
            "you have no plan. before you start, run `RUN plan set --steps '1. first 2. second'`."
        }
        _ => return Ok(None),
    };
    Ok(Some(note.replace("RUN", &mesh.launcher())))
}
