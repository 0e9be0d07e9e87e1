//! What a tool call is about, as far as the session's state cares.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::act::Act;
use super::agents::Brief;
use crate::host::{TaskCall, Tool};
use crate::os::Env;
use crate::shell::{self, Script};
use crate::text::is_one_of;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Act(Act),
    Spawn(Brief),
    Message(String),
    Stop(String),
    Task(TaskCall),
    CodexReview,
}

impl Intent {
    /// `None` for the many calls that change nothing and prove nothing. `script` is the call's command, if that
    /// has been resolved already.
    pub fn of(tool: &Tool, script: Option<&Script>, cwd: &Path, env: &Env) -> Option<Self> {
        let act = match tool {
            Tool::Shell { command, .. } => match script {
                Some(script) => Act::of_script(script, cwd, env),
                None => Act::of_script(&shell::resolve(command, cwd, env), cwd, env),
            },
            Tool::Edit(edits) => Act::of_edits(edits, cwd),
            Tool::Read(path) => Act::showing(path, cwd),
            Tool::External(name) if may_run_checks(name) => Act::opaque(name, cwd),
            Tool::Spawn(spawn) => return Some(Self::Spawn(Brief::of(spawn))),
            Tool::MessageAgent(name) => return Some(Self::Message(name.clone())),
            Tool::StopAgent(name) => return Some(Self::Stop(name.clone())),
            Tool::Task(call) => return Some(Self::Task(call.clone())),
            Tool::Skill(name) if name.contains("codex") => return Some(Self::CodexReview),
            _ => return None,
        };
        (!act.is_idle()).then_some(Self::Act(act))
    }
}

fn may_run_checks(tool: &str) -> bool {
    const WORDS: &str = "run runs exec execute shell bash terminal command test tests build compile lint check checks analyze \
                         diagnostics commit push ci workflow workflows pipeline pipelines job jobs status pull codex";
    crate::text::snake_case(tool).split(['_', '-']).any(|word| is_one_of(word, WORDS))
}
