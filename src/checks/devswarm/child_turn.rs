//! devswarm-child-turn: each prompt shows that a child is alive, and shows the child its mail.

use anyhow::Result;

use super::{advice, as_role, child_drain, examples};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::devswarm::Role;
use crate::devswarm::attend::Presence;
use crate::devswarm::send::ARCHIVE_REQUEST_MARK;
use crate::devswarm::store::Filter;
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
    let (mesh, (row, _)) = (&presence.mesh, presence.attend(ctx.event.transcript.as_deref())?);
    let mut lines = Vec::new();
    if mesh.is_archived(&row)
        && ctx.settings().get(&keys::ARCHIVED_CHILD_STOP)
        && ctx.state().is_news(CHECK.name)
    {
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
    Ok(advice(&lines))
}
