//! The role that each English word plays in a report of work.

use crate::evidence::{Kind, Suite};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A noun for a check: "tests", "linter".
    Check(Kind),
    /// A program or command that runs one: "pytest", `npm run lint`.
    Tool(Kind),
    /// A check that proves none of the kinds: "formatting".
    OtherCheck,
    /// A noun that may follow a check's name: "lint step", "test cases".
    Tail,
    /// "passes", "green", a check mark.
    Good,
    /// "fails", "red", a cross.
    Bad,
    /// "errors", "failures".
    Problem,
    /// May stand between a subject and its result: "are", "now", "came back".
    Link,
    Determiner,
    Preposition,
    Number(u32),
    Negation,
    /// Makes the rest of its phrase unreal: "should", "will".
    Modal,
    /// Makes what follows a condition, an instruction, hearsay or history: "if", "ensure", "said".
    Frame,
    Joint(Joint),
    Code,
    Other,
}

/// What stands between two phrases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    /// The start of a sentence or of an independent clause.
    Clause,
    Comma,
    And,
    CommaAnd,
    /// A colon, dash or arrow, as between a label and its value.
    Colon,
    Open,
    Close,
}

pub fn role(word: &str) -> Role {
    if word.starts_with(|c: char| c.is_ascii_digit()) && word != "100%" {
        return number(word).map_or(Role::Other, Role::Number);
    }
    topic_role(word).or_else(|| grammar_role(word)).unwrap_or(Role::Other)
}

/// `41`, `1,204`, and the first number of `41/43`.
fn number(word: &str) -> Option<u32> {
    let is_numeric = word.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b',' | b'/'));
    is_numeric.then(|| word.split('/').next()?.replace(',', "").parse().ok())?
}

fn topic_role(word: &str) -> Option<Role> {
    Some(match word {
        "test" | "tests" | "spec" | "specs" | "suite" | "suites" | "testsuite" | "test-suite"
        | "doctests" | "doc-tests" | "unit-tests" | "testcases" | "e2e" => Role::Check(Kind::Tests),
        "build" | "builds" | "compilation" | "compile" | "compiler" | "rebuild" => Role::Check(Kind::Build),
        "lint" | "lints" | "linter" | "linters" | "linting" => Role::Check(Kind::Lint),
        "type" | "types" | "typing" | "typescript" | "ts" | "typecheck" | "type-check" | "typechecks"
        | "type-checks" | "typechecking" | "type-checking" | "typechecker" | "type-checker" => {
            Role::Check(Kind::Types)
        }
        "ci" | "ci/cd" | "pipeline" | "pipelines" | "actions" => Role::Check(Kind::Ci),
        "commit" => Role::Check(Kind::Commit),
        "push" => Role::Check(Kind::Push),
        "pytest" | "unittest" | "jest" | "vitest" | "mocha" | "rspec" | "phpunit" | "ctest" | "nextest"
        | "playwright" | "cypress" | "tox" | "minitest" | "junit" | "gotestsum" | "pest" | "bats"
        | "karma" | "jasmine" | "gtest" | "xunit" | "nunit" | "exunit" => Role::Tool(Kind::Tests),
        "clippy" | "eslint" | "ruff" | "flake8" | "pylint" | "rubocop" | "golangci-lint" | "vet"
        | "biome" | "oxlint" | "shellcheck" | "staticcheck" | "stylelint" | "swiftlint" | "ktlint"
        | "detekt" | "checkstyle" | "credo" | "phpcs" => Role::Tool(Kind::Lint),
        "tsc" | "vue-tsc" | "mypy" | "pyright" | "phpstan" => Role::Tool(Kind::Types),
        "fmt" | "format" | "formatting" | "formatter" | "prettier" | "rustfmt" | "gofmt" | "unit"
        | "integration" | "docs" | "coverage" => Role::OtherCheck,
        "check" | "checks" | "checking" | "checker" | "step" | "steps" | "job" | "jobs" | "case"
        | "cases" | "files" | "result" | "results" | "status" | "workflow" | "workflows" | "output"
        | "gate" | "gates" | "targets" => Role::Tail,
        "pass" | "passes" | "passed" | "passing" | "green" | "clean" | "cleanly" | "succeed" | "succeeds"
        | "succeeded" | "succeeding" | "success" | "successful" | "successfully" | "happy" | "satisfied"
        | "ok" | "fine" | "✓" => Role::Good,
        "fail" | "fails" | "failed" | "failing" | "red" | "broken" | "breaks" | "broke" | "rejected"
        | "flaky" | "crashes" | "dies" | "crashed" | "hangs" | "hung" | "timed" | "errored" | "complains"
        | "✗" => Role::Bad,
        "error" | "errors" | "failure" | "failures" | "warning" | "warnings" | "issue" | "issues"
        | "problems" | "violations" | "offenses" | "finding" | "findings" | "complaints" | "diagnostics" => {
            Role::Problem
        }
        _ => return None,
    })
}

