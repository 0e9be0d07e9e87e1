//! Grouping the findings of a review that share a cause.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::integrations::{FINDING_DEDUP, Mode};
use super::{Jev, Query, outbound};
use crate::os::json;

pub const MOST_PAIRS: usize = 200;
const MOST_FINDINGS: usize = 2000;
const MAX_INPUT_BYTES: u64 = 8 << 20;
const NEAR_LINES: u64 = 40;
const PATIENCE: Duration = Duration::from_mins(3);

/// Models write ids, lines and rounds as numbers as often as text.
#[derive(Deserialize)]
pub struct Finding {
    id: Value,
    text: String,
    file: Option<String>,
    #[serde(default)]
    line: Value,
    #[serde(default)]
    severity: Value,
    #[serde(default)]
    round: Value,
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

impl Finding {
    fn line(&self) -> Option<u64> {
        self.line.as_u64().or_else(|| self.line.as_str()?.split('-').next()?.trim().parse().ok())
    }

    fn may_repeat(&self, other: &Self) -> bool {
        let is_near = || self.line().zip(other.line()).is_some_and(|(a, b)| a.abs_diff(b) <= NEAR_LINES);
        self.file.is_some() && self.file == other.file && is_near()
            || self.id == other.id && self.round != other.round
    }

    /// Cut to under half of what may be sent, so that a long finding cannot crowd out its partner.
    fn described(&self) -> String {
        let (file, line) = (self.file.as_deref().unwrap_or_default(), plain(&self.line));
        outbound::head(&format!("{} in {file} line {line}\n{}", plain(&self.severity), self.text), 3900)
    }
}

pub fn read(source: impl Read) -> Result<Vec<Finding>> {
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_INPUT_BYTES,
        "the findings are larger than {} MB",
        MAX_INPUT_BYTES >> 20
    );
    let findings: Vec<Finding> =
        serde_json::from_str(json::well_formed(&bytes).trim_start_matches('\u{feff}'))
            .context("expected a JSON array of {id, severity, file, line, text, round}")?;
    ensure!(findings.len() <= MOST_FINDINGS, "there are more than {MOST_FINDINGS} findings");
    Ok(findings)
}

#[derive(Serialize)]
pub struct Pair<'a> {
    a: &'a Value,
    b: &'a Value,
    confidence: f64,
}

#[derive(Serialize)]
pub struct Group<'a> {
    ids: Vec<&'a Value>,
    pairs: Vec<Pair<'a>>,
}

#[derive(Default, Serialize)]
pub struct Grouped<'a> {
    pub groups: Vec<Group<'a>>,
    /// There were more pairs than are asked about.
    #[serde(skip)]
    pub is_cut: bool,
    /// The pairs that Jev gave no answer for.
    #[serde(skip)]
    pub unanswered: usize,
}

pub fn group<'a>(jev: &Jev, findings: &'a [Finding]) -> Grouped<'a> {
    let (row, mode) = (&FINDING_DEDUP, jev.mode(&FINDING_DEDUP));
    if mode == Mode::Off {
        return Grouped::default();
    }
    let all = (0..findings.len()).flat_map(|a| (a + 1..findings.len()).map(move |b| (a, b)));
    let mut pairs: Vec<_> =
        all.filter(|&(a, b)| findings[a].may_repeat(&findings[b])).take(MOST_PAIRS + 1).collect();
    let is_cut = pairs.len() > MOST_PAIRS;
    pairs.truncate(MOST_PAIRS);
    let text = |&(a, b): &(usize, usize)| {
        format!("A) {}\n\nB) {}", findings[a].described(), findings[b].described())
    };
    let queries: Vec<_> = pairs.iter().map(|pair| Query::new(row, &text(pair), Some(false))).collect();
    if mode == Mode::Shadow {
        jev.detach(row, queries);
        return Grouped::default();
    }
    let answers = jev.each(&queries, PATIENCE, |jev, query| jev.try_consult(row, query).ok());
    let unanswered = answers.iter().filter(|answer| answer.is_none()).count();
    let linked =
        pairs.into_iter().zip(answers).filter_map(|(pair, answer)| Some((pair, answer??.confidence)));
    Grouped { groups: connect(findings, &linked.collect::<Vec<_>>()), is_cut, unanswered }
}

/// The findings that are linked, directly or through others.
fn connect<'a>(findings: &'a [Finding], links: &[((usize, usize), f64)]) -> Vec<Group<'a>> {
    let mut leaders: Vec<_> = (0..findings.len()).collect();
    for &((a, b), _) in links {
        let (kept, merged) = (leaders[a].min(leaders[b]), leaders[a].max(leaders[b]));
        leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
    }
    let group = |leader: usize| {
        let own = links.iter().filter(|((a, _), _)| leaders[*a] == leader);
        let pairs: Vec<_> = own
            .map(|&((a, b), confidence)| Pair { a: &findings[a].id, b: &findings[b].id, confidence })
            .collect();
        let mut ids = Vec::new();
        for (finding, _) in findings.iter().zip(&leaders).filter(|(_, own)| **own == leader) {
            if !ids.contains(&&finding.id) {
                ids.push(&finding.id);
            }
        }
        (!pairs.is_empty()).then_some(Group { ids, pairs })
    };
    (0..findings.len()).filter_map(group).collect()
}
