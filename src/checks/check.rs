//! What a check is, and what it can answer.

use std::fmt::Display;

use anyhow::Result;

use super::Context;
use crate::host::{Sample, Trigger};
use crate::settings::{Skips, Spec};

pub struct Check {
    /// Also its name for `skip`, `--only` and argv[0].
    pub name: &'static str,
    pub purpose: &'static str,
    pub triggers: &'static [Trigger],
    /// The setting that turns it off.
    pub switch: Option<&'static Spec>,
    pub class: Class,
    /// Doctor runs both examples through the installed hook, and the reference page shows them.
    pub fires: Example,
    pub passes: Example,
    pub run: fn(&Context) -> Result<Verdict>,
}

impl Check {
    /// Advice under the check's name, by which the user can pause it.
    pub fn advise(&self, text: impl Display) -> Verdict {
        Verdict::Advise(format!("{}: {text}", self.name))
    }

    pub fn is_paused(&self, skips: &Skips) -> bool {
        match self.class {
            Class::Ordinary => skips.covers(self.name) || skips.covers("all"),
            Class::Safety => skips.covers(self.name),
            Class::Notice => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Ordinary,
    /// Protects work from loss, so it is paused only by its own name and never by `all`.
    Safety,
    /// Informs the user, so an agent must not be able to pause it.
    Notice,
}

/// A short session in a scratch repository with one commit. The last step is the one that is judged.
#[derive(Clone, Copy)]
pub struct Example {
    pub steps: &'static [Sample<'static>],
    /// Shell text that prepares the repository and its home.
    pub setup: &'static str,
    pub env: &'static [(&'static str, &'static str)],
}

/// The environment of a main thread that a person attends, for examples.
pub(super) const ATTENDED: &[(&str, &str)] = &[("CLAUDE_CODE_ENTRYPOINT", "cli")];

impl Example {
    pub const fn of(steps: &'static [Sample<'static>]) -> Self {
        Self { steps, setup: "", env: &[] }
    }

    pub const fn after(self, setup: &'static str) -> Self {
        Self { setup, ..self }
    }

    pub const fn with(self, env: &'static [(&'static str, &'static str)]) -> Self {
        Self { env, ..self }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    /// Context for the model. See [`Check::advise`].
    Advise(String),
    /// A line for the user, which costs the model nothing.
    Tell(String),
    /// It wrote something down and has nothing to say. The text is for the decision log.
    Record(String),
    Block(Block),
}

/// The pipeline adds the check's name and how to skip it.
#[derive(Debug, PartialEq, Eq)]
pub struct Block {
    /// What was stopped and why.
    pub fact: String,
    /// The one thing to do instead.
    pub remedy: String,
    pub terms: Terms,
}

/// How the Stop policy treats a block. Before a tool call they mean nothing.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// Its cause, on which the check never blocks twice running. Without one, the fact is.
    pub signature: Option<String>,
    /// How often the check may block in ten turns.
    pub budget: Option<u32>,
    /// The block offers `anti-hall ack`.
    pub is_ackable: bool,
    /// What the user is told if the turn is let end with the cause unchanged.
    pub if_ignored: Option<String>,
}

impl Verdict {
    pub fn block(fact: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Block(Block { fact: fact.into(), remedy: remedy.into(), terms: Terms::default() })
    }

    pub fn block_on(terms: Terms, fact: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Block(Block { fact: fact.into(), remedy: remedy.into(), terms })
    }
}

impl Block {
    /// The same for the same check and cause.
    pub fn signature(&self, check: &Check) -> u64 {
        crate::text::fingerprint(&format!(
            "{} {}",
            check.name,
            self.terms.signature.as_ref().unwrap_or(&self.fact)
        ))
    }
}
