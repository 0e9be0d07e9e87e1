//! Calls to the clients' task and plan tools.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Host;
use crate::os::{Env, files};
use crate::text::excerpt;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskCall {
    /// Its id comes with the result.
    Create(TaskFields),
    Update(String, TaskFields),
    /// The whole list, anew.
    Replace(Vec<TaskFields>),
    Get(String),
    List,
}

/// The fields that a call gives, each as one short, harmless line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskFields {
    pub subject: Option<String>,
    pub status: Option<String>,
    pub priority: Option<String>,
    pub owner: Option<String>,
    pub blocked_on: Option<String>,
    pub blocked_by: Option<Vec<String>>,
    pub also_blocked_by: Vec<String>,
    pub also_blocks: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    task_id: Value,
    #[serde(alias = "content", alias = "step")]
    subject: Value,
    status: Value,
    priority: Value,
    owner: Value,
    blocked_on: Value,
    blocked_by: Option<Vec<Value>>,
    add_blocked_by: Vec<Value>,
    add_blocks: Vec<Value>,
    metadata: Value,
    #[serde(alias = "plan")]
    todos: Vec<Input>,
}

/// Models write ids and priorities as numbers as often as text.
fn line(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(excerpt(text, 60)),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn id(value: &Value) -> Option<String> {
    Some(line(value)?.trim_start_matches('#').to_owned())
}

impl Input {
    fn fields(&self) -> TaskFields {
        let ids = |values: &[Value]| values.iter().filter_map(id).take(16).collect();
        // An explicit null clears the marker.
        let marker = self.metadata.get("blockedOn").map(|value| line(value).unwrap_or_default());
        TaskFields {
            subject: line(&self.subject),
            status: line(&self.status),
            priority: line(&self.metadata["priority"]).or_else(|| line(&self.priority)),
            owner: line(&self.owner),
            blocked_on: line(&self.blocked_on).or(marker),
            blocked_by: self.blocked_by.as_deref().map(ids),
            also_blocked_by: ids(&self.add_blocked_by),
            also_blocks: ids(&self.add_blocks),
        }
    }
}

pub(super) fn call(tool: &str, input: &str) -> Option<TaskCall> {
    let input = || serde_json::from_str::<Input>(input).ok();
    Some(match tool {
        "TaskCreate" => TaskCall::Create(input()?.fields()),
        "TaskUpdate" => input().and_then(|it| Some(TaskCall::Update(id(&it.task_id)?, it.fields())))?,
        "TodoWrite" | "update_plan" => TaskCall::Replace(input()?.todos.iter().map(Input::fields).collect()),
        "TaskGet" => TaskCall::Get(id(&input()?.task_id)?),
        "TaskList" => TaskCall::List,
        _ => return None,
    })
}

impl Host {
    /// Whether a session of this client is given a task tool. By default neither is.
    pub fn offers_tasks(self, model: Option<&str>, env: &Env) -> bool {
        match self {
            Self::Claude => {
                env.var("CLAUDE_CODE_ENABLE_TODO_TOOLS").is_some_and(|value| matches!(value, "1" | "true"))
                    || model.is_some_and(|model| model.starts_with("claude-sonnet-4-5"))
            }
            Self::Codex => {
                let config = files::read_text(&env.codex_dir().join("config.toml")).ok().flatten();
                let is_enabled = |text: String| {
                    text.parse::<toml::Table>()
                        .ok()?
                        .get("tools")?
                        .get("update_plan")?
                        .get("enabled")?
                        .as_bool()
                };
                config.filter(|text| text.contains("update_plan")).and_then(is_enabled).unwrap_or(false)
            }
        }
    }
}
