//! What a new binary does once `update` has swapped it in. Whatever time runs out for is done by the next update.

use std::time::Instant;

use anyhow::Result;

use super::{Patient, Repair, clients, mesh, units};
use crate::host::Host;
use crate::migrations::{self, Progress, budget};
use crate::os::paths;
use crate::settings::{Settings, keys};
use crate::text::counted;

/// Returns a line for each thing that was done, left or failed.
pub fn settle_in(patient: &Patient) -> Vec<String> {
    let (env, settings, start) = (patient.env, Settings::load(patient.env), Instant::now());
    let time_left = || budget(settings.get(&keys::POSTPULL_BUDGET_MS)).saturating_sub(start.elapsed());
    let mut lines = Vec::new();
    let mut note = |what: &str, outcome: Result<Progress>| match outcome {
        Ok(Progress { done: 0, left: 0 }) => {}
        Ok(Progress { left: 0, .. }) => lines.push(format!("done: {what}")),
        Ok(Progress { left, .. }) => {
            lines.push(format!("left for next time: {what} ({})", counted(left, "part")));
        }
        Err(error) => lines.push(format!("failed: {what}: {error:#}; run `anti-hall doctor`")),
    };

    for (host, binary) in
        clients::wired(env).into_iter().filter(|it| paths::real(&it.1) == paths::real(&patient.binary))
    {
        let refreshed = clients::refresh(env, host, &binary).and_then(|mut plan| {
            // Codex stops running a hook whose definition has changed.
            plan.steps.retain(|step| host != Host::Codex || step.path != clients::hooks_file(env, host));
            plan.apply(env).map(|()| Progress { done: plan.steps.len(), left: 0 })
        });
        note(&Repair::Refresh(host, binary).to_string(), refreshed);
    }
    for (migration, outcome) in
        migrations::run_all(env, time_left().min(budget(settings.get(&keys::MIGRATION_BUDGET_MS))))
    {
        note(migration.purpose, outcome);
    }
    if mesh::session(patient, &settings).is_some() {
        let heals = units::examine(patient, &settings).into_iter().filter_map(|finding| finding.repair);
        for repair in heals.chain([Repair::Reconcile]) {
            let outcome = match &repair {
                _ if time_left().is_zero() => Ok(Progress { done: 0, left: 1 }),
                Repair::Reconcile => mesh::reconcile(patient, time_left()),
                heal => heal.apply(patient).map(|()| Progress { done: 1, left: 0 }),
            };
            note(&repair.to_string(), outcome);
        }
    }
    lines
}
