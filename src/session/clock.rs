//! Facts are ordered by their times, so a clock that is set back would put every new one before the old ones.

use super::State;
use super::ledger::Tree;
use crate::os::{MINUTE, Millis};

impl State {
    /// Whether an earlier hook saw a later time, by more than the two could have waited for each other.
    pub fn is_ahead_of(&self, now: Millis) -> bool {
        self.minute > now / MINUTE + 1
    }

    /// Notes the time. If the clock has been set back, all that is known moves back with it, in the same order.
    pub fn follow_clock(&mut self, now: Millis) {
        if self.is_ahead_of(now) {
            let latest = self.times().map(|time| *time).fold(now, Millis::max);
            let shift = latest - now + 1;
            // Small numbers are no times: they stand for never, or count entries that had no timestamp.
            self.times().filter(|time| **time > shift).for_each(|time| *time -= shift);
            self.minute = 0;
        }
        self.minute = self.minute.max(now / MINUTE);
    }

    /// Every time by which facts are put in order.
    fn times(&mut self) -> impl Iterator<Item = &mut Millis> {
        let ledger = &mut self.ledger;
        [&mut self.turn.began, &mut self.tasks.changed_at, &mut ledger.worked_at, &mut ledger.tried_at]
            .into_iter()
            .chain([&mut self.started, &mut ledger.clean_at, &mut ledger.pushed_at].into_iter().flatten())
            .chain(ledger.trees.iter_mut().flat_map(times_in))
            .chain(self.background.iter_mut().map(|it| &mut it.origin.at))
            .chain(self.work.times())
            .chain(self.agents.times())
            .chain(self.cursors.times())
    }
}

fn times_in(tree: &mut Tree) -> impl Iterator<Item = &mut Millis> {
    let runs = tree.runs.iter_mut().map(|run| &mut run.origin);
    let changes = tree.changes.iter_mut().map(|change| &mut change.origin);
    runs.chain(changes).chain(&mut tree.restored).map(|origin| &mut origin.at)
}
