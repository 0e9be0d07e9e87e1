//! devswarm-child-drain: mail that arrives during a long turn is not left until its end.

use anyhow::Result;

use super::{advice, examples, mesh_for, or_tell, read_mail, unread_messages};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::devswarm::attend::Presence;
use crate::devswarm::inbox::Count;
use crate::devswarm::store::{Durability, Workspace};
use crate::devswarm::{Mesh, Role};
use crate::host::{Sample, Trigger};
use crate::os::{MINUTE, Millis};
use crate::settings::keys;

const REPEAT_AFTER: Millis = 10 * MINUTE;
const NOTE: &str = "told-of-mail";
const COMMAND: Example =
    Example::of(&[Sample::Ran { command: "ls", output: "notes.txt", exit_code: 0 }]).with(examples::CHILD);

pub static CHECK: Check = Check {
    name: "devswarm-child-drain",
    purpose: "Tells a child workspace of mail that arrives while it works",
    triggers: &[Trigger::AfterShell],
    switch: Some(&keys::CHILD_DRAIN.spec),
    class: Class::Ordinary,
    fires: COMMAND.after(examples::CHILD_WITH_MAIL),
    passes: COMMAND.after(examples::QUIET_CHILD),
    run: |ctx| Ok(or_tell(ctx, run(ctx))),
};

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(mesh) = mesh_for(ctx, Role::Child) else { return Ok(Verdict::Pass) };
    // This follows every command, and telling who the session is can take a reading of the app's database.
    if !mesh.store()?.may_have_unread_on(&mesh.here.mesh_id)? {
        return Ok(Verdict::Pass);
    }
    let Some(Presence { row: Some(row), .. }) = Presence::of(ctx.event, mesh, Role::Child)? else {
        return Ok(Verdict::Pass);
    };
    Ok(advice(notice(ctx, mesh, &row, mesh.count(&row)?, false)?.as_slice()))
}

/// The line about unread mail. Unless `is_new_turn`, the same count is repeated only after a while.
pub fn notice(
    ctx: &Context,
    mesh: &Mesh,
    row: &Workspace,
    count: Count,
    is_new_turn: bool,
) -> Result<Option<String>> {
    if count.unread() == 0 {
        return Ok(None);
    }
    let (told, now) = ((mesh.session.clone(), count.total, count.cursor), ctx.env.now);
    let (last, at): (_, Millis) = mesh.store()?.note(row.key, NOTE)?;
    if !is_new_turn && (told == last && now - at < REPEAT_AFTER || mesh.is_draining(row, count)?) {
        return Ok(None);
    }
    mesh.write_as(Durability::Lazy, |store| store.set_note(row.key, NOTE, &(&told, now), now))?;
    Ok(Some(format!("you have {}. {}", unread_messages(count.unread()), read_mail(mesh, row))))
}
