//! The checks that carry a session across compaction.

pub mod auto_handover;
pub mod compact_advice;
pub mod resume;
pub mod snapshot;

use super::Context;
use crate::handover::Shelf;
use crate::os::Millis;

/// File times are coarser than the clock.
pub(super) const SLACK_MS: Millis = 1000;

impl Context<'_> {
    pub(super) fn shelf(&self) -> Shelf {
        Shelf::new(self.project(), self.event.session.as_deref(), self.env.now)
    }
}

/// Prepares an example whose context holds 190,000 tokens.
const NEARLY_FULL: &str =
    r#"echo '{"type":"assistant","message":{"usage":{"input_tokens":190000}}}' > ~/transcript.jsonl"#;
const WINDOW: &[(&str, &str)] = &[("ANTIHALL_CONTEXT_WINDOW_TOKENS", "200000")];
