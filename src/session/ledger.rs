//! The runs and the changes of code in each working tree.

pub(super) mod area;
mod selection;

use serde::{Deserialize, Serialize};

use self::area::Area;
use super::ring::Ring;
use crate::evidence::{Kind, Suite};
use crate::os::Millis;
use crate::text::fingerprint;

/// Of each kind and suite in each tree, this many of the latest runs are kept, and the latest whole one.
const RUNS_KEPT: usize = 3;
const TREES_KEPT: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub(super) trees: Vec<Tree>,
    /// Every number of passing tests that a recent run showed.
    pub(super) counts: Ring<u32, 128>,
    /// The latest calls that ran tests, and how many passed in each.
    pub(super) totals: Ring<(u64, u32), 6>,
    /// Fingerprints of the files that runs printed into.
    pub(super) logs: Ring<u64, 24>,
    /// When files or the history last changed.
    pub(super) worked_at: Millis,
    /// When something was last checked by hand.
    pub(super) tried_at: Millis,
    /// When git last showed nothing left to commit, and nothing left to push.
    pub(super) clean_at: Option<Millis>,
    pub(super) pushed_at: Option<Millis>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tree {
    pub root: String,
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Each agent's latest in each area.
    pub changes: Ring<CodeChange, 16>,
    /// Fingerprints of the paths of recent changes.
    pub changed_paths: Ring<u64, 16>,
    /// The last time that an earlier state of the code may have been put back.
    pub restored: Option<Origin>,
}

/// Who did something and when: the call, and the step of its command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub at: Millis,
    pub step: usize,
    /// The fingerprint of the call's id.
    pub call: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub origin: Origin,
    /// `None` for a program that could have run anything.
    pub kind: Option<Kind>,
    pub verdict: Verdict,
    pub command: String,
    /// The line of output that gave the verdict, or its exit code.
    pub proof: String,
    #[serde(default)]
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    /// It failed without reporting on anything, as a mistyped command does.
    Broken,
    /// It ran no tests, or had nothing to commit.
    Empty,
    Pending,
    /// It ran, and nothing shows how it ended.
    Unknown,
}

/// Which tests a run took in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_filtered: bool,
    /// The suite that its command names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite: Option<Suite>,
    /// The suites that it may have run along with the rest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<Suite>,
    /// How many passed, by its own summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// The first lines that name what failed, where other tests passed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub failing: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CodeChange {
    pub origin: Origin,
    /// From the top of the tree.
    pub path: String,
}

impl Scope {
    /// Whether this run cannot have taken in the tests of `other`.
    pub fn leaves_out(&self, other: &Self) -> bool {
        other.suite.is_some_and(|suite| !self.covers(suite))
            || self.language.as_ref().zip(other.language.as_ref()).is_some_and(|(own, other)| own != other)
    }

    pub fn covers(&self, suite: Suite) -> bool {
        self.suite == Some(suite) || self.includes.contains(&suite)
    }
}

impl Origin {
    pub fn moment(&self) -> (Millis, usize) {
        (self.at, self.step)
    }

    /// Steps of one call keep their order, whichever source dated each.
    pub fn precedes(&self, other: &Self) -> bool {
        if self.call == other.call && self.call != 0 {
            self.step < other.step
        } else {
            self.moment() < other.moment()
        }
    }
}

impl Tree {
    /// When anything last happened here, of what `is_wanted` picks.
    pub fn last_touched(&self, is_wanted: impl Fn(&Origin) -> bool) -> Option<Millis> {
        let known_runs = self.runs.iter().filter(|run| run.kind.is_some()).map(|run| &run.origin);
        known_runs
            .chain(self.changes.iter().map(|it| &it.origin))
            .filter(|it| is_wanted(it))
            .map(|it| it.at)
            .max()
    }

    fn forget_old_runs(&mut self) {
        let is_whole =
            |run: &Run| !run.scope.is_filtered && matches!(run.verdict, Verdict::Passed | Verdict::Unknown);
        let mut index = 0;
        while let Some(run) = self.runs.get(index) {
            let later = || {
                self.runs[index + 1..]
                    .iter()
                    .filter(|it| it.kind == run.kind && it.scope.suite == run.scope.suite)
            };
            let kept = if run.kind == Some(Kind::Tests) { RUNS_KEPT } else { 1 };
            let is_as_wide = |it: &Run| is_whole(it) && (!it.picks_files() || run.picks_files());
            if later().count() >= kept && (!is_whole(run) || later().any(is_as_wide)) {
                self.runs.remove(index);
            } else {
                index += 1;
            }
        }
    }
}

impl Ledger {
    fn tree(&mut self, root: &str) -> &mut Tree {
        let index = self.trees.iter().position(|tree| tree.root == root).unwrap_or_else(|| {
            if self.trees.len() >= TREES_KEPT {
                self.trees.sort_by_key(|tree| tree.last_touched(|_| true));
                self.trees.remove(0);
            }
            self.trees.push(Tree { root: root.to_owned(), ..Tree::default() });
            self.trees.len() - 1
        });
        &mut self.trees[index]
    }

