//! auto-handover: the session is written down while there is still room to write it.

use anyhow::Result;

use super::{NEARLY_FULL, SLACK_MS, WINDOW};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::handover::{Fill, Handover, Shelf, format};
use crate::host::{Host, Sample, Trigger};
use crate::os::minutes;
use crate::session::{Alarm, State};
use crate::settings::keys;
use crate::usage;

pub static CHECK: Check = Check {
    name: "auto-handover",
    purpose: "Asks for a handover before the client compacts",
    triggers: &[
        Trigger::Prompt,
        Trigger::Notification,
        Trigger::AfterShell,
        Trigger::AfterSpawn,
        Trigger::AfterOtherTool,
        Trigger::Stop,
    ],
    switch: Some(&keys::AUTO_HANDOVER.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Prompt("Go on.")]).after(NEARLY_FULL).with(WINDOW),
    passes: Example::of(&[Sample::Prompt("Go on.")]).with(WINDOW),
    run,
};

const HOUSEKEEPING: [&str; 3] = ["inbox tick", "peer check", "broadcast bug sweep"];

fn run(ctx: &Context) -> Result<Verdict> {
    if ctx.event.agent.is_some() {
        return Ok(Verdict::Pass);
    }
    // Tool calls are most events, and below the threshold they need no state.
    let is_tool_call = ctx.event.tool().is_some();
    let fill = if is_tool_call { Fill::measure(ctx.event, ctx.env, None) } else { measure_and_learn(ctx) };
    let Some(mut fill) = fill else { return Ok(Verdict::Pass) };
    let ceiling = ctx.settings().get(&keys::AUTO_HANDOVER_MAX_TOKENS);
    let is_past_ceiling = ceiling > 0 && fill.tokens >= Some(ceiling);
    if !is_past_ceiling && fill.percent < ctx.settings().get(&keys::AUTO_HANDOVER_PCT) {
        if !is_tool_call {
            ctx.state().carry.alarm = None;
        }
        return Ok(Verdict::Pass);
    }
    if ctx.is_paused(&CHECK) {
        return Ok(Verdict::Pass);
    }
    let is_soft = fill.is_guess && !is_past_ceiling;
    fill.is_guess = is_soft;

    let mut state = ctx.session();
    let earlier = state.carry.alarm.clone().filter(|alarm| is_soft || !alarm.is_soft);
    let shelf = ctx.shelf();
    let adviser = Adviser { ctx, state: &state, fill, shelf };
    let (alarm, message) = match earlier {
        Some(alarm) if is_soft => (Some(alarm), None),
        Some(mut alarm) => {
            let message = adviser.follow_up(&mut alarm);
            (Some(alarm), message)
        }
        // A guess is no reason to hold up the end of a turn.
        None if is_soft && ctx.event.stop().is_some() => (None, None),
        None => {
            let now = ctx.env.now;
            let alarm = Alarm {
                raised_at: now,
                is_soft,
                reminded_at: now,
                reminded_percent: fill.percent,
                ..Alarm::default()
            };
            (Some(alarm), Some(adviser.request()))
        }
    };
    state.carry.alarm = alarm;
    Ok(match message {
        None => Verdict::Pass,
        Some((fact, action)) if ctx.event.stop().is_some() => Verdict::block(fact, action),
        Some((fact, action)) => CHECK.advise(format!("{fact} {action}")),
    })
}

/// An automatic compaction shows where the client compacts, which is worth knowing in every later session.
fn measure_and_learn(ctx: &Context) -> Option<Fill> {
    let mut state = ctx.session();
    let carry = &mut state.carry;
    if let Some(model) = &carry.model
        && let Some(tokens) = carry.compaction.as_mut().and_then(|it| it.tokens.take())
        && usage::compaction_point(ctx.env, model).is_none_or(|known| tokens < known)
    {
        usage::remember_compaction_point(ctx.env, model, tokens);
    }
    Fill::measure(ctx.event, ctx.env, Some(carry))
}

/// A fact, and what to do about it.
type Message = (String, String);

struct Adviser<'a, 'e> {
    ctx: &'a Context<'e>,
    state: &'a State,
    fill: Fill,
    shelf: Shelf,
}

impl Adviser<'_, '_> {
    fn how_to_write(&self) -> String {
        let path = self.shelf.project.dir().join(self.shelf.next().1);
        let skill = self.ctx.event.host.skill("handover");
        let session = &self.shelf.stem;
        format!("run `anti-hall handover new --session {session}` and fill in {} ({skill}).", path.display())
    }

