//! Claude Code's tool calls, results and notifications, which look the same in payloads and transcripts.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::content::{Content, text_of};
use crate::host::payload::shaped;
use crate::host::{
    Change, FileEdit, Notification, Occasion, Outcome, Question, Replacement, Spawn, Status, Tool,
};
use crate::os::paths;

#[derive(Deserialize)]
struct Shell {
    command: String,
    run_in_background: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Edit {
    #[serde(alias = "notebook_path")]
    file_path: PathBuf,
    content: Option<String>,
    old_string: String,
    #[serde(alias = "new_source")]
    new_string: String,
    replace_all: Option<bool>,
    edits: Vec<Edit>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agent {
    name: Option<String>,
    description: String,
    prompt: String,
    subagent_type: Option<String>,
    model: Option<String>,
    isolation: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ask {
    header: String,
    question: String,
    questions: Vec<Ask>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Addressed {
    task_id: Option<String>,
    to: Option<String>,
    skill: Option<String>,
}

pub fn tool(name: &str, input: &str, cwd: &Path) -> Result<Tool> {
    Ok(match name {
        "Bash" => {
            let shell: Shell = serde_json::from_str(input)?;
            Tool::Shell { command: shell.command, in_background: shell.run_in_background == Some(true) }
        }
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
            let mut edit: Edit = serde_json::from_str(input)?;
            let path = paths::join(cwd, &edit.file_path);
            let change = match edit.content.take() {
                Some(content) => Change::Write(content),
                None if edit.edits.is_empty() => Change::Replace(vec![replacement(edit)]),
                None => Change::Replace(edit.edits.into_iter().map(replacement).collect()),
            };
            Tool::Edit(vec![FileEdit { path, change }])
        }
        "Read" => Tool::Read(paths::join(cwd, serde_json::from_str::<Edit>(input)?.file_path)),
        "Agent" | "Task" => {
            let agent: Agent = serde_json::from_str(input)?;
            Tool::Spawn(Spawn {
                name: agent.name,
                description: agent.description,
                prompt: agent.prompt,
                agent_type: agent.subagent_type,
                model: agent.model,
                is_isolated: agent.isolation.is_some(),
            })
        }
        "AskUserQuestion" => {
            let first = serde_json::from_str::<Ask>(input)?.questions.into_iter().next().unwrap_or_default();
            Tool::Ask(Question { header: first.header, text: first.question })
        }
        "TaskStop" => Tool::StopAgent(serde_json::from_str::<Addressed>(input)?.task_id.unwrap_or_default()),
        "ExitPlanMode" => Tool::ProposePlan,
        "SendMessage" => Tool::MessageAgent(serde_json::from_str::<Addressed>(input)?.to.unwrap_or_default()),
        "Skill" => Tool::Skill(serde_json::from_str::<Addressed>(input)?.skill.unwrap_or_default()),
        _ if name.starts_with("mcp__") => Tool::External(name.to_owned()),
        _ => crate::host::tasks::call(name, input).map_or(Tool::Other, Tool::Task),
    })
}

fn replacement(edit: Edit) -> Replacement {
    Replacement { old: edit.old_string, new: edit.new_string, everywhere: edit.replace_all == Some(true) }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Detail {
    interrupted: bool,
    /// Set when a non-zero exit was taken for an answer, as with `grep`.
    return_code_interpretation: Option<String>,
    background_task_id: Option<String>,
    background_output_path: Option<PathBuf>,
    persisted_output_path: Option<PathBuf>,
    output_file: Option<PathBuf>,
    agent_id: Option<String>,
    is_async: bool,
    r#type: Option<String>,
    task: Option<Created>,
    tasks: Option<Vec<IgnoredAny>>,
    error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Texts {
    stdout: Option<Content>,
    stderr: Option<Content>,
    content: Option<Content>,
}

#[derive(Deserialize)]
struct Created {
    id: Option<String>,
}

/// A call that the client counts as a success, from its payload.
pub fn success(response: Option<&RawValue>) -> Outcome {
    let detail: Detail = shaped(response).unwrap_or_default();
    let Texts { stdout, stderr, content } = shaped(response).unwrap_or_default();
    let text = |part: Option<Content>| part.map(Content::into_text).unwrap_or_default();
    let output = match (stdout, &detail.agent_id) {
        (Some(stdout), _) => [stdout.into_text(), text(stderr)].join("\n"),
        (None, Some(_)) => text(content),
        (None, None) => text_of(response),
    };
    success_showing(detail, output)
}

/// The same, with the text that the model got.
pub(super) fn success_showing(detail: Detail, output: String) -> Outcome {
    // A subagent's transcript has only the text.
    let named = |lead: &str| Some(output.strip_prefix(lead)?.split(['.', ' ', '\n']).next()?.to_owned());
    let task = detail.background_task_id.or_else(|| named("Command running in background with ID: "));
    let is_launch = output.starts_with("Async agent launched successfully");
    let after =
        |lead: &str| Some(output.split_once(lead)?.1.split_whitespace().next()?.trim_end_matches('.'));
    let status = match () {
        () if task.is_some() || detail.is_async || is_launch => Status::Running,
        () if detail.interrupted => Status::Abandoned,
        () if detail.return_code_interpretation.is_some() => Status::Unknown,
        () => Status::Succeeded,
    };
    Outcome {
        status,
        output_file: detail
            .background_output_path
            .or(detail.persisted_output_path)
            .or(detail.output_file)
            .or_else(|| {
                let named = || after("written to: ").or_else(|| after("output_file: "));
                (status == Status::Running).then(named)?.map(Into::into)
            }),
        started: task
            .or(detail.agent_id)
            .or(detail.task.and_then(|task| task.id))
            .or_else(|| named("Task #"))
            .or_else(|| Some(is_launch.then(|| after("agentId: "))??.to_owned())),
        found_no_task: detail.tasks.is_some_and(|tasks| tasks.is_empty())
            || says_no_task(detail.error.as_ref().unwrap_or(&output)),
        is_new_file: detail.r#type.as_deref() == Some("create")
            || output.starts_with("File created successfully"),
        output,
    }
}

fn says_no_task(text: &str) -> bool {
    ["No tasks found", "Task not found"]
        .iter()
        .any(|answer| text.trim_start_matches("<tool_use_error>").starts_with(answer))
}

/// A call that failed. Only a command that really ran has an exit code.
pub fn failure(error: String, is_interrupt: bool) -> Outcome {
    let (first, rest) = error.split_once('\n').unwrap_or((&error, ""));
    let is_interrupt = is_interrupt || rest.contains("[Request interrupted by user");
    match first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok()).filter(|_| !is_interrupt)
    {
        Some(exit_code) => {
            Outcome { status: Status::Failed { exit_code }, output: rest.into(), ..Outcome::default() }
        }
        None => Outcome {
            status: Status::Abandoned,
            found_no_task: says_no_task(&error),
            output: error,
            ..Outcome::default()
        },
    }
}

/// A prompt is the user speaking, unless the client made it to announce that background work ended.
pub fn prompt(text: String) -> Occasion {
    const OPENING: &str = "<task-notification>";
    if text.trim_start().starts_with(OPENING) {
        Occasion::Notification(text.split(OPENING).filter_map(notification).collect())
    } else {
        Occasion::Prompt(text)
    }
}

fn notification(text: &str) -> Option<Notification> {
    let tag = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once("</")?.0);
    let exit_code = tag("summary")
        .and_then(|summary| summary.rsplit_once("exit code ")?.1.trim_end_matches([')', '.']).parse().ok());
    let status = match (tag("status")?, exit_code) {
        ("completed", None | Some(0)) => Status::Succeeded,
        ("completed" | "failed", exit_code) => Status::Failed { exit_code: exit_code.unwrap_or(1) },
        ("stopped" | "killed" | "cancelled", _) => Status::Abandoned,
        _ => return None,
    };
    Some(Notification {
        task: tag("task-id")?.to_owned(),
        digest: crate::text::fingerprint(text.split("</task-notification>").next()?),
        status,
        output_file: tag("output-file").map(Into::into),
    })
}

pub fn running_tasks(tasks: Option<&RawValue>) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    struct Task {
        id: String,
        status: Option<String>,
    }
    let is_running = |task: &Task| task.status.as_deref().is_none_or(|status| status == "running");
    Some(shaped::<Vec<Task>>(tasks)?.into_iter().filter(is_running).map(|task| task.id).collect())
}
