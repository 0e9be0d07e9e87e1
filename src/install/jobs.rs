//! Removing the background jobs, which would otherwise outlive the rest.

use std::path::Path;

use anyhow::Result;

use super::Plan;
use crate::devswarm::lifecycle::units;
use crate::devswarm::wake;
use crate::os::scheduler::{Scheduler, Unit};
use crate::os::{Env, paths};
use crate::reaper::timer;
use crate::settings::Settings;

/// `None` if there is no job. The Node plugin's have the same names, so ours are known by the program that they run.
pub fn uninstall(env: &Env, binary: &Path) -> Option<Plan> {
    let mut plan = Plan::default();
    let has_reaper = timer::is_installed(env);
    if has_reaper {
        plan.unschedule(timer::unit());
    }
    let mut jobs = Scheduler::find(env).installed().unwrap_or_else(|error| {
        plan.notes.push(format!("{error:#}; any job there was left alone"));
        Vec::new()
    });
    jobs.retain(|job| !has_reaper || job.unit != timer::unit());
    let programs = [binary, &wake::program(env, &Settings::load(env))].map(paths::real);
    for job in jobs {
        if job.argv.first().is_some_and(|program| programs.contains(&paths::real(Path::new(program)))) {
            plan.unschedule(job.unit);
        } else {
            plan.notes.push(format!("{} runs another program, and was left alone", job.unit.name()));
        }
    }
    (!plan.steps.is_empty() || !plan.notes.is_empty()).then_some(plan)
}

pub(super) fn remove(env: &Env, unit: &Unit) -> Result<()> {
    if *unit == timer::unit() {
        timer::withdraw_consent(env)?;
    }
    units::remove(env, unit)
}
