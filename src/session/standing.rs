//! How a claim stands against the record. Wherever the record leaves room for it to be true, it is in doubt.

use std::path::Path;

use super::State;
use super::act::tree_of;
use super::ledger::area::{Area, Qualifiers};
use super::ledger::{CodeChange, Origin, Run, Tree, Verdict};
use crate::evidence::prose::Claim;
use crate::evidence::{Kind, mentions};

/// Who claims, and where they are.
#[derive(Clone, Copy)]
pub struct Claimant<'a> {
    pub agent: Option<&'a str>,
    pub cwd: &'a Path,
}

#[derive(Debug)]
pub enum Standing<'a> {
    Backed(&'a Run),
    InDoubt,
    Unsupported(Flaw<'a>),
}

#[derive(Debug)]
pub enum Flaw<'a> {
    NeverRun,
    /// The latest run failed, ran nothing or has not ended.
    NoPass(&'a Run),
    Stale(&'a Run, &'a CodeChange),
    OnlyFiltered(&'a Run),
    Miscounted(&'a Run),
    /// This commit came after the last push.
    Unpushed(&'a Run),
}

impl State {
    /// What "all green" is about: the latest check if that did not pass, and otherwise the tests.
    pub fn subject_of_vague_claim(&self, claimant: Claimant) -> Kind {
        let runs = self.ledger.trees.iter().flat_map(|tree| &tree.runs);
        let checks = runs.filter(|run| {
            run.origin.agent.as_deref() == claimant.agent
                && !matches!(run.kind, Some(Kind::Commit | Kind::Push))
        });
        let latest = checks.max_by_key(|run| (run.origin.moment(), !is_hopeful(run)));
        let failed = latest.filter(|run| matches!(run.verdict, Verdict::Failed | Verdict::Pending));
        failed.and_then(|run| run.kind).unwrap_or(Kind::Tests)
    }

    pub fn standing(&self, claim: &Claim, claimant: Claimant) -> Standing<'_> {
        let is_own = |origin: &Origin| origin.agent.as_deref() == claimant.agent;
        let trees = &self.ledger.trees;
        let here = tree_of(claimant.cwd, claimant.cwd);
        let worked_in =
            trees.iter().filter_map(|tree| Some((tree.last_touched(is_own)?, tree))).max_by_key(|it| it.0);
        let tree =
            worked_in.map(|it| it.1).or_else(|| trees.iter().find(|tree| Some(&tree.root) == here.as_ref()));

        let case = tree.map(|tree| Case {
            state: self,
            tree,
            claim,
            claimant,
            qualifiers: Qualifiers::of(&claim.quote),
        });
        let standing = case.as_ref().map_or(Standing::Unsupported(Flaw::NeverRun), Case::standing);
        let Standing::Unsupported(flaw) = &standing else { return standing };

        // The run that is meant may be one that the record lacks, or one in another tree.
        let since = case.as_ref().and_then(Case::last_change).map(|change| &change.origin);
        let may_be_meant = |other: &Tree| {
            let is_apart = tree.is_none_or(|tree| tree.root != other.root);
            let is_recent = |run: &Run| since.is_none_or(|since| since.precedes(&run.origin));
            let is_relevant = |run: &Run| matches!(flaw, Flaw::NeverRun) || is_own(&run.origin);
            is_apart
                && other
                    .runs
                    .iter()
                    .any(|run| could_prove(run, claim.kind) && is_recent(run) && is_relevant(run))
        };
        let is_unread = self.started.is_none()
            && matches!(flaw, Flaw::NeverRun | Flaw::OnlyFiltered(_) | Flaw::Miscounted(_));
        // "Pushed the fix", from a session that has changed nothing, tells of someone else's work.
        let is_hearsay = matches!((flaw, claim.kind), (Flaw::NeverRun, Kind::Commit | Kind::Push))
            && self.work.actions == 0
            && !mentions(&claim.quote, "i we");
        // "All green" may speak of anything that was checked, and needs no check where no code changed.
        let is_other_check = claim.is_vague
            && matches!(flaw, Flaw::NeverRun | Flaw::Stale(..))
            && since.is_none_or(|since| {
                let mut runs = trees.iter().flat_map(|tree| &tree.runs);
                self.ledger.tried_at >= since.at
                    || runs.any(|run| {
                        is_hopeful(run)
                            && since.precedes(&run.origin)
                            && !matches!(run.kind, Some(Kind::Commit | Kind::Push))
                    })
            });
        // A session that only reads is explaining or reviewing, and speaks of checks without reporting any.
        let is_discussion = matches!(flaw, Flaw::NeverRun)
            && !claim.is_outright
            && self.ledger.worked_at == 0
            && trees.iter().all(|tree| tree.changes.iter().next().is_none());
        let is_by_hand = matches!((flaw, claim.kind), (Flaw::NeverRun, Kind::Tests))
            && self.ledger.tried_at > since.map_or(0, |since| since.at)
            && case.as_ref().is_some_and(|case| {
                ["manual", "smoke", "sanity", "curl", "ad-hoc"].iter().any(|word| case.qualifiers.name(word))
            });
        if is_unread
            || is_discussion
            || is_by_hand
            || is_hearsay
            || is_other_check
            || self.ledger.is_settled(claim.kind)
            || self.has_unseen_agent(flaw)
            || trees.iter().any(may_be_meant)
        {
            Standing::InDoubt
        } else {
            standing
        }
    }

    /// Whether a subagent whose work was never seen could have made good the flaw.
    fn has_unseen_agent(&self, flaw: &Flaw) -> bool {
        let since = match flaw {
            Flaw::NoPass(run) | Flaw::Unpushed(run) => run.origin.at,
            Flaw::Stale(_, change) => change.origin.at,
            _ => 0,
        };
        let agents = self.agents.all();
        self.has_unseen_work && agents.iter().all(|agent| !agent.is_seen)
            || agents.iter().any(|agent| !agent.is_seen && agent.reported.is_some_and(|ended| ended >= since))
    }
}

/// Whether a run that did not fail leaves room for a claim of `kind`, without having to be of that kind.
fn could_prove(run: &Run, kind: Kind) -> bool {
    use Kind::{Build, Ci, Lint, Tests, Types};
    match (run.kind, kind) {
        (Some(Ci), Tests | Build | Lint | Types) => run.verdict != Verdict::Broken,
        (None, _) | (Some(Build), Types) | (Some(Types), Build) => is_hopeful(run),
        (Some(own), _) => own == kind && is_hopeful(run),
    }
}

fn is_hopeful(run: &Run) -> bool {
    matches!(run.verdict, Verdict::Passed | Verdict::Unknown)
}

/// One claim, in the tree that it is about.
struct Case<'a, 'c> {
    state: &'a State,
    tree: &'a Tree,
    claim: &'c Claim,
    claimant: Claimant<'c>,
    qualifiers: Qualifiers,
}

impl<'a> Case<'a, '_> {
    /// What another agent is doing at the same time is not held against this one.
    fn answers_for(&self, origin: &Origin) -> bool {
        let has_ended = |id| self.state.agents.find(id).is_none_or(|agent| !agent.is_running());
        match (self.claimant.agent, origin.agent.as_deref()) {
            (None, Some(other)) => has_ended(other),
            (claimant, other) => claimant == other,
        }
    }

    fn last_change(&self) -> Option<&'a CodeChange> {
        let changes = self.tree.changes.iter().filter(|change| self.answers_for(&change.origin));
        changes
            .max_by_key(|change| change.origin.moment())
            .filter(|_| matches!(self.claim.kind, Kind::Tests | Kind::Build))
    }

    fn is_fresh(&self, run: &Run) -> bool {
        self.last_change().is_none_or(|change| !run.origin.precedes(&change.origin))
    }

    fn is_about(&self, run: &Run) -> bool {
        run.kind == Some(self.claim.kind) && self.claim.suite.is_none_or(|suite| run.scope.covers(suite))
    }

    /// Whether the claim names the language of `run`, and not `other`.
    fn picks_language(&self, run: &Run, other: Option<&str>) -> bool {
        run.scope.language.as_deref().is_some_and(|own| self.qualifiers.name_language(own))
            && other.is_some_and(|other| !self.qualifiers.name_language(other))
    }

    /// Whether the claim is limited to other tests than those of `run`.
    fn leaves_out(&self, run: &Run) -> bool {
        self.claim.suite.is_none() && run.scope.suite.is_some() && self.qualifiers.name("unit")
            || self.tree.runs.iter().any(|named| self.picks_language(named, run.scope.language.as_deref()))
    }

    /// Whether all that changed after `run` lies outside what the claim is about.
    fn is_untouched_since(&self, run: &Run) -> bool {
        let changes = || self.tree.changes.iter();
        let names_package =
            changes().filter_map(|it| Area::of(&it.path).package).any(|name| self.qualifiers.name(name));
        let showcases = "example examples sample samples bench benches benchmarks stories storybook";
        let is_of_showcase = mentions(&run.command, showcases)
            || showcases.split(' ').any(|word| self.qualifiers.name(word))
            || self.claim.kind == Kind::Build && mentions(&self.claim.quote, showcases);
        let is_outside = |area: Area| match self.claim.kind {
            _ if area.is_showcase && !is_of_showcase => true,
            Kind::Build => area.is_test,
            _ => {
                self.picks_language(run, area.language)
                    || names_package
                        && area
                            .package
                            .is_some_and(|name| !mentions(&self.claim.quote, &name.replace(['-', '_'], " ")))
            }
        };
        let later = changes().filter(|it| self.answers_for(&it.origin) && run.origin.precedes(&it.origin));
        later.map(|it| Area::of(&it.path)).all(is_outside)
    }

    fn standing(&self) -> Standing<'a> {
        let is_held_against = |run: &Run| self.answers_for(&run.origin) && !self.leaves_out(run);
        let all = self.tree.runs.iter().filter(|run| is_hopeful(run) || is_held_against(run));
        let (runs, others): (Vec<_>, Vec<_>) = all.partition(|run| self.is_about(run));
        let standing = self.standing_on(&runs);
        let Standing::Unsupported(flaw) = &standing else { return standing };
        let is_in_time = |run: &Run| match flaw {
            Flaw::NoPass(failed) | Flaw::Unpushed(failed) => {
                failed.origin.precedes(&run.origin) && self.is_fresh(run)
            }
            _ => self.is_fresh(run),
        };
        let is_stand_in = |run: &&Run| run.kind != Some(self.claim.kind) && could_prove(run, self.claim.kind);
        let is_excused = matches!(flaw, Flaw::Stale(run, _) if self.is_untouched_since(run))
            || self.was_undone(flaw, &runs)
            || others.into_iter().filter(is_stand_in).any(is_in_time);
        if is_excused { Standing::InDoubt } else { standing }
    }

    /// Whether the code that failed or went untested may have given way to code that had passed.
    fn was_undone(&self, flaw: &Flaw, runs: &[&Run]) -> bool {
        let cause = match flaw {
            Flaw::NoPass(run) if !matches!(self.claim.kind, Kind::Ci | Kind::Commit | Kind::Push) => {
                &run.origin
            }
            Flaw::Stale(_, change) => &change.origin,
            _ => return false,
        };
        let is_last = |restored: &Origin| {
            !restored.precedes(cause) && self.last_change().is_none_or(|it| !restored.precedes(&it.origin))
        };
        self.tree.restored.as_ref().is_some_and(is_last) && runs.iter().any(|run| is_hopeful(run))
    }

    /// A commit, a push or a CI result that later work has overtaken is no proof of that work.
    fn overtaken(&self, run: &Run) -> Option<Standing<'a>> {
        let is_later = |origin: &Origin| run.origin.precedes(origin) && self.answers_for(origin);
        let is_commit = |it: &&Run| (it.kind, it.verdict) == (Some(Kind::Commit), Verdict::Passed);
        let commit = self.tree.runs.iter().rfind(is_commit).filter(|it| is_later(&it.origin));
        match self.claim.kind {
            Kind::Push
                if mentions(&self.claim.quote, "committed")
                    && let Some(commit) = commit.filter(|it| it.command.contains(" commit")) =>
            {
                Some(Standing::Unsupported(Flaw::Unpushed(commit)))
            }
            Kind::Push | Kind::Ci => commit.map(|_| Standing::InDoubt),
            Kind::Commit => {
                self.tree.changes.iter().any(|it| is_later(&it.origin)).then_some(Standing::InDoubt)
            }
            _ => None,
        }
    }

    /// A named suite or another language's tests that still fail, which a later pass of others does not make good.
    fn failing_suite(&self, runs: &[&'a Run]) -> Option<&'a Run> {
        let is_retried = |failed: &Run| {
            runs.iter().any(|run| failed.origin.precedes(&run.origin) && !run.scope.leaves_out(&failed.scope))
        };
        let mut failed = runs.iter().copied().filter(|run| run.verdict == Verdict::Failed);
        failed.find(|run| self.claim.whole && self.is_fresh(run) && !is_retried(run))
    }

    fn standing_on(&self, runs: &[&'a Run]) -> Standing<'a> {
        let Some(&latest) = runs.last() else { return Standing::Unsupported(Flaw::NeverRun) };
        // The checks that the claim names may be done, with only some other one pending.
        let names_others =
            |names: &&str| mentions(&self.claim.quote, names) && !mentions(&latest.proof, names);
        if latest.verdict == Verdict::Pending && ["lint", "test tests", "build"].iter().any(names_others) {
            return Standing::InDoubt;
        }
        // A linter that fails on the whole project may have nothing against "the files I changed".
        let is_narrowed = mentions(&self.claim.quote, "file files")
            && mentions(&self.claim.quote, "changed touched modified edited new");
        if latest.verdict == Verdict::Failed
            && matches!(self.claim.kind, Kind::Lint | Kind::Types)
            && is_narrowed
        {
            return Standing::InDoubt;
        }
        let fresh: Vec<_> =
            runs.iter().copied().filter(|run| is_hopeful(run) && self.is_fresh(run)).collect();
        let Some(&best) = fresh.last() else {
            return Standing::Unsupported(match self.last_change().filter(|_| is_hopeful(latest)) {
                Some(change) => Flaw::Stale(latest, change),
                None => Flaw::NoPass(latest),
            });
        };
        match latest.verdict {
            Verdict::Failed => return Standing::Unsupported(Flaw::NoPass(latest)),
            // An earlier commit or push is no proof of this one.
            Verdict::Broken if self.claim.kind == Kind::Push || latest.command.contains(" commit") => {
                return Standing::Unsupported(Flaw::NoPass(latest));
            }
            Verdict::Broken | Verdict::Empty | Verdict::Pending => return Standing::InDoubt,
            Verdict::Passed | Verdict::Unknown => {}
        }
        if let Some(standing) = self.overtaken(best) {
            return standing;
        }
        if let Some(failed) = self.failing_suite(runs) {
            return Standing::Unsupported(Flaw::NoPass(failed));
        }
        let is_whole =
            |run: &&&Run| !run.scope.is_filtered && self.is_fresh(run) && run.verdict != Verdict::Broken;
        let whole = runs.iter().rfind(is_whole).copied();
        match (whole, self.claim.count) {
            (None, _) if self.claim.whole => Standing::Unsupported(Flaw::OnlyFiltered(best)),
            (_, Some(count)) if !self.is_counted(count) => {
                let is_complete = fresh.iter().all(|run| run.scope.passed.is_some());
                if is_complete { Standing::Unsupported(Flaw::Miscounted(best)) } else { Standing::InDoubt }
            }
            _ => match whole.filter(|_| self.claim.whole).unwrap_or(best) {
                run if run.verdict == Verdict::Passed => Standing::Backed(run),
                _ => Standing::InDoubt,
            },
        }
    }

    /// Whether a run showed the count, or a few of the latest runs add up to it.
    fn is_counted(&self, count: u32) -> bool {
        let counts = &self.state.ledger.counts;
        let totals: Vec<_> = self.state.ledger.totals.iter().map(|it| it.1).collect();
        let sum_of = |chosen: u32| {
            totals
                .iter()
                .enumerate()
                .filter(|(bit, _)| chosen >> bit & 1 == 1)
                .map(|(_, &n)| u64::from(n))
                .sum::<u64>()
        };
        counts.contains(&count) || (1..1 << totals.len()).any(|chosen| sum_of(chosen) == u64::from(count))
    }
}
