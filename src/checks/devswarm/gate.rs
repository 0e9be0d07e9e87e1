//! What the two Stop gates share.

use anyhow::Result;

use super::{advice, read_mail, unread_messages};
use crate::checks::{Check, Context, Terms, Verdict};
use crate::devswarm::holds::{Cause, Kind};
use crate::devswarm::store::Workspace;
use crate::devswarm::{self, Mesh};
use crate::host::Host;
use crate::os::MINUTE;
use crate::settings::keys;

const SHOWN_CAUSES: usize = 6;

/// Unread mail of the session's own, unless it has just read all of it and is only yet to ack.
pub fn own_mail(mesh: &Mesh, row: &Workspace) -> Result<Option<Cause>> {
    let count = mesh.count(row)?;
    Ok((count.unread() > 0 && !mesh.is_draining(row, count)?).then(|| Cause {
        kind: Kind::Unread,
        subject: count.total.to_string(),
        fact: format!("you have {}.", unread_messages(count.unread())),
        remedy: read_mail(mesh, row),
    }))
}

/// A turn that a block has already continued is let end, so that the gates cannot loop.
pub fn may_block(ctx: &Context, check: &Check) -> bool {
    ctx.event.stop().is_some_and(|stop| !stop.is_continuation) && !ctx.is_paused(check)
}

pub struct Gate<'a> {
    pub check: &'a Check,
    pub cap: u64,
    /// What the last block adds.
    pub last_word: &'a str,
}

impl Gate<'_> {
    /// Blocks on the causes that have budget left. The `notes` ride on a block, or wait for the next prompt.
    pub fn judge(&self, ctx: &Context, mesh: &Mesh, causes: Vec<Cause>, notes: &[String]) -> Result<Verdict> {
        let cap = if may_block(ctx, self.check) { self.cap } else { 0 };
        let Some(hold) = mesh.hold(causes, cap)? else { return Ok(advice(notes)) };
        let shown = &hold.causes[..hold.causes.len().min(SHOWN_CAUSES)];
        let mut facts: Vec<_> = shown.iter().map(|cause| cause.fact.clone()).collect();
        facts.extend(
            (hold.causes.len() > shown.len())
                .then(|| format!("and {} more.", hold.causes.len() - shown.len())),
        );
        let mut remedies: Vec<&str> = Vec::new();
        for remedy in shown.iter().map(|cause| &cause.remedy).chain(notes) {
            if !remedies.contains(&remedy.as_str()) {
                remedies.push(remedy);
            }
        }
        remedies.extend(hold.is_last.then_some(self.last_word).filter(|word| !word.is_empty()));
        // The budget is kept here, so each block is a new one to the Stop policy.
        let terms = Terms { signature: Some(hold.serial.to_string()), ..Terms::default() };
        Ok(Verdict::block_on(terms, facts.join("\n"), remedies.join("\n")))
    }
}

/// Claude Code forgets its scheduled jobs when it restarts, which shows only in the ticks ending.
pub fn schedule_note(ctx: &Context, mesh: &Mesh, row: &Workspace) -> Option<String> {
    let minutes = ctx.settings().get(&keys::CRON_MISSING_WARN_MIN);
    let started = ctx.state().started;
    let last = row.tick.map(|tick| tick.at).max(started).max(row.registered_at);
    let is_missing = ctx.event.host == Host::Claude && last < Some(devswarm::ago(ctx.env, minutes, MINUTE));
    (is_missing && ctx.state().is_news("devswarm: no tick")).then(|| {
        let directive =
            mesh.wake_directive(&mesh.launcher(), &row.id, !row.is_primary, Host::Claude.program());
        format!("no mailbox tick has run for {minutes} minutes. {directive}")
    })
}
