//! How full the context is, from the end of a transcript.

use std::path::Path;

use memchr::memmem;
use serde::Deserialize;

use super::Host;
use crate::os::{Millis, files, json};
use crate::text::timestamp;

/// The latest response is nearly always within the first.
const WINDOWS: [u64; 3] = [24 << 10, 256 << 10, 3 << 20];
/// The client's own error messages count no tokens. After so many, it is the provider that counts none.
const MOST_UNCOUNTED: usize = 8;

#[derive(Debug, Default)]
pub struct Usage {
    pub at: Millis,
    /// `None` if the context has been compacted since the last response.
    pub tokens: Option<u64>,
    /// The point at which the client compacts, where it says.
    pub window: Option<u64>,
    pub model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    timestamp: Option<&'a str>,
    #[serde(rename = "isSidechain")]
    is_sidechain: Option<bool>,
    message: Option<Response>,
    payload: Option<Count>,
}

#[derive(Deserialize)]
struct Response {
    model: Option<String>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
struct Count {
    info: Option<Info>,
}

#[derive(Deserialize)]
struct Info {
    last_token_usage: Tokens,
    model_context_window: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    #[serde(rename = "input_tokens")]
    input: u64,
    #[serde(rename = "cache_creation_input_tokens")]
    cache_written: Option<u64>,
    #[serde(rename = "cache_read_input_tokens")]
    cache_read: Option<u64>,
    #[serde(rename = "total_tokens")]
    total: u64,
}

/// The main thread's latest usage, or the compaction that came after it.
pub fn last_usage(host: Host, transcript: &Path) -> Option<Usage> {
    let marks = match host {
        Host::Claude => ["\"input_tokens\"", "\"compact_boundary\""],
        Host::Codex => ["\"token_count\"", "\"compacted\""],
    }
    .map(memmem::Finder::new);
    for window in WINDOWS {
        let tail = files::read_tail(transcript, window).ok()?;
        let ends = std::iter::once(tail.len()).chain(memchr::memrchr_iter(b'\n', &tail));
        let lines = ends.map(|end| &tail[memchr::memrchr(b'\n', &tail[..end]).map_or(0, |at| at + 1)..end]);
        let rows = lines.filter(|line| marks.iter().any(|mark| mark.find(line).is_some())).filter_map(read);
        for (uncounted, usage) in rows.enumerate() {
            if usage.tokens != Some(0) {
                return Some(usage);
            }
            if uncounted == MOST_UNCOUNTED {
                return None;
            }
        }
        if (tail.len() as u64) < window {
            break;
        }
    }
    None
}

fn read(line: &[u8]) -> Option<Usage> {
    let text = json::well_formed(line);
    let row: Row = serde_json::from_str(&text).ok().filter(|row: &Row| row.is_sidechain != Some(true))?;
    let compacted = Usage { at: row.timestamp.and_then(timestamp).unwrap_or_default(), ..Usage::default() };
    match (row.r#type, row.subtype) {
        ("compacted", _) | ("system", Some("compact_boundary")) => Some(compacted),
        ("assistant", _) => {
            let Response { model, usage } = row.message?;
            let parts =
                usage.map(|it| [it.input, it.cache_written.unwrap_or(0), it.cache_read.unwrap_or(0)])?;
            Some(Usage { tokens: parts.into_iter().reduce(u64::saturating_add), model, ..compacted })
        }
        _ => {
            let info = row.payload?.info?;
            Some(Usage {
                tokens: Some(info.last_token_usage.total),
                window: info.model_context_window,
                ..compacted
            })
        }
    }
}
