//! How much the session has changed, and when.

use serde::{Deserialize, Serialize};

use super::act::Act;
use super::ledger::Origin;
use super::ring::Ring;
use crate::os::Millis;

/// Entries without a timestamp are numbered from zero, and stay far below any real time.
const EARLIEST_REAL_TIME: Millis = 1_000_000_000_000;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// Edits, and commands that change files. Exact while it is small, which is when it matters.
    pub actions: u64,
    pub code_edits: u64,
    /// The latest source files that were edited.
    pub sources: Ring<String, 12>,
    /// When the agent was last seen to write a progress file.
    pub progress_written: Millis,
    /// Another model's review has been asked for.
    pub has_used_codex: bool,
    pub codex_nudges: u8,
    last_at: Millis,
    counted: Ring<u64, 48>,
}

impl Work {
    /// When the latest action was, if that is known.
    pub fn last(&self) -> Option<Millis> {
        Some(self.last_at).filter(|&at| at >= EARLIEST_REAL_TIME)
    }

    pub(super) fn times(&mut self) -> [&mut Millis; 2] {
        [&mut self.last_at, &mut self.progress_written]
    }

    pub(super) fn record(&mut self, act: &Act, origin: &Origin) {
        if act.writes.iter().any(|write| write.path.contains("/.anti-hall/progress/")) {
            self.progress_written = self.progress_written.max(origin.at);
        }
        if !act.is_work || origin.call != 0 && !self.counted.insert(origin.call) {
            return;
        }
        self.actions += 1;
        self.last_at = self.last_at.max(origin.at);
        if let Some(edit) = &act.change {
            self.code_edits += 1;
            self.sources.insert(edit.path.clone());
        }
    }
}