    fn request(&self) -> Message {
        let fact = format!("the context is at {}.", self.fill);
        if self.fill.is_guess {
            return (
                fact,
                format!(
                    "the client may compact soon, so write a handover at the next pause: {}",
                    self.how_to_write()
                ),
            );
        }
        let line = if self.ctx.event.host == Host::Claude {
            "a ready `/compact focus: …` line that names it"
        } else {
            "`/compact`"
        };
        let action = format!(
            "write a handover now, yourself and without asking: {} then list the saved files, offer {line}, and ask whether to reach a stopping point first.",
            self.how_to_write()
        );
        (fact, action)
    }

    fn follow_up(&self, alarm: &mut Alarm) -> Option<Message> {
        let settings = self.ctx.settings();
        let (now, percent) = (self.ctx.env.now, self.fill.percent);
        let handover = self.shelf.own().filter(|it| it.written + SLACK_MS >= alarm.raised_at);
        if let Some(handover) =
            handover.as_ref().filter(|it| alarm.baseline.is_none_or(|(written, _)| written != it.written))
        {
            (alarm.baseline, alarm.has_asked_for_refresh) = (Some((handover.written, percent)), false);
        }

        let has_stepped = percent >= alarm.reminded_percent + settings.get(&keys::HANDOVER_NAG_STEP_PCT);
        let is_time = if self.ctx.event.stop().is_none() {
            has_stepped
        } else {
            let has_waited = now - alarm.reminded_at >= minutes(settings.get(&keys::HANDOVER_NAG_QUIET_MIN));
            let is_quiet = !self.state.is_waiting() && self.state.tasks.open().next().is_none();
            is_quiet && percent != alarm.reminded_percent && (has_stepped || has_waited)
        };
        let gate = handover.as_ref().and_then(|_| self.gate(alarm));
        if !is_time || !settings.get(&keys::HANDOVER_NAG) {
            return gate;
        }
        (alarm.reminded_at, alarm.reminded_percent) = (now, percent);
        gate.or_else(|| Some(handover.map_or_else(|| self.request(), |handover| self.reminder(&handover))))
    }

    /// New work after the handover must fit in what is left.
    fn gate(&self, alarm: &mut Alarm) -> Option<Message> {
        let settings = self.ctx.settings();
        let prompt = self.ctx.event.prompt().filter(|_| settings.get(&keys::GATE_NEW_WORK))?.to_lowercase();
        let markers = settings.get(&keys::GATE_HOUSEKEEPING_MARKERS);
        if markers
            .iter()
            .map(String::as_str)
            .chain(HOUSEKEEPING)
            .any(|marker| prompt.contains(&marker.to_lowercase()))
        {
            return None;
        }
        let budget = settings.get(&keys::GATE_BUDGET_PCT);
        let growth = self.fill.percent.saturating_sub(alarm.baseline?.1);
        if growth > budget && !std::mem::replace(&mut alarm.has_asked_for_refresh, true) {
            let fact = format!("the context is at {}, {growth} points above the handover.", self.fill);
            return Some((fact, format!("refresh it first: {}", self.how_to_write())));
        }
        let action = format!(
            "size this request first. if it needs over {budget}% more, let the user choose between parking it in the handover and going on. \
             quick questions, the current task, workspace spawns and a user who insists need no asking."
        );
        Some((format!("the context is at {} and the handover is written.", self.fill), action))
    }

    fn reminder(&self, handover: &Handover) -> Message {
        let path = handover.path.display();
        let fact = format!("the context is at {}, and the handover is {path}.", self.fill);
        if self.ctx.event.stop().is_none() || !self.ctx.settings().get(&keys::DECISIVE_PROMPT) {
            return (fact, "tell the user that it is time to compact, once you reach a pause.".to_owned());
        }
        // Not Codex's `/new`, which hooks cannot tell from a start on other work.
        let command = if format::has_open_items(&handover.text) { "/compact" } else { "/clear" };
        let closing = format!("end with the line `🟢 GOOD POINT TO {command} NOW` and that path.");
        let action = match self.state.work.last() {
            Some(worked) if worked > handover.written => {
                format!("work has followed it, so refresh it first, then {closing}")
            }
            None if self.state.work.actions > 0 => {
                "end with the line `📝 handover saved; it may predate the latest work` and that path."
                    .to_owned()
            }
            _ => closing,
        };
        (fact, action)
    }
}
