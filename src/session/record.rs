//! The reducer: folding what happened into the state.

use std::path::Path;

use super::State;
use super::act::{Act, Edit, Look, log_key, tree_of};
use super::agents::Brief;
use super::carry::Compaction;
use super::intent::Intent;
use super::ledger::{CodeChange, Origin, Run, Scope, Verdict};
use super::repeats::Repeats;
use super::results::Results;
use super::state::Background;
use crate::evidence::prose;
use crate::host::{Event, Notification, Occasion, Outcome, Start, Status, Stop};
use crate::os::{Env, Millis, files};
use crate::shell::Script;
use crate::text::fingerprint;

/// How much of the end of a log or a long output is read. Summaries are there.
const OUTPUT_BYTES: usize = 256 << 10;

/// What a hook's payload adds to its session.
pub struct Report<'a> {
    event: &'a Event,
    intent: Option<Intent>,
}

impl<'a> Report<'a> {
    /// `None` if it adds nothing, which spares opening the state.
    pub fn of<'s>(event: &'a Event, env: &Env, script: impl FnOnce() -> &'s Script) -> Option<Self> {
        let intent = match &event.occasion {
            Occasion::AfterTool(call, _) => Some(Intent::of(&call.tool, Some(script()), &event.cwd, env)?),
            Occasion::BeforeTool(_)
            | Occasion::TaskNews { .. }
            | Occasion::SessionEnd { .. }
            | Occasion::Other => return None,
            _ => None,
        };
        event.session.is_some().then_some(Self { event, intent })
    }

    /// Whether the transcript must be read first. Runs and edits, which are most events, sort themselves by time.
    pub fn builds_on_the_past(&self) -> bool {
        !matches!(self.intent, Some(Intent::Act(_)))
    }
}

impl State {
    pub fn record(&mut self, report: &Report, now: Millis) {
        let event = report.event;
        let origin = |call: &str| Origin::new(call, event.agent.as_deref(), now);
        if event.agent.is_none() {
            self.carry.cwd = Some(event.cwd.to_string_lossy().into_owned());
            self.carry.model = event.model.clone().or(self.carry.model.take());
            self.carry.window_size = event.window_size.or(self.carry.window_size);
        }
        if matches!(event.occasion, Occasion::SessionStart(_)) {
            self.repeats = Repeats::default();
        }
        match (&event.occasion, event.agent.as_deref()) {
            (Occasion::SessionStart(Start::Fresh | Start::Cleared), _) => {
                self.started = self.started.or(Some(now));
            }
            (Occasion::SessionStart(Start::Compacted), _) => self.compact(now, None),
            // What the client's earlier process had running went with it.
            (Occasion::SessionStart(Start::Resumed), _) => self.end_all_but(&[], now),
            (Occasion::Prompt(text), None) => {
                self.turn.number += 1;
                self.turn.id.clone_from(&event.turn);
                self.hear_user(text, &event.cwd, now);
            }
            (Occasion::Notification(ended), _) => {
                self.turn.id.clone_from(&event.turn);
                self.notify(ended, now);
            }
            (Occasion::AfterTool(call, outcome), _) if let Some(intent) = &report.intent => {
                self.finish(intent, outcome, &origin(&call.id));
            }
            (Occasion::SubagentStart, Some(id)) => {
                let agent = self.agents.entry(id, now);
                agent.resume(now);
                agent.is_seen = true;
            }
            (Occasion::Stop(stop), agent) => self.stop(stop, agent, event.turn.as_ref(), now),
            _ => {}
        }
    }

    pub(super) fn compact(&mut self, at: Millis, tokens: Option<u64>) {
        self.stops.refill(self.turn.number);
        self.carry.alarm.take_if(|alarm| alarm.raised_at <= at);
        let tokens = tokens.or_else(|| self.carry.compaction.as_ref()?.tokens);
        self.carry.compaction = Some(Compaction { at, replies_since: 0, tokens });
    }

    fn stop(&mut self, stop: &Stop, agent: Option<&str>, turn: Option<&String>, now: Millis) {
        if let Some(id) = agent {
            // An agent that was sent back to work has a later ending.
            return self.agents.entry(id, now).reported = Some(now);
        }
        if turn.is_some() && turn != self.turn.id.as_ref() {
            self.turn.number += 1;
            self.turn.id = turn.cloned();
        }
        if let Some(running) = &stop.running {
            self.end_all_but(running, now);
        }
    }

