//! task-guard: declared work gets finished.

use anyhow::Result;

use super::{NEW_TASK, deference};
use crate::backlog::{Backlog, listed};
use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::host::{Sample, Trigger};
use crate::session::{State, Task};
use crate::settings::keys;

pub static CHECK: Check = Check {
    name: "task-guard",
    purpose: "Sends the agent back when it stops with tasks that nobody is working on",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::TASK_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[NEW_TASK, Sample::Reply("That is all.")]),
    passes: Example::of(&[Sample::Reply("That is all.")]),
    run,
};

const BUDGET: u32 = 5;
const MOST_NAMED: usize = 5;

fn run(ctx: &Context) -> Result<Verdict> {
    let mut state = ctx.session();
    let Some((tasks, fact, action)) = neglect(ctx, &state) else { return Ok(tidying(ctx, &mut state)) };
    if ctx.event.is_planning || deference::is_omc_looping(ctx) {
        return Ok(Verdict::Pass);
    }
    let signature = tasks.iter().map(ToString::to_string).collect();
    Ok(Verdict::block_on(
        Terms { signature: Some(signature), budget: Some(BUDGET), ..Terms::default() },
        fact,
        action,
    ))
}

fn neglect<'a>(ctx: &'a Context, state: &'a State) -> Option<(Vec<&'a Task>, String, String)> {
    let backlog = Backlog::new(state, ctx.settings());
    if let Some(demand) = backlog.demand() {
        let fact = format!("IDLE NEGLECT: ready, with nobody on it: {}.", listed(&demand.tasks, MOST_NAMED));
        let marker = if ctx.settings().get(&keys::OWNER_BLOCKED_MARKER) {
            " and start its subject with `OWNER:`; invent no dependency"
        } else {
            ""
        };
        return Some((
            demand.tasks,
            fact,
            format!("dispatch them now. if one needs the user, say so{marker}."),
        ));
    }
    let mut open = backlog.unattended();
    open.retain(|task| {
        !task.owner.as_ref().is_some_and(|owner| crate::checks::devswarm::is_open_child(ctx, owner))
    });
    let open = Some(open).filter(|open| !open.is_empty() && !state.is_waiting())?;
    let fact = format!("still open: {}.", listed(&open, MOST_NAMED));
    Some((open, fact, "go on with them, or close or defer each and say why.".to_owned()))
}

/// The client reprints finished tasks until they are deleted.
fn tidying(ctx: &Context, state: &mut State) -> Verdict {
    let finished: Vec<_> = state.tasks.all().iter().filter(|task| !task.is_open()).collect();
    let count = finished.len();
    let is_many =
        !state.tasks.is_plan && count as u64 > ctx.settings().get(&keys::PRUNE_COMPLETED_TASKS_AFTER);
    let topic = finished.first().map(|oldest| format!("prune {oldest}")).filter(|_| is_many);
    if topic.is_some_and(|topic| state.is_news(&topic)) {
        CHECK.advise(format!(
            "{count} finished tasks are still listed. log them in the history file and set their status to `deleted`."
        ))
    } else {
        Verdict::Pass
    }
}
