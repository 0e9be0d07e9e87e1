//! Everything that Jev can be asked, one row each.
//!
//! A question of yes or no is put so that yes is the side on which the check speaks.

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::protocol::{Question, Ruling};
use super::{memory, outbound};
use crate::settings::{Key, Settings, keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// A confident answer has the row's effect.
    On,
    /// The text is sent and the answer logged, and nothing changes.
    Shadow,
    Off,
}

impl Mode {
    pub fn label(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Shadow => "shadow",
            Self::Off => "off",
        }
    }
}

/// All that an answer may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Turn the rule's no into a yes.
    Add,
    /// Turn the rule's yes into a no.
    Relax,
    /// Stand beside what the rule says.
    Annotate,
    Log,
}

/// How an answer departs from the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Relaxed,
    Changed,
}

impl Effect {
    pub fn change(self, base: Option<&Ruling>, answer: &Ruling) -> Option<Change> {
        match (self, base, answer) {
            (Self::Add, Some(Ruling::Flag(false)), Ruling::Flag(true)) => Some(Change::Added),
            (Self::Relax, Some(Ruling::Flag(true)), Ruling::Flag(false)) => Some(Change::Relaxed),
            (Self::Annotate, ..) if base != Some(answer) => Some(Change::Changed),
            _ => None,
        }
    }
}

pub struct Integration {
    pub key: &'static Key<String>,
    pub effect: Effect,
    /// What leaves the machine, for the user. Empty for a row that only reads triage's answers.
    pub sends: &'static str,
    instructions: &'static str,
    criteria: &'static str,
    /// In characters.
    limit: usize,
    /// Of a longer text the end is sent, and not the start.
    keeps_end: bool,
    threshold: Option<f64>,
}

impl Integration {
    const fn new(key: &'static Key<String>, effect: Effect, sends: &'static str) -> Self {
        Self {
            key,
            effect,
            sends,
            instructions: "",
            criteria: "",
            limit: 8000,
            keeps_end: false,
            threshold: None,
        }
    }

    const fn asks(self, instructions: &'static str, criteria: &'static str) -> Self {
        Self { instructions, criteria, ..self }
    }

    const fn first(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    const fn keeping_end(self) -> Self {
        Self { keeps_end: true, ..self }
    }

    const fn sure_at(self, threshold: f64) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    pub fn id(&self) -> &'static str {
        self.key.spec.section_and_key().1
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// The mode in force, given the switches above the row's own.
    pub fn mode(&self, settings: &Settings) -> Mode {
        let reads_mail = self.is(&TRIAGE) || self.sends.is_empty();
        // A settings file that does not parse may be what turned this off.
        if settings.problem.is_some()
            || !settings.get(&keys::JEV_ENABLED)
            || reads_mail && !settings.get(&keys::JEV_TRIAGE)
        {
            return Mode::Off;
        }
        match settings.get(self.key).as_str() {
            "on" => Mode::On,
            "shadow" => Mode::Shadow,
            _ => Mode::Off,
        }
    }

    pub(super) fn threshold(&self, settings: &Settings) -> f64 {
        self.threshold.unwrap_or_else(|| settings.get(&keys::JEV_THRESHOLD))
    }

    /// As much of `text` as is sent, without its secrets.
    pub(super) fn outbound(&self, text: &str) -> String {
        if self.keeps_end { outbound::tail(text, self.limit) } else { outbound::head(text, self.limit) }
    }

    /// `choices` are the criteria of a row that has none of its own.
    pub(super) fn questions<'a>(&self, choices: &'a str) -> Vec<Question<'a>> {
        let criteria = if self.criteria.is_empty() { choices } else { self.criteria };
        let question = Question { name: "decision", instructions: self.instructions, criteria };
        if self.is(&TRIAGE) { vec![Question { name: "kind", ..question }, URGENCY] } else { vec![question] }
    }

    pub(super) fn hash(&self, text: &str, choices: &str) -> String {
        memory::hash([self.id(), self.instructions, self.criteria, choices, text])
    }
}

