//! A child's plan: its steps, the files that it may touch, and how far it has come.

mod outline;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use outline::Outline;

use super::globs::Globs;
use super::opinions::Opinions;
use super::straying::Warning;
use crate::devswarm::store::lifecycle::Event;
use crate::devswarm::store::{Store, Workspace};
use crate::devswarm::{Mesh, refuse};
use crate::host::spend::Meter;
use crate::os::{Millis, minutes};
use crate::settings::keys;
use crate::text::{excerpt, fingerprint};

const NOTE: &str = "plan";
const MAX_EXTRAS: usize = 50;
/// A text is progress unless it is among this many of the child's last.
const REMEMBERED_TEXTS: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Todo,
    Doing,
    Done,
    Blocked,
}

impl Status {
    pub fn label(self) -> &'static str {
        ["todo", "doing", "done", "blocked"][self as usize]
    }

    pub fn parse(text: &str) -> Option<Self> {
        [Self::Todo, Self::Doing, Self::Done, Self::Blocked]
            .into_iter()
            .find(|it| it.label().eq_ignore_ascii_case(text.trim()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// From 1.
    pub n: usize,
    pub text: String,
    pub status: Status,
    pub tokens: u64,
}

/// Work beyond the plan that the user asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extra {
    pub glob: String,
    pub note: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub scope: Vec<String>,
    pub extras: Vec<Extra>,
    /// The commit at which the work began.
    pub base: Option<String>,
    pub created_at: Millis,
    /// When a step last changed.
    pub moved_at: Millis,
    pub progress_at: Millis,
    /// When it was last sent a correction.
    pub warned_at: Option<Millis>,
    /// The tokens since a step last changed.
    pub burned: u64,
    pub warnings: Vec<Warning>,
    pub opinions: Opinions,
    meter: Meter,
    /// How far its messages have been looked at, and the fingerprints of the last of them.
    seen_seq: i64,
    texts: Vec<u64>,
}

/// A plan as the verbs show it.
#[derive(Debug, Serialize)]
pub struct PlanView {
    pub progress: String,
    pub done: usize,
    pub total: usize,
    pub current: Option<usize>,
    pub steps: Vec<Step>,
    pub scope: Vec<String>,
    pub extras: Vec<Extra>,
    pub base: Option<String>,
    pub warned_at: Option<Millis>,
    pub straying: Vec<&'static str>,
}

impl Plan {
    pub fn of(store: &Store, row: &Workspace) -> Result<Option<Self>> {
        store.note(row.key, NOTE)
    }

    pub fn require(store: &Store, row: &Workspace) -> Result<Self> {
        match Self::of(store, row)? {
            Some(plan) => Ok(plan),
            None => refuse!("no-plan", "{0} has no plan; give it one with `plan set {0} --steps`", row.id),
        }
    }

    pub(super) fn save(&self, store: &Store, row: &Workspace, now: Millis) -> Result<()> {
        store.set_note(row.key, NOTE, self, now)
    }

    /// The step in hand, or else the first that is not done.
    pub fn current(&self) -> Option<&Step> {
        let in_hand = self.steps.iter().find(|step| step.status == Status::Doing);
        in_hand.or_else(|| self.steps.iter().find(|step| step.status != Status::Done))
    }

    pub fn finished(&self) -> usize {
        self.steps.iter().filter(|step| step.status == Status::Done).count()
    }

    /// Such as `2/5 steps`.
    pub fn progress(&self) -> String {
        format!("{}/{} steps", self.finished(), self.steps.len())
    }

    /// Its scope, with the extras. Without a scope it is empty, and everything is allowed.
    pub fn globs(&self) -> Vec<String> {
        let extras = self.extras.iter().map(|extra| &extra.glob).filter(|_| !self.scope.is_empty());
        self.scope.iter().chain(extras).cloned().collect()
    }

    /// The signals that have warned, and still hold.
    pub fn straying(&self) -> Vec<&'static str> {
        self.warnings.iter().filter(|it| it.is_open).map(|it| it.signal.label()).collect()
    }

    pub fn view(self) -> PlanView {
        PlanView {
            progress: self.progress(),
            done: self.finished(),
            total: self.steps.len(),
            current: self.current().map(|step| step.n),
            straying: self.straying(),
            steps: self.steps,
            scope: self.scope,
            extras: self.extras,
            base: self.base,
            warned_at: self.warned_at,
        }
    }

    /// Whether it has been corrected and has made no progress since.
    pub(super) fn owes_progress(&self) -> bool {
        self.warned_at > Some(self.progress_at)
    }
}

