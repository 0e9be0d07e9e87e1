//! How often a session has been sent back at the end of a turn, and for what.
//!
//! Blocks are counted by kind of cause, and a count starts again only once that kind has cleared. New mail
//! therefore never buys more blocks.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::store::{Durability, EVERYONE};
use super::{Mesh, refuse};

/// Each session's record is a note whose name starts with this.
pub const NOTE_PREFIX: &str = "holds:";
const MAX_REASON_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Question,
    Unread,
    Stale,
    Waiting,
    Neglect,
    Unreported,
}

#[derive(Clone, Debug)]
pub struct Cause {
    pub kind: Kind,
    /// Tells it from others of its kind, such as by the child's id.
    pub subject: String,
    pub fact: String,
    pub remedy: String,
}

/// A block that is within its budget.
#[derive(Debug)]
pub struct Hold {
    pub causes: Vec<Cause>,
    /// None of them will block again.
    pub is_last: bool,
    /// How many blocks the session has had, this one included.
    pub serial: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    blocks: BTreeMap<Kind, u64>,
    serial: u64,
    /// The causes of the latest block.
    latest: Vec<(Kind, String)>,
    /// Causes that the session has said it means to leave, and why.
    accepted: Vec<(Kind, String)>,
    reason: Option<String>,
}

fn note(session: Option<&str>) -> String {
    format!("{NOTE_PREFIX}{}", session.unwrap_or_default())
}

impl Cause {
    fn key(&self) -> (Kind, String) {
        (self.kind, self.subject.clone())
    }
}

impl Mesh<'_> {
    /// Counts a block for those of `causes` that have had fewer than `cap`. With a cap of 0 it only forgets the
    /// causes that have cleared.
    pub fn hold(&self, mut causes: Vec<Cause>, cap: u64) -> Result<Option<Hold>> {
        let name = note(self.session.as_deref());
        let before: Record = self.store()?.note(EVERYONE, &name)?;
        let mut record = before.clone();
        record.blocks.retain(|kind, _| causes.iter().any(|cause| cause.kind == *kind));
        record.accepted.retain(|key| causes.iter().any(|cause| cause.key() == *key));
        causes.retain(|it| {
            record.blocks.get(&it.kind).unwrap_or(&0) < &cap && !record.accepted.contains(&it.key())
        });
        causes.sort_by_key(|cause| cause.kind);

        let mut is_last = true;
        for same in causes.chunk_by(|a, b| a.kind == b.kind) {
            let count = record.blocks.entry(same[0].kind).or_default();
            *count += 1;
            is_last &= *count == cap;
        }
        if !causes.is_empty() {
            (record.serial, record.latest) = (record.serial + 1, causes.iter().map(Cause::key).collect());
        }
        if record != before {
            self.write_as(Durability::Lazy, |store| store.set_note(EVERYONE, &name, &record, self.env.now))?;
        }
        Ok((!causes.is_empty()).then_some(Hold { causes, is_last, serial: record.serial }))
    }

    /// Lets `session` stop despite the causes of its latest block, while they last. A question cannot be accepted.
    /// Returns the kinds that were. `reason` is kept for people, and never shown to a model.
    pub fn accept_hold(&self, session: &str, reason: &str) -> Result<Vec<Kind>> {
        let name = note(Some(session));
        self.write(|store| {
            let mut record: Record = store.note(EVERYONE, &name)?;
            if record.latest.is_empty() {
                refuse!(
                    "no-block",
                    "this session has not been held at the end of a turn, so there is nothing to accept"
                );
            }
            let accepted = record.latest.iter().filter(|(kind, _)| *kind != Kind::Question);
            let mut kinds: Vec<_> = accepted.clone().map(|(kind, _)| *kind).collect();
            kinds.dedup();
            record.accepted.extend(accepted.cloned());
            record.reason = Some(crate::text::redact(reason).chars().take(MAX_REASON_CHARS).collect());
            store.set_note(EVERYONE, &name, &record, self.env.now).map(|()| kinds)
        })
    }
}