fn grammar_role(word: &str) -> Option<Role> {
    Some(match word {
        "is" | "are" | "was" | "were" | "has" | "have" | "had" | "been" | "be" | "now" | "still" | "also"
        | "again" | "fully" | "completely" | "currently" | "already" | "finally" | "indeed" | "do"
        | "does" | "did" | "remain" | "remains" | "remained" | "stay" | "stays" | "stayed" | "continue"
        | "continues" | "come" | "comes" | "came" | "back" | "went" | "goes" | "turned" | "run" | "runs"
        | "ran" | "running" | "completes" | "completed" | "finishes" | "finished" | "exits" | "exited"
        | "reports" | "reported" | "shows" | "showed" | "finds" | "found" | "returns" | "returned"
        | "gives" | "gave" | "produces" | "produced" | "there" | "there's" | "consistently" | "reliably"
        | "locally" | "executed" | "100%" => Role::Link,
        "the" | "all" | "both" | "every" | "each" | "these" | "those" | "this" | "my" | "our" | "your"
        | "its" | "their" | "a" | "an" => Role::Determiner,
        "in" | "on" | "for" | "of" | "with" | "across" | "under" | "from" | "at" | "to" | "by"
        | "against" | "via" | "into" | "about" | "as" | "after" | "including" | "using" => Role::Preposition,
        "zero" => Role::Number(0),
        "no" | "not" | "never" | "nothing" | "none" | "neither" | "nor" | "cannot" | "unable" | "without" => {
            Role::Negation
        }
        "should" | "will" | "would" | "could" | "can" | "might" | "may" | "must" | "shall" | "ought"
        | "need" | "needs" | "want" | "wants" | "make" | "get" | "keep" | "getting" | "making" | "let"
        | "probably" | "likely" | "maybe" | "perhaps" | "hopefully" | "presumably" | "seem" | "seems"
        | "appear" | "appears" | "why" | "how" | "almost" | "nearly" | "mostly" | "sometimes" | "usually"
        | "or" => Role::Modal,
        "if" | "once" | "when" | "whenever" | "until" | "unless" | "whether" | "assuming" | "assume"
        | "assumed" | "provided" | "suppose" | "ensure" | "ensures" | "ensuring" | "sure" | "verify"
        | "verifies" | "confirm" | "require" | "requires" | "expect" | "expected" | "expects" | "hope"
        | "think" | "believe" | "please" | "say" | "says" | "said" | "saying" | "told" | "claim"
        | "claims" | "claimed" | "mentioned" | "wrote" | "states" | "stated" | "according" | "reportedly"
        | "supposedly" | "before" | "earlier" | "previously" | "originally" | "initially" | "yesterday"
        | "goal" | "todo" | "criteria" | "e.g" | "example" | "wait" | "waits" | "waiting" | "means"
        | "baseline" | "indicates" | "implies" | "assumes" | "tells" => Role::Frame,
        "and" | "plus" | "&" | "+" => Role::Joint(Joint::And),
        "but" | "so" | "though" | "although" | "however" | "while" | "whereas" | "which" => {
            Role::Joint(Joint::Clause)
        }
        _ if word.ends_with("n't") || word.ends_with("n’t") => Role::Negation,
        _ if ["'ll", "’ll", "'d", "’d"].iter().any(|ending| word.ends_with(ending)) => Role::Modal,
        _ => return None,
    })
}

/// The role of inline code: a tool if it reads as a command that runs a check.
pub fn code_role(code: &str) -> Role {
    let mut words = code.split_whitespace().skip_while(|word| word.contains('='));
    let program = words.next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
    let arguments = words.clone().filter(|word| !word.starts_with('-') || *word == "--test");
    let mut named = arguments.take(3).flat_map(|word| word.split([':', '-', '_'])).map(role);
    let by_argument = named.find_map(|role| match role {
        Role::Check(Kind::Ci | Kind::Commit | Kind::Push) => None,
        Role::Check(kind) | Role::Tool(kind) => Some(kind),
        _ => None,
    });
    match (role(program), program, words.next()) {
        (_, "ruff" | "biome", Some("format")) => Role::OtherCheck,
        (Role::Tool(kind), ..) | (Role::Check(kind @ (Kind::Lint | Kind::Build)), _, None) => {
            Role::Tool(kind)
        }
        (_, "typecheck", None) => Role::Tool(Kind::Types),
        (_, "cargo", Some("check")) | (_, "xcodebuild", None) => Role::Tool(Kind::Build),
        (_, "mvn" | "mvnw", Some("verify")) => Role::Tool(Kind::Tests),
        (_, "flutter" | "dart", Some("analyze")) => Role::Tool(Kind::Lint),
        (_, "git", Some("push")) => Role::Tool(Kind::Push),
        (_, "git", Some("commit")) => Role::Tool(Kind::Commit),
        _ if is_launcher(program) => by_argument.map_or(Role::OtherCheck, Role::Tool),
        _ => Role::Code,
    }
}

fn is_launcher(program: &str) -> bool {
    crate::text::is_one_of(
        program,
        "cargo go npm npx pnpm yarn bun bunx deno node make just mise task uv poetry python python3 mvn mvnw \
         gradle gradlew dotnet swift flutter dart bundle rake rails mix composer bazel sbt zig turbo nx cmake \
         next vite ng php xcodebuild",
    )
}

/// The suite that a word or a command names.
pub fn suite(word: &str) -> Option<Suite> {
    if word.contains("integration") {
        Some(Suite::Integration)
    } else {
        (word.contains("e2e") || word == "end-to-end").then_some(Suite::E2e)
    }
}
