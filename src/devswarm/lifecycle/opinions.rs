//! What Jev adds to the supervisor's findings. One sweep asks, and the next one reads the answer.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::plan::{Plan, Status};
use super::straying::Warning;
use crate::devswarm::store::lifecycle::Signal;
use crate::devswarm::store::{Durability, Liveness, Workspace};
use crate::devswarm::{Mesh, ago};
use crate::host::transcript::{self, Entry};
use crate::jev::integrations::{
    DEVSWARM_EXTRA_SANCTIONED, DEVSWARM_LOOP, DEVSWARM_ON_BRIEF, DEVSWARM_STEP_MAP, DEVSWARM_WAIT_KIND,
    SUPERVISOR_BLOCKER_LABEL,
};
use crate::jev::{Integration, Jev, Mode, Query, Ruling};
use crate::os::{MINUTE, Millis, SECOND};
use crate::settings::keys;
use crate::text::{excerpt, fingerprint};

pub const IN_CIRCLES: &str = "going in circles";
const BLOCKER: &str = "blocker";
const REPORTS: usize = 5;
/// So that all of the reports fit in what is sent.
const REPORT_CHARS: usize = 240;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Opinions {
    /// On the signals that hold.
    pub remarks: Vec<String>,
    /// The step that the child seems to be on, when it has named none.
    pub step: Option<usize>,
}

/// Why a stuck child has gone quiet.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Blocker {
    label: Option<String>,
    /// The fingerprint of the message that this was read from.
    message: u64,
    at: Millis,
}

impl Mesh<'_> {
    fn jev(&self) -> Jev<'_> {
        Jev { env: self.env, settings: self.settings, cwd: self.here.main_root(), session: None }
    }

    /// No text holds a clock or a count, or it would be a new question at every sweep.
    pub(super) fn opinions(&self, row: &Workspace, plan: &Plan, signs: &[Warning]) -> Result<Opinions> {
        let jev = self.jev();
        let Some(step) = plan.current().filter(|_| self.settings.get(&keys::JEV_ENABLED)) else {
            return Ok(Opinions::default());
        };
        let mut remarks = Vec::new();
        let mut remark = |row: &Integration, text: &dyn Fn() -> String, [if_yes, if_no]: [&str; 2]| {
            if let Some(Ruling::Flag(is_yes)) = jev.opinion(row, || Query::new(row, &text(), None)) {
                remarks
                    .extend(Some(if is_yes { if_yes } else { if_no }.to_owned()).filter(|it| !it.is_empty()));
            }
        };
        let sign = |signal| signs.iter().find(|sign| sign.signal == signal);
        let steps = || plan.steps.iter().map(|step| step.text.as_str());
        if let Some(Warning { detail, .. }) = sign(Signal::OffScope) {
            let planned = || format!("{detail}\nits steps: {}", steps().collect::<Vec<_>>().join("; "));
            remark(&DEVSWARM_ON_BRIEF, &planned, ["no step needs those files", "a step needs those files"]);
            let told = || format!("{detail}\nit was told: {}", self.requests(row, plan).join("; "));
            remark(
                &DEVSWARM_EXTRA_SANCTIONED,
                &told,
                ["nobody asked for that work", "that work was asked for"],
            );
        }

        let sent = self.store()?.last_sent(row.key, REPORTS)?;
        let lines: Vec<_> = sent.iter().map(|text| excerpt(text, REPORT_CHARS)).collect();
        let reports = || {
            format!(
                "its step: {}\nits reports, newest first:\n{}",
                excerpt(&step.text, 200),
                lines.join("\n")
            )
        };
        if sign(Signal::Idle).or(sign(Signal::Stall)).is_some() && !sent.is_empty() {
            remark(&DEVSWARM_WAIT_KIND, &reports, ["stuck", "waiting on others"]);
        }
        // New words count as progress, and a child that goes in circles has plenty of those.
        let is_long_on_step =
            plan.moved_at < ago(self.env, self.settings.get(&keys::STEP_STALL_MIN), 2 * MINUTE);
        if (sign(Signal::Burn).is_some() || is_long_on_step) && !sent.is_empty() {
            remark(&DEVSWARM_LOOP, &reports, [IN_CIRCLES, ""]);
        }

        let unplaced = sent.first().filter(|_| plan.steps.iter().all(|step| step.status != Status::Doing));
        let guess = |report: &String| {
            let query = || Query::new(&DEVSWARM_STEP_MAP, report, None).among(steps());
            jev.opinion(&DEVSWARM_STEP_MAP, query)?.label()?.parse().ok()
        };
        Ok(Opinions { remarks, step: unplaced.and_then(guess) })
    }

    /// The extras of its plan, and what was typed to it lately.
    fn requests(&self, row: &Workspace, plan: &Plan) -> Vec<String> {
        let recent = |path: std::path::PathBuf| {
            Some(transcript::tail(transcript::origin(&path).ok()?.0, &path, 1 << 20))
        };
        let entries = self.transcript(row).and_then(recent).unwrap_or_default();
        let prompts = entries
            .iter()
            .rev()
            .filter_map(|it| if let Entry::Prompt(text) = it { Some(text) } else { None });
        let notes = plan.extras.iter().rev().map(|extra| &extra.note);
        prompts.take(3).chain(notes).map(|text| excerpt(text, REPORT_CHARS)).collect()
    }

    /// Notes what triage made of a stuck child's last message.
    pub(super) fn label_blocker(&self, row: &Workspace) -> Result<()> {
        let jev = self.jev();
        if row.verdict == Liveness::Alive || jev.mode(&SUPERVISOR_BLOCKER_LABEL) == Mode::Off {
            return Ok(());
        }
        let last = self.store()?.last_sent(row.key, 1)?.pop().unwrap_or_default();
        let (known, message): (Blocker, _) = (self.store()?.note(row.key, BLOCKER)?, fingerprint(&last));
        let is_fresh = known.at > ago(self.env, self.settings.get(&keys::BLOCKER_REASK_SEC), SECOND);
        if known.message == message && (is_fresh || !jev.has_triaged(&last)) {
            return Ok(());
        }
        // A message that nobody has been shown yet is looked at again once it has been.
        let at = if jev.has_triaged(&last) { self.env.now } else { 0 };
        let blocker = Blocker { label: jev.blocker(&last), message, at };
        self.write_as(Durability::Lazy, |store| store.set_note(row.key, BLOCKER, &blocker, self.env.now))
    }

    /// Jev's word on a child, such as `Jev: stuck, step ~2`.
    pub fn second_opinion(&self, row: &Workspace, plan: Option<&Plan>) -> Option<String> {
        let is_labelled =
            row.verdict != Liveness::Alive && self.jev().mode(&SUPERVISOR_BLOCKER_LABEL) == Mode::On;
        let blocker = is_labelled.then(|| self.store().ok()?.note::<Blocker>(row.key, BLOCKER).ok()?.label);
        let Opinions { mut remarks, step } = plan.map(|plan| plan.opinions.clone()).unwrap_or_default();
        remarks.extend(blocker.flatten().into_iter().chain(step.map(|step| format!("step ~{step}"))));
        (!remarks.is_empty()).then(|| format!("Jev: {}", remarks.join(", ")))
    }
}
