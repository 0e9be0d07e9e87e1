//! How full a session's context is, measured against the point where its client compacts.

use crate::host::{self, Event};
use crate::os::{Env, MINUTE, Millis};
use crate::session::Carry;
use crate::usage;

const READING_KEEPS_MS: Millis = 10 * MINUTE;
/// Up to this size a client compacts at the size that it reports. Above it, it may compact far sooner.
const TRUSTED_SIZE: u64 = 200_000;
const GUESS_FOR_LARGER: u64 = 400_000;

#[derive(Clone, Copy, Debug)]
pub struct Fill {
    pub percent: u64,
    pub tokens: Option<u64>,
    /// The point of compaction is not known, and the percentage rests on a guess at it.
    pub is_guess: bool,
}

impl Fill {
    /// `None` before the first response, and between a compaction and the next one. `carry` supplies what this
    /// event's payload leaves out.
    pub fn measure(event: &Event, env: &Env, carry: Option<&Carry>) -> Option<Self> {
        let last = event.transcript.as_deref().and_then(|path| host::last_usage(event.host, path));
        let counted = last.as_ref().and_then(|last| {
            let tokens = last.tokens?;
            let size = event.window_size.or_else(|| carry?.window_size);
            let known = last
                .window
                .or_else(|| env.var("ANTIHALL_CONTEXT_WINDOW_TOKENS")?.trim().parse().ok())
                .or_else(|| usage::compaction_point(env, last.model.as_deref()?))
                .or(size.filter(|&size| size <= TRUSTED_SIZE))
                .filter(|&window| window > 0);
            let guess =
                if size.max(Some(tokens)) > Some(TRUSTED_SIZE) { GUESS_FOR_LARGER } else { TRUSTED_SIZE };
            Some(Self {
                percent: tokens.saturating_mul(100) / known.unwrap_or(guess),
                tokens: Some(tokens),
                is_guess: known.is_none(),
            })
        });

        // The statusline's figure is the client's own, but is drawn a moment after the response that moved it.
        let is_current = |reading: &usage::Reading| {
            let is_outdated = last.as_ref().is_some_and(|last| {
                last.at > reading.at && (last.tokens.is_none() || last.tokens != reading.tokens)
            });
            (0..READING_KEEPS_MS).contains(&(env.now - reading.at)) && !is_outdated
        };
        let reading =
            event.session.as_deref().and_then(|session| usage::reading(env, session)).filter(is_current);
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
        reading.map(|it| Self { percent: it.percent as u64, tokens: it.tokens, is_guess: false }).or(counted)
    }
}

impl std::fmt::Display for Fill {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}{}%", if self.is_guess { "about " } else { "" }, self.percent)?;
        self.tokens.map_or(Ok(()), |tokens| write!(out, " ({}k tokens)", tokens / 1000))
    }
}
