//! The subagents that this session has launched.

use serde::{Deserialize, Serialize};

use super::ring::Ring;
use crate::host::Spawn;
use crate::os::Millis;
use crate::text::excerpt;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Agents(Ring<Agent, 48>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub id: String,
    #[serde(flatten)]
    pub brief: Brief,
    pub output_file: Option<String>,
    /// Its own transcript, where a payload has named it.
    pub transcript: Option<String>,
    /// When it was launched, or last resumed.
    pub started: Millis,
    /// When it last completed, failed or was stopped.
    pub reported: Option<Millis>,
    pub messaged: Option<Millis>,
    /// Whether its hooks or its transcript have shown what it does.
    pub(super) is_seen: bool,
}

/// What is kept of the call that launched an agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub name: Option<String>,
    /// One harmless line.
    pub description: String,
    pub agent_type: Option<String>,
    /// It works somewhere other than this working tree.
    pub is_isolated: bool,
}

impl Brief {
    pub(super) fn of(spawn: &Spawn) -> Self {
        let short = |text: &str| excerpt(text, 60);
        Self {
            name: spawn.name.as_deref().map(short),
            description: short(&spawn.description),
            agent_type: spawn.agent_type.as_deref().map(short),
            is_isolated: spawn.is_isolated || crate::spawns::works_in_scratch(spawn),
        }
    }
}

impl Agent {
    pub fn is_running(&self) -> bool {
        self.reported.is_none_or(|reported| reported < self.started)
    }

    fn answers_to(&self, name: &str) -> bool {
        self.id == name || self.brief.name.as_deref() == Some(name)
    }

    /// An agent that has ended stays ended at the time when that was first known.
    pub(super) fn end(&mut self, at: Millis) {
        if self.is_running() && at >= self.started {
            self.reported = Some(at);
        }
    }

    pub(super) fn resume(&mut self, at: Millis) {
        if !self.is_running() && Some(at) > self.reported {
            self.started = at;
        }
    }
}

impl Agents {
    pub(super) fn times(&mut self) -> impl Iterator<Item = &mut Millis> {
        self.0
            .iter_mut()
            .flat_map(|it| [Some(&mut it.started), it.reported.as_mut(), it.messaged.as_mut()])
            .flatten()
    }

    pub fn all(&self) -> &[Agent] {
        &self.0
    }

    pub fn running(&self) -> impl Iterator<Item = &Agent> {
        self.0.iter().filter(|agent| agent.is_running())
    }

    /// By id or by name.
    pub fn find(&self, name: &str) -> Option<&Agent> {
        self.0.iter().rfind(|agent| agent.answers_to(name))
    }

    pub(super) fn find_mut(&mut self, name: &str) -> Option<&mut Agent> {
        self.0.iter_mut().rfind(|agent| agent.answers_to(name))
    }

    pub fn mark_seen(&mut self, id: &str) {
        if let Some(agent) = self.find_mut(id) {
            agent.is_seen = true;
        }
    }

    /// The agent with this id, taken to have started at `at` if it is new.
    pub(super) fn entry(&mut self, id: &str, at: Millis) -> &mut Agent {
        if self.find(id).is_none() {
            self.0.make_room(|agent| !agent.is_running());
        }
        self.0.entry(|agent| agent.id == id, || Agent { id: id.to_owned(), started: at, ..Agent::default() })
    }

    /// The client's own list settles who is still running.
    pub(super) fn end_all_but(&mut self, running: &[String], at: Millis) {
        self.0.iter_mut().filter(|agent| !running.contains(&agent.id)).for_each(|agent| agent.end(at));
    }
}
