//! Claude Code's transcript lines.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::content::{Content, text_of};
use super::tools::{Detail, failure, prompt, success_showing, tool};
use crate::host::transcript::{Entry, Line};
use crate::host::{Call, Occasion};
use crate::os::{Env, files};
use crate::text::timestamp;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a, D> {
    r#type: &'a str,
    timestamp: Option<&'a str>,
    cwd: Option<PathBuf>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    tool_use_result: Option<D>,
    #[serde(borrow)]
    attachment: Option<Attachment<'a>>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_sidechain: Option<bool>,
    turn_origin: Option<&'a str>,
    compact_metadata: Option<Compaction>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compaction {
    trigger: Option<String>,
    pre_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<Content<Block<'a>>>,
}

#[derive(Deserialize)]
struct Attachment<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Block<'a> {
    r#type: &'a str,
    text: Option<String>,
    #[serde(alias = "tool_use_id")]
    id: Option<String>,
    name: Option<&'a str>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    content: Option<Content>,
    is_error: Option<bool>,
}

/// Most of a transcript's bytes are in lines that repeat others, and those open with their type.
pub fn is_noise(line: &[u8]) -> bool {
    let matters = |rest: &[u8]| {
        [&b"user\""[..], b"assistant\"", b"attachment\"", b"queue-", b"system\""]
            .iter()
            .any(|it| rest.starts_with(it))
    };
    line.strip_prefix(b"{\"type\":\"").is_some_and(|rest| !matters(rest))
}

pub fn read(text: &str) -> Option<Line> {
    match serde_json::from_str::<Row<Detail>>(text) {
        Ok(mut row) => line(row.tool_use_result.take(), row),
        // A result's detail has whatever shape its tool gave it.
        Err(_) => line(None, serde_json::from_str::<Row<IgnoredAny>>(text).ok()?),
    }
}

fn line<D>(mut detail: Option<Detail>, row: Row<D>) -> Option<Line> {
    let cwd = row.cwd.as_deref().unwrap_or(Path::new("/"));
    let is_typed = [row.is_meta, row.is_compact_summary, row.is_sidechain].iter().all(|it| *it != Some(true))
        && row.turn_origin.is_none_or(|origin| matches!(origin, "human" | "sdk"));
    let spoken = |text: String| match prompt(text) {
        Occasion::Notification(ended) => Some(Entry::Notification(ended)),
        Occasion::Prompt(text) if is_typed && !is_clients_own(&text) => Some(Entry::Prompt(text)),
        _ => None,
    };
    let from_block = |block: Block| match (row.r#type, block.r#type) {
        ("assistant", "text") => Some(Entry::Reply(block.text?)),
        ("assistant", "tool_use") => {
            Some(Entry::Call(Call { id: block.id?, tool: tool(block.name?, block.input?.get(), cwd).ok()? }))
        }
        ("user", "text") => spoken(block.text?),
        ("user", "tool_result") => {
            let id = block.id?;
            let shown = block.content.map(Content::into_text).unwrap_or_default();
            let is_error = block.is_error == Some(true);
            Some(Entry::Result(
                id,
                if is_error {
                    failure(shown, false)
                } else {
                    success_showing(detail.take().unwrap_or_default(), shown)
                },
            ))
        }
        _ => None,
    };
    let entries = match (row.r#type, &row.attachment) {
        ("attachment", Some(queued)) if queued.r#type == "queued_command" => {
            spoken(text_of(queued.prompt)).into_iter().collect()
        }
        ("system", _) => {
            let Compaction { trigger, pre_tokens } = row.compact_metadata?;
            vec![Entry::Compaction(pre_tokens.filter(|_| trigger.as_deref() == Some("auto")))]
        }
        // A notification is queued when it is sent, which may be long before it is delivered.
        ("queue-operation", _) => spoken(text_of(row.content))
            .filter(|it| matches!(it, Entry::Notification(_)))
            .into_iter()
            .collect(),
        (role @ ("user" | "assistant"), _) => match row.message?.content? {
            Content::Blocks(blocks) => blocks.into_iter().filter_map(from_block).collect(),
            Content::Text(text) if role == "user" => spoken(text).into_iter().collect(),
            Content::Text(text) => vec![Entry::Reply(text)],
        },
        _ => return None,
    };
    Some(Line { at: row.timestamp.and_then(timestamp), cwd: row.cwd, entries })
}

/// Text that the client files as the user's, its own or a peer's.
fn is_clients_own(text: &str) -> bool {
    [
        "<local-command-",
        "[Request interrupted",
        "<system-reminder>",
        "Stop hook feedback:",
        "<teammate-message",
    ]
    .iter()
    .any(|lead| text.starts_with(lead))
}

/// The transcripts of a session's subagents, each with its agent's id.
pub fn subagent_files(transcript: &Path) -> Vec<(String, PathBuf)> {
    let entries =
        std::fs::read_dir(transcript.with_extension("").join("subagents")).into_iter().flatten().flatten();
    let id = |name: &str| Some(name.strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned());
    entries.filter_map(|entry| Some((id(entry.file_name().to_str()?)?, entry.path()))).collect()
}

/// The transcripts of past sessions, of every project.
pub fn history(env: &Env) -> Vec<PathBuf> {
    files::matching(&env.claude_dir(), "projects/*/*.jsonl")
}
