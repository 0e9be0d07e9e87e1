//! The state of one session.

use serde::{Deserialize, Serialize};

use super::ring::Ring;
use crate::text::fingerprint;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Fingerprints of what has been said already.
    said: Ring<u64, 64>,
}

impl State {
    /// Whether `topic` has not come up yet in this session. Asking marks it as said.
    pub fn is_news(&mut self, topic: &str) -> bool {
        self.said.insert(fingerprint(topic))
    }
}
