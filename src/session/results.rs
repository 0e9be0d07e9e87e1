//! From an act and its outcome to what each of its steps proved. The output speaks first and the exit code second.

mod scope;

use super::act::{Act, Exit, Step};
use super::ledger::{Origin, Run, Verdict};
use crate::evidence::runners::{self, Outcome, Report};
use crate::evidence::{Kind, mentions};
use crate::host::Status;
use crate::text::{excerpt, is_one_of};

pub struct Results<'a> {
    act: &'a Act,
    status: Status,
    output: &'a str,
    reports: Vec<Report>,
    /// Every number that could be quoted as the count of passing tests.
    pub counts: Vec<u32>,
}

const COMPILING_RUNNERS: &str = "cargo nextest go gotestsum maven gradle dotnet ctest swift";

type Judged = (Verdict, String);

impl<'a> Results<'a> {
    pub fn new(act: &'a Act, status: Status, output: &'a str) -> Self {
        let (reports, counts) = runners::read_with_counts(output);
        Self { act, status, output, reports, counts }
    }

    pub fn has_tests(&self) -> bool {
        self.of(Kind::Tests).next().is_some()
    }

    /// Each run with its working tree.
    pub fn runs(&self, origin: &Origin) -> Vec<(&'a str, Run)> {
        let mut runs = Vec::new();
        let mut add = |step: &Step, tree: &'a str, kind: Option<Kind>, (verdict, proof): Judged| {
            let is_failure = matches!(verdict, Verdict::Failed | Verdict::Broken);
            let verdict = if is_failure && self.act.is_experiment { Verdict::Unknown } else { verdict };
            let scope = self.scope(step, kind);
            let origin = Origin { step: step.index, ..origin.clone() };
            runs.push((tree, Run { origin, kind, verdict, command: step.command.clone(), proof, scope }));
        };
        for step in self.act.steps.iter().filter(|step| !self.was_cut_off(step)) {
            if step.kinds.is_empty() && !self.failed_alone(step) {
                // Whatever else a trial shows, the code that it ran was built.
                let kind = (step.is_trial && !self.speaks_of_checks()).then_some(Kind::Build);
                if kind.is_none() || self.of(Kind::Build).next().is_none() {
                    add(step, &step.tree, kind, (Verdict::Unknown, String::new()));
                }
            }
            for &kind in &step.kinds {
                if let Some(judged) = self.judge(step, kind) {
                    add(step, &step.tree, Some(kind), judged);
                }
            }
        }

        if let Some(step) = self.act.steps.last() {
            for kind in self.implied() {
                add(step, &step.tree, Some(kind), (Verdict::Unknown, String::new()));
            }
        }

