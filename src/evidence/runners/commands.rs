//! Looks a command line up in `commands.txt`, whose head describes the columns.

use super::{Kind, Role, Run, Suite, kind_named, programs, tasks};
use crate::text::is_one_of;

/// Launchers that launch launchers are followed this far.
const DEPTH: usize = 8;
const UNKNOWN: Role = Role::Opaque { script: None };

/// What the invocation `words`, a program and its arguments, can prove.
pub fn role(words: &[&str]) -> Role {
    launched(words, DEPTH)
}

fn launched(words: &[&str], depth: usize) -> Role {
    let Some((&path, args)) = words.split_first().filter(|_| depth > 0) else { return UNKNOWN };
    let program = program_name(path);
    let mut options = Options::default();
    for row in programs::rows_of(program) {
        // `./test` and `scripts/install` are the project's own.
        let is_namesake = row.does == "inert"
            && row.verbs.is_empty()
            && path.contains('/')
            && !path.starts_with("/usr/")
            && !path.starts_with("/bin/");
        if is_namesake {
            continue;
        }
        options.set_row(row.options);
        if row.does == "-" {
            options.shared = options.lists.len();
        } else if let Some(rest) = options.after_verbs(row.verbs, args)
            && options.admit(args)
        {
            return Command { options: &options, args, rest, depth }.role(row.does);
        }
    }
    if matches!(args, ["--help" | "--version"]) {
        return Role::Inert;
    }
    Role::Opaque { script: (path.contains('/') || program.contains('.')).then(|| path.to_owned()) }
}

/// `pytest` for `.venv/bin/pytest`, `python` for `python3.12`, `jest` for `jest@29`.
fn program_name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let name = name.split_once('@').map_or(name, |(name, _)| name);
    let name =
        [".exe", ".cmd", ".bat", ".phar"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let versioned = "python pypy pip pytest php ruby gcc g++ clang clang++ clang-tidy clang-format";
    if bare.len() < name.len() && is_one_of(bare, versioned) { bare } else { name }
}

/// The last column of a program's `-` row, and then of the row at hand.
#[derive(Default)]
struct Options {
    lists: Vec<&'static str>,
    /// How many of the lists are those of the `-` row.
    shared: usize,
}

impl Options {
    fn set_row(&mut self, column: &'static str) {
        self.lists.truncate(self.shared);
        self.lists.extend(column.split_terminator(';').map(str::trim_ascii));
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &'static str> {
        self.lists.iter().filter_map(move |list| list.strip_prefix(key)).flat_map(str::split_ascii_whitespace)
    }

    fn lists(&self, key: &str, word: &str) -> bool {
        self.list(key).any(|known| known == word)
    }

    /// Whether one of the options under `key` is among `args`.
    fn given(&self, key: &str, args: &[&str]) -> bool {
        self.list(key).any(|known| args.iter().any(|arg| *arg == known || option_name(arg) == known))
    }

    fn admit(&self, args: &[&str]) -> bool {
        let mentioned = |text| args.iter().any(|arg| arg.contains(text));
        (self.list("with:").next().is_none() || self.given("with:", args))
            && (self.list("mentions:").next().is_none() || self.list("mentions:").any(mentioned))
    }

    /// `args` from the next operand, or from the next of the options `wanted`.
    fn skip<'a>(&self, mut args: &'a [&'a str], wanted: &str) -> &'a [&'a str] {
        while let [first, rest @ ..] = args
            && first.starts_with(['-', '+'])
            && !wanted.split(',').any(|verb| verb == *first)
        {
            let takes_value = self.lists("valued:", first) || self.lists("filter:", first);
            args = if takes_value { rest.get(1..).unwrap_or_default() } else { rest };
        }
        args
    }

    fn after_verbs<'a>(&self, verbs: &str, args: &'a [&'a str]) -> Option<&'a [&'a str]> {
        verbs.split_ascii_whitespace().try_fold(args, |args, choices| {
            let (first, rest) = self.skip(args, choices).split_first()?;
            choices.split(',').any(|verb| verb == *first).then_some(rest)
        })
    }

    fn operands<'a>(&self, mut args: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || {
            let first;
            (first, args) = self.skip(args, "").split_first()?;
            Some(*first)
        })
    }
}

fn option_name(arg: &str) -> &str {
    arg.split_once('=').map_or(arg, |(name, _)| name)
}

/// A command line that matched a row.
struct Command<'a> {
    options: &'a Options,
    args: &'a [&'a str],
    /// The arguments after the row's verbs.
    rest: &'a [&'a str],
    depth: usize,
}

