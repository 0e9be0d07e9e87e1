//! What the name of a task, script or hook says that it does.

use super::{Kind, Role, Run, Suite};
use crate::text::is_one_of;

const TESTS: &str = "test tests spec specs unit unittest unittests e2e integration coverage cov pytest jest vitest \
    mocha rspec phpunit playwright cypress nextest doctest surefire failsafe";
const LINT: &str = "lint lints linter eslint clippy vet ruff flake8 pylint rubocop golangci stylelint biome oxlint \
    shellcheck checkstyle detekt ktlint credo swiftlint staticcheck";
const TYPES: &str = "typecheck typechecks types type typing tsc mypy pyright phpstan dialyzer";
const BUILD: &str = "build compile compiler assemble jar";
const FORMATS: &str = "fmt format formatter prettier black isort gofmt rustfmt spotless";
/// Words that turn a check's name into a chore's: `test:setup`, `generate-types`.
const CHORES: &str = "setup seed prepare up down clean install generate gen deps watch serve";

/// Whole names of tasks that start the product or tend its data.
const TRIALS: &str = "dev start serve server preview migrate db:migrate db:seed seed routes console runner";

/// The lower-case words of `test:e2e`, `type-check` or `integrationTest`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_ascii_whitespace().map(str::to_owned).collect()
}

fn has(words: &[String], known: &str) -> bool {
    words.iter().any(|word| is_one_of(word, known))
}

fn kinds(words: &[String]) -> Vec<Kind> {
    let kind = |word: &String| {
        // tox's `py312`
        let is_python = word.strip_prefix("py").is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_digit()));
        [(TESTS, Kind::Tests), (LINT, Kind::Lint), (TYPES, Kind::Types), (BUILD, Kind::Build)]
            .into_iter()
            .find_map(|(known, kind)| is_one_of(word, known).then_some(kind))
            .or((is_python && words.len() == 1).then_some(Kind::Tests))
    };
    let mut kinds: Vec<Kind> = words.iter().filter_map(kind).collect();
    if has(words, CHORES) || has(words, FORMATS) && !kinds.contains(&Kind::Lint) {
        kinds.clear();
    } else if !has(words, "and") && kinds.iter().any(|&kind| kind != Kind::Tests) {
        // In `lint:tests` and `test:types`, tests are only the subject.
        kinds.retain(|&kind| kind != Kind::Tests);
    }
    kinds
}

/// What the result of the task `name` is a result of.
pub fn kind_of(name: &str) -> Option<Kind> {
    let words = words(name);
    kinds(&words).first().copied().filter(|_| !has(&words, FORMATS))
}

pub fn suite_of(text: &str) -> Option<Suite> {
    // Nearly every argument is ruled out by this, without being cut into words.
    let could_name_one =
        |start: &[u8]| [b"e2", b"pl", b"cy", b"in", b"fa"].iter().any(|it| start.eq_ignore_ascii_case(*it));
    let words = text.as_bytes().windows(2).any(could_name_one).then(|| words(text))?;
    if has(&words, "not no skip without") {
        None
    } else if has(&words, "e2e playwright cypress") {
        Some(Suite::E2e)
    } else {
        has(&words, "integration integ failsafe").then_some(Suite::Integration)
    }
}

/// The role of running all of `targets`.
pub fn role(targets: &[&str]) -> Role {
    if matches!(targets, [only] if is_one_of(only, TRIALS)) {
        return Role::Trial;
    }
    let (mut proved, mut formats, mut is_unknown) = (Vec::new(), false, targets.is_empty());
    for target in targets {
        let words = words(target);
        let kinds = kinds(&words);
        formats |= has(&words, FORMATS);
        is_unknown |=
            kinds.is_empty() && !has(&words, FORMATS) && !is_one_of(target, "clean help deps setup");
        proved.extend(kinds);
    }
    if proved.is_empty() || is_unknown && !proved.contains(&Kind::Tests) {
        return match (is_unknown, formats) {
            (true, _) => Role::Opaque { script: None },
            (false, true) => Role::Formats,
            (false, false) => Role::Inert,
        };
    }
    // A project's own build runs its compiler, which checks types.
    proved.extend(proved.contains(&Kind::Build).then_some(Kind::Types));
    let kinds =
        [Kind::Tests, Kind::Build, Kind::Lint, Kind::Types].into_iter().filter(|kind| proved.contains(kind));
    Role::Runs(Run { kinds: kinds.collect(), filtered_by_name: false, suite: None })
}