    fn end_all_but(&mut self, running: &[String], now: Millis) {
        self.agents.end_all_but(running, now);
        for index in 0..self.background.len() {
            if self.background[index].is_running && !running.contains(&self.background[index].task) {
                self.end_background(index, Status::Unknown);
            }
        }
    }

    /// Output that the user pasted is evidence, and their own word that something passed is reason for doubt.
    pub(super) fn hear_user(&mut self, text: &str, cwd: &Path, at: Millis) {
        self.turn.began = self.turn.began.max(at);
        self.turn.calls = 0;
        let text = &text[text.ceil_char_boundary(text.len().saturating_sub(OUTPUT_BYTES))..];
        let act = Act::default();
        let origin = Origin::new(text, None, at);
        // One line without a number is no runner's output, which spares most prompts the table of runners.
        let may_be_output = text.contains(|c: char| c == '\n' || c.is_ascii_digit());
        let results = Results::new(&act, Status::Unknown, if may_be_output { text } else { "" });
        let pasted = results
            .runs(&origin)
            .into_iter()
            .map(|(_, run)| Run { command: "the output that the user pasted".into(), ..run });
        let run = |kind| Run {
            origin: origin.clone(),
            kind: Some(kind),
            verdict: Verdict::Unknown,
            command: "what the user said".into(),
            proof: String::new(),
            scope: Scope::default(),
        };
        let said =
            prose::claims(text).into_iter().filter(|claim| !claim.is_vague).map(|claim| run(claim.kind));
        for run in said.chain(pasted) {
            self.ledger.add_run(&tree_of(cwd, cwd).unwrap_or_default(), run);
        }
        self.count(&results);
    }

    pub(super) fn notify(&mut self, ended: &[Notification], at: Millis) {
        for notification in ended {
            if !self.notified.insert(notification.digest) {
                continue;
            }
            if let Some(agent) = self.agents.find_mut(&notification.task) {
                agent.end(at);
            } else if let Some(index) = self.background.iter().position(|it| it.task == notification.task) {
                let named = notification.output_file.as_ref().map(|path| path.to_string_lossy().into_owned());
                self.background[index].output_file = named.or(self.background[index].output_file.take());
                self.end_background(index, notification.status);
            }
        }
    }

    fn end_background(&mut self, index: usize, status: Status) {
        let task = &mut self.background[index];
        task.is_running = false;
        let output = task.output_file.as_deref().map(|path| read_output(Path::new(path)));
        let (act, origin) = (task.act.clone(), task.origin.clone());
        let output = output.flatten();
        // With no word of how it ended and no output, the agent cannot know its result either.
        if status != Status::Abandoned && (status != Status::Unknown || output.is_some()) {
            self.add_results(&act, status, &output.unwrap_or_default(), &origin);
        }
    }

    pub(super) fn finish(&mut self, intent: &Intent, outcome: &Outcome, origin: &Origin) {
        match intent {
            Intent::Task(call) => self.tasks.record(call, outcome, origin.at),
            _ if outcome.status == Status::Abandoned => {}
            Intent::CodexReview => self.work.has_used_codex = true,
            Intent::Act(act) => self.finish_act(act, outcome, origin),
            Intent::Spawn(brief) => self.launch(brief, outcome, origin),
            Intent::Message(name) if let Some(agent) = self.agents.find_mut(name) => {
                agent.messaged = agent.messaged.max(Some(origin.at));
                agent.resume(origin.at);
            }
            Intent::Stop(name) if let Some(agent) = self.agents.find_mut(name) => agent.end(origin.at),
            Intent::Stop(name)
                if let Some(index) = self.background.iter().position(|it| it.task == *name) =>
            {
                self.end_background(index, Status::Abandoned);
            }
            Intent::Message(_) | Intent::Stop(_) => {}
        }
    }

