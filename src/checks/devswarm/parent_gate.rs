//! devswarm-parent-gate: children wait on the Primary, so it may not go idle while one needs it.

use anyhow::Result;

use super::gate::{self, Gate};
use super::parent_inbox::{answer, question};
use super::{examples, presence, unread_messages};
use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::devswarm::holds::{Cause, Kind};
use crate::devswarm::roster::{Standing, State};
use crate::devswarm::store::Workspace;
use crate::devswarm::{self, Mesh, Refusal, Role};
use crate::host::{Sample, Trigger};
use crate::jev::Mode;
use crate::jev::integrations::PARENT_GATE_QUESTION;
use crate::jev::triage::MOST_TRIAGED;
use crate::os::MINUTE;
use crate::settings::{Key, keys};
use crate::text::{excerpt, list};

const STOP: Example = Example::of(&[Sample::Reply("That is all.")]).with(examples::PRIMARY);
const LAST_WORD: &str = "this is the last reminder: if you cannot settle it, tell the user now.";

pub static CHECK: Check = Check {
    name: "devswarm-parent-gate",
    purpose: "Sends the Primary back that stops with unread mail, an open question or a stuck child",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::PARENT_GATE.spec),
    class: Class::Ordinary,
    fires: STOP.after(examples::ASKED_PRIMARY),
    passes: STOP.after("anti-hall devswarm register-primary"),
    run: |ctx| Ok(run(ctx).unwrap_or_else(|error| unknown_count(ctx, &error))),
};

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(presence) = presence(ctx, Role::Primary)?.filter(|it| !it.is_unseated()) else {
        return Ok(Verdict::Pass);
    };
    let (mesh, mut causes, mut notes) = (presence.mesh, Vec::new(), Vec::new());
    if let Some(row) = &presence.row {
        match gate::own_mail(mesh, row)? {
            Some(unread) => causes.push(unread),
            None => causes.extend(unmarked_question(ctx, mesh, row)?),
        }
        let questions = if ctx.settings().get(&keys::PARENT_REPLY_TRACKER) {
            mesh.store()?.open_questions(row.key)?
        } else {
            Vec::new()
        };
        let cause = |it| Cause {
            kind: Kind::Question,
            subject: String::new(),
            fact: question(it),
            remedy: answer(mesh, it),
        };
        causes.extend(questions.iter().map(cause));
    }
    let roster = mesh.roster()?;
    for child in roster.iter().filter(|it| it.is_open_child()) {
        if !mesh.is_spared(child)? {
            causes.extend(trouble(ctx, mesh, child, &mut notes));
        }
    }
    if let Some(row) = presence.row.as_ref().filter(|_| roster.iter().any(Standing::is_open_child)) {
        notes.extend(gate::schedule_note(ctx, mesh, row));
    }
    if !ctx.is_paused(&CHECK) {
        notes.extend(straying(mesh)?);
    }
    Gate { check: &CHECK, cap: ctx.settings().get(&keys::PARENT_GATE_CAP), last_word: LAST_WORD }
        .judge(ctx, mesh, causes, &notes)
}

/// The supervisor's new warnings, which never block.
fn straying(mesh: &Mesh) -> Result<Option<String>> {
    let warnings: Vec<_> =
        mesh.take_warnings()?.iter().map(|it| format!("{} ({})", it.id, it.detail)).collect();
    Ok((!warnings.is_empty()).then(|| {
        format!(
            "straying from their plans: {}. if you agree, run `{} correct ID`.",
            list(&warnings, 5),
            mesh.launcher()
        )
    }))
}

/// Mail that was read but not acknowledged, and that Jev took for a question though it was not sent as one.
fn unmarked_question(ctx: &Context, mesh: &Mesh, row: &Workspace) -> Result<Option<Cause>> {
    if mesh.count(row)?.unread() == 0 || ctx.jev().mode(&PARENT_GATE_QUESTION) == Mode::Off {
        return Ok(None);
    }
    let unread = mesh.peek(row, MOST_TRIAGED)?.messages;
    Ok(unread.iter().find(|it| !it.needs_reply && ctx.jev().awaits_answer(it.text())).map(|message| Cause {
        kind: Kind::Question,
        subject: message.seq.to_string(),
        fact: format!(
            "Jev reads message {} as awaiting an answer: \"{}\".",
            message.seq,
            excerpt(message.text(), 120)
        ),
        remedy: format!("answer it if it needs that, then run `{} inbox ack`.", mesh.launcher()),
    }))
}

/// What a child needs of the Primary. One that is only behind with its mail because it is busy gets a note.
fn trouble(ctx: &Context, mesh: &Mesh, child: &Standing, notes: &mut Vec<String>) -> Option<Cause> {
    let (row, activity) = (&child.workspace, mesh.activity(&child.workspace));
    let is_older = |minutes: &Key<u64>| {
        child
            .backlog
            .is_some_and(|it| it.oldest_at < devswarm::ago(ctx.env, ctx.settings().get(minutes), MINUTE))
    };
    let is_behind = child.unread.unsigned_abs() > ctx.settings().get(&keys::PARENT_GATE_NEGLECT_MIN_UNREAD)
        && is_older(&keys::PARENT_GATE_NEGLECT_GRACE_MIN);
    let (kind, state, action) = match child.state {
        _ if activity.is_waiting_on_human => {
            (Kind::Waiting, "is waiting on a human".to_owned(), "tell the user to answer in its tab")
        }
        State::Stale | State::Escalated if !activity.is_busy => {
            (Kind::Stale, format!("is {}", child.state.label()), "tell the user that it needs a look")
        }
        _ if !is_behind => return None,
        _ if activity.is_busy && !is_older(&keys::PARENT_GATE_BUSY_MAX_AGE_MIN) => {
            let note = format!("{} is busy, and has {}.", child.name(), unread_messages(child.unread));
            notes.extend(ctx.state().is_news(&note).then_some(note));
            return None;
        }
        _ => (
            Kind::Neglect,
            format!("has left {}", unread_messages(child.unread)),
            "tell the user that it needs waking",
        ),
    };
    let remedy = format!("{action}, then run `{} gate-intent --reason 'what you did'`.", mesh.launcher());
    Some(Cause { kind, subject: row.id.clone(), fact: format!("{} {state}.", child.name()), remedy })
}

/// A store that cannot be read may hold anything. Its blocks cannot be counted there, so the session counts them.
fn unknown_count(ctx: &Context, error: &anyhow::Error) -> Verdict {
    let cap = ctx.settings().get(&keys::PARENT_GATE_CAP);
    let reason = Refusal::of(error).reason;
    // A child shares the store, and its role cannot be asked of it now.
    let is_due = ctx.devswarm_role() == Some(Role::Primary) && gate::may_block(ctx, &CHECK);
    let number =
        (1..=cap).find(|number| is_due && ctx.state().is_news(&format!("{} {reason} {number}", CHECK.name)));
    number.map_or(Verdict::Pass, |number| {
        let terms = Terms { signature: Some(format!("{reason} {number}")), ..Terms::default() };
        let fact = format!("your unread count is unknown: {}.", excerpt(&format!("{error:#}"), 500));
        let check =
            format!("run `{} healthcheck`, and tell the user if it still fails.", super::launcher(ctx));
        Verdict::block_on(terms, fact, if number == cap { LAST_WORD.to_owned() } else { check })
    })
}
