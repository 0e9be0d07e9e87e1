//! Learning which paths a command would be fed, as in `git diff --name-only | xargs rm`.
//!
//! The programs that list and filter them are really run, since nothing else knows their options as well. Only
//! those on the list here are, only in forms that cannot write or run anything, and only from the user's `PATH`.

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
    let leading = ctx.script().invocations.iter().take_while(|it| it.only_reads());
    let checks_first =
        { leading }.any(|it| it.stdout == Sink::Captured && it.texts().starts_with(&["git", "status"]));
    let (needs_probes, env) = (checks_first || suspects.iter().any(is_fed), ctx.env);
    let (probes, failure) = (AtomicUsize::new(0), OnceLock::new());
    let output = |invocation: &Invocation| {
        let git = GitCommand::of(invocation);
        if let Some(git) =
            git.as_ref().filter(|git| git.verb == "rev-parse" && git.words == ["--show-toplevel".into()])
        {
            return Some(format!("{}\n", git.repo()?.root.display()));
        }
        // `./grep` is some other program than the one on the `PATH`.
        let is_local = invocation.words[0].text.contains('/') && !invocation.words[0].text.starts_with('/');
        let is_safe = || !is_local && git.as_ref().map_or_else(|| only_reads(invocation), only_lists);
        let is_known = || invocation.words.iter().all(|word| word.known().is_some());
        if !needs_probes || !is_safe() || !is_known() || probes.fetch_add(1, Ordering::Relaxed) >= MAX_PROBES
        {
            return None;
        }
        let answer = git.map_or_else(|| run(invocation, env), |git| git.listing(env));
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
        "ls" | "grep" | "egrep" | "fgrep" | "cut" | "tr" | "head" | "seq" | "realpath" | "readlink" => true,
        "tail" => !args("-n").has("-f -F --follow"),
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

/// Without calls, redirects, pipes or loops, awk can only print.
fn is_plain_awk(program: &str) -> bool {
    !program.contains(['(', '>', '<', '|', '@']) && !program.contains("getline") && !program.contains("ARGV")
}

/// One substitution, with no flag that writes or runs.
fn is_plain_sed(program: &str) -> bool {
    let delimiter =
        program.strip_prefix('s').and_then(|rest| rest.chars().next()).filter(|c| "/|#,:".contains(*c));
    delimiter.is_some_and(|delimiter| {
        matches!(program.split(delimiter).collect::<Vec<_>>()[..], [_, _, _, "" | "g" | "p" | "gp"])
    })
}

fn only_lists(git: &GitCommand) -> bool {
    let args = git.args("--merged --no-merged --contains --format --sort --points-at");
    let has_options_in = |allowed| args.options.iter().all(|(name, _)| is_one_of(name, allowed));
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
        "stash" => args.operand(0) == Some("list") && has_options_in("--format --pretty"),
        "worktree" => args.operand(0) == Some("list"),
        _ => false,
    }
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
