//! Learning which paths a command would be fed, as in `git diff --name-only | xargs rm`.
//!
//! The programs that list and filter them are really run, since nothing else knows their options as well. Only
//! those on the list here are, only in forms that cannot write or run anything, and never from the project.

use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::checks::Context;
use crate::git::{Aliases, GitCommand};
use crate::host::Host;
use crate::os::{Env, process};
use crate::shell::{self, Gap, Input, Invocation, Rehearsal, Script, Sink, Syntax, Word};
use crate::text::is_one_of;

const MAX_PROBES: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);

/// The command as it would run now. `suspects` are its destructive invocations, as the text alone shows them.
pub fn rehearse(ctx: &Context, suspects: &[&Invocation]) -> Result<Script> {
    let is_fed = |it: &&Invocation| {
        it.program() == "find"
            || it.dir.is_none()
            || it.words.iter().flat_map(Word::gaps).any(|gap| gap != Gap::Unset)
    };
    // As in `[ -z "$(git status -s)" ] && git clean -f`.
    let mut leading = ctx.script().invocations.iter().take_while(|it| it.only_reads());
    let checks_first =
        leading.any(|it| it.stdout == Sink::Captured && it.texts().starts_with(&["git", "status"]));
    let (needs_probes, env) = (checks_first || suspects.iter().any(is_fed), ctx.env);
    let (probes, failure) = (AtomicUsize::new(0), OnceLock::new());
    let project = &ctx.project().root;
    let output = |invocation: &Invocation| {
        let git = GitCommand::of(invocation);
        if let Some(git) =
            git.as_ref().filter(|git| git.verb == "rev-parse" && git.words == ["--show-toplevel".into()])
        {
            return Some(format!("{}\n", git.repo()?.root.display()));
        }
        // `./grep` is some other program than the one on the `PATH`.
        let is_local = invocation.words[0].text.contains('/') && !invocation.words[0].text.starts_with('/');
        let is_safe = || {
            !is_local
                && git
                    .as_ref()
                    .map_or_else(|| only_reads(invocation) && !names_stream(invocation), only_lists)
        };
        let is_known = || invocation.words.iter().all(|word| word.known().is_some());
        if !needs_probes || !is_safe() || !is_known() || probes.fetch_add(1, Ordering::Relaxed) >= MAX_PROBES
        {
            return None;
        }
        let answer = git.map_or_else(|| run(invocation, &env.outside(project)), |git| git.listing(env));
        answer.map_err(|error| failure.set(error)).ok()?
    };
    let succeeds = |invocation: &Invocation| {
        let diff =
            GitCommand::of(invocation).filter(|git| git.verb == "diff" && git.args("").has("--quiet"))?;
        (probes.fetch_add(1, Ordering::Relaxed) < MAX_PROBES).then(|| diff.finds_no_difference(env))?
    };
    let aliases = Aliases::new(env);
    let rehearsal =
        Rehearsal { output: &output, succeeds: &succeeds, is_dir_certain: ctx.event.host != Host::Codex };
    let command = ctx.event.command().unwrap_or_default();
    let script = shell::rehearse(command, &ctx.event.cwd, env, &|it| aliases.follow(it), rehearsal);
    if let Some(error) = failure.into_inner() {
        return Err(error);
    } else if script.past_limit.is_some() || script.unparsed.is_some() && ctx.script().unparsed.is_none() {
        bail!("it expands to more than can be checked");
    }
    Ok(script)
}

