//! The state of one session.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::act::Act;
use super::agents::Agents;
use super::carry::Carry;
use super::files::MadeFiles;
use super::follow::Cursors;
use super::ledger::Ledger;
use super::repeats::Repeats;
use super::ring::Ring;
use super::stops::Stops;
use super::tasks::Tasks;
use super::work::Work;
use crate::os::Millis;
use crate::text::fingerprint;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// When the session began. `None` until its start has been seen, before which anything may have happened.
    pub started: Option<Millis>,
    /// The latest minute since the epoch that a hook has seen.
    pub(super) minute: Millis,
    pub turn: Turn,
    pub agents: Agents,
    pub ledger: Ledger,
    pub stops: Stops,
    pub tasks: Tasks,
    pub work: Work,
    pub carry: Carry,
    pub(super) repeats: Repeats,
    pub(super) background: Ring<Background, 16>,
    /// An agent was launched that nothing identifies.
    pub(super) has_unseen_work: bool,
    pub(super) made: MadeFiles,
    pub(super) cursors: Cursors,
    /// The digests of the latest notifications.
    pub(super) notified: Ring<u64, 32>,
    /// Fingerprints of what has been said already.
    said: Ring<u64, 64>,
}

/// The user's turns. A notification wakes the agent without starting one.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub number: u32,
    /// When the user last typed.
    pub began: Millis,
    /// The main thread's tool calls since then, as far as the transcript has been read.
    pub calls: u32,
    /// The client's id for the latest prompt or notification.
    pub(super) id: Option<String>,
    /// How many prompts the transcript has shown.
    pub(super) transcribed: u32,
}

/// A command that goes on after its call has returned.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Background {
    pub task: String,
    pub act: Act,
    pub origin: super::ledger::Origin,
    pub output_file: Option<String>,
    pub is_running: bool,
}

impl State {
    /// Whether `topic` has not come up yet in this session. Asking marks it as said.
    pub fn is_news(&mut self, topic: &str) -> bool {
        self.said.insert(fingerprint(topic))
    }

    /// Like [`Self::is_news`], for this turn of this agent alone.
    pub fn is_news_this_turn(&mut self, agent: Option<&str>, topic: &str) -> bool {
        let topic = format!("{} {agent:?} {topic}", self.turn.number);
        self.stops.said_this_turn.insert(fingerprint(&topic))
    }

    /// Whether this session created the file, and nobody has changed it since the agent last wrote it.
    pub fn made(&self, path: &Path) -> bool {
        self.made.holds(path)
    }

    /// Whether an agent or a background command of this session is still at work.
    pub fn is_waiting(&self) -> bool {
        self.agents.running().next().is_some() || self.background.iter().any(|it| it.is_running)
    }
}
