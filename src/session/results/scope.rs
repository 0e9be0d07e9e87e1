//! Which tests a run took in, and which code a build did.

use super::Results;
use crate::evidence::runners::{Outcome, Report};
use crate::evidence::{Kind, Suite, mentions};
use crate::session::act::{Exit, Step};
use crate::session::ledger::Scope;
use crate::text::{excerpt, is_one_of};

impl Results<'_> {
    pub(super) fn scope(&self, step: &Step, kind: Option<Kind>) -> Scope {
        match kind {
            Some(Kind::Tests) => self.scope_of_tests(step),
            Some(Kind::Build) => Scope {
                language: step.command.split(' ').next().and_then(language_of).map(str::to_owned),
                ..Scope::default()
            },
            _ => Scope::default(),
        }
    }

    fn scope_of_tests(&self, step: &Step) -> Scope {
        let is_everything = || {
            step.command
                .split([' ', ':', '-', '_', '/'])
                .any(|word| is_one_of(word, "all ci check verify full"))
        };
        let may_include = |suite: &Suite| {
            let (names, finds_it_unasked) = match suite {
                Suite::Integration => (
                    ["ntegration", "INTEGRATION"],
                    step.command.split(' ').any(|word| {
                        is_one_of(word, "cargo dotnet pytest rspec jest vitest ctest mix swift phpunit")
                    }) && !mentions(&step.command, "unit"),
                ),
                Suite::E2e => (
                    ["e2e", "E2E"],
                    self.of(Kind::Tests).any(|it| is_one_of(it.runner, "playwright cypress")),
                ),
            };
            step.suite.is_none()
                && (finds_it_unasked
                    || is_everything()
                    || names.iter().any(|name| self.output.contains(name)))
        };
        // Cargo says how many tests its filter left out, and a pipe may hide the targets where it did.
        let matched_all = step.exit != Exit::Hidden
            && self.has_tests()
            && self.of(Kind::Tests).all(|it| it.runner == "cargo" && !it.filtered_out);
        Scope {
            is_filtered: step.is_filtered && !matched_all,
            suite: step.suite,
            includes: [Suite::Integration, Suite::E2e].into_iter().filter(may_include).collect(),
            passed: self.passed().or_else(|| self.listed_passes(step)),
            language: self.language(),
            failing: self.failing(),
        }
    }

    /// Go gives no count, but with `-v` it lists every test. Only a short output is sure to be whole.
    fn listed_passes(&self, step: &Step) -> Option<u32> {
        let is_whole = step.exit != Exit::Hidden
            && step.command.starts_with("go test")
            && self.output.len() < 2000
            && !["...", "…", "truncated", "omitted"].iter().any(|mark| self.output.contains(mark));
        let passes = is_whole.then(|| self.output.matches("--- PASS: ").count())?;
        passes.try_into().ok().filter(|&passes| passes > 0)
    }

    /// The language of the tests that reported, if it is just one.
    fn language(&self) -> Option<String> {
        let first = language_of(self.of(Kind::Tests).next()?.runner)?;
        self.of(Kind::Tests).all(|it| language_of(it.runner) == Some(first)).then(|| first.to_owned())
    }

    fn failing(&self) -> String {
        let has = |holds: fn(&Report) -> bool| self.of(Kind::Tests).any(holds);
        if !has(|it| it.outcome == Outcome::Failed)
            || !has(|it| it.outcome == Outcome::Passed || it.passed > Some(0))
        {
            return String::new();
        }
        let names_test = |line: &&str| {
            ["FAIL ", "FAIL\t", "FAILED ", "--- FAIL", "rspec ./"].iter().any(|mark| line.starts_with(mark))
                || line.starts_with("test ") && line.ends_with("FAILED")
        };
        excerpt(
            &self.output.lines().map(str::trim).filter(names_test).take(4).collect::<Vec<_>>().join(" "),
            240,
        )
    }
}

/// The language that a runner or a build tool is for.
fn language_of(tool: &str) -> Option<&'static str> {
    Some(match tool {
        "cargo" | "nextest" => "rust",
        "go" | "gotestsum" => "go",
        "pytest" | "unittest" => "python",
        "jest" | "vitest" | "mocha" | "node" | "bun" | "npm" | "npx" | "pnpm" | "yarn" | "tsc" => {
            "javascript"
        }
        "rspec" | "minitest" => "ruby",
        _ => return None,
    })
}
