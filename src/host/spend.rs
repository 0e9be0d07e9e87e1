//! The tokens that a session spends, read on through its transcript.

use std::io::{self, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::os::{Millis, files, lines};
use crate::text::fingerprint;
use crate::text::timestamp;

const MAX_LINE_BYTES: usize = 2 << 20;

/// How far a transcript has been counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    transcript: u64,
    offset: u64,
    /// The last response and its count, since the clients write one response on several lines.
    last: (u64, u64),
}

#[derive(Deserialize)]
struct Row<'a> {
    timestamp: &'a str,
    #[serde(borrow)]
    message: Option<Response<'a>>,
    payload: Option<Count>,
}

#[derive(Deserialize)]
struct Response<'a> {
    id: Option<&'a str>,
    usage: Tokens,
}

#[derive(Deserialize)]
struct Count {
    info: Info,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: Tokens,
    last_token_usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_field_names, reason = "they are the clients' names")]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    /// Codex's cache reads, which its input includes.
    cached_input_tokens: u64,
}

impl Tokens {
    fn weighed(&self, cache_read_percent: u64) -> u64 {
        let read = self.cache_read_input_tokens.unwrap_or(self.cached_input_tokens);
        let parts = [
            self.input_tokens.saturating_sub(self.cached_input_tokens),
            self.output_tokens,
            self.cache_creation_input_tokens.unwrap_or(0),
            read.saturating_mul(cache_read_percent) / 100,
        ];
        parts.into_iter().fold(0, u64::saturating_add)
    }
}

impl Meter {
    /// Shows `spent` the time and tokens of each response that has not been counted yet.
    pub fn read_on(
        &mut self,
        transcript: &Path,
        cache_read_percent: u64,
        mut spent: impl FnMut(Millis, u64),
    ) -> io::Result<()> {
        let (name, length) = (fingerprint(&transcript.to_string_lossy()), transcript.metadata()?.len());
        if name != self.transcript || length < self.offset {
            *self = Self { transcript: name, ..Self::default() };
        }
        if length == self.offset {
            return Ok(());
        }
        let mut file = files::open_regular(transcript)?;
        file.seek(SeekFrom::Start(self.offset))?;
        let mark = memmem::Finder::new("\"output_tokens\"");
        self.offset += lines::visit(file, MAX_LINE_BYTES, |line| {
            if let Some((at, id, tokens)) = mark.find(line).and_then(|_| response(line)) {
                let (count, counted) =
                    (tokens.weighed(cache_read_percent), if id == self.last.0 { self.last.1 } else { 0 });
                spent(at, count.saturating_sub(counted));
                self.last = (id, count.max(counted));
            }
        })?;
        Ok(())
    }
}

/// A response's time, something that tells it from its neighbours, and its tokens.
fn response(line: &[u8]) -> Option<(Millis, u64, Tokens)> {
    let row: Row = serde_json::from_slice(line).ok()?;
    let (id, tokens) = match (row.message, row.payload) {
        (Some(response), _) => (fingerprint(response.id.unwrap_or(row.timestamp)), response.usage),
        (_, count) => count.map(|it| (it.info.total_token_usage.weighed(100), it.info.last_token_usage))?,
    };
    Some((timestamp(row.timestamp)?, id, tokens))
}
