//! tasklist-guard: real work leaves a trail.

use std::path::Path;

use anyhow::Result;

use super::{EDIT, deference};
use crate::backlog::listed;
use crate::checks::carry::SLACK_MS;
use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::handover::{Handover, format};
use crate::host::{Sample, Trigger};
use crate::jev::integrations::TASKLIST_TRIVIAL;
use crate::os::{Millis, files};
use crate::progress::{Book, Trail};
use crate::session::{State, TaskStatus};
use crate::settings::keys;
use crate::text::{excerpt, iso_time};

pub static CHECK: Check = Check {
    name: "tasklist-guard",
    purpose: "Asks for a task list and a progress file once real work has been done",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::TASKLIST_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[EDIT, EDIT, EDIT, Sample::Reply("That is all.")]),
    passes: Example::of(&[EDIT, Sample::Reply("That is all.")]),
    run,
};

const BUDGET: u32 = 3;
const RESUME: &str = "resume";

struct Lapse {
    /// Free of counts and clocks, so that the same lapse is known again.
    cause: String,
    fact: String,
    action: String,
}

fn run(ctx: &Context) -> Result<Verdict> {
    let mut state = ctx.session();
    if ctx.event.is_planning
        || state.work.actions < ctx.settings().get(&keys::TASKLIST_WORK_THRESHOLD)
        || state.is_waiting()
    {
        return Ok(Verdict::Pass);
    }
    let project = ctx.project();
    let trail = ctx.trail(&project, &state);
    for book in [Book::Progress, Book::History] {
        // An index is a convenience, and a project that cannot be written must not fail every turn.
        trail.index(book).ok();
    }
    let lapses: Vec<_> =
        [task_lapse(ctx, &state), progress_lapse(ctx, &state, &trail), resume_lapse(&mut state)]
            .into_iter()
            .flatten()
            .collect();
    if lapses.is_empty()
        || ctx.is_paused(&CHECK)
        || deference::is_omc_looping(ctx)
        || deference::is_outdated(ctx)
        || project.create_dir().is_err()
    {
        return Ok(Verdict::Pass);
    }
    let joined = |part: fn(&Lapse) -> &str| lapses.iter().map(part).collect::<Vec<_>>().join("; ");
    let block = |note: &str| {
        let signature = Some(joined(|it| &it.cause));
        let terms = Terms { signature, budget: Some(BUDGET), is_ackable: true, ..Terms::default() };
        Verdict::block_on(terms, format!("{}.{note}", joined(|it| &it.fact)), joined(|it| &it.action) + ".")
    };
    drop(state);
    // A resumed handover needs checking however small the work was.
    let is_trivial = lapses.iter().all(|it| it.cause != RESUME)
        && ctx.jev_overrules(&CHECK, &TASKLIST_TRIVIAL, &block(""), || [ctx.account_of_work()]);
    Ok(if is_trivial { Verdict::Pass } else { block(handover_note(ctx, &mut ctx.state())) })
}

fn task_lapse(ctx: &Context, state: &State) -> Option<Lapse> {
    if (!state.tasks.was_used || state.tasks.was_reset) && ctx.has_task_tool(state) {
        let action = match ctx.shelf().earlier_state() {
            Some(path) => format!("rebuild the task list from {}", path.display()),
            None if state.tasks.was_reset => "rebuild the task list".to_owned(),
            None => "make a task for each request".to_owned(),
        };
        return Some(Lapse {
            cause: "no tasks".to_owned(),
            fact: "files have changed, but there is no task list".to_owned(),
            action,
        });
    }
    let busy: Vec<_> = state
        .tasks
        .open()
        .filter(|task| task.status == TaskStatus::InProgress && task.priority <= 1)
        .collect();
    (busy.len() > 1).then(|| Lapse {
        cause: listed(&busy, usize::MAX),
        fact: format!("in progress with no agent running: {}", listed(&busy, 5)),
        action: "dispatch them or set them back to pending".to_owned(),
    })
}

fn progress_lapse(ctx: &Context, state: &State, trail: &Trail) -> Option<Lapse> {
    let path = trail.path(Book::Progress);
    let written =
        path.is_file().then(|| files::modified(&path).max(Some(state.work.progress_written))).flatten();
    let freshness = Millis::try_from(ctx.settings().get(&keys::PROGRESS_FRESH_MS)).unwrap_or(Millis::MAX);
    let due = state.work.last().map_or(ctx.env.now.saturating_sub(freshness), |worked| worked - SLACK_MS);
    let (fact, verb) = match written {
        Some(written) if written >= due => return None,
        Some(_) => ("the progress file is older than the last work", "update".to_owned()),
        None => {
            let session = excerpt(ctx.event.session.as_deref().unwrap_or_default(), 128);
            (
                "there is no progress file",
                format!(
                    "under the line `<!-- session: {session} | started: {} -->`, write",
                    iso_time(ctx.started(state))
                ),
            )
        }
    };
    let action = format!(
        "{verb} what is done, in progress and next in {}, and append (never overwrite) cause, fix and proof of each finished task to {}",
        path.display(),
        trail.path(Book::History).display()
    );
    Some(Lapse { cause: format!("progress {written:?}"), fact: fact.to_owned(), action })
}

fn resume_lapse(state: &mut State) -> Option<Lapse> {
    let resumed = state.carry.resumed.clone()?;
    let handover = Handover::at(Path::new(&resumed.path))?;
    // Agents round the time, or leave out its zone, so a line written since the resume counts too.
    let is_verified = format::verified_at(&handover.text)
        .is_some_and(|at| at.max(files::modified(&handover.path).unwrap_or(at)) >= resumed.at - SLACK_MS);
    (!is_verified && state.is_news("resume unverified")).then(|| Lapse {
        cause: RESUME.to_owned(),
        fact: "the resumed handover was never verified".to_owned(),
        action: format!("run the checklist in {} and append its `resume-verified:` line", resumed.path),
    })
}

fn handover_note(ctx: &Context, state: &mut State) -> &'static str {
    let note = match ctx.shelf().own() {
        None => " (this session has no handover yet either; write one before it ends.)",
        Some(handover) if Some(handover.written) < state.work.last() => {
            " (the handover is older than the last work too.)"
        }
        Some(_) => "",
    };
    if state.is_news(note) { note } else { "" }
}
