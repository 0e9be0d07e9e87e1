//! What the Stop policy remembers, so that no check can hold a turn open for ever.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ring::Ring;

/// After this many blocks in a row, the turn ends whatever is wrong.
const LONGEST_CHAIN: u8 = 2;
const TURNS_PER_REFILL: u32 = 10;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stops {
    chains: Ring<Chain, 16>,
    /// Blocks by each check since the last refill.
    spent: BTreeMap<String, u32>,
    refilled_at_turn: u32,
    /// The signatures that the user has called false alarms.
    acknowledged: Ring<u64, 32>,
    /// Advice that waits for the next prompt, since saying it at Stop would continue the turn.
    pub deferred: Ring<Deferred, 4>,
    pub(super) said_this_turn: Ring<u64, 24>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Deferred {
    pub check: String,
    pub text: String,
}

/// One agent's attempts to end its turn.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Chain {
    agent: Option<String>,
    blocks: u8,
    /// The checks that have blocked in this chain.
    heard: Vec<String>,
    /// The signature of each check's latest block, which outlasts the chain.
    signatures: BTreeMap<String, u64>,
}

impl Chain {
    pub fn restart(&mut self) {
        self.blocks = 0;
        self.heard.clear();
    }

    pub fn admits(&self, check: &str, signature: u64) -> bool {
        self.blocks < LONGEST_CHAIN
            && !self.heard.iter().any(|heard| heard == check)
            && self.signatures.get(check) != Some(&signature)
    }

    /// Counts one block, for all of the checks that speak in it.
    pub fn add_block<'a>(&mut self, speakers: impl Iterator<Item = (&'a str, u64)>) {
        self.blocks += 1;
        for (check, signature) in speakers {
            self.heard.push(check.to_owned());
            self.signatures.insert(check.to_owned(), signature);
        }
    }
}

impl Stops {
    pub fn known_chain(&mut self, agent: Option<&str>) -> Option<&mut Chain> {
        self.chains.iter_mut().find(|chain| chain.agent.as_deref() == agent)
    }

    pub fn chain(&mut self, agent: Option<&str>) -> &mut Chain {
        if self.known_chain(agent).is_none() {
            self.chains.make_room(|chain| chain.agent.is_some());
        }
        let new = || Chain { agent: agent.map(str::to_owned), ..Chain::default() };
        self.chains.entry(|chain| chain.agent.as_deref() == agent, new)
    }

    pub fn spent(&mut self, check: &str, turn: u32) -> &mut u32 {
        if turn >= self.refilled_at_turn + TURNS_PER_REFILL {
            self.refill(turn);
        }
        self.spent.entry(check.to_owned()).or_default()
    }

    pub(super) fn refill(&mut self, turn: u32) {
        self.spent.clear();
        self.refilled_at_turn = turn;
    }

    pub fn acknowledge(&mut self, signature: u64) {
        self.acknowledged.insert(signature);
    }

    pub fn is_acknowledged(&self, signature: u64) -> bool {
        self.acknowledged.contains(&signature)
    }
}
