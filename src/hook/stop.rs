//! The Stop policy. Neither client ends a loop of blocks, so this does.

use anyhow::{Context as _, Result, ensure};

use super::log::{self, Action};
use super::{Fate, Finding};
use crate::checks::{self, Block, Check, Context, Verdict};
use crate::os::Env;
use crate::session::{Deferred, Session};
use crate::settings::{Settings, keys};

fn block_of(finding: &Finding) -> Option<&Block> {
    match &finding.verdict {
        Ok(Verdict::Block(block)) if finding.fate == Fate::Heard => Some(block),
        _ => None,
    }
}

/// Holds back each block that would repeat itself, and the advice that has no block to ride on.
pub fn restrain(ctx: &Context, findings: &mut [Finding]) {
    let Some(stop) = ctx.event.stop() else { return };
    let agent = ctx.event.agent.as_deref();
    let mut state = ctx.state();
    let turn = state.turn.number;
    let stops = &mut state.stops;
    if !stop.is_continuation
        && let Some(chain) = stops.known_chain(agent)
    {
        chain.restart();
    }

    let mut speakers = Vec::new();
    for finding in findings.iter_mut() {
        let Some(block) = block_of(finding) else { continue };
        let (name, signature) = (finding.check.name, block.signature(finding.check));
        let is_acknowledged = stops.is_acknowledged(signature) && ctx.settings().get(&keys::STOP_ACK);
        let is_spent = block.terms.budget.is_some_and(|budget| *stops.spent(name, turn) >= budget);
        if is_acknowledged || is_spent {
            finding.fate = Fate::Held;
        } else if stops.chain(agent).admits(name, signature) {
            *stops.spent(name, turn) += 1;
            speakers.push((name, signature));
        } else {
            finding.fate = Fate::Ignored;
        }
    }
    let mut is_blocking = !speakers.is_empty();
    if is_blocking {
        stops.chain(agent).add_block(speakers.into_iter());
    }
    drop(state);

    // A block that cannot be counted could repeat for ever.
    is_blocking &= !is_blocking || ctx.save().is_ok();
    for finding in findings.iter_mut().filter(|it| it.fate == Fate::Heard && !is_blocking) {
        match &finding.verdict {
            Ok(Verdict::Block(_)) => finding.fate = Fate::Ignored,
            Ok(Verdict::Advise(text)) => {
                let deferred = &mut ctx.state().stops.deferred;
                deferred.retain(|waiting| waiting.check != finding.check.name);
                deferred.push(Deferred { check: finding.check.name.to_owned(), text: text.clone() });
                finding.fate = Fate::Held;
            }
            _ => {}
        }
    }
}

/// The advice that was held back at the end of the last turn.
pub fn deferred(ctx: &Context) -> Vec<Finding> {
    let waiting = ctx.state().stops.deferred.drain();
    let finding = |it: Deferred| {
        Some(Finding {
            check: checks::find(&it.check)?,
            verdict: Ok(Verdict::Advise(it.text)),
            fate: Fate::Heard,
        })
    };
    waiting.into_iter().filter_map(finding).collect()
}

/// Keeps one cause quiet for the rest of the session in which it last blocked.
pub fn acknowledge(env: &Env, check: &Check, signature: &str) -> Result<()> {
    ensure!(Settings::load(env).get(&keys::STOP_ACK), "guards.stopAck is off");
    let is_it = |it: &log::Decision| {
        it.action == Action::Blocked
            && it.event.ends_with("Stop")
            && it.check == check.name
            && it.signature == signature
    };
    let decision = log::read(env)?.into_iter().rfind(is_it).with_context(|| {
        format!(
            "{} has not blocked the end of a turn with the signature {signature:?}; copy it from the message",
            check.name
        )
    })?;
    let mut session = Session::open(env, decision.session.as_deref());
    session.state.stops.acknowledge(u64::from_str_radix(signature, 16)?);
    session.save()
}
