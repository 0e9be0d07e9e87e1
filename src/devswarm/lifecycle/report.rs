//! What supervision has found and done lately, and what the planned work has cost.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::plan::{Plan, Step};
use crate::devswarm::store::lifecycle::{Event, Signal};
use crate::devswarm::{Mesh, ago};
use crate::os::DAY;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Supervision {
    pub days: u64,
    pub warnings: BTreeMap<Signal, usize>,
    pub corrections: usize,
    pub corrections_followed: usize,
    pub extras: usize,
    pub respawns: usize,
    /// The plans that were worked on in that time, each with its whole cost.
    pub workspaces: Vec<Cost>,
}

#[derive(Debug, Serialize)]
pub struct Cost {
    pub id: String,
    pub progress: String,
    pub tokens: u64,
    /// Since a step last moved.
    pub burn: u64,
    pub steps: Vec<Step>,
}

impl Mesh<'_> {
    pub fn supervision(&self, days: u64) -> Result<Supervision> {
        let (store, since) = (self.store()?, ago(self.env, days, DAY));
        let mut report = Supervision { days, ..Supervision::default() };
        for event in store.events_since(since)? {
            *match event {
                Event::Warned(signal) => report.warnings.entry(signal).or_default(),
                Event::Corrected => &mut report.corrections,
                Event::Followed => &mut report.corrections_followed,
                Event::ScopeWidened => &mut report.extras,
                Event::Respawned => &mut report.respawns,
            } += 1;
        }
        for row in store.workspaces()? {
            let is_recent = |plan: &Plan| row.seen_at.max(Some(plan.progress_at)) >= Some(since);
            let Some(mut plan) = Plan::of(store, &row)?.filter(is_recent) else { continue };
            self.count_tokens(&row, &mut plan);
            let tokens = plan.steps.iter().map(|step| step.tokens).fold(0, u64::saturating_add);
            report.workspaces.push(Cost {
                id: row.id,
                progress: plan.progress(),
                tokens,
                burn: plan.burned,
                steps: plan.steps,
            });
        }
        Ok(report)
    }
}