    pub(super) fn add_run(&mut self, root: &str, run: Run) {
        if let Some(passed) = run.scope.passed {
            self.totals.insert((run.origin.call, passed));
        }
        if (run.kind, run.verdict) == (Some(Kind::Push), Verdict::Passed) {
            self.pushed_at = self.pushed_at.max(Some(run.origin.at));
        }
        let tree = self.tree(root);
        let is_same = |it: &Run| {
            // A call without an id is known by its time.
            (it.origin.call != 0 || (it.origin.at, &it.command) == (run.origin.at, &run.command))
                && (it.origin.call, it.origin.step, it.kind) == (run.origin.call, run.origin.step, run.kind)
        };
        match tree.runs.iter_mut().find(|it| is_same(it)) {
            // The other report of this call knew more.
            Some(known) if run.verdict == Verdict::Unknown => known.origin = run.origin,
            Some(known) => *known = run,
            None => tree.runs.push(run),
        }
        tree.runs.sort_by_key(|run| (run.origin.moment(), run.kind.is_none()));
        tree.forget_old_runs();
    }

    pub(super) fn latest_of(&self, root: &str, kind: Option<Kind>) -> Option<&Run> {
        self.trees.iter().find(|tree| tree.root == root)?.runs.iter().rfind(|run| run.kind == kind)
    }

    /// Withdraws what was noted of a call before its exit code was known.
    pub(super) fn forget_call(&mut self, call: u64) {
        for tree in &mut self.trees {
            tree.runs.retain(|run| run.origin.call != call);
        }
    }

    pub(super) fn add_change(&mut self, root: &str, change: CodeChange) {
        let Tree { changes, changed_paths, .. } = self.tree(root);
        changed_paths.insert(fingerprint(&change.path));
        let area = Area::of(&change.path);
        match changes
            .iter_mut()
            .find(|it| it.origin.agent == change.origin.agent && Area::of(&it.path) == area)
        {
            Some(known) if change.origin.precedes(&known.origin) => {}
            Some(known) => *known = change,
            None => changes.push(change),
        }
    }

    pub(super) fn add_restoration(&mut self, root: &str, origin: Origin) {
        let restored = &mut self.tree(root).restored;
        if restored.as_ref().is_none_or(|known| known.precedes(&origin)) {
            *restored = Some(origin);
        }
    }

    /// Deleting a file that the session wrote, or one at the top of the tree, is mostly tidying up after a trial.
    pub(super) fn add_removal(&mut self, root: &str, removal: CodeChange) {
        let tree = self.tree(root);
        let is_this = |it: &CodeChange| it.origin.call == removal.origin.call;
        let is_latest = |it: &CodeChange| {
            tree.changes
                .iter()
                .all(|other| other.origin.agent != it.origin.agent || !it.origin.precedes(&other.origin))
        };
        if tree.changes.iter().any(|it| it.path == removal.path && !is_this(it) && is_latest(it)) {
            self.add_restoration(root, removal.origin);
        } else if removal.path.contains('/') && !tree.changed_paths.contains(&fingerprint(&removal.path)) {
            self.add_change(root, removal);
        }
    }

    /// Takes in what a command with `git status` in it printed, in the long or the short form.
    pub(super) fn see_status(&mut self, output: &str, at: Millis) {
        let branch = output.trim().strip_prefix("## ").filter(|rest| !rest.contains('\n'));
        if output.contains("nothing to commit, working tree clean") || branch.is_some() || output.is_empty() {
            self.clean_at = self.clean_at.max(Some(at));
            if output.contains("Your branch is up to date with")
                || branch.is_some_and(|branch| branch.contains("...") && !branch.contains('['))
            {
                self.pushed_at = self.pushed_at.max(Some(at));
            }
        }
    }

    /// Whether git has shown, since the last work, that there is nothing left to commit or to push.
    pub(super) fn is_settled(&self, kind: Kind) -> bool {
        match kind {
            Kind::Commit => self.clean_at >= Some(self.worked_at),
            Kind::Push => self.pushed_at >= Some(self.worked_at),
            _ => false,
        }
    }

    /// The latest run of each kind in each tree, where it passed, and whether no code has changed since.
    pub fn passes(&self) -> impl Iterator<Item = (&Run, bool)> {
        self.trees.iter().flat_map(|tree| {
            let is_latest = |run: &Run| {
                tree.runs.iter().all(|it| it.kind != run.kind || !run.origin.precedes(&it.origin))
            };
            let mut passed: Vec<_> =
                tree.runs.iter().filter(|run| run.verdict == Verdict::Passed && is_latest(run)).collect();
            // One command can prove several kinds.
            passed.dedup_by_key(|run| &run.origin);
            passed
                .into_iter()
                .map(|run| (run, tree.changes.iter().all(|change| !run.origin.precedes(&change.origin))))
        })
    }

    /// Takes over the record of an earlier session, whose work this one resumes.
    pub fn inherit(&mut self, earlier: &Self) {
        for tree in &earlier.trees {
            for run in &tree.runs {
                self.add_run(&tree.root, run.clone());
            }
            for change in tree.changes.iter() {
                self.add_change(&tree.root, change.clone());
            }
        }
        for &count in earlier.counts.iter() {
            self.counts.insert(count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runs_of_one_step_have_one_order() {
        let kept = |kinds: [Option<Kind>; 2]| {
            let mut ledger = Ledger::default();
            for kind in kinds {
                let (origin, scope) = (Origin::new("call", None, 1), Scope::default());
                let (command, proof) = ("./check".to_owned(), String::new());
                ledger.add_run("/p", Run { origin, kind, verdict: Verdict::Unknown, command, proof, scope });
            }
            ledger.tree("/p").runs.iter().map(|run| run.kind).collect::<Vec<_>>()
        };
        assert_eq!(kept([None, Some(Kind::Tests)]), kept([Some(Kind::Tests), None]));
    }
}
