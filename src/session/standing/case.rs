//! One claim against the runs and the changes of one working tree.

use std::path::Path;

use super::{Claimant, Flaw, HANDFUL, Standing, could_prove, is_hopeful};
use crate::evidence::prose::{Claim, Extent};
use crate::evidence::{Kind, Suite, mentions};
use crate::session::State;
use crate::session::ledger::area::{Area, Qualifiers};
use crate::session::ledger::{CodeChange, Origin, Run, Tree, Verdict};
use crate::text::is_one_of;

/// Words that tell no run or test from another.
const COMMON_WORDS: &str = "the all and run test tests spec specs suite check checks lint build type types pass passes \
                            passed passing fail failed error errors with that this";

/// One claim, in the tree that it is about.
pub struct Case<'a, 'c> {
    pub state: &'a State,
    pub tree: &'a Tree,
    pub claim: &'c Claim,
    pub claimant: Claimant<'c>,
    pub qualifiers: Qualifiers,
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

    fn is_of_all(&self) -> bool {
        self.claim.extent == Extent::All
    }

    pub fn last_change(&self) -> Option<&'a CodeChange> {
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

    /// Whether code in `language` is nothing that `run` checked, that another run did, or that the claim takes in.
    fn is_foreign(&self, language: &str, run: &Run) -> bool {
        let has_own_run = |it: &Run| it.kind == run.kind && it.scope.language.as_deref() == Some(language);
        run.scope.language.is_some()
            && !self.is_of_all()
            && !self.qualifiers.name_language(language)
            && !self.tree.runs.iter().any(has_own_run)
    }

