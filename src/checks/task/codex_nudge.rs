//! codex-nudge: a second model finds what the author's own review misses.

use anyhow::Result;

use super::EDIT;
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Sample, Trigger};
use crate::jev::integrations::CODEX_NUDGE_SUBSTANTIAL;
use crate::quota::Outage;
use crate::settings::keys;
use crate::text::list;

pub static CHECK: Check = Check {
    name: "codex-nudge",
    purpose: "Suggests a review by Codex after several edits of source files",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::CODEX_NUDGE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[EDIT, EDIT, EDIT, Sample::Reply("That is all.")])
        .after("mkdir ~/bin && ln -s /bin/sh ~/bin/codex"),
    passes: Example::of(&[EDIT, Sample::Reply("That is all.")]),
    run,
};

/// For the whole session.
const BUDGET: u8 = 2;

fn run(ctx: &Context) -> Result<Verdict> {
    let mut state = ctx.session();
    let work = &state.work;
    if ctx.event.host == Host::Codex
        || work.has_used_codex
        || work.codex_nudges >= BUDGET
        || work.code_edits < ctx.settings().get(&keys::CODEX_NUDGE_MIN)
    {
        return Ok(Verdict::Pass);
    }
    let files = list(&work.sources, 3);
    if ctx.env.which(Host::Codex.program()).is_none()
        || Outage::current(ctx.env).is_some()
        || !state.is_news(&format!("review {files}"))
    {
        return Ok(Verdict::Pass);
    }
    drop(state);
    let nudge = CHECK.advise(format!(
        "{files} changed with no second opinion. a review by `codex:codex-rescue` is optional."
    ));
    if ctx.jev_overrules(&CHECK, &CODEX_NUDGE_SUBSTANTIAL, &nudge, || [ctx.account_of_work()]) {
        return Ok(Verdict::Pass);
    }
    ctx.state().work.codex_nudges += 1;
    Ok(nudge)
}
