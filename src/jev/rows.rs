//! Reading the log of decisions, which can hold millions of rows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::thread;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::log::{Log, VERSION};
use crate::os::{Env, Millis, files};
use crate::text::timestamp;

const BLOCK_BYTES: u64 = 4 << 20;

/// Text that is copied only if it has escapes.
#[derive(Default, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// The fields of every kind of row. The Node plugin's rows have the same ones, and no version.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Row<'a> {
    v: u32,
    ts: &'a str,
    #[serde(skip)]
    pub at: Millis,
    /// A decision has none.
    #[serde(rename = "type")]
    pub kind: Option<&'a str>,
    pub id: &'a str,
    pub h: Option<&'a str>,
    pub mode: Option<&'a str>,
    pub backend: Option<&'a str>,
    pub reason: Option<&'a str>,
    pub outcome: Option<&'a str>,
    pub cost_usd: Option<f64>,
    jev: Option<&'a RawValue>,
    compare: Option<&'a RawValue>,
    changed: Option<&'a str>,
    would_change: Option<&'a str>,
    ms: Option<f64>,
    cached: Option<bool>,
    project: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
}

impl<'a> Row<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let row: Self =
            serde_json::from_str(str::from_utf8(line).ok()?.trim_start_matches('\u{feff}')).ok()?;
        Some(Self { at: timestamp(row.ts)?, ..row }).filter(|row| row.v <= VERSION)
    }

    pub fn is_decision(&self) -> bool {
        self.kind.is_none() && !self.id.is_empty()
    }

    pub fn is_cached(&self) -> bool {
        self.cached == Some(true) || self.backend == Some("cache")
    }

    pub fn is_shadow(&self) -> bool {
        self.mode == Some("shadow")
    }

    /// Whether the answer changed the verdict, or in shadow would have.
    pub fn is_change(&self) -> bool {
        if self.is_shadow() { self.would_change.is_some() } else { self.changed.is_some() }
    }

    pub fn answer(&self) -> Option<&str> {
        self.jev.map(|raw| raw.get().trim_matches('"'))
    }

    pub fn agrees(&self) -> Option<bool> {
        Some(self.jev?.get() == self.compare?.get())
    }

    pub fn project(&self) -> Option<&str> {
        self.project.as_ref().map(|text| &*text.0)
    }

    pub fn session(&self) -> Option<&str> {
        self.session_id.as_ref().map(|text| &*text.0)
    }

    /// The time that the call took, if one was made.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
    pub fn latency(&self) -> Option<u32> {
        let is_call = !self.is_cached() && !matches!(self.reason, Some("no-key" | "breaker-open"));
        self.ms.filter(|_| is_call).map(|ms| ms.round() as u32)
    }
}

/// Shows `visit` each row that is kept, oldest first.
pub fn visit_all(env: &Env, mut visit: impl FnMut(&Row)) -> Result<()> {
    Log::Decisions.files(env).iter().try_for_each(|path| visit_file(path, &mut visit))
}

/// Parsing is most of the work, so the lines of a block are shared out among the cores.
pub fn visit_file(path: &Path, mut visit: impl FnMut(&Row)) -> Result<()> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut file = files::open_regular(path).with_context(unreadable)?;
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    let mut block = Vec::new();
    loop {
        let is_last = file.by_ref().take(BLOCK_BYTES).read_to_end(&mut block).with_context(unreadable)? == 0;
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', &block).map(|at| at + 1).chain(is_last.then_some(block.len()));
        let lines: Vec<_> = ends.map(|end| &block[std::mem::replace(&mut start, end)..end]).collect();
        thread::scope(|scope| {
            let mut shares = lines.chunks(lines.len().div_ceil(cores).max(1000));
            let own = shares.next().unwrap_or_default();
            let parse = |share| scope.spawn(move || parse_all(share));
            let others: Vec<_> = shares.map(parse).collect();
            own.iter().filter_map(|line| Row::parse(line)).for_each(|row| visit(&row));
            others
                .into_iter()
                .flat_map(thread::ScopedJoinHandle::join)
                .for_each(|rows| rows.iter().for_each(&mut visit));
        });
        if is_last {
            return Ok(());
        }
        // A block without a single line is damage, and must not fill the memory.
        block.drain(..if start == 0 && block.len() as u64 > BLOCK_BYTES { block.len() } else { start });
    }
}

fn parse_all<'a>(lines: &[&'a [u8]]) -> Vec<Row<'a>> {
    let mut rows = Vec::with_capacity(lines.len());
    rows.extend(lines.iter().filter_map(|line| Row::parse(line)));
    rows
}

/// How many calls took each number of milliseconds. Unlike percentiles, these can be added up.
#[derive(Default, Serialize, Deserialize)]
pub struct Latencies(BTreeMap<u32, u64>);

impl Latencies {
    pub fn add(&mut self, row: &Row) {
        if let Some(ms) = row.latency() {
            *self.0.entry(ms).or_default() += 1;
        }
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: u64) -> Option<u32> {
        let rank = (self.0.values().sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        self.0.iter().find_map(|(&ms, count)| {
            seen += count;
            (seen >= rank).then_some(ms)
        })
    }
}
