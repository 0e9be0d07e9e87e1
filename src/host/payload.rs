//! A hook's stdin. The two clients share its envelope and differ in their tools.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Call, Event, Host, Occasion, Start, Stop, claude, codex};
use crate::os::json;

pub const MAX_PAYLOAD_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    prompt_id: Option<String>,
    turn_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    permission_mode: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    // The rest is read only for the event that we know it from, since another may use the name otherwise.
    #[serde(borrow)]
    source: Option<&'a RawValue>,
    #[serde(borrow)]
    reason: Option<&'a RawValue>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    #[serde(borrow)]
    background_tasks: Option<&'a RawValue>,
    #[serde(borrow)]
    model: Option<&'a RawValue>,
    #[serde(borrow)]
    context_window: Option<&'a RawValue>,
    #[serde(borrow)]
    trigger: Option<&'a RawValue>,
    #[serde(borrow)]
    custom_instructions: Option<&'a RawValue>,
    #[serde(borrow)]
    task_id: Option<&'a RawValue>,
    #[serde(borrow)]
    task_subject: Option<&'a RawValue>,
    #[serde(borrow)]
    teammate_name: Option<&'a RawValue>,
    is_interrupt: Option<bool>,
    stop_hook_active: Option<bool>,
    last_assistant_message: Option<String>,
    agent_transcript_path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Window {
    context_window_size: u64,
}

/// A nested value of the expected shape, or `None`.
pub(super) fn shaped<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// Whether a payload that is too large to parse is about to run a shell command.
pub fn looks_like_shell_call(bytes: &[u8]) -> bool {
    [&b"\"PreToolUse\""[..], b"\"Bash\""].iter().all(|mark| memmem::find(bytes, mark).is_some())
}

/// The directory that a payload names, or else our own. JSON cannot spell a name that is not UTF-8, but a client
/// starts its hooks in that directory.
fn working_dir(named: Option<PathBuf>) -> PathBuf {
    let own = || std::env::current_dir().ok();
    let Some(named) = named.filter(|it| it.is_absolute()) else { return own().unwrap_or_else(|| "/".into()) };
    let spelt = named.to_string_lossy();
    let exact = spelt.contains(char::REPLACEMENT_CHARACTER).then(own).flatten();
    exact.filter(|own| own.to_string_lossy() == spelt).unwrap_or(named)
}

/// Reads a payload. Without `host`, the payload decides which client sent it.
pub fn decode(bytes: &[u8], host: Option<Host>) -> Result<Event> {
    let text = json::well_formed(bytes);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    ensure!(!text.is_empty(), "no event on stdin; `anti-hall explain '<command>'` tries a command by hand");
    ensure!(text.starts_with('{'), "the event on stdin is not a JSON object");
    let mut payload: Payload = serde_json::from_str(text).context("the event on stdin is not valid")?;

    let host = host.unwrap_or_else(|| payload.sender());
    let cwd = working_dir(payload.cwd.take());
    let name = payload.hook_event_name.take().unwrap_or_default();
    let occasion =
        payload.occasion(&name, host, &cwd).with_context(|| format!("cannot read this {name} event"))?;
    let present = |text: Option<String>| text.filter(|text| !text.is_empty());
    Ok(Event {
        host,
        name,
        session: present(payload.session_id),
        turn: payload.prompt_id.or(payload.turn_id),
        transcript: payload.transcript_path,
        cwd,
        agent: present(payload.agent_id),
        is_named_agent: present(payload.agent_type).is_some(),
        is_planning: payload.permission_mode.is_some_and(|mode| mode == "plan"),
        model: shaped(payload.model),
        window_size: shaped::<Window>(payload.context_window).map(|it| it.context_window_size),
        occasion,
    })
}

impl Payload<'_> {
    fn sender(&self) -> Host {
        let is_codex = self.transcript_path.as_deref().is_some_and(codex::is_rollout)
            || self.turn_id.is_some()
            || self.tool_name.as_deref() == Some("apply_patch");
        if is_codex { Host::Codex } else { Host::Claude }
    }

    fn occasion(&mut self, name: &str, host: Host, cwd: &Path) -> Result<Occasion> {
        Ok(match name {
            "SessionStart" => Occasion::SessionStart(match shaped(self.source) {
                Some("compact") => Start::Compacted,
                Some("clear") => Start::Cleared,
                Some("resume" | "fork") => Start::Resumed,
                _ => Start::Fresh,
            }),
            "SessionEnd" => Occasion::SessionEnd {
                is_exit: matches!(shaped(self.reason), Some("prompt_input_exit" | "other")),
            },
            "UserPromptSubmit" => claude::prompt(shaped(self.prompt).unwrap_or_default()),
            "PreToolUse" => Occasion::BeforeTool(self.call(host, cwd)?),
            "PostToolUse" => {
                let call = self.call(host, cwd)?;
                let outcome = match host {
                    Host::Claude => claude::success(self.tool_response),
                    Host::Codex => codex::outcome(&call, self.tool_response, self.transcript_path.as_deref()),
                };
                Occasion::AfterTool(call, outcome)
            }
            "PostToolUseFailure" => {
                let outcome =
                    claude::failure(shaped(self.error).unwrap_or_default(), self.is_interrupt == Some(true));
                Occasion::AfterTool(self.call(host, cwd)?, outcome)
            }
            "PreCompact" => Occasion::BeforeCompaction {
                is_automatic: shaped(self.trigger) == Some("auto"),
                instructions: shaped(self.custom_instructions),
            },
            "TaskCreated" | "TaskCompleted" => Occasion::TaskNews {
                id: shaped(self.task_id).or_else(|| shaped::<u64>(self.task_id).map(|id| id.to_string())),
                teammate: shaped(self.teammate_name),
                subject: shaped(self.task_subject),
            },
            "SubagentStart" => Occasion::SubagentStart,
            // Claude Code's summariser stops like a subagent without a type.
            "SubagentStop" if self.agent_type.as_deref() == Some("") => Occasion::Other,
            "Stop" | "SubagentStop" => Occasion::Stop(Stop {
                reply: self.last_assistant_message.take(),
                is_continuation: self.stop_hook_active == Some(true),
                agent_transcript: self.agent_transcript_path.take(),
                running: claude::running_tasks(self.background_tasks),
            }),
            _ => Occasion::Other,
        })
    }

    fn call(&mut self, host: Host, cwd: &Path) -> Result<Call> {
        let name = self.tool_name.as_deref().unwrap_or_default();
        let input = self.tool_input.map_or("{}", RawValue::get);
        let tool = match host {
            Host::Claude => claude::tool(name, input, cwd),
            Host::Codex => codex::tool(name, input, cwd),
        };
        Ok(Call { id: self.tool_use_id.take().unwrap_or_default(), tool: tool? })
    }
}