impl Command<'_> {
    fn role(&self, does: &str) -> Role {
        let options = self.options;
        let mut operands = options.skip(self.rest, "");
        if options.lists("first:", "target") {
            operands = options.skip(operands.get(1..).unwrap_or_default(), "");
        }
        // What follows a script or a launched program is that program's own.
        let hands_on = matches!(does, "launch" | "script" | "either");
        let own = if hands_on { &self.args[..self.args.len() - operands.len()] } else { self.args };
        // `cargo run -- --help` builds and starts the product.
        let starts_product = does == "trial" && self.rest.len() > 1;
        if self.is_idle(own) && !starts_product {
            return Role::Inert;
        }
        let reads_code = options.list("inline:").next().is_some()
            && (own.is_empty() && operands.is_empty() || own.contains(&"-"));
        let task = || self.refined(tasks::role(operands.get(..1).unwrap_or_default()));
        match does {
            "inert" => Role::Inert,
            "formats" => Role::Formats,
            "opaque" => UNKNOWN,
            "trial" => Role::Trial,
            "script" if options.given("inline:", own) || reads_code => Role::Trial,
            "script" => Role::Opaque { script: operands.first().map(|&file| file.to_owned()) },
            "launch" => launched(operands, self.depth - 1),
            // `yarn jest` runs a program, and `yarn test` a script.
            "either" => match launched(operands, self.depth - 1) {
                _ if matches!(operands.first(), Some(&("build" | "test"))) => task(),
                known @ (Role::Runs(_) | Role::Trial | Role::Formats | Role::Opaque { script: Some(_) }) => {
                    known
                }
                _ => task(),
            },
            "task" => task(),
            "tasks" => self.refined(self.targets()),
            kinds => {
                let kinds = kinds.split_ascii_whitespace().filter_map(kind_named).collect();
                self.refined(Role::Runs(Run { kinds, filtered_by_name: false, suite: None }))
            }
        }
    }

    fn is_idle(&self, own: &[&str]) -> bool {
        // The value of an option, such as a commit message, is no option.
        let mut is_value = false;
        own.iter().any(|&arg| {
            let is_option = arg.starts_with('-');
            let was_value = std::mem::replace(&mut is_value, is_option && self.options.lists("valued:", arg));
            is_option
                && !was_value
                && !is_value
                && (is_one_of(arg, "--help -h --version --dry-run") || self.options.given("idle:", &[arg]))
        })
    }

    fn targets(&self) -> Role {
        let own = self.rest.split(|&arg| arg == "--").next().unwrap_or_default();
        let named = self.values("target:").flat_map(|names| names.split(','));
        let is_target = |word: &&str| !word.contains('=') && word.parse::<u32>().is_err();
        let mut targets: Vec<&str> = named.collect();
        if targets.is_empty() {
            targets.extend(self.options.operands(own).filter(is_target));
        }
        if targets.is_empty() || targets == ["all"] {
            targets = self.options.list("default:").collect();
        }
        tasks::role(&targets)
    }

    /// The values of the options under `key`, given as `-k x` or `-k=x`.
    fn values(&self, key: &'static str) -> impl Iterator<Item = &str> {
        let given = self
            .args
            .iter()
            .enumerate()
            .filter(move |(_, arg)| arg.starts_with('-') && self.options.lists(key, option_name(arg)));
        given.filter_map(|(at, arg)| {
            arg.split_once('=').map(|(_, value)| value).or(self.args.get(at + 1).copied())
        })
    }

    /// Adds what the arguments say about which tests run.
    fn refined(&self, role: Role) -> Role {
        let Role::Runs(mut run) = role else { return role };
        let options = self.options;
        if !run.kinds.contains(&Kind::Tests) {
            return Role::Runs(run);
        }
        run.kinds.extend(
            options
                .list("also:")
                .filter_map(kind_named)
                .filter(|kind| !run.kinds.contains(kind))
                .collect::<Vec<_>>(),
        );
        let skipped =
            options.given("untested:", self.args) && !self.values("untested:").any(|value| value == "false");
        if skipped
            || self.values("filter:").any(|name| name == "^$")
            || self.values("without:").any(|task| task == "test")
        {
            run.kinds.retain(|&kind| kind != Kind::Tests);
            return if run.kinds.is_empty() { Role::Inert } else { Role::Runs(run) };
        }
        // `a.py::test_sum` and `a_spec.rb:14` each pick one test.
        let is_name = |operand: &str| {
            let is_line = |(file, line): (&str, &str)| {
                [".rb", ".exs"].iter().any(|end| file.ends_with(end)) && line.parse::<u32>().is_ok()
            };
            options.lists("first:", "name")
                || operand.contains("::")
                || operand.split_once(':').is_some_and(is_line)
        };
        run.filtered_by_name = self
            .values("filter:")
            .any(|name| !is_one_of(name, ". .* * Test ^Test") && !name.starts_with("not "))
            || options.given("retry:", self.args)
            || options.operands(self.rest).any(is_name);
        run.suite = options.list("suite:").find_map(tasks::suite_of).or_else(|| self.suite());
        Role::Runs(run)
    }

    fn suite(&self) -> Option<Suite> {
        let excludes = |arg: &str| {
            arg.starts_with('-')
                && ["ignore", "Ignore", "exclude", "skip", "deselect"]
                    .iter()
                    .any(|word| option_name(arg).contains(word))
        };
        let mut is_excluded = false;
        self.args.iter().find_map(|arg| {
            let was_excluded = std::mem::replace(&mut is_excluded, excludes(arg) && !arg.contains('='));
            tasks::suite_of(arg).filter(|_| !was_excluded && !excludes(arg))
        })
    }
}
