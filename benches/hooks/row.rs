//! One thing to measure, and its circumstances.

use std::path::Path;

use anyhow::Result;

use crate::payload::{Event, Host};
use crate::swarm::Swarm;

pub struct Row {
    pub name: &'static str,
    pub event: Event,
    pub target: Option<Target>,
    /// How many times the event's text is repeated.
    pub scale: usize,
    pub transcript_bytes: u64,
    pub state: State,
    pub expected: Answer,
    /// The repository has 100,000 files, and the home a long history.
    pub is_crowded: bool,
    pub swarm: Option<Swarm>,
    /// Shell text that prepares the home and the project, with `ah` for the binary.
    pub setup: &'static str,
    /// Runs untimed before each call, with the home and the call's number.
    pub before: fn(&Path, usize) -> Result<()>,
    /// The call waits for the disk, and that wait is left out.
    pub syncs: bool,
}

/// The longest that the static build may take.
#[derive(Clone, Copy)]
pub enum Target {
    Cats(f64),
    Millis(f64),
}

/// What a hook knows when it is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It has been called in this session before, and has had the chance to read the transcript.
    CaughtUp,
    /// It has been called before, but never in this session.
    NewSession,
    /// Its home directory is empty.
    Cold,
}

/// How a hook answered, in brief.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Pass,
    Context,
    Block,
    Error,
}

impl Row {
    /// A call that passes, early in a session.
    pub const fn new(name: &'static str, event: Event) -> Self {
        Self {
            name,
            event,
            target: None,
            scale: 1,
            transcript_bytes: 1,
            state: State::CaughtUp,
            expected: Answer::Pass,
            is_crowded: false,
            swarm: None,
            setup: "",
            before: |_, _| Ok(()),
            syncs: false,
        }
    }

    pub const fn verb(words: &'static str) -> Self {
        Self::new(words, Event::Verb(words))
    }

    /// In multiples of `cat`.
    pub const fn within(self, cats: f64) -> Self {
        Self { target: Some(Target::Cats(cats)), ..self }
    }

    pub const fn within_ms(self, millis: f64) -> Self {
        Self { target: Some(Target::Millis(millis)), ..self }
    }

    pub const fn scale(self, scale: usize) -> Self {
        Self { scale, ..self }
    }

    pub const fn transcript(self, transcript_bytes: u64) -> Self {
        Self { transcript_bytes, ..self }
    }

    pub const fn state(self, state: State) -> Self {
        Self { state, ..self }
    }

    pub const fn expect(self, expected: Answer) -> Self {
        Self { expected, ..self }
    }

    pub const fn crowded(self) -> Self {
        Self { is_crowded: true, ..self }
    }

    pub const fn swarm(self, swarm: Swarm) -> Self {
        Self { swarm: Some(swarm), ..self }
    }

    pub const fn after(self, setup: &'static str) -> Self {
        Self { setup, ..self }
    }

    pub const fn before_each(self, before: fn(&Path, usize) -> Result<()>) -> Self {
        Self { before, ..self }
    }

    pub const fn syncing(self) -> Self {
        Self { syncs: true, ..self }
    }

    /// On each client that sends its event. A verb is the same for both.
    pub fn cases(&'static self) -> impl Iterator<Item = Case> {
        let hosts: &[Host] =
            if self.event.is_shared() { &[Host::Claude, Host::Codex] } else { &[Host::Claude] };
        hosts.iter().map(move |&host| Case { row: self, host })
    }
}

/// A row on one host.
pub struct Case {
    pub row: &'static Row,
    pub host: Host,
}

impl Case {
    pub fn name(&self) -> String {
        match self.row.event {
            Event::Verb(_) => self.row.name.to_owned(),
            _ => format!("{} ({})", self.row.name, self.host.name()),
        }
    }
}
