//! The command as it would run now, with the paths that other programs would feed it.

use std::sync::OnceLock;

use anyhow::{Result, bail};

use crate::checks::Context;
use crate::checks::safety::probe::{self, Probe};
use crate::git::{Aliases, GitCommand};
use crate::host::Host;
use crate::shell::{Gap, Invocation, Rehearsal, Script, Sink, Word};

/// `suspects` are its destructive invocations, as the text alone shows them.
pub fn rehearse(ctx: &Context, suspects: &[&Invocation]) -> Result<Vec<Script>> {
    let is_fed = |it: &&Invocation| {
        it.program() == "find"
            || it.dir.is_none()
            || it.words.iter().flat_map(Word::gaps).any(|gap| gap != Gap::Unset)
    };
    // As in `[ -z "$(git status -s)" ] && git clean -f`.
    let mut leading = ctx.script().invocations.iter().take_while(|it| it.only_reads());
    let is_tested = |it: &Invocation| {
        it.stdout == Sink::Captured || ctx.script().reader_of(it).is_some_and(probe::is_quiet_grep)
    };
    let checks_first = leading.any(|it| it.texts().starts_with(&["git", "status"]) && is_tested(it));
    let (needs_probes, env) = (checks_first || suspects.iter().any(is_fed), ctx.env);
    let project = ctx.project().root;
    let (probe, failure) = (Probe::new(env, &project), OnceLock::new());
    let output = |invocation: &Invocation| match GitCommand::of(invocation) {
        Some(git) if git.verb == "rev-parse" && git.words == ["--show-toplevel".into()] => {
            Some(format!("{}\n", git.repo()?.root.display()))
        }
        _ if needs_probes && probe::is_fed_in_full(invocation) => {
            probe.output(invocation).map_err(|error| failure.set(error)).ok()?
        }
        _ => None,
    };
    let succeeds = |invocation: &Invocation| probe.succeeds(invocation);
    let aliases = Aliases::new(env);
    let rehearsal =
        Rehearsal { output: &output, succeeds: &succeeds, is_dir_certain: ctx.event.host != Host::Codex };
    let readings = ctx.source().rehearse(&ctx.event.cwd, env, &|it| aliases.follow(it), rehearsal);
    let script = &readings[0];
    if let Some(error) = failure.into_inner() {
        return Err(error);
    } else if script.past_limit.is_some() || script.unparsed.is_some() && ctx.script().unparsed.is_none() {
        bail!("it expands to more than can be checked");
    }
    Ok(readings)
}
