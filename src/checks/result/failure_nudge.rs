//! failure-root-cause-nudge: after a failure, the cause comes before another try.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::git::GitCommand;
use crate::host::{Sample, Status, Trigger};
use crate::settings::keys;
use crate::shell::Invocation;
use crate::text::is_one_of;

pub static CHECK: Check = Check {
    name: "failure-root-cause-nudge",
    purpose: "Asks for the cause after a command fails, once a turn",
    triggers: &[Trigger::AfterShell],
    switch: Some(&keys::FAILURE_ROOT_CAUSE_NUDGE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Ran { command: "make", output: "Error 1", exit_code: 2 }]),
    passes: Example::of(&[Sample::Ran { command: "grep needle notes.txt", output: "", exit_code: 1 }]),
    run,
};

const INTERRUPTED: i32 = 130;
const CHECKS_PENDING: i32 = 8;

fn run(ctx: &Context) -> Result<Verdict> {
    let Some((Status::Failed { exit_code }, command)) =
        ctx.event.outcome().map(|it| it.status).zip(ctx.event.command())
    else {
        return Ok(Verdict::Pass);
    };
    let mut deciders = ctx.script().invocations.iter().filter(|it| it.decides_exit);
    let is_answer = match exit_code {
        1 => deciders.any(answers_no),
        CHECKS_PENDING => deciders.any(|it| it.program() == "gh"),
        _ => exit_code == INTERRUPTED,
    };
    if is_answer || !ctx.state().is_news_this_turn(ctx.event.agent.as_deref(), CHECK.name) {
        return Ok(Verdict::Pass);
    }
    let skill = ctx.event.host.skill("root-cause");
    Ok(Verdict::Advise(format!("{} failed. find the cause before trying again ({skill}).", quoted(&command))))
}

/// Whether exit 1 is this program's way to say "no".
fn answers_no(invocation: &Invocation) -> bool {
    const QUESTIONS: &str =
        "grep egrep fgrep rg ag test [ [[ diff cmp command which type hash pgrep pidof lsof false";
    let is_git_question =
        |git: GitCommand| is_one_of(git.verb, "grep diff check-ignore merge-base config show-ref");
    is_one_of(invocation.program(), QUESTIONS) || GitCommand::of(invocation).is_some_and(is_git_question)
}