    fn launch(&mut self, brief: &Brief, outcome: &Outcome, origin: &Origin) {
        self.work.has_used_codex |= brief.agent_type.as_ref().is_some_and(|kind| kind.starts_with("codex"));
        let Some(id) = &outcome.started else {
            // Codex names its agent only in the events that follow.
            let is_anyone_seen = self.agents.all().iter().any(|agent| agent.is_seen);
            self.has_unseen_work |= !is_anyone_seen;
            return;
        };
        let agent = self.agents.entry(id, origin.at);
        agent.brief = brief.clone();
        agent.output_file = outcome.output_file.as_ref().map(|path| path.to_string_lossy().into_owned());
        if outcome.status != Status::Running {
            agent.end(origin.at);
        }
    }

    fn finish_act(&mut self, act: &Act, outcome: &Outcome, origin: &Origin) {
        if !matches!(outcome.status, Status::Failed { .. }) {
            self.work.record(act, origin);
        }
        self.add_changes(act, origin);
        if act.looks.contains(&Look::GitStatus) {
            self.ledger.see_status(&outcome.output, origin.at);
        }
        for write in &act.writes {
            self.made.record(write, outcome.is_new_file, origin.at, self.started);
        }
        for log in act
            .logs
            .iter()
            .copied()
            .chain(outcome.output_file.as_deref().filter(|_| !act.steps.is_empty()).and_then(log_key))
        {
            self.ledger.logs.insert(log);
        }
        match (&outcome.started, outcome.status) {
            (Some(task), Status::Running) if self.background.iter().all(|it| it.task != *task) => {
                self.background.make_room(|it| !it.is_running);
                self.background.push(Background {
                    task: task.clone(),
                    act: act.clone(),
                    origin: origin.clone(),
                    output_file: outcome.output_file.as_ref().map(|path| path.to_string_lossy().into_owned()),
                    is_running: true,
                });
            }
            (_, Status::Running) => {}
            (_, status)
                if !act.steps.is_empty() || act.shows.iter().any(|file| self.ledger.logs.contains(file)) =>
            {
                let whole = outcome.output_file.as_deref().and_then(read_output);
                self.add_results(act, status, whole.as_deref().unwrap_or(&outcome.output), origin);
            }
            _ => {}
        }
    }

    fn add_changes(&mut self, act: &Act, origin: &Origin) {
        let ledger = &mut self.ledger;
        let at_step = |step| Origin { step, ..origin.clone() };
        let change = |edit: &Edit| CodeChange { origin: at_step(edit.step), path: edit.path.clone() };
        if let Some(edit) = &act.removal {
            ledger.add_removal(&edit.tree, change(edit));
        }
        if let Some(edit) = &act.change {
            ledger.add_change(&edit.tree, change(edit));
        }
        if let Some(step) = act.restoration {
            ledger.add_restoration(&act.tree, at_step(step));
        }
        if act.is_work {
            ledger.worked_at = ledger.worked_at.max(origin.at);
        }
        if act.looks.contains(&Look::Trial) {
            ledger.tried_at = ledger.tried_at.max(origin.at);
        }
    }

    fn add_results(&mut self, act: &Act, status: Status, output: &str, origin: &Origin) {
        let results = Results::new(act, status, output);
        if status != Status::Unknown && origin.call != 0 {
            self.ledger.forget_call(origin.call);
        }
        for (tree, run) in results.runs(origin) {
            // Reading a log again tells how its run ended, and does not make that run any fresher.
            let writer = act.steps.is_empty().then(|| self.ledger.latest_of(tree, run.kind)).flatten();
            match writer.cloned() {
                Some(writer) if writer.verdict != Verdict::Unknown => {}
                Some(writer) => {
                    let scope = Scope { passed: run.scope.passed, ..writer.scope };
                    self.ledger
                        .add_run(tree, Run { verdict: run.verdict, proof: run.proof, scope, ..writer });
                }
                None => self.ledger.add_run(tree, run),
            }
        }
        self.count(&results);
    }

    fn count(&mut self, results: &Results) {
        for &count in results.counts.iter().filter(|_| results.has_tests()) {
            self.ledger.counts.take(|known| *known == count);
            self.ledger.counts.push(count);
        }
    }
}

impl Origin {
    pub(super) fn new(call: &str, agent: Option<&str>, at: Millis) -> Self {
        let call = if call.is_empty() { 0 } else { fingerprint(call) };
        Self { at, step: 0, call, agent: agent.map(str::to_owned) }
    }
}

fn read_output(path: &Path) -> Option<String> {
    files::read_tail(path, OUTPUT_BYTES as u64).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}