impl Mesh<'_> {
    /// Steps whose text is unchanged keep their status.
    pub fn set_plan(&self, row: &Workspace, outline: &Outline) -> Result<Plan> {
        let (head, now) = (self.git_of(row).and_then(|git| git.commit("HEAD")), self.env.now);
        self.write(|store| {
            let fresh =
                Plan { base: head.clone(), created_at: now, seen_seq: store.last_seq()?, ..Plan::default() };
            let mut plan = Plan::of(store, row)?.unwrap_or(fresh);
            let mut earlier = plan.steps.clone();
            let step = |(text, n): (&String, usize)| {
                let kept = earlier.iter().position(|step| step.text == *text).map(|at| earlier.remove(at));
                Step { n, text: text.clone(), ..kept.unwrap_or_default() }
            };
            let steps: Vec<_> = outline.steps.iter().zip(1..).map(step).collect();
            if steps != plan.steps {
                plan.steps = steps;
                self.note_move(store, row, &mut plan)?;
            }
            plan.scope = outline.scope.clone().unwrap_or(plan.scope);
            plan.save(store, row, now).map(|()| plan)
        })
    }

    /// Returns the plan, and whether the step changed.
    pub fn set_step(&self, row: &Workspace, n: usize, status: Status) -> Result<(Plan, bool)> {
        self.write(|store| {
            let mut plan = Plan::require(store, row)?;
            let Some(at) = plan.steps.iter().position(|step| step.n == n) else {
                refuse!(
                    "invalid-step",
                    "the plan of {} has steps 1 to {}, and no step {n}",
                    row.id,
                    plan.steps.len()
                );
            };
            let is_change = plan.steps[at].status != status;
            if is_change {
                self.count_tokens(row, &mut plan);
                plan.steps[at].status = status;
                self.note_move(store, row, &mut plan)?;
                plan.save(store, row, self.env.now)?;
            }
            Ok((plan, is_change))
        })
    }

    pub fn widen_scope(&self, row: &Workspace, globs: &[String], note: &str) -> Result<Plan> {
        Globs::new(globs)?;
        if globs.is_empty() || note.trim().is_empty() {
            refuse!("usage", "give the files with --glob, and what the user asked for with --note");
        }
        self.write(|store| {
            let mut plan = Plan::require(store, row)?;
            for extra in globs.iter().map(|glob| Extra { glob: glob.clone(), note: excerpt(note, 300) }) {
                if !plan.extras.contains(&extra) {
                    plan.extras.push(extra);
                    store.add_event(row.key, Event::ScopeWidened, self.env.now)?;
                }
            }
            if plan.extras.len() > MAX_EXTRAS {
                refuse!(
                    "too-many-extras",
                    "a plan has at most {MAX_EXTRAS} extras; give it a wider scope with `plan set`"
                );
            }
            plan.save(store, row, self.env.now).map(|()| plan)
        })
    }

    fn note_move(&self, store: &Store, row: &Workspace, plan: &mut Plan) -> Result<()> {
        // Its messages come first, since one of them may have followed a correction in time.
        let was_followed = plan.owes_progress() && self.read_progress(row, plan)?;
        (plan.moved_at, plan.burned) = (self.env.now, 0);
        if self.note_progress(plan, self.env.now) || was_followed {
            store.add_event(row.key, Event::Followed, self.env.now)?;
        }
        Ok(())
    }

    /// Returns whether this progress is the first since a correction, and in time.
    fn note_progress(&self, plan: &mut Plan, at: Millis) -> bool {
        let window = 0..=minutes(self.settings.get(&keys::STEP_STALL_MIN));
        let follows = plan.owes_progress()
            && plan.warned_at.is_some_and(|warned_at| window.contains(&(at - warned_at)));
        plan.progress_at = plan.progress_at.max(at);
        follows
    }

    /// Looks for progress in what the child has sent. Returns whether that followed a correction.
    pub(super) fn read_progress(&self, row: &Workspace, plan: &mut Plan) -> Result<bool> {
        let store = self.store()?;
        let (sent, last) =
            store.read(|| Ok((store.sent_after(row.key, plan.seen_seq)?, store.last_seq()?)))?;
        plan.seen_seq = last;
        let mut follows = false;
        for (at, text) in sent {
            let text = fingerprint(&text.to_lowercase().split_whitespace().collect::<String>());
            follows |= !plan.texts.contains(&text) && self.note_progress(plan, at);
            plan.texts.insert(0, text);
            plan.texts.truncate(REMEMBERED_TEXTS);
        }
        Ok(follows)
    }

    /// Adds what the transcript has gained to the current step. One that cannot be read adds nothing.
    pub(super) fn count_tokens(&self, row: &Workspace, plan: &mut Plan) {
        let Some(transcript) = self.transcript(row) else { return };
        let (mut spent, since) = (0_u64, plan.moved_at);
        let count = |at, tokens| spent = spent.saturating_add(if at >= since { tokens } else { 0 });
        plan.meter.read_on(&transcript, self.settings.get(&keys::BURN_CACHE_READ_PCT), count).ok();
        plan.burned = plan.burned.saturating_add(spent);
        let current = plan.current().map_or(plan.steps.len(), |step| step.n);
        plan.steps
            .iter_mut()
            .filter(|step| step.n == current)
            .for_each(|step| step.tokens = step.tokens.saturating_add(spent));
    }
}