fn only_reads(invocation: &Invocation) -> bool {
    let words = invocation.args();
    let args = |valued| Syntax::new(valued).parse(words);
    let has_options_in = |allowed| args("").options.iter().all(|(name, _)| is_one_of(name, allowed));
    match invocation.program() {
        "find" => invocation.only_finds(),
        "ls" | "grep" | "egrep" | "fgrep" | "cut" | "tr" | "head" | "realpath" | "readlink" => true,
        "seq" => words.iter().all(|word| word.text.parse::<i16>().is_ok()),
        "tail" => {
            !args("-n").has("-f -F --follow")
                && args("-n").operands.iter().all(|it| !it.text.starts_with('+'))
        }
        "sort" => args("-k -t").options.iter().all(|(name, _)| is_one_of(name, "-k -t -r -n -u -z -V -f")),
        "uniq" => words.is_empty(),
        "rg" => has_options_in("-l --files --files-with-matches -g --glob -i -F -0 --null -v"),
        "awk" => {
            matches!(args("-F").operands[..], [program] if is_plain_awk(&program.text))
                && args("-F").options.iter().all(|it| it.0 == "-F")
        }
        "sed" => {
            matches!(args("").operands[..], [program] if is_plain_sed(&program.text))
                && has_options_in("-n -E -r -e")
        }
        _ => false,
    }
}

/// Without redirects, pipes, loops or the calls that reach outside, awk can only print.
fn is_plain_awk(program: &str) -> bool {
    let actions = program.find('{').map_or("", |start| &program[start..]);
    let words = "system getline ARGV while for func @";
    !actions.contains(['>', '|'])
        && !program.contains("\\\n")
        && !words.split(' ').any(|it| program.contains(it))
}

/// One substitution or one choice of lines, with no flag that writes or runs.
fn is_plain_sed(program: &str) -> bool {
    let parts = |delimiter| program.split(delimiter).collect::<Vec<_>>();
    matches!(parts('/')[..], ["", _, "d" | "p" | "!d"])
        || "/|#,:".chars().any(|it| matches!(parts(it)[..], ["s", _, _, "" | "g" | "p" | "gp"]))
}

fn only_lists(git: &GitCommand) -> bool {
    let args = git.args("--merged --no-merged --contains --format --sort --points-at");
    let has_options_in = |allowed| args.options.iter().all(|(name, _)| is_one_of(name, allowed));
    // These would start a viewer for the manual, or the program that checks signatures.
    if git.words.iter().any(|word| word.text == "--help" || word.text.contains("signature")) {
        return false;
    }
    let words: Vec<_> = git.words.iter().map(|word| word.text.as_str()).collect();
    match git.verb {
        "ls-files" | "for-each-ref" | "rev-parse" => true,
        "status" => !args.has("-v --verbose"),
        "diff" => {
            args.has("--name-only")
                && has_options_in("--name-only --cached --staged --diff-filter --relative -z")
        }
        "branch" => {
            (args.operands.is_empty() || args.has("--list"))
                && has_options_in(
                    "--list --merged --no-merged --contains --format --sort --points-at --show-current --no-color -a -r -v",
                )
        }
        // It hands whatever follows to `git log`, even after a `--`.
        "stash" => {
            matches!(words[..], ["list"] | ["list", "--format=%gd" | "--pretty=%gd" | "--pretty=format:%gd"])
        }
        "worktree" => words.first() == Some(&"list"),
        _ => false,
    }
}

/// Reading from a pipe or a device takes what was there, or never ends.
fn names_stream(invocation: &Invocation) -> bool {
    let values = invocation.args().iter().flat_map(|word| {
        let text = word.text.as_str();
        [Some(text), text.split_once('=').map(|it| it.1), text.strip_prefix("-f")]
    });
    let mut files =
        values.flatten().filter_map(|text| invocation.path(&text.into())).filter(|it| it != "/dev/null");
    files.any(|file| file.metadata().is_ok_and(|meta| !meta.is_file() && !meta.is_dir()))
}

/// What the program prints, however it ends. `None` if it or its input is not to be had.
fn run(invocation: &Invocation, env: &Env) -> Result<Option<String>> {
    let input = match &invocation.stdin {
        Input::Inherited => Some(""),
        other => other.text().filter(|text| Gap::within(text).next().is_none()),
    };
    let dir = invocation.dir.as_deref().filter(|dir| dir.is_dir());
    let (Some(program), Some(input), Some(dir)) = (env.which(invocation.program()), input, dir) else {
        return Ok(None);
    };
    let mut command = Command::new(program);
    command.args(&invocation.texts()[1..]).current_dir(dir);
    let output = process::run(&mut command, input.as_bytes(), env.patience(PATIENCE))?;
    Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()))
}
