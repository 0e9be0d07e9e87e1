//! How often each check fired and helped, worked out from the decision log.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::log::{Action, Decision};

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    /// Every time that it spoke or wrote, blocks included.
    pub fired: usize,
    pub blocked: usize,
    /// Blocks whose cause did not come up again in that session.
    pub obeyed: usize,
    pub skipped: usize,
    pub failed: usize,
    /// What the model was sent.
    pub bytes: usize,
}

/// By check. `decisions` are oldest first.
pub fn tally(decisions: &[Decision]) -> BTreeMap<&str, Tally> {
    let mut tallies = BTreeMap::<_, Tally>::new();
    let mut later = HashSet::new();
    for decision in decisions.iter().rev() {
        let tally = tallies.entry(decision.check.as_str()).or_default();
        let is_last_of_its_cause = later.insert((&decision.session, &decision.signature));
        tally.bytes += decision.bytes;
        match decision.action {
            Action::Blocked => {
                tally.fired += 1;
                tally.blocked += 1;
                tally.obeyed += usize::from(is_last_of_its_cause);
            }
            Action::Advised | Action::Told | Action::Recorded => tally.fired += 1,
            Action::Skipped => tally.skipped += 1,
            Action::Failed => tally.failed += 1,
            Action::Deferred | Action::Ignored => {}
        }
    }
    tallies
}
