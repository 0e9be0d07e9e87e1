//! The seats' reports of one round, merged into distinct findings and a verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Target;
use crate::text::excerpt;

/// Findings of one file and category that start within this many lines are one.
const BAND: u32 = 20;
const TRIO: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    #[serde(alias = "p0")]
    P0,
    #[serde(alias = "p1")]
    P1,
    #[serde(alias = "p2")]
    P2,
    #[serde(rename = "easy", alias = "Easy", alias = "EASY", alias = "easy win", alias = "easy-win")]
    Easy,
}

#[derive(Deserialize)]
pub struct SeatReport {
    seat: String,
    sha: String,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    severity: Severity,
    file: String,
    line: Option<u32>,
    #[serde(default)]
    category: String,
    text: String,
    #[serde(default)]
    rediscovered: bool,
    /// The evidence against it.
    refuted: Option<String>,
}

/// A list of reports, or the workflow's result that holds one. A dead seat is `null`.
pub fn parse(text: &str) -> Result<Vec<Option<SeatReport>>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct WorkflowResult {
        seat_reports: Vec<Option<SeatReport>>,
    }
    if text.trim_start().starts_with('{') {
        serde_json::from_str(text).map(|result: WorkflowResult| result.seat_reports)
    } else {
        serde_json::from_str(text)
    }
    .context("expected a list of {seat, sha, findings: [{severity, file, line, category, text}]}")
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// Two seats or more saw it.
    Confirmed,
    Lone,
    Refuted,
}

/// One fault, as one or more seats saw it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub severity: Severity,
    pub standing: Standing,
    pub file: String,
    pub line: u32,
    pub category: String,
    pub is_new: bool,
    pub seats: BTreeSet<String>,
    pub texts: Vec<String>,
}

impl Group {
    /// One that is found again counts too: its fix did not work.
    pub fn blocks(&self) -> bool {
        self.severity <= Severity::P1 && self.standing != Standing::Refuted
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Round {
    pub sha: String,
    pub go: bool,
    /// Why the seats are too few for a pass.
    pub gaps: Vec<String>,
    /// `GO` or `HOLD`, by seat.
    pub seat_verdicts: BTreeMap<String, String>,
    /// Worst first.
    pub groups: Vec<Group>,
}

impl Round {
    pub fn judge(reports: &[Option<SeatReport>], target: &Target) -> Self {
        let mut gaps = Vec::new();
        let mut live: BTreeMap<String, Vec<&Finding>> = BTreeMap::new();
        for report in reports {
            match report {
                None => gaps.push("a seat died".to_owned()),
                Some(SeatReport { seat, sha, .. }) if !target.is(sha) => {
                    gaps.push(format!(
                        "{} reviewed {:?}, which is not HEAD",
                        excerpt(seat, 40),
                        excerpt(sha, 64)
                    ));
                }
                Some(it) => {
                    live.entry(excerpt(&it.seat, 40).to_lowercase()).or_default().extend(&it.findings);
                }
            }
        }
        if gaps.is_empty() && live.len() < TRIO {
            gaps.push(format!("{} of {TRIO} seats answered", live.len()));
        }
        let groups = grouped(&live, &target.repo.root);
        let verdict = |seat: &String| {
            let holds = live[seat].iter().any(|it| it.severity <= Severity::P1 && !it.is_refuted());
            (seat.clone(), if holds { "HOLD" } else { "GO" }.to_owned())
        };
        Self {
            sha: target.sha.clone(),
            go: gaps.is_empty() && !groups.iter().any(Group::blocks),
            gaps,
            seat_verdicts: live.keys().map(verdict).collect(),
            groups,
        }
    }

    /// The P0s and P1s that no earlier round had.
    pub fn new_serious(&self) -> usize {
        self.groups.iter().filter(|group| group.blocks() && group.is_new).count()
    }
}

impl Finding {
    fn is_refuted(&self) -> bool {
        self.refuted.as_deref().is_some_and(|evidence| !evidence.trim().is_empty())
    }
}

/// A refuted finding never joins a live one, so that it cannot take a neighbour down with it.
fn grouped(live: &BTreeMap<String, Vec<&Finding>>, root: &Path) -> Vec<Group> {
    let place = |finding: &Finding| {
        let file = Path::new(finding.file.trim());
        let file = file.strip_prefix(root).or(file.strip_prefix(".")).unwrap_or(file);
        let (file, category) = (excerpt(&file.to_string_lossy(), 300), excerpt(&finding.category, 40));
        (file, category.to_lowercase(), finding.is_refuted(), finding.line.unwrap_or(0))
    };
    let mut all: Vec<_> =
        live.iter().flat_map(|(seat, found)| found.iter().map(move |&it| (place(it), seat, it))).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));

    let mut groups: Vec<Group> = Vec::new();
    for ((file, category, is_refuted, line), seat, finding) in all {
        let mut text = excerpt(&finding.text, 600);
        if let Some(evidence) = finding.refuted.as_ref().filter(|_| is_refuted) {
            text = format!("{text} (refuted: {})", excerpt(evidence, 300));
        }
        let is_same = |it: &&mut Group| {
            (&it.file, &it.category, it.standing == Standing::Refuted) == (&file, &category, is_refuted)
                && line - it.line < BAND
        };
        if let Some(group) = groups.last_mut().filter(is_same) {
            group.severity = group.severity.min(finding.severity);
            group.is_new |= !finding.rediscovered;
            group.texts.push(text);
            if group.seats.insert(seat.clone()) && !is_refuted {
                group.standing = Standing::Confirmed;
            }
        } else {
            groups.push(Group {
                severity: finding.severity,
                standing: if is_refuted { Standing::Refuted } else { Standing::Lone },
                file,
                line,
                category,
                is_new: !finding.rediscovered,
                seats: BTreeSet::from([seat.clone()]),
                texts: vec![text],
            });
        }
    }
    groups.sort_by_key(|group| (group.standing == Standing::Refuted, group.severity));
    groups
}
