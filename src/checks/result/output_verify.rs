//! output-verify-guard: a run with passes and failures is easily read as a pass.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::evidence::Kind;
use crate::evidence::runners::{self, Outcome, Report, Role};
use crate::host::{Sample, Status, Trigger};
use crate::jev::integrations::OUTPUT_VERIFY_GUARD;
use crate::settings::keys;
use crate::shell::Invocation;
use crate::text::excerpt;

pub static CHECK: Check = Check {
    name: "output-verify-guard",
    purpose: "Points out a test run whose output shows both passes and failures",
    triggers: &[Trigger::AfterShell],
    switch: Some(&keys::OUTPUT_VERIFY_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Ran {
        command: "pytest | tail -1",
        output: "1 failed, 7 passed in 0.4s",
        exit_code: 0,
    }]),
    passes: Example::of(&[Sample::Ran {
        command: "cat old.log",
        output: "1 failed, 7 passed in 0.4s",
        exit_code: 0,
    }]),
    run,
};

/// How much of each end of the output is read.
const END_BYTES: usize = 100_000;

fn run(ctx: &Context) -> Result<Verdict> {
    let runs_tests = |it: &&Invocation| matches!(runners::role(&it.texts()), Role::Runs(run) if run.kinds.contains(&Kind::Tests));
    let Some((outcome, runner)) = ctx.event.outcome().zip(ctx.script().invocations.iter().rfind(runs_tests))
    else {
        return Ok(Verdict::Pass);
    };
    let (head, rest) = outcome.output.split_at(outcome.output.floor_char_boundary(END_BYTES));
    let tail = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(END_BYTES))..];
    let mut reports = runners::read(&[head, tail].concat());
    reports.retain(|report| matches!(report.kind, Kind::Tests | Kind::Build));
    let has_passed = !matches!(outcome.status, Status::Failed { .. })
        && reports.iter().all(|it| it.outcome != Outcome::Failed);
    let output = || (outcome.status != Status::Running && !ctx.is_paused(&CHECK)).then_some(&outcome.output);
    ctx.jev().observe(&OUTPUT_VERIFY_GUARD, Some(has_passed), output);

    let shows_passes =
        |it: &&Report| it.kind == Kind::Tests && (it.outcome == Outcome::Passed || it.passed > Some(0));
    let Some(pass) = reports.iter().rfind(shows_passes) else { return Ok(Verdict::Pass) };
    let quoted = |report: &Report| format!("\"{}\"", excerpt(&report.line, 90));
    let is_last = ctx.script().invocations.last().is_some_and(|last| last.index == runner.index);
    let signs = match (reports.iter().rfind(|it| it.outcome == Outcome::Failed), outcome.status) {
        _ if pass.outcome == Outcome::Failed => quoted(pass),
        (Some(failure), _) => format!("{} but also {}", quoted(pass), quoted(failure)),
        (None, Status::Failed { exit_code }) if is_last => format!("{} but exit {exit_code}", quoted(pass)),
        (None, _) => return Ok(Verdict::Pass),
    };
    // Durations differ from run to run, and the counts do not.
    let counts: Vec<_> = reports.iter().map(|it| (it.outcome, it.passed, it.failed)).collect();
    let is_news = ctx.state().is_news_this_turn(ctx.event.agent.as_deref(), &format!("{counts:?}"));
    let advice = format!("this run shows {signs}. report the real counts; it is not a clean pass.");
    Ok(if is_news { CHECK.advise(advice) } else { Verdict::Pass })
}
