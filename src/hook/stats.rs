//! How often each check fired and helped, worked out from the decision log.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::log::{self, Action};
use crate::os::{Env, Millis};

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

/// The part of a decision that is counted.
#[derive(Deserialize)]
struct Counted<'a> {
    at: Millis,
    #[serde(borrow)]
    session: Option<Cow<'a, str>>,
    check: &'a str,
    action: Action,
    bytes: usize,
    signature: &'a str,
}

/// The decisions from `start` on, by check.
pub fn tally(env: &Env, start: Millis) -> Result<BTreeMap<String, Tally>> {
    let mut tallies = BTreeMap::<String, Tally>::new();
    let (hasher, mut later_causes) = (RandomState::new(), HashSet::new());
    log::visit_newest_first(env, |line| {
        if let Some(decision) = serde_json::from_str::<Counted>(line).ok().filter(|it| it.at >= start) {
            let cause = hasher.hash_one((&decision.session, decision.signature));
            tallies.entry(decision.check.to_owned()).or_default().add(&decision, later_causes.insert(cause));
        }
        ControlFlow::Continue(())
    })?;
    Ok(tallies)
}

impl Tally {
    fn add(&mut self, decision: &Counted, is_last_of_its_cause: bool) {
        self.bytes += decision.bytes;
        match decision.action {
            Action::Blocked => {
                self.fired += 1;
                self.blocked += 1;
                self.obeyed += usize::from(is_last_of_its_cause);
            }
            Action::Advised | Action::Told | Action::Recorded => self.fired += 1,
            Action::Skipped => self.skipped += 1,
            Action::Failed => self.failed += 1,
            Action::Deferred | Action::Ignored => {}
        }
    }
}
