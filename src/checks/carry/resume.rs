//! handover-resume: a session that has lost its context is pointed at what was written down for it.

use std::path::PathBuf;

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::handover::{GitFacts, Handover, Shelf};
use crate::host::{Occasion, Sample, Start, Tool, Trigger};
use crate::os::files;
use crate::session::{self, Resumed};
use crate::settings::keys;
use crate::text::{counted, excerpt};

pub static CHECK: Check = Check {
    name: "handover-resume",
    purpose: "Points a new, cleared or compacted session at the latest handover",
    triggers: &[Trigger::SessionStart, Trigger::AfterShell, Trigger::AfterOtherTool],
    switch: Some(&keys::HANDOVER_RESUME.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).after(
        "d=.anti-hall/handovers/$(date +%F)/earlier && mkdir -p $d && echo '# Handover' > $d/HANDOVER.md",
    ),
    passes: Example::of(&[Sample::SessionStart]),
    run,
};

const STEPS: &str = "it outranks any summary. read it, run its checklist, append `resume-verified: <ISO time> -- <summary>` to it, \
                     look at trials.md beside it, tell the user the goal, the next action and their rules, rebuild any tasks, then go on.";

fn run(ctx: &Context) -> Result<Verdict> {
    let Occasion::SessionStart(start) = ctx.event.occasion else {
        // Another session's handover is taken up by reading it.
        let is_others = |it: &Handover| Some(it.session()) != ctx.event.session.as_deref();
        if let Some(handover) = files_read(ctx).iter().find_map(|path| Handover::at(path)).filter(is_others) {
            take_up(ctx, &handover);
        }
        return Ok(Verdict::Pass);
    };
    let shelf = ctx.shelf();
    let has_lost_context = matches!(start, Start::Cleared | Start::Compacted);
    let handover = shelf.to_resume();
    let lead = match &handover {
        // After compaction the work is still this session's, and another's handover would lead it astray.
        Some(found)
            if found.session() == shelf.stem && start != Start::Resumed || start == Start::Cleared =>
        {
            take_up(ctx, found);
            Some(format!("go on from {}{}. {STEPS}", described(&shelf, found), changes_since(ctx, found)))
        }
        Some(found) if start != Start::Compacted => Some(format!(
            "a handover is at {}. read it only if the user wants that work continued.",
            described(&shelf, found)
        )),
        _ => None,
    };
    let snapshot = shelf.snapshot().filter(|_| has_lost_context).map(|(_, path)| {
        let is_newer =
            handover.filter(|_| lead.is_some()).map(|it| files::modified(&path) > Some(it.written));
        let remark = match is_newer {
            Some(true) => "which is newer than the handover",
            Some(false) => "which is older than the handover",
            None => "and no handover was written, so read it before going on",
        };
        format!("the user's last messages, the tasks and the git state are in {}, {remark}.", path.display())
    });
    let text = match [lead, snapshot].into_iter().flatten().collect::<Vec<_>>().join(" ") {
        text if !text.is_empty() => text,
        _ if has_lost_context => {
            "there is no handover or snapshot, so check the state of the work before relying on memory."
                .to_owned()
        }
        _ => return Ok(Verdict::Pass),
    };
    Ok(CHECK.advise(text))
}

fn files_read(ctx: &Context) -> Vec<PathBuf> {
    match ctx.event.tool().filter(|_| ctx.event.agent.is_none()) {
        Some(Tool::Read(path)) => vec![path.clone()],
        Some(Tool::Shell { command, .. }) if command.contains("HANDOVER") => {
            let readers =
                ctx.script().invocations.iter().filter(|it| matches!(it.program(), "cat" | "sed" | "head"));
            readers.flat_map(|it| it.args().iter().filter_map(|word| it.path(word))).collect()
        }
        _ => Vec::new(),
    }
}

fn take_up(ctx: &Context, handover: &Handover) {
    let path = handover.path.to_string_lossy().into_owned();
    let mut state = ctx.state();
    if state.carry.resumed.as_ref().is_some_and(|it| it.path == path) && ctx.event.tool().is_some() {
        return;
    }
    state.carry.resumed = Some(Resumed { path, at: ctx.env.now });
    if let Some(earlier) = session::peek(ctx.env, handover.session()) {
        state.ledger.inherit(&earlier.ledger);
    }
}

fn described(shelf: &Shelf, handover: &Handover) -> String {
    let outcome = shelf.outcome(handover).map(|outcome| format!(" (\"{outcome}\")")).unwrap_or_default();
    format!("{}{outcome}", excerpt(&handover.path.to_string_lossy(), 1000))
}

fn changes_since(ctx: &Context, handover: &Handover) -> String {
    let describe = |git: GitFacts| {
        let commits = git
            .commits_since
            .map(|count| format!(", {} since", counted(count, "commit")))
            .unwrap_or_default();
        format!("; now {}{commits}", git.summary())
    };
    GitFacts::gather(&ctx.event.cwd, Some(handover.written), ctx.env).map(describe).unwrap_or_default()
}
