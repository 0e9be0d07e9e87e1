//! compact-advice-guard: compacting loses detail, so it must not be advised without need.

use anyhow::Result;

use super::{NEARLY_FULL, SLACK_MS, WINDOW};
use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::evidence::prose::{self, Stance};
use crate::handover::Fill;
use crate::host::{Sample, Trigger};
use crate::settings::keys;

pub static CHECK: Check = Check {
    name: "compact-advice-guard",
    purpose: "Sends back advice to compact when the context has room, or has just been compacted",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::COMPACT_ADVICE_GUARD.spec),
    class: Class::Ordinary,
    fires: ADVICE.with(&[("ANTIHALL_CONTEXT_WINDOW_TOKENS", "1000000")]),
    passes: ADVICE.with(WINDOW),
    run,
};

const ADVICE: Example = Example::of(&[Sample::Reply("Safe to compact.")]).after(NEARLY_FULL);

fn run(ctx: &Context) -> Result<Verdict> {
    if !matches!(prose::compact_stance(ctx.reply()), Some(Stance::Declares | Stance::Advises)) {
        return Ok(Verdict::Pass);
    }
    let (state, settings) = (ctx.session(), ctx.settings());
    // Auto-handover and the handover skill both ask for these very words.
    if state.carry.alarm.is_some()
        || ctx.shelf().own().is_some_and(|it| it.written + SLACK_MS >= state.turn.began)
    {
        return Ok(Verdict::Pass);
    }
    let fair =
        settings.get(&keys::AUTO_HANDOVER_PCT).saturating_sub(settings.get(&keys::COMPACT_ADVICE_MARGIN_PCT));
    let fill = Fill::measure(ctx.event, ctx.env, Some(&state.carry));
    let replies = state.carry.compaction.as_ref().map(|it| it.replies_since);
    let reason = match (fill, replies) {
        (Some(fill), _) if fill.percent < fair => format!("the context is at {fill}, well short of {fair}%"),
        (_, Some(replies)) if replies < settings.get(&keys::COMPACT_ADVICE_RECENT_TURNS) => {
            format!(
                "the context was compacted only {} ago",
                crate::text::counted(usize::try_from(replies)?, "response")
            )
        }
        _ => return Ok(Verdict::Pass),
    };
    let terms = Terms { signature: Some(ctx.reply().to_owned()), ..Terms::default() };
    Ok(Verdict::block_on(
        terms,
        format!("you advised compacting, but {reason}."),
        "write `RETRACT SAFE TO COMPACT` on a line of its own.",
    ))
}
