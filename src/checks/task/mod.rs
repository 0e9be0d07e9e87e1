//! The checks that keep declared work from being dropped.

pub mod codex_nudge;
mod deference;
pub mod history;
pub mod silent_agents;
pub mod task_guard;
pub mod tasklist_guard;
pub mod tracker;

use super::Context;
use crate::host::Sample;
use crate::progress::Trail;
use crate::project::Project;
use crate::session::State;

impl Context<'_> {
    /// No message may ask for a tool that the session lacks.
    fn has_task_tool(&self, state: &State) -> bool {
        state.tasks.was_used || self.event.host.offers_tasks(state.carry.model.as_deref(), self.env)
    }

    fn trail<'p>(&self, project: &'p Project, state: &State) -> Trail<'p> {
        Trail::new(
            project,
            self.event.session.as_deref().unwrap_or_default(),
            self.started(state),
            self.env.now,
        )
    }

    /// A transcript without timestamps gives no real start.
    fn started(&self, state: &State) -> crate::os::Millis {
        state.started.filter(|&at| at > self.env.now / 2).unwrap_or(self.env.now)
    }
}

const NEW_TASK: Sample = Sample::Other {
    what: "the agent creates a task",
    payload: r#"{"hook_event_name":"PostToolUse","tool_name":"TaskCreate","tool_input":{"subject":"Fix login"},"tool_response":{"task":{"id":"1"}}}"#,
};

const EDIT: Sample = Sample::Ran { command: "sed -i s/a/b/ app.py", output: "", exit_code: 0 };
