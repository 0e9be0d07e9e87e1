//! task-lifecycle-log and progress-prune, which keep a session's history file.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Occasion, Sample, Trigger};
use crate::os::{DAY, files};
use crate::settings::keys;
use crate::text::{counted, excerpt, iso_time};
use crate::{progress, project};

pub static LOG: Check = Check {
    name: "task-lifecycle-log",
    purpose: "Appends each created and completed task to the session's history file",
    triggers: &[Trigger::TaskNews],
    switch: Some(&keys::TASK_LIFECYCLE_LOG.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Other {
        what: "a task is completed",
        payload: r#"{"hook_event_name":"TaskCompleted","task_id":"1"}"#,
    }]),
    passes: Example::of(&[Sample::Other {
        what: "a task without an id is completed",
        payload: r#"{"hook_event_name":"TaskCompleted"}"#,
    }]),
    run: |ctx| unless_unwritable(log(ctx)),
};

pub static PRUNE: Check = Check {
    name: "progress-prune",
    purpose: "Folds the progress files of earlier days into their history files, once a day",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::PROGRESS_PRUNE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart])
        .after("d=.anti-hall/progress/2020-01-01 && mkdir -p $d && touch -t 202001011200 $d/earlier.md"),
    passes: Example::of(&[Sample::SessionStart]),
    run: |ctx| unless_unwritable(prune(ctx)),
};

/// The history is a convenience, which a read-only project does without.
fn unless_unwritable(outcome: Result<Verdict>) -> Result<Verdict> {
    outcome.or_else(|error| if project::is_unwritable(&error) { Ok(Verdict::Pass) } else { Err(error) })
}

fn log(ctx: &Context) -> Result<Verdict> {
    let Occasion::TaskNews { id: Some(id), teammate, subject } = &ctx.event.occasion else {
        return Ok(Verdict::Pass);
    };
    if ctx.is_paused(&LOG) {
        return Ok(Verdict::Pass);
    }
    let parts = [
        Some(ctx.event.name.clone()),
        Some(format!("task_id={}", excerpt(id, 60))),
        teammate.as_ref().map(|name| format!("teammate={}", excerpt(name, 60))),
        subject.as_ref().map(|subject| excerpt(subject, 200)),
    ];
    let line = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    ctx.trail(&ctx.project(), &ctx.session())
        .add_to_history(&format!("- {} · {line}", iso_time(ctx.env.now)))?;
    Ok(Verdict::Record(line))
}

fn prune(ctx: &Context) -> Result<Verdict> {
    let project = ctx.project();
    let stamp = project.dir().join("progress/.pruned");
    let is_done = files::modified(&stamp).is_some_and(|at| (0..DAY).contains(&(ctx.env.now - at)));
    if is_done || !stamp.with_file_name("").is_dir() || ctx.is_paused(&PRUNE) {
        return Ok(Verdict::Pass);
    }
    // The stamp goes first, so that sessions which start together do not both do the work.
    files::replace(&stamp, b"")?;
    Ok(match progress::prune(&project, ctx.env.now)? {
        0 => Verdict::Pass,
        count => Verdict::Record(format!("archived {}", counted(count, "progress file"))),
    })
}
