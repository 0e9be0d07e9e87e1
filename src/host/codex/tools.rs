//! Codex's tool calls and results, as its hooks see them.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{patch, rollout};
use crate::host::payload::shaped;
use crate::host::{Call, Outcome, Spawn, Status, Tool};

#[derive(Deserialize)]
struct Command {
    command: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agent {
    task_name: Option<String>,
    message: String,
    #[serde(rename = "agent_type")]
    kind: Option<String>,
    model: Option<String>,
}

pub fn tool(name: &str, input: &str, cwd: &Path) -> Result<Tool> {
    Ok(match name {
        "Bash" => {
            Tool::Shell { command: serde_json::from_str::<Command>(input)?.command, in_background: false }
        }
        "apply_patch" => Tool::Edit(patch::edits(&serde_json::from_str::<Command>(input)?.command, cwd)),
        _ if name.ends_with("spawn_agent") => {
            let agent: Agent = serde_json::from_str(input)?;
            Tool::Spawn(Spawn {
                description: agent.task_name.as_deref().unwrap_or_default().replace('_', " "),
                name: agent.task_name,
                prompt: agent.message,
                agent_type: agent.kind.filter(|kind| kind != "default"),
                model: agent.model,
                is_isolated: false,
            })
        }
        _ if name.starts_with("mcp__") => Tool::External(name.to_owned()),
        _ => crate::host::tasks::call(name, input).map_or(Tool::Other, Tool::Task),
    })
}

pub fn outcome(call: &Call, response: Option<&RawValue>, rollout: Option<&Path>) -> Outcome {
    let output: String = shaped(response).unwrap_or_default();
    let status = match call.tool {
        Tool::Shell { .. } => {
            rollout.and_then(|path| rollout::status_of(path, &call.id, output.len())).unwrap_or_default()
        }
        Tool::Spawn(_) => Status::Running,
        _ => Status::Succeeded,
    };
    Outcome { status, output, ..Outcome::default() }
}