    /// Whether all that changed after `run` lies outside what the claim is about.
    fn is_untouched_since(&self, run: &Run) -> bool {
        let changes = || self.tree.changes.iter();
        let names_package =
            changes().filter_map(|it| Area::of(&it.path).package).any(|name| self.qualifiers.name(name));
        let showcases =
            "example examples sample samples bench benches benchmarks stories storybook script scripts fuzz";
        let is_of_showcase = mentions(&run.command, showcases)
            || showcases.split(' ').any(|word| self.qualifiers.name(word))
            || self.claim.kind == Kind::Build && mentions(&self.claim.quote, showcases);
        let is_outside = |area: Area| match self.claim.kind {
            _ if area.is_showcase && !is_of_showcase => true,
            _ if area.language.is_some_and(|language| self.is_foreign(language, run)) => true,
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

    pub fn standing(&self) -> Standing<'a> {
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
        let is_excused = match flaw {
            Flaw::Stale(run, _) => self.is_untouched_since(run),
            Flaw::NoPass(failed) => {
                self.spares_the_part(failed) || runs.iter().any(|run| self.is_meant_over(run, failed))
            }
            Flaw::OnlyFiltered(_) => runs.iter().any(|run| self.lacks_only_new_tests(run)),
            Flaw::NeverRun => others.iter().any(|run| self.is_claim_by_other_name(run)),
            _ => false,
        };
        if is_excused
            || self.was_undone(flaw, &runs)
            || others.into_iter().filter(is_stand_in).any(is_in_time)
        {
            Standing::InDoubt
        } else {
            standing
        }
    }

    /// Whether `run` took in only some tests. A file that the session wrote may be all the tests that there are.
    fn is_selection(&self, run: &Run) -> bool {
        run.scope.is_filtered
            || run.picks_files()
                && self.claim.suite.is_none()
                && ["full", "entire", "whole"].iter().any(|word| self.qualifiers.name(word))
                && self.tree.changes.iter().all(|it| !Area::of(&it.path).is_test)
    }

    /// Whether `run` passed whole, and nothing but tests changed after it.
    fn lacks_only_new_tests(&self, run: &Run) -> bool {
        let mut later = self.tree.changes.iter().filter(|it| run.origin.precedes(&it.origin));
        is_hopeful(run) && !self.is_selection(run) && later.all(|it| Area::of(&it.path).is_test)
    }

    /// Whether the claim is about some of the tests, and those that failed belong neither to them nor to the work.
    fn spares_the_part(&self, failed: &Run) -> bool {
        let failing = format!("{} {}", failed.scope.failing, failed.command).to_ascii_lowercase();
        let changed = self.tree.changes.iter().filter_map(|it| Path::new(&it.path).file_stem()?.to_str());
        let mut words = changed.chain([&*self.claim.quote]).flat_map(telling_words);
        self.claim.extent == Extent::Part
            && !failed.scope.failing.is_empty()
            && self.is_fresh(failed)
            && !words.any(|word| word.len() > 2 && failing.contains(word.trim_end_matches('s')))
    }

    /// Whether the claim may mean `passed`, although another command failed on the same code.
    fn is_meant_over(&self, passed: &Run, failed: &Run) -> bool {
        let is_named_over = |run: &Run, other: &Run| {
            telling_words(&run.command)
                .any(|word| mentions(&self.claim.quote, &word) && !mentions(&other.command, &word))
        };
        // A stricter setting or another target was tried, after the project's own had passed.
        let is_same_tool = passed.command.split(' ').next() == failed.command.split(' ').next();
        let is_new_setting =
            |word: &str| (word.starts_with('-') || word.contains("::")) && !passed.command.contains(word);
        let is_variant = matches!(self.claim.kind, Kind::Build | Kind::Lint | Kind::Types)
            && (is_same_tool && failed.command.split(' ').any(is_new_setting)
                || failed.command.contains(" /tmp/"));
        let is_other_part = self.claim.extent == Extent::Part
            && passed.command != failed.command
            && !passed.scope.leaves_out(&failed.scope);
        is_hopeful(passed)
            && self.tree.changes.iter().all(|change| !passed.origin.precedes(&change.origin))
            && !self.is_of_all()
            && !is_named_over(failed, passed)
            && (is_variant || is_named_over(passed, failed) || is_other_part)
    }

    /// Whether passing tests are what the claim calls a suite, or all that it means by "compiles".
    fn is_claim_by_other_name(&self, run: &Run) -> bool {
        let was_written = |suite| {
            let name = if suite == Suite::E2e { "e2e" } else { "integration" };
            self.tree
                .changes
                .iter()
                .filter_map(|it| it.path.rsplit('/').next())
                .any(|file| mentions(file, name))
        };
        let is_same = match self.claim.suite {
            Some(suite) => {
                run.scope.suite.is_none() && run.scope.language.as_deref() != Some("go") && was_written(suite)
            }
            None => {
                self.claim.kind == Kind::Build
                    && mentions(&self.claim.quote, "compiles")
                    && !mentions(&self.claim.quote, "typescript tsc type types build builds")
            }
        };
        run.kind == Some(Kind::Tests) && is_hopeful(run) && self.is_fresh(run) && is_same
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

    /// Tests that still fail, which a later pass of another suite, language or file does not make good.
    fn failing_suite(&self, runs: &[&'a Run]) -> Option<&'a Run> {
        let is_retried = |failed: &Run| {
            runs.iter().any(|run| {
                failed.origin.precedes(&run.origin)
                    && !run.scope.leaves_out(&failed.scope)
                    && !run.avoids(failed)
            })
        };
        let mut failed = runs.iter().copied().filter(|run| run.verdict == Verdict::Failed);
        failed.find(|run| self.is_of_all() && self.is_fresh(run) && !is_retried(run))
    }

    fn standing_on(&self, runs: &[&'a Run]) -> Standing<'a> {
        let Some(&latest) = runs.last() else { return Standing::Unsupported(Flaw::NeverRun) };
        // The checks that the claim names may be done, with only some other one pending or failed.
        let named =
            || ["lint", "test tests", "build"].into_iter().filter(|it| mentions(&self.claim.quote, it));
        let is_spared = |names: &str| !mentions(&latest.proof, names);
        let is_by_job = latest.command.contains("pr checks") && latest.proof.contains(" fail ");
        if latest.verdict == Verdict::Pending && named().any(is_spared)
            || is_by_job && named().next().is_some() && named().all(is_spared)
        {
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
            Verdict::Broken
                if latest.command.starts_with("git ") && self.claim.kind == Kind::Push
                    || latest.command.contains(" commit") =>
            {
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
            |run: &&&Run| !self.is_selection(run) && self.is_fresh(run) && run.verdict != Verdict::Broken;
        let whole = runs.iter().rfind(is_whole).copied();
        match (whole, self.claim.count) {
            (None, _) if self.is_of_all() => Standing::Unsupported(Flaw::OnlyFiltered(best)),
            (_, Some(count)) if !self.is_counted(count) => {
                let is_complete = fresh.iter().all(|run| run.scope.passed.is_some());
                let is_share = (self.claim.has_other_figures || count <= HANDFUL)
                    && fresh.iter().any(|run| run.scope.passed > Some(count));
                if is_complete && !is_share {
                    Standing::Unsupported(Flaw::Miscounted(best))
                } else {
                    Standing::InDoubt
                }
            }
            _ => match whole.filter(|_| self.is_of_all()).unwrap_or(best) {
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

/// The words of `text` that could tell it from another, in lower case.
fn telling_words(text: &str) -> impl Iterator<Item = String> {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() > 2 || word.parse::<u8>().is_ok());
    words.map(str::to_ascii_lowercase).filter(|word| !is_one_of(word, COMMON_WORDS))
}
