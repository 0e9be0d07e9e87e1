//! The time that a sweep has, and picking up where the last one stopped.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::devswarm::Mesh;
use crate::devswarm::store::{Durability, EVERYONE, Key, Workspace};

#[derive(Clone, Copy, Debug, Default)]
pub struct Budget(Option<Instant>);

impl Budget {
    /// 0 is no limit, as is the default.
    pub fn of_millis(millis: u64) -> Self {
        Self(Instant::now().checked_add(Duration::from_millis(millis)).filter(|_| millis > 0))
    }

    pub fn left(self) -> Option<Duration> {
        self.0.map(|end| end.saturating_duration_since(Instant::now()))
    }

    pub fn is_spent(self) -> bool {
        self.left() == Some(Duration::ZERO)
    }
}

/// Whether a piece of work got to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Whole,
    Part,
}

impl Mesh<'_> {
    /// Visits `rows`, from the one at which `work` last ran out of time. It always visits one.
    pub(super) fn each_of(
        &self,
        mut rows: Vec<Workspace>,
        work: &str,
        budget: Budget,
        mut visit: impl FnMut(&Workspace) -> Result<()>,
    ) -> Result<Reach> {
        let note = format!("resume:{work}");
        let first: Key = self.store()?.note(EVERYONE, &note)?;
        rows.sort_by_key(|row| row.key);
        let (mut next, mut failure) = (0, None);
        for (visited, row) in rows.iter().filter(|row| row.key >= first).enumerate() {
            if visited > 0 && budget.is_spent() {
                next = row.key;
                break;
            }
            // One child's trouble must not cost the others their turn.
            failure = failure.or(visit(row).err().map(|error| error.context(row.id.clone())));
        }
        if next != first {
            self.write_as(Durability::Lazy, |store| store.set_note(EVERYONE, &note, &next, self.env.now))?;
        }
        failure.map_or(Ok(if next == 0 { Reach::Whole } else { Reach::Part }), Err)
    }
}