        // Scripts, commit hooks and logs report on kinds that no command names.
        let shown = Step { command: "output that was read".to_owned(), ..Step::default() };
        let source = self.act.steps.iter().rfind(|step| step.kinds.is_empty()).or(self.act.steps.last());
        let is_remote = self.act.steps.iter().any(|step| step.kinds.contains(&Kind::Ci));
        for kind in [Kind::Tests, Kind::Build, Kind::Lint, Kind::Types, Kind::Ci, Kind::Commit, Kind::Push] {
            let is_named = self.act.steps.iter().any(|step| step.kinds.contains(&kind));
            // A CI log tells of a commit as it was, and not of the tree as it is.
            if !is_named
                && !is_remote
                && let Some(judged) = self.reported(kind)
                && (judged.0 != Verdict::Empty || kind == Kind::Tests)
            {
                add(
                    source.unwrap_or(&shown),
                    source.map_or(&self.act.tree, |step| &step.tree),
                    Some(kind),
                    judged,
                );
            }
        }
        runs
    }

    /// The checks that no step names and no line reports on, but that must have been a part of the command.
    fn implied(&self) -> Vec<Kind> {
        let starts = |programs| {
            self.act
                .steps
                .iter()
                .any(|step| step.command.split(' ').next().is_some_and(|it| is_one_of(it, programs)))
        };
        let mut kinds = Vec::new();
        if starts("make just npm pnpm yarn bun npx next mise task turbo nx composer git") {
            kinds = runners::echoed(self.output, starts("make just"));
        }
        // These run whichever linters the project has plugged in.
        let is_full_cycle = |step: &Step| {
            (step.command.contains("gradle") || step.command.contains("mvn"))
                && mentions(&step.command, "build check verify install")
        };
        kinds.extend(self.act.steps.iter().any(is_full_cycle).then_some(Kind::Lint));
        // With no environment named, these run them all.
        if self.act.steps.iter().any(|step| {
            matches!(step.command.split(' ').collect::<Vec<_>>()[..], ["tox" | "nox"] | ["tox", "-p" | "-q"])
        }) {
            kinds.extend([Kind::Lint, Kind::Types]);
        }
        // Tests of a compiled language cannot pass without a build, whatever started them.
        let is_compiled =
            |it: &Report| it.outcome == Outcome::Passed && is_one_of(it.runner, COMPILING_RUNNERS);
        kinds.extend(self.of(Kind::Tests).any(is_compiled).then_some(Kind::Build));
        // A chain that failed with no report from its end may have stopped at any of them.
        let is_whole = self.exit_code().is_none() || self.has_tests();
        let is_untold = |kind: &Kind| {
            self.of(*kind).next().is_none() && self.act.steps.iter().all(|step| !step.kinds.contains(kind))
        };
        let implied = [Kind::Build, Kind::Lint, Kind::Types]
            .into_iter()
            .filter(|kind| is_whole && kinds.contains(kind));
        implied.filter(is_untold).collect()
    }

    fn speaks_of_checks(&self) -> bool {
        let end = &self.output[self.output.ceil_char_boundary(self.output.len().saturating_sub(2000))..];
        self.has_tests() || mentions(end, "test tests pass passed passing")
    }

    fn of(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Report> {
        self.reports.iter().filter(move |report| report.kind == kind)
    }

    /// What the output says of a kind: one failure outweighs any number of passes.
    fn reported(&self, kind: Kind) -> Option<Judged> {
        let order = [
            (Outcome::Failed, Verdict::Failed),
            (Outcome::Pending, Verdict::Pending),
            (Outcome::Passed, Verdict::Passed),
            (Outcome::Empty, Verdict::Empty),
        ];
        order.into_iter().find_map(|(outcome, verdict)| {
            let alike = || self.of(kind).filter(|it| it.outcome == outcome);
            let best = alike().max_by_key(|it| (it.failed.or(it.passed).is_some(), it.failed, it.passed))?;
            let proof = match (verdict, kind) {
                (Verdict::Passed, Kind::Tests) if let Some(total) = self.passed() => {
                    format!("{total} passed")
                }
                (Verdict::Passed, Kind::Build) => "built".to_owned(),
                _ => excerpt(&best.line, 100),
            };
            Some((verdict, proof))
        })
    }

    fn failure_of(&self, kind: Kind) -> Option<Judged> {
        self.reported(kind).filter(|it| it.0 == Verdict::Failed)
    }

    fn is_only_source(&self, step: &Step, kind: Kind) -> bool {
        self.act.steps.iter().all(|other| other.index == step.index || !other.kinds.contains(&kind))
    }

    fn passed(&self) -> Option<u32> {
        self.of(Kind::Tests).filter_map(|report| report.passed).reduce(u32::saturating_add)
    }

    fn exit_code(&self) -> Option<i32> {
        match self.status {
            Status::Failed { exit_code } => Some(exit_code),
            _ => None,
        }
    }

    fn reports_failure(&self, step: &Step) -> bool {
        step.kinds.iter().any(|&kind| self.of(kind).any(|report| report.outcome == Outcome::Failed))
    }

    fn has_reported(&self, step: &Step) -> bool {
        step.kinds.first().is_some_and(|&kind| self.of(kind).next().is_some())
    }

    /// Whether an earlier step of an `&&` chain failed, so that this one never started.
    fn was_cut_off(&self, step: &Step) -> bool {
        let stops_chain = |earlier: &Step| {
            earlier.index < step.index && earlier.exit != Exit::Hidden && self.reports_failure(earlier)
        };
        self.exit_code().is_some() && !self.has_reported(step) && self.act.steps.iter().any(stops_chain)
    }

    /// Whether the command failed, and no other step can have been the cause.
    fn failed_alone(&self, step: &Step) -> bool {
        self.exit_code().is_some() && step.exit == Exit::Own
    }

    fn judge(&self, step: &Step, kind: Kind) -> Option<Judged> {
        let is_purpose = step.kinds.first() == Some(&kind);
        let has_succeeded = self.status == Status::Succeeded && step.exit != Exit::Hidden;
        let exit = || self.exit_code().map_or_else(|| "exit 0".to_owned(), |code| format!("exit {code}"));
        let unknown = Some((Verdict::Unknown, String::new()));
        // Only a pushed branch can get a pull request, but a refusal says nothing about the push.
        if step.command.starts_with("gh ") && step.command.contains(" pr create") {
            let is_opened = self.output.lines().any(|it| it.starts_with("http") && it.contains("/pull/"));
            let is_only_sign = self.is_only_source(step, kind) && self.exit_code().is_none();
            return unknown.filter(|_| is_opened && is_only_sign);
        }
        match self.reported(kind) {
            // Retries, and tests of test tools, print failures on the way to a pass.
            Some((Verdict::Failed, _))
                if self.ends_well(kind) && (has_succeeded || self.is_repeated(kind)) =>
            {
                unknown
            }
            // What passed before a timeout or a crash is not all that there was.
            Some((Verdict::Passed, _)) if is_purpose && self.failed_alone(step) => match self.exit_code() {
                Some(101 | 124 | 130..) => Some((Verdict::Failed, exit())),
                _ => unknown,
            },
            // `git status` says "nothing to commit" too, and the end of a test run may be only its empty parts.
            Some((Verdict::Empty, _)) if kind != Kind::Tests && has_succeeded => {
                Some((Verdict::Passed, exit()))
            }
            Some((Verdict::Empty, _)) if step.exit == Exit::Hidden && self.may_hide_more(step, kind) => {
                unknown
            }
            // A linter that denies warnings says "could not compile" of code that builds.
            Some((Verdict::Failed, _))
                if !is_purpose
                    && step.kinds.first() == Some(&Kind::Lint)
                    && !self.output.contains("error[E")
                    && step.command.contains("clippy") =>
            {
                None
            }
            Some(judged) => Some(judged),
            None if let Some(code) = self.echoed_exit(step) => {
                let verdict = if code == 0 { Verdict::Passed } else { Verdict::Broken };
                (code == 0 || is_purpose).then(|| (verdict, format!("exit {code}")))
            }
            None if has_succeeded => Some((Verdict::Passed, exit())),
            // Code with type errors has not been shown to build.
            None if !is_purpose && kind == Kind::Build && self.failure_of(Kind::Types).is_some() => None,
            None if !is_purpose => {
                (self.reports_failure(step) || !self.failed_alone(step)).then_some(unknown)?
            }
            None if kind == Kind::Ci && self.exit_code() == Some(8) => Some((Verdict::Pending, exit())),
            None => {
                let could_not_build = match kind {
                    Kind::Tests | Kind::Lint => self.failure_of(Kind::Build),
                    Kind::Build => {
                        self.failure_of(Kind::Types).filter(|_| self.is_only_source(step, Kind::Types))
                    }
                    _ => None,
                };
                let is_unexplained = self.failed_alone(step) && !self.reports_failure(step);
                let broken =
                    self.complaint(step).or_else(|| self.refusal(step)).or_else(|| is_unexplained.then(exit));
                could_not_build.or(broken.map(|proof| (Verdict::Broken, proof))).or(unknown)
            }
        }
    }

    fn echoed_exit(&self, step: &Step) -> Option<u8> {
        let label = step.exit_label.as_deref()?;
        let mut codes = self.output.lines().filter_map(|line| line.strip_prefix(label)?.trim().parse().ok());
        codes.next().filter(|_| codes.next().is_none())
    }

    /// Why a commit or a push that git has not confirmed did not happen.
    fn refusal(&self, step: &Step) -> Option<String> {
        let failure =
            || self.reports.iter().find(|it| it.outcome == Outcome::Failed).map(|it| excerpt(&it.line, 100));
        let exit = self.exit_code().filter(|_| step.exit != Exit::Hidden).map(|code| format!("exit {code}"));
        match step.kinds.first()? {
            Kind::Commit | Kind::Push if step.exit == Exit::Own && exit.is_some() => failure().or(exit),
            // A commit prints what it changed, and a push after it shows that the chain went on.
            Kind::Commit if !step.is_quiet && step.command.starts_with("git commit") => {
                let went_on = self.output.contains(" changed")
                    || self.output.contains(" mode 100")
                    || self.of(Kind::Push).next().is_some();
                let is_last_check =
                    self.act.steps.iter().all(|it| it.index <= step.index || it.kinds == [Kind::Push]);
                let hook_failure = || failure().filter(|_| self.act.steps[0].index == step.index);
                hook_failure().or(exit).filter(|_| !went_on && is_last_check)
            }
            Kind::Push => {
                let causes = [
                    "unable to access",
                    "Could not read from remote",
                    "Authentication failed",
                    "could not read Username",
                ];
                let mut fatal = self.output.lines().filter(|line| line.starts_with("fatal: "));
                fatal
                    .find(|line| causes.iter().any(|cause| line.contains(cause)))
                    .map(|line| excerpt(line, 100))
            }
            _ => None,
        }
    }

    /// Whether a report of nothing done can be just one of several, the rest of which were cut off.
    fn may_hide_more(&self, step: &Step, kind: Kind) -> bool {
        let reports_in_parts =
            self.of(kind).any(|report| ["cargo", "go"].iter().any(|name| report.runner.starts_with(name)));
        kind != Kind::Tests
            || reports_in_parts
                && !(step.is_filtered
                    && self.of(kind).any(|it| it.filtered_out)
                    && self.of(kind).count() == 1)
    }

    fn ends_well(&self, kind: Kind) -> bool {
        self.of(kind).next_back().is_some_and(|report| report.outcome == Outcome::Passed)
    }

    /// Whether the command tries the same thing twice.
    fn is_repeated(&self, kind: Kind) -> bool {
        let tries: Vec<_> = self.act.steps.iter().filter(|step| step.kinds.first() == Some(&kind)).collect();
        matches!(tries[..], [first, .., last] if first.command == last.command || matches!(kind, Kind::Commit | Kind::Push))
    }

    /// The word of the shell, a launcher or the client that the step could not start or end, which survives a pipe.
    fn complaint(&self, step: &Step) -> Option<String> {
        let names =
            |line: &str| step.command.split(' ').take(4).any(|word| word.len() > 2 && line.contains(word));
        let marks = [
            "command not found",
            ": not found",
            "No module named",
            "Missing script",
            "No rule to make target",
        ];
        let at_start = self.output.lines().take(8).find(|line| {
            line.starts_with("Command timed out")
                || marks.iter().any(|mark| line.contains(mark)) && names(line)
        });
        // Yarn and pnpm do not say which script failed.
        let is_alone = self.act.steps.len() == 1 && mentions(&step.command, "yarn pnpm");
        let mut end = self.output.lines().rev().take(2).filter(|_| is_alone);
        let line = at_start.or_else(|| end.find(|line| line.contains("Command failed with exit code")))?;
        Some(excerpt(line, 100))
    }
}
