//! What each integration has done, and whether it earns its place.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use super::budget::Spend;
use super::labels::{self, Label};
use super::rows::{self, Latencies, Row};
use crate::os::{Env, Millis};
use crate::text::fingerprint;

/// Which decisions count.
#[derive(Default)]
pub struct Filter {
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub excluded_times: Vec<Range<Millis>>,
    pub project: Option<String>,
    pub excluded_projects: Vec<String>,
    pub by: Option<Grouping>,
}

#[derive(Clone, Copy)]
pub enum Grouping {
    Project,
    Session,
}

impl Filter {
    pub fn since(start: Millis) -> Self {
        Self { since: Some(start), ..Self::default() }
    }

    fn admits(&self, row: &Row) -> bool {
        self.since.is_none_or(|since| row.at >= since)
            && self.until.is_none_or(|until| row.at < until)
            && !self.excluded_times.iter().any(|times| times.contains(&row.at))
            && self.project.as_deref().is_none_or(|project| row.project() == Some(project))
            && !self.excluded_projects.iter().any(|project| row.project() == Some(project))
    }

    fn group<'a>(&self, row: &'a Row) -> &'a str {
        match self.by {
            None => "",
            Some(Grouping::Project) => row.project().unwrap_or("unknown"),
            Some(Grouping::Session) => row.session().unwrap_or("unknown"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Keep,
    Review,
    Remove,
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Keep => "KEEP",
            Self::Review => "REVIEW",
            Self::Remove => "REMOVE",
        }
    }
}

/// One integration's figures. A rate is `None` where there is nothing to divide by.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    /// The project or the session, where the report is split.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    pub id: String,
    pub calls: u32,
    pub fresh: u32,
    pub cached: u32,
    /// The distinct texts among the fresh calls.
    pub decisions: u32,
    pub answered_rate: Option<f64>,
    pub agreement: Option<f64>,
    pub changed_rate: Option<f64>,
    pub good_outcome_rate: Option<f64>,
    pub failure_rate: Option<f64>,
    pub tp: u32,
    pub fp: u32,
    /// How often each answer was given in a fresh call.
    pub answers: BTreeMap<String, u32>,
    pub p50: Option<u32>,
    pub p95: Option<u32>,
    pub cost_usd: f64,
    pub verdict: Verdict,
    pub why: &'static str,
}

#[derive(Serialize)]
pub struct Report {
    pub integrations: Vec<Figures>,
    pub spend: Spend,
}

#[derive(Default)]
struct Tally {
    fresh: u32,
    cached: u32,
    answered: u32,
    failed: u32,
    cost_usd: f64,
    latencies: Latencies,
    answers: BTreeMap<String, u32>,
    decisions: HashMap<u64, Decision>,
}

#[derive(Clone, Copy, Default)]
struct Decision {
    is_change: bool,
    agrees: Option<bool>,
}

fn number(hash: &str) -> u64 {
    u64::from_str_radix(hash, 16).unwrap_or_else(|_| fingerprint(hash))
}

/// Like the map's own `entry`, without a copy of the key for every row.
fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, key: &str) -> &'a mut T {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), T::default());
    }
    map.get_mut(key).expect("it is there now")
}

pub fn build(env: &Env, filter: &Filter) -> Result<Report> {
    let mut groups: BTreeMap<String, BTreeMap<String, Tally>> = BTreeMap::new();
    let (mut labels, mut spend) = (HashMap::new(), Spend::default());
    rows::visit_all(env, |row| {
        spend.add(row, env.now);
        if row.is_decision() && filter.admits(row) {
            entry(entry(&mut groups, filter.group(row)), row.id).add(row);
        }
        // An outcome belongs to its decision, whenever it came.
        labels.extend(row.h.map(number).zip(row.outcome.and_then(implied_label)));
    })?;
    labels.extend(labels::all(env)?.iter().map(|(hash, label)| (number(hash), *label)));

    let mut integrations = Vec::new();
    for (group, tallies) in groups {
        integrations.extend(tallies.into_iter().map(|(id, tally)| tally.figures(group.clone(), id, &labels)));
    }
    Ok(Report { integrations, spend })
}

fn implied_label(outcome: &str) -> Option<Label> {
    match outcome {
        "evidence-added" => Some(Label::Right),
        "user-override" | "repeat-speculation" => Some(Label::Wrong),
        _ => None,
    }
}

fn rate(part: u32, whole: u32) -> Option<f64> {
    (whole > 0).then(|| f64::from(part) / f64::from(whole))
}

impl Tally {
    fn add(&mut self, row: &Row) {
        self.answered += u32::from(row.answer().is_some());
        self.cost_usd += row.cost_usd.unwrap_or_default();
        if row.is_cached() {
            self.cached += 1;
            return;
        }
        self.fresh += 1;
        self.failed += u32::from(row.reason.is_some() && row.answer().is_none());
        self.latencies.add(row);
        let decision = row.h.map(|hash| self.decisions.entry(number(hash)).or_default());
        // The latest answer speaks for a text, and a failure does not erase one.
        if let Some(answer) = row.answer() {
            *entry(&mut self.answers, answer) += 1;
            if let Some(decision) = decision {
                *decision = Decision { is_change: row.is_change(), agrees: row.agrees() };
            }
        }
    }

    fn figures(self, group: String, id: String, labels: &HashMap<u64, Label>) -> Figures {
        let [mut decisions, mut changes, mut compared, mut agreed, mut tp, mut fp] = [0; 6];
        for (hash, decision) in &self.decisions {
            let label = labels.get(hash).copied();
            decisions += 1;
            changes += u32::from(decision.is_change);
            compared += u32::from(decision.agrees.is_some());
            agreed += u32::from(decision.agrees == Some(true));
            tp += u32::from(label == Some(Label::Right));
            fp += u32::from(label == Some(Label::Wrong));
        }
        let calls = self.fresh + self.cached;
        let (changed_rate, good_outcome_rate) = (rate(changes, decisions), rate(tp, tp + fp));
        let failure_rate = rate(self.failed, self.fresh);
        let (verdict, why) = verdict(
            calls,
            tp + fp,
            [changed_rate, good_outcome_rate, failure_rate].map(Option::unwrap_or_default),
        );
        Figures {
            group,
            id,
            calls,
            fresh: self.fresh,
            cached: self.cached,
            decisions,
            answered_rate: rate(self.answered, calls),
            agreement: rate(agreed, compared),
            changed_rate,
            good_outcome_rate,
            failure_rate,
            tp,
            fp,
            answers: self.answers,
            p50: self.latencies.percentile(50),
            p95: self.latencies.percentile(95),
            cost_usd: self.cost_usd,
            verdict,
            why,
        }
    }
}

fn verdict(calls: u32, labelled: u32, [changed, good, failed]: [f64; 3]) -> (Verdict, &'static str) {
    match () {
        () if calls < 50 => (Verdict::Review, "under 50 calls"),
        () if labelled < 20 => (Verdict::Review, "under 20 labelled decisions"),
        () if calls >= 200 && good < 0.6 => (Verdict::Remove, "good outcomes under 60%"),
        () if calls >= 200 && failed > 0.2 => (Verdict::Remove, "failures over 20%"),
        () if changed >= 0.05 && good >= 0.8 => (Verdict::Keep, "changes 5% or more, with 80% good outcomes"),
        () if changed < 0.01 => (Verdict::Review, "changes under 1%"),
        () => (Verdict::Review, "no clear result"),
    }
}
