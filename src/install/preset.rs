//! The two ways to work: a main thread that delegates, or one agent that does it all.

use anyhow::Result;
use serde::Serialize;

use super::Plan;
use crate::os::Env;
use crate::settings::{self, Settings, Source, Spec, keys};

/// The switches for delegation, routing and task bookkeeping. Each is on by default.
static TEAMWORK: &[&Spec] = &[
    &keys::VERIFY_FIRST_ORCHESTRATION.spec,
    &keys::COMMAND_GUARD.spec,
    &keys::EDIT_GUARD.spec,
    &keys::MODEL_ROUTING.spec,
    &keys::TASK_TRACKER.spec,
    &keys::TASK_GUARD.spec,
    &keys::TASKLIST_GUARD.spec,
    &keys::TASK_LIFECYCLE_LOG.spec,
    &keys::CODEX_NUDGE.spec,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// The main thread delegates and keeps a task list
    Team,
    /// One agent does it all, under the truth and safety checks
    Solo,
}

impl Preset {
    pub fn name(self) -> &'static str {
        match self {
            Self::Team => "team",
            Self::Solo => "solo",
        }
    }

    /// The preset that the settings amount to, unless they are a mix of the user's own.
    pub fn in_force(env: &Env) -> Option<Self> {
        let settings = Settings::load(env);
        match TEAMWORK.iter().filter(|switch| settings.is_on(switch)).count() {
            0 => Some(Self::Solo),
            on => (on == TEAMWORK.len()).then_some(Self::Team),
        }
    }

    /// The changes to our own settings. The clients' task tools are part of each client's plan.
    pub fn plan(self, env: &Env) -> Result<Plan> {
        let settings = Settings::load(env);
        let mut plan = Plan::default();
        let wanted = self == Self::Team;
        for &switch in TEAMWORK {
            let (is_right, source) = (settings.is_on(switch) == wanted, settings.resolve(switch).1);
            let value = match (self, source) {
                (Self::Team, _) | (_, Source::File) if is_right => continue,
                (Self::Team, Source::File) => None,
                (Self::Team, _) => Some(switch.default_value()),
                (Self::Solo, _) => Some(switch.parse("off")?),
            };
            plan.change_setting(settings::path(env), switch, value);
            if source == Source::Env && !is_right {
                let variables = switch.variables().collect::<Vec<_>>().join(" or ");
                plan.notes.push(format!("{variables} overrides {}; unset it", switch.name));
            }
        }
        if let Some(problem) = settings.problem.filter(|_| !plan.steps.is_empty()) {
            plan.notes.push(format!("{problem}; it is kept beside the new file, with .corrupt in its name"));
        }
        Ok(plan)
    }
}