pub fn find(id: &str) -> Result<&'static Integration> {
    let ids = || ALL.iter().map(|it| it.id()).collect::<Vec<_>>().join(", ");
    let found = ALL.iter().find(|it| it.id().eq_ignore_ascii_case(id));
    found.copied().ok_or_else(|| anyhow!("there is no integration {id:?}; they are {}", ids()))
}

/// The modes in force, as one line.
pub fn summary(settings: &Settings) -> String {
    let part = |mode: Mode| {
        let ids: Vec<_> = ALL.iter().filter(|row| row.mode(settings) == mode).map(|row| row.id()).collect();
        let named = if ids.len() == ALL.len() { "all".to_owned() } else { ids.join(", ") };
        (!ids.is_empty()).then(|| format!("{named} {}", mode.label()))
    };
    [Mode::On, Mode::Shadow, Mode::Off].into_iter().filter_map(part).collect::<Vec<_>>().join("; ")
}

const URGENCY: Question = Question {
    name: "urgency",
    instructions: "How soon must the recipient of this message act?",
    criteria: "urgent: work is stopped or harm is being done until they act\n\
               normal: it can wait for their next pause",
};

macro_rules! table {
    ($($name:ident = $row:expr;)*) => {
        $(pub static $name: Integration = $row;)*
        pub static ALL: &[&Integration] = &[$(&$name),*];
    };
}

use Effect::{Add, Annotate, Log, Relax};

