//! task-tracker: no request gets lost.

use anyhow::Result;

use super::NEW_TASK;
use crate::backlog::{Backlog, Demand, listed};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, TaskCall, Tool, Trigger};
use crate::os::minutes;
use crate::session::{State, TaskStatus};
use crate::settings::keys;
use crate::text::counted;

pub static CHECK: Check = Check {
    name: "task-tracker",
    purpose: "Asks for each request to be made a task, and says what is open and ready",
    triggers: &[Trigger::Prompt, Trigger::AfterOtherTool],
    switch: Some(&keys::TASK_TRACKER.spec),
    class: Class::Ordinary,
    fires: Example::of(&[NEW_TASK, Sample::Prompt("Also fix the logout.")]),
    passes: Example::of(&[Sample::Prompt("Fix the login.")]),
    run,
};

const LONG: &str = "task-tracker: before you start on a request, make it a task with a priority from P0 to P2. \
                    work in that order, keep each status true, delegate what is independent, and report what is done and what is open.";
const SHORT: &str = "task-tracker: make each new request a task, and keep the statuses true.";
const FADES_AFTER_BYTES: u64 = 240 << 10;
const FADES_AFTER_MIN: u64 = 6 * 60;
/// The client's own bookkeeping can fill those bytes in one short turn.
const FADES_AFTER_TURNS: u32 = 10;

fn run(ctx: &Context) -> Result<Verdict> {
    if let Some(tool) = ctx.event.tool() {
        // The steps of a plan are never dispatched.
        if let Tool::Task(TaskCall::Create(fields) | TaskCall::Update(_, fields)) = tool {
            ctx.jev().prepare_tiers(fields.subject.as_deref().into_iter().filter(|_| !ctx.is_paused(&CHECK)));
        }
        return Ok(Verdict::Pass);
    }
    let mut state = ctx.session();
    if !ctx.has_task_tool(&state) {
        return Ok(Verdict::Pass);
    }
    let status = status(ctx, &state);
    let has_faded = state.has_faded(
        CHECK.name,
        minutes(FADES_AFTER_MIN),
        (FADES_AFTER_BYTES, FADES_AFTER_TURNS),
        ctx.env.now,
    );
    drop(state);

    let is_due = ctx.is_due("task reminder", "");
    let reminder = if has_faded { Some(LONG) } else { is_due.then_some(SHORT) };
    let status =
        Some(status.as_str()).filter(|status| ctx.is_due("task status", status) && !status.is_empty());
    let text = reminder.into_iter().chain(status).collect::<Vec<_>>().join("\n");
    Ok(if text.is_empty() { Verdict::Pass } else { Verdict::Advise(text) })
}

fn status(ctx: &Context, state: &State) -> String {
    let open = state.tasks.open().count();
    if open == 0 {
        return String::new();
    }
    let oldest = state
        .tasks
        .open()
        .find(|task| task.status == TaskStatus::InProgress)
        .map(|task| format!(", oldest in progress {task}"));
    let demand =
        Backlog::new(state, ctx.settings()).demand().filter(|_| ctx.settings().get(&keys::DISPATCH_DEMAND));
    let demand = demand.map(|Demand { tasks, running, cap }| {
        let tiers = ctx.jev().tiers(tasks.iter().take(12).map(|task| &*task.subject));
        let tiers: Vec<_> = tasks
            .iter()
            .zip(tiers)
            .filter_map(|(task, tier)| Some(format!("#{} as a {}", task.id, tier?)))
            .collect();
        let hint =
            if tiers.is_empty() { String::new() } else { format!(" Jev suggests {}.", tiers.join(", ")) };
        format!(" DISPATCH NOW: {} ({running} of {cap} agents running).{hint}", listed(&tasks, 12))
    });
    format!("{}{}.{}", counted(open, "open task"), oldest.unwrap_or_default(), demand.unwrap_or_default())
}
