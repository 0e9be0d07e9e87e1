//! How a check asks Jev, and the checks that exist only for it and for the judge.

mod observer;
mod reminders;
pub mod speculation_judge;

use super::{Check, Class, Context, Verdict};
use crate::host::transcript::{self, Entry};
use crate::jev::integrations::Effect;
use crate::jev::{Integration, Jev, Mode, Outcome};
use crate::text::counted;

pub static CHECKS: &[&Check] = &[&observer::CHECK, &reminders::CHECK];

const TAIL_BYTES: u64 = 1 << 20;

impl Context<'_> {
    pub fn jev(&self) -> Jev<'_> {
        Jev {
            env: self.env,
            settings: self.settings(),
            cwd: &self.event.cwd,
            session: self.event.session.as_deref(),
        }
    }

    /// Whether Jev overrules the rule on `verdict`, which the row either lifts or adds. `texts` is called only if
    /// they are to be sent. The session must not be borrowed, since its lock is let go during the wait.
    pub fn jev_overrules<T: IntoIterator<Item = String>>(
        &self,
        check: &Check,
        row: &Integration,
        verdict: &Verdict,
        texts: impl FnOnce() -> T,
    ) -> bool {
        let (jev, base) = (self.jev(), row.effect == Effect::Relax);
        // No model may lift what protects the user's work, whatever a row says.
        if base && check.class == Class::Safety || jev.mode(row) == Mode::Off {
            return false;
        }
        if self.is_paused(check) {
            jev.settle(row, || Some(Outcome::UserOverride));
            return false;
        }
        if !self.would_be_heard(check, verdict) {
            return false;
        }
        let texts: Vec<_> = texts().into_iter().filter(|text| !text.trim().is_empty()).collect();
        let decide = || jev.overrules(row, base, &texts);
        !texts.is_empty() && if jev.waits(row, base) { self.without_lock(decide) } else { decide() }
    }

    /// A block that the Stop policy would hold back is not worth a call.
    fn would_be_heard(&self, check: &Check, verdict: &Verdict) -> bool {
        let (Some(stop), Verdict::Block(block)) = (self.event.stop(), verdict) else { return true };
        let mut state = self.state();
        let (turn, signature) = (state.turn.number, block.signature(check));
        let is_spent =
            block.terms.budget.is_some_and(|budget| *state.stops.spent(check.name, turn) >= budget);
        let chain = state.stops.chain(self.event.agent.as_deref());
        if !stop.is_continuation {
            chain.restart();
        }
        !is_spent && chain.admits(check.name, signature) && !state.stops.is_acknowledged(signature)
    }

    /// The latest entries of the main thread's transcript.
    pub(super) fn recent_entries(&self) -> Vec<Entry> {
        let entries =
            self.event.transcript.as_deref().map(|path| transcript::tail(self.event.host, path, TAIL_BYTES));
        entries.unwrap_or_default()
    }

    /// What was asked for and what was done about it, as a classifier reads it.
    pub(super) fn account_of_work(&self) -> String {
        let entries = self.recent_entries();
        let state = self.state();
        let changes = counted(usize::try_from(state.work.actions).unwrap_or(usize::MAX), "change");
        let (files, reply) = (state.work.sources.join(", "), self.reply());
        format!("{changes} to: {files}\n\nrequest: {}\n\nclosing message: {reply}", last_prompt(&entries))
    }
}

fn last_prompt(entries: &[Entry]) -> &str {
    let prompt = entries.iter().rev().find_map(|entry| match entry {
        Entry::Prompt(text) => Some(text.as_str()),
        _ => None,
    });
    prompt.unwrap_or_default()
}
