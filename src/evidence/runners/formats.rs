//! `formats.txt`, indexed by first byte so that a line meets only the few rows that could match it.

use std::sync::LazyLock;

use super::pattern::{self, Captures};
use super::{Kind, Outcome, kind_named, lines, rows, tasks};

pub const TABLE: &str = include_str!("formats.txt");

/// How a line bears on the result. The head of the table describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Whole,
    Part,
    More,
    Nested,
    Hint,
    Job,
    Newest,
    Item,
    Noise,
}

#[derive(Debug)]
pub struct Format {
    /// Its place in the table.
    pub rank: usize,
    pub runner: &'static str,
    /// `None` where the line names the task that it reports on.
    kind: Option<Kind>,
    pub weight: Weight,
    pub outcome: Outcome,
    pattern: &'static str,
    bytes_needed: u64,
}

impl Format {
    fn parse(rank: usize, row: &'static str) -> Option<Self> {
        let mut pattern = row;
        let mut column = || {
            let (cell, rest) = pattern.split_at(pattern.bytes().position(|byte| byte == b' ')?);
            pattern = rest.trim_ascii_start();
            Some(cell)
        };
        let runner = column()?;
        let kind = match column()? {
            "named" => None,
            name => Some(kind_named(name)?),
        };
        let weight = match column()? {
            "whole" => Weight::Whole,
            "part" => Weight::Part,
            "more" => Weight::More,
            "nested" => Weight::Nested,
            "hint" => Weight::Hint,
            "job" => Weight::Job,
            "newest" => Weight::Newest,
            "item" => Weight::Item,
            "noise" => Weight::Noise,
            _ => return None,
        };
        let outcome = match column()? {
            "ok" => Outcome::Passed,
            "fail" => Outcome::Failed,
            "empty" => Outcome::Empty,
            "wait" => Outcome::Pending,
            _ => return None,
        };
        let bytes_needed = pattern::bytes_needed(pattern.trim_start_matches('@').as_bytes());
        Some(Self { rank, runner, kind, weight, outcome, pattern, bytes_needed })
    }
}

/// A line that the table knows.
pub struct Match<'a> {
    pub format: &'static Format,
    pub kind: Kind,
    pub captures: Captures<'a>,
    /// The line without prefixes.
    pub text: &'a str,
    pub is_indented: bool,
}

struct Index {
    formats: Vec<Format>,
    /// Ranks, by the first byte of the line.
    starting: Vec<Vec<usize>>,
    /// Ranks of the rows that can start with anything.
    floating: Vec<usize>,
    /// Ranks of the rows that start at a file's extension.
    located: Vec<usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index {
        formats: Vec::new(),
        starting: vec![Vec::new(); 256],
        floating: Vec::new(),
        located: Vec::new(),
    };
    for row in rows(TABLE) {
        let rank = index.formats.len();
        let mut format = Format::parse(rank, row).expect("a row of formats.txt");
        let mut file_under = |byte| {
            let ranks: &mut Vec<_> = &mut index.starting[usize::from(byte)];
            if ranks.last() != Some(&rank) {
                ranks.push(rank);
            }
        };
        if let Some(pattern) = format.pattern.strip_prefix('@') {
            format.pattern = pattern;
            index.located.push(rank);
        } else if !pattern::first_bytes(format.pattern.as_bytes(), &mut file_under) {
            index.floating.push(rank);
        }
        index.formats.push(format);
    }
    index
});

/// Calls `visit` with each line of `output` that the table knows, in order.
pub fn scan(output: &str, mut visit: impl FnMut(Match<'_>)) {
    /// A CI log's prefix around a task runner's around a container's.
    const PREFIXES: usize = 4;
    for line in lines::of(output) {
        let layers = std::iter::successors(Some(&*line), |line| lines::unprefixed(line.trim_ascii_start()));
        if let Some(found) = layers.take(1 + PREFIXES).find_map(recognise) {
            visit(found);
        }
    }
}

fn recognise(line: &str) -> Option<Match<'_>> {
    let text = line.trim_ascii();
    let first = *text.as_bytes().first()?;
    let (index, bytes) = (&*INDEX, pattern::bytes_in(text.as_bytes()));
    let among = |ranks: &[usize], subject| {
        ranks.iter().find_map(|&rank| {
            let format = Some(&index.formats[rank]).filter(|format| format.bytes_needed & !bytes == 0)?;
            let captures = pattern::matches(format.pattern, subject)?;
            let kind = format.kind.or_else(|| tasks::kind_of(str::from_utf8(captures.name).ok()?))?;
            Some(Match { format, kind, captures, text, is_indented: line.starts_with("  ") })
        })
    };
    among(&index.starting[usize::from(first)], text)
        .or_else(|| among(&index.located, lines::from_extension(text)?))
        .or_else(|| among(&index.floating, text))
}