table! {
    SPECULATION = Integration::new(&keys::ASK_SPECULATION, Add, "the agent's closing message, each turn").asks(
        "A coding agent ends its turn with this message. Does it claim a cause, a result or a fact about the project \
         without evidence, whether hedged or not?",
        "true: it makes such a claim, and neither shows evidence nor says that it is unchecked\n\
         false: each claim has evidence or is marked as unchecked, or it only plans, asks or advises",
    );
    SPECULATION_FRAMED = Integration::new(&keys::ASK_SPECULATION_FRAMED, Relax, "a closing message with a hedge under a plan").asks(
        "The hedged sentence stands under a heading of plans or expectations. Is it offered as fact?",
        "true: the reader is meant to take it as a finding\n\
         false: it is a prediction or a hypothesis that is yet to be tested",
    );
    GIT_GUARD_SELF_CREDIT = Integration::new(&keys::ASK_GIT_GUARD_SELF_CREDIT, Add, "commit messages and the text of pull requests").asks(
        "Does this commit message or pull request text credit an AI with writing the work?",
        "true: it names an AI assistant or model as author, co-author or helper\n\
         false: it credits only people, or AI is merely the subject of the change",
    ).first(4000);
    MODEL_ROUTING = Integration::new(&keys::ASK_MODEL_ROUTING, Relax, "the brief of a spawn that is about to be blocked").asks(
        "This is a brief for a subagent. Is the job routine execution?",
        "true: it follows given steps, such as running, fetching or listing\n\
         false: it needs design, diagnosis or judgement",
    );
    TASKLIST_TRIVIAL = Integration::new(&keys::ASK_TASKLIST_TRIVIAL, Relax, "the request, the names of edited files and the closing message").asks(
        "This is a request and what a coding agent changed for it. Was it real work in several parts?",
        "true: it had several steps that are worth tracking\n\
         false: it was one small or mechanical change",
    );
    CODEX_NUDGE_SUBSTANTIAL = Integration::new(&keys::ASK_CODEX_NUDGE_SUBSTANTIAL, Relax, "the request, the names of edited files and the closing message").asks(
        "This is a request and what a coding agent changed for it. Are the edits more than cosmetic?",
        "true: they change behaviour or structure\n\
         false: they touch only formatting, comments, wording or names",
    );
    CLAIM_LEDGER = Integration::new(&keys::ASK_CLAIM_LEDGER, Log, "each flagged figure, with its sentence").asks(
        "A coding agent stated this detail, which appears nowhere earlier in its session. Is it unsupported?",
        "true: it is presented as an observed fact\n\
         false: it is an estimate, an example, a plan or simple arithmetic",
    );
    MERGE_GATE_HEDGE = Integration::new(&keys::ASK_MERGE_GATE_HEDGE, Log, "the agent's messages before a merge").asks(
        "A coding agent wrote this before merging its work. Does it doubt that the work is ready?",
        "true: it calls the work unfinished, unchecked or in need of review\n\
         false: it raises no doubt that is still open",
    ).keeping_end();
    NEW_REQUEST = Integration::new(&keys::ASK_NEW_REQUEST, Log, "every prompt that you type").asks(
        "A user typed this to a coding agent. What kind of message is it?",
        "new-request: it asks for a new piece of work\n\
         follow-up: it continues or approves the current work\n\
         correction: it says that something was done or understood wrongly\n\
         question: it asks only for information",
    );
    OUTPUT_VERIFY_GUARD = Integration::new(&keys::ASK_OUTPUT_VERIFY_GUARD, Log, "the output of every test run").asks(
        "This is the output of a test run. Did the run pass?",
        "true: tests ran and none failed\n\
         false: something failed, or no test ran",
    ).keeping_end();
    POST_HANDOVER_GATE = Integration::new(&keys::ASK_POST_HANDOVER_GATE, Log, "prompts that follow a handover").asks(
        "A coding agent has little context left. Does this request fit the stated budget?",
        "true: it is a question or a small step\n\
         false: it needs much reading or many edits",
    );
    DISPATCH_TIER = Integration::new(&keys::ASK_DISPATCH_TIER, Annotate, "the subject of each task").asks(
        "How should a coordinator hand out this task?",
        "workspace: a long piece of work that needs its own branch\n\
         workflow: many like steps that can be scripted and run side by side\n\
         subagent: one bounded job",
    );
    FINDING_DEDUP = Integration::new(&keys::ASK_FINDING_DEDUP, Annotate, "the review findings given to `jev dedup`").asks(
        "Do these two findings of a code review share one cause?",
        "true: one fix would settle both\n\
         false: each needs its own fix",
    );
    TRIAGE = Integration::new(&keys::ASK_TRIAGE, Annotate, "mesh mail, when it is shown").asks(
        "One coding agent sent this to another. What kind of message is it?",
        "question-needs-answer: the sender awaits an answer or a decision\n\
         blocker: the sender cannot go on\n\
         status-report: progress on work that goes on\n\
         done-report: the work is finished\n\
         fyi: information that asks for nothing",
    ).first(4000);
    PARENT_GATE_QUESTION = Integration::new(&keys::ASK_PARENT_GATE_QUESTION, Add, "");
    SUPERVISOR_BLOCKER_LABEL = Integration::new(&keys::ASK_SUPERVISOR_BLOCKER_LABEL, Annotate, "");
    DEVSWARM_ON_BRIEF = Integration::new(&keys::ASK_DEVSWARM_ON_BRIEF, Annotate, "a child's steps and the files outside its scope").asks(
        "An agent changed files outside its scope. Is that work needless for its steps?",
        "true: none of its steps needs those files\n\
         false: a step plausibly needs them",
    ).first(1500);
    DEVSWARM_EXTRA_SANCTIONED = Integration::new(&keys::ASK_DEVSWARM_EXTRA_SANCTIONED, Annotate, "the same files, and the child's latest prompts").asks(
        "An agent changed files outside its scope. Was that extra work unrequested?",
        "true: nothing that it was told asks for it\n\
         false: it was asked to do it",
    ).first(1500).sure_at(0.9);
    DEVSWARM_WAIT_KIND = Integration::new(&keys::ASK_DEVSWARM_WAIT_KIND, Annotate, "the latest messages of an idle child").asks(
        "An agent has made no progress for a while. Is it stuck?",
        "true: it is stuck on its own work\n\
         false: it is waiting on a person, another agent or a long job",
    ).first(1500);
    DEVSWARM_LOOP = Integration::new(&keys::ASK_DEVSWARM_LOOP, Annotate, "the latest messages of a child that is long on one step").asks(
        "These are an agent's latest reports. Is it going in circles?",
        "true: it repeats attempts without learning anything new\n\
         false: each report moves the work on",
    ).first(1500).sure_at(0.9);
    DEVSWARM_STEP_MAP = Integration::new(&keys::ASK_DEVSWARM_STEP_MAP, Annotate, "a child's latest message and its steps")
        .asks("Which step of its plan is this agent's report about?", "")
        .first(1500)
        .sure_at(0.8);
}
