//! data-guard: stops a command only when, with the disk and the repository as they are, it would lose work.
//!
//! The command is rehearsed (`rehearsal`), read as `steps`, `copies`, `clobbers` and `git_steps`, and played on a model
//! of the disk (`world`, `timeline`), of each working `tree` and of each repository's `refs`. `disposable` knows what
//! needs no guarding, and `refusal` what git would not do anyway.

mod clobbers;
mod copies;
mod disposable;
mod git_steps;
mod loss;
mod refs;
mod refusal;
mod rehearsal;
mod steps;
mod timeline;
mod tree;
mod world;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use self::steps::{Step, Target};
use self::world::World;
use super::{mentions, mentions_git};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Change, FileEdit, Sample, Tool, Trigger};
use crate::settings::keys;
use crate::shell::Script;
use crate::text::excerpt;

pub static CHECK: Check = Check {
    name: "data-guard",
    purpose: "Stops a command that would destroy the only copy of some work",
    triggers: &[Trigger::Shell, Trigger::Edit],
    switch: Some(&keys::DATA_GUARD.spec),
    class: Class::Safety,
    fires: Example::of(&[Sample::Shell("git clean -fd")]).after("echo draft > notes.md"),
    passes: Example::of(&[Sample::Shell("git stash -u && git clean -fd")]).after("echo draft > notes.md"),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let verdict = match ctx.event.tool() {
        Some(Tool::Edit(edits)) => judge_edits(ctx, edits),
        _ => judge_command(ctx),
    };
    // Only a destructive call gets as far as asking, so without an answer it must not run.
    Ok(verdict.unwrap_or_else(|error| {
        let fact = format!("cannot tell what this would destroy: {}.", excerpt(&format!("{error:#}"), 200));
        Verdict::block(fact, "name fewer paths, or ask the user.")
    }))
}

fn judge_edits(ctx: &Context, edits: &[FileEdit]) -> Result<Verdict> {
    // A patch that deletes a file and adds it again only rewrites it.
    let is_rewritten =
        |it: &FileEdit| edits.iter().any(|to| to.path == it.path && matches!(to.change, Change::Write(_)));
    let deleted = edits.iter().filter(|edit| matches!(edit.change, Change::Delete) && !is_rewritten(edit));
    let targets: Vec<_> = deleted.map(|edit| Target::at(&edit.path)).collect();
    if targets.is_empty() {
        return Ok(Verdict::Pass);
    }
    let named = targets.iter().map(|target| target.path.clone()).collect();
    World::new(ctx, named).play(&[Step::Remove { targets, recursive: false }])
}

fn judge_command(ctx: &Context) -> Result<Verdict> {
    if let Some(refusal) = ctx.refuse_unread(mentions_harm) {
        return Ok(refusal);
    }
    let suspects: Vec<_> = ctx.readings().flat_map(|script| steps::suspects(script, ctx)).collect();
    let clobbered: BTreeSet<_> = ctx.readings().flat_map(clobbers::all).map(|it| it.file).collect();
    if suspects.is_empty() && clobbered.is_empty() {
        return Ok(Verdict::Pass);
    }
    let readings = rehearsal::rehearse(ctx, &suspects)?;
    let named = suspects.iter().flat_map(|it| it.args().iter().filter_map(|word| Target::of(it, word)));
    let named: HashSet<_> = named.map(|target| target.path).chain(clobbered.clone()).collect();
    let mut verdicts = readings.iter().map(|script| {
        let steps = steps::all(script, clobbers::among(script, &clobbered), ctx);
        judge_steps(ctx, script, steps, named.clone())
    });
    verdicts.find(|verdict| !matches!(verdict, Ok(Verdict::Pass))).unwrap_or(Ok(Verdict::Pass))
}

fn judge_steps(
    ctx: &Context,
    script: &Script,
    mut steps: Vec<Step>,
    named: HashSet<PathBuf>,
) -> Result<Verdict> {
    let verdict = World::new(ctx, named.clone()).play(&steps)?;
    // Finding out costs calls to git, so it waits until the answer matters.
    if matches!(verdict, Verdict::Block(_))
        && let Some(refused) = refusal::refused(&steps, script, ctx)
    {
        steps.remove(refused);
        return World::new(ctx, named).play(&steps);
    }
    Ok(verdict)
}

fn mentions_harm(words: &[&str]) -> bool {
    mentions(words, "rm shred rimraf -delete")
        || mentions_git(words, "checkout restore clean")
        || mentions_git(words, "reset branch stash") && mentions(words, "--hard -D drop clear")
}
