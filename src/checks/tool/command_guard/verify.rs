//! The allowance for one narrow test run, or one shallow clone, with bounded output.

use super::bounded::is_bounded;
use super::heavy;
use crate::checks::Context;
use crate::checks::tool::places::Places;
use crate::git::GitCommand;
use crate::shell::{Invocation, Syntax, Word};
use crate::text::is_one_of;

const PYTEST: Syntax = Syntax::new(
    "-k -m -p -c -o -W -n -r --tb --maxfail --rootdir --deselect --ignore --durations --timeout --color --log-level",
);
const JEST: Syntax = Syntax::new(
    "-t --testNamePattern -c --config --reporter --project --maxWorkers --testTimeout --root \
     --test-name-pattern --test-reporter --import",
);
const CARGO: Syntax = Syntax::new(
    "-p --package --test --bin --example -F --features --manifest-path --target --profile -j --jobs --exclude --color \
     --skip --test-threads",
);
const JS_EXTENSIONS: &str = "js mjs cjs jsx ts mts cts tsx";

pub fn fits(ctx: &Context, places: &Places, invocation: &Invocation) -> bool {
    let are_files = |files: &[&Word], most: usize, extensions: &str| {
        let is_file = |word: &&Word| {
            // What follows `::` names a test, whose parameters look like a glob.
            let file =
                word.known().and_then(|text| text.split("::").next()).filter(|it| !it.contains(['*', '?']));
            file.and_then(|file| invocation.path(&file.into())).is_some_and(|path| {
                !path.is_dir()
                    && path.extension().is_some_and(|it| is_one_of(&it.to_string_lossy(), extensions))
            })
        };
        (1..=most).contains(&files.len()) && files.iter().all(is_file)
    };
    let are_js_tests = |words| {
        let args = JEST.parse(words);
        are_files(&args.operands, 2, JS_EXTENSIONS)
            && !args.has("-u --update --updateSnapshot -w --watch --watchAll")
    };
    let is_narrow = match runner(invocation) {
        ("pytest", words) => are_files(&PYTEST.parse(words).operands, 1, "py"),
        ("jest", words) => are_js_tests(words),
        ("vitest", [verb, words @ ..]) => verb.text == "run" && are_js_tests(words),
        ("node", [mode, words @ ..]) => mode.text == "--test" && are_js_tests(words),
        ("ctest", words) => {
            Syntax::new("-R --tests-regex").parse(words).value("-R --tests-regex").is_some_and(is_name)
        }
        ("cargo", [verb, words @ ..]) if verb.text == "test" => {
            let own = words.iter().filter(|word| word.text != "--").cloned().collect::<Vec<_>>();
            matches!(CARGO.parse(&own).operands[..], [name] if is_name(&name.text))
        }
        ("go", [verb, words @ ..]) if verb.text == "test" => names_go_test(words),
        _ => GitCommand::of(invocation).is_some_and(|git| is_shallow_clone(&git, places)),
    };
    is_narrow && is_bounded(ctx.script(), places, invocation)
}

pub fn nearest(invocation: &Invocation) -> Option<&'static str> {
    let (tool, words) = runner(invocation);
    let verb = words.first().map_or("", |word| word.text.as_str());
    Some(match (tool, verb) {
        ("pytest", _) => "pytest -q one_file.py 2>&1 | tail -20",
        ("jest", _) => "npx jest one.test.js 2>&1 | tail -20",
        ("vitest", _) => "npx vitest run one.test.js 2>&1 | tail -20",
        ("node", "--test") => "node --test one.test.js 2>&1 | tail -20",
        ("ctest", _) => "ctest -R one_test 2>&1 | tail -20",
        ("cargo", "test") => "cargo test one_test 2>&1 | tail -20",
        ("go", "test") => "go test ./pkg -run TestOne 2>&1 | tail -20",
        ("git", "clone") => "git clone --depth 1 https://host/repo /tmp/repo 2>&1 | tail -3",
        _ => return None,
    })
}

/// The tool and its arguments, past launchers like `npx`, `uv run` and `python -m`.
fn runner(invocation: &Invocation) -> (&str, &[Word]) {
    let (mut tool, mut words) = (heavy::tool(invocation), invocation.args());
    loop {
        let own = match (tool, words.first().map_or("", |word| word.text.as_str())) {
            ("uv" | "poetry", "run")
            | ("pnpm", "exec")
            | ("python" | "python3", "-m")
            | ("npx", "--no-install" | "-y" | "--yes") => 1,
            ("npx" | "bunx", _) => 0,
            _ => return (tool, words),
        };
        let Some((launched, rest)) = words[own..].split_first() else { return (tool, words) };
        (tool, words) = (&launched.text, rest);
    }
}

/// A test's name, and not a pattern that could match them all.
fn is_name(text: &str) -> bool {
    let name = text.trim_start_matches('^').trim_end_matches('$');
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "_-:/.".contains(c))
}

/// One test of one package. Go's long options have one dash, so they are not getopt's.
fn names_go_test(words: &[Word]) -> bool {
    let mut name = None;
    let mut packages = Vec::new();
    let mut texts = words.iter().map(|word| word.text.as_str());
    while let Some(text) = texts.next() {
        let (option, value) =
            text.split_once('=').map_or((text, None), |(option, value)| (option, Some(value)));
        match option {
            "-run" | "--run" => name = value.or_else(|| texts.next()),
            "-count" | "-timeout" | "-tags" | "-parallel" | "-p" if value.is_none() => drop(texts.next()),
            _ if option.starts_with('-') => {}
            _ => packages.push(text),
        }
    }
    name.is_some_and(is_name)
        && packages.len() <= 1
        && !packages.concat().contains('*')
        && !packages.concat().contains("...")
}

fn is_shallow_clone(git: &GitCommand, places: &Places) -> bool {
    const OPTIONS: &str = "--depth -q --quiet -b --branch --single-branch --no-tags";
    let args = git.args("--depth -b --branch");
    let target = args.operand(1).map_or_else(|| git.path("clone"), |target| git.path(target));
    git.verb == "clone"
        && git.config().is_empty()
        && args.options.iter().all(|(name, _)| is_one_of(name, OPTIONS))
        && args.value("--depth") == Some("1")
        && args.operand(0).is_some_and(|url| url.starts_with("https://"))
        && target.is_some_and(|target| places.is_temp(&target))
}
