//! How far a plan has got: `.anti-hall/ship-it/<slug>/STATE.json`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Phase, Plan, check, id_in};
use crate::os::{Lock, files, json};
use crate::project::Project;
use crate::text::excerpt;

const VERSION: u32 = 1;
const FREE_REPLANS: u32 = 2;
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub struct State {
    #[serde(default)]
    version: u32,
    plan_hash: String,
    pub phases: Vec<Entry>,
    /// How often the plan was changed after the start.
    #[serde(default)]
    pub escalations: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub label: String,
    pub status: Status,
    pub gate: Gate,
    /// Of the phase's own text, so that a re-plan reopens only the phases that it changes.
    #[serde(default)]
    hash: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    Running,
    Done,
    Failed,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    NotRun,
    Locked,
}

/// Blank lines, line endings and ticks in boxes do not count.
fn hash<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for line in lines.map(str::trim_end).filter(|line| !line.is_empty()) {
        hasher.update(line.replace("[x]", "[ ]").replace("[X]", "[ ]") + "\n");
    }
    hex::encode(hasher.finalize())
}

impl Entry {
    fn new(phase: &Phase) -> Self {
        let hash = hash(phase.lines.iter().copied());
        Self { label: phase.label.to_owned(), status: Status::Pending, gate: Gate::NotRun, hash }
    }

    fn is(&self, phase: &Phase) -> bool {
        self.label == phase.label || (phase.id().is_some() && id_in(&self.label) == phase.id())
    }
}

impl State {
    fn new(plan: &Plan) -> Self {
        let phases = plan.phases.iter().map(Entry::new).collect();
        Self { version: VERSION, plan_hash: hash(plan.agreed_lines()), phases, escalations: 0 }
    }

    pub fn is_for(&self, plan: &Plan) -> bool {
        // The Node plugin hashed the whole file.
        self.plan_hash == hash(plan.agreed_lines())
            || self.plan_hash == hex::encode(Sha256::digest(plan.text))
    }

    fn is_locked(&self, phase: &Phase) -> bool {
        self.phases.iter().any(|entry| entry.is(phase) && entry.gate == Gate::Locked)
    }

    /// The unfinished phases of the first group that has any.
    pub fn next<'p>(&self, plan: &'p Plan) -> Vec<&'p str> {
        let unfinished = |group: Vec<&'p Phase>| -> Vec<_> {
            group.into_iter().filter(|phase| !self.is_locked(phase)).map(|phase| phase.label).collect()
        };
        check::schedule(plan).0.into_iter().map(unfinished).find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub fn mark(&mut self, plan: &Plan, name: &str, status: Status, gate: Gate) -> Result<()> {
        ensure!(
            self.is_for(plan),
            "the plan has changed since it was approved; if the change is yours, run `anti-hall ship-it replan`"
        );
        let unknown =
            || format!("there is no phase {:?}; `anti-hall ship-it status` lists them", excerpt(name, 60));
        let phase = plan.phase(name).with_context(unknown)?;
        if matches!(status, Status::Running | Status::Done) {
            for id in phase.dependencies() {
                let is_met = plan.phase(&id).is_none_or(|it| self.is_locked(it));
                ensure!(is_met, "it depends on phase {id}, which is not locked; finish that first");
            }
        }
        let entry = self.phases.iter_mut().find(|entry| entry.is(phase)).with_context(unknown)?;
        ensure!(
            gate == Gate::NotRun || entry.status == Status::Done,
            "only a phase that is done can be locked; prove it and mark it done first"
        );
        (entry.status, entry.gate) = (status, gate);
        Ok(())
    }

    /// Takes over a changed plan. The phases whose text is the same keep their progress.
    pub fn replan(&mut self, plan: &Plan, is_confirmed: bool) -> Result<()> {
        if self.is_for(plan) {
            return Ok(());
        }
        ensure!(
            is_confirmed || self.escalations < FREE_REPLANS,
            "the plan has been changed {} times already; ask the owner, and add --confirmed if they agree",
            self.escalations
        );
        let mut fresh = Self { escalations: self.escalations.saturating_add(1), ..Self::new(plan) };
        for entry in &mut fresh.phases {
            if let Some(kept) = self.phases.iter().find(|old| old.hash == entry.hash) {
                entry.clone_from(kept);
            }
        }
        *self = fresh;
        Ok(())
    }
}

/// The folder of one plan.
pub struct Folder<'a> {
    project: &'a Project,
    pub slug: String,
}

impl<'a> Folder<'a> {
    pub fn new(project: &'a Project, name: &str) -> Self {
        let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let slug: String = words.join("-").to_lowercase().chars().take(60).collect();
        Self { project, slug: if slug.is_empty() { "plan".to_owned() } else { slug } }
    }

    fn name(&self, file: &str) -> PathBuf {
        ["ship-it", &self.slug, file].iter().collect()
    }

    pub fn decisions(&self) -> PathBuf {
        self.project.dir().join(self.name("decisions.md"))
    }

    fn saved(&self) -> Result<Option<State>> {
        let path = self.project.dir().join(self.name("STATE.json"));
        json::ensure_version(&path, VERSION)?;
        json::read(&path)
    }

    pub fn read(&self) -> Result<State> {
        self.saved()?.with_context(|| {
            let folders = files::matching(&self.project.dir(), "ship-it/*/STATE.json");
            let slugs: Vec<_> = folders.iter().filter_map(|it| it.parent()?.file_name()?.to_str()).collect();
            let others = if slugs.is_empty() {
                String::new()
            } else {
                format!(", or pass --slug with one of {}", excerpt(&slugs.join(", "), 300))
            };
            format!("the plan {} is not started; run `anti-hall ship-it start`{others}", self.slug)
        })
    }

    /// Starting again keeps the progress.
    pub fn start(&self, plan: &Plan) -> Result<State> {
        let state = self.save(|| Ok(self.saved()?.unwrap_or_else(|| State::new(plan))))?;
        if !self.decisions().exists() {
            self.project.append(&self.name("decisions.md"), "# Accepted P2 findings\n")?;
        }
        Ok(state)
    }

    pub fn update(&self, change: impl FnOnce(&mut State) -> Result<()>) -> Result<State> {
        // A wrong slug must leave no folder behind.
        self.read()?;
        self.save(|| {
            let mut state = self.read()?;
            change(&mut state)?;
            Ok(state)
        })
    }

    fn save(&self, make: impl FnOnce() -> Result<State>) -> Result<State> {
        let path = self.project.prepare(&self.name("STATE.json"))?;
        let _lock = Lock::acquire(&path, PATIENCE)?;
        let state = State { version: VERSION, ..make()? };
        files::replace(&path, &serde_json::to_vec_pretty(&state)?)?;
        Ok(state)
    }
}
