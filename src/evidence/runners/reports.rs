//! From the lines that the table knows to results.

use std::collections::BTreeMap;

use super::counts::{Counts, Label};
use super::formats::{self, Format, Match, Weight};
use super::{Kind, Outcome, Report};

const LONGEST_PROOF: usize = 160;

/// Every result in a command's output, in order.
pub fn read(output: &str) -> Vec<Report> {
    let mut reader = Reader::default();
    formats::scan(output, |line| reader.take(&line));
    reader.finish().into_iter().map(Summary::report).collect()
}

/// One result, gathered from one line or several.
pub struct Summary {
    /// The row of its latest line.
    format: &'static Format,
    kind: Kind,
    stated: Outcome,
    counts: Counts,
    pub files: Counts,
    line: String,
}

impl Summary {
    fn new(line: &Match<'_>) -> Self {
        let (counts, files) = (line.captures.counts, line.captures.files);
        let mut summary = Self {
            format: line.format,
            kind: line.kind,
            stated: line.format.outcome,
            counts,
            files,
            line: String::new(),
        };
        summary.quote(line.text);
        summary
    }

    fn quote(&mut self, text: &str) {
        for word in text.trim_matches('=').split_ascii_whitespace() {
            self.line.extend([if self.line.is_empty() { "" } else { " " }, word]);
        }
        self.line.truncate(self.line.floor_char_boundary(LONGEST_PROOF));
    }

    /// A summary's lines come in the table's order, so one that goes back starts the next summary.
    fn is_continued_by(&self, next: &Format) -> bool {
        matches!(self.format.weight, Weight::Part | Weight::More)
            && self.format.runner == next.runner
            && self.format.rank < next.rank
    }

    fn extend(&mut self, line: &Match<'_>) {
        self.format = line.format;
        self.counts.extend(line.captures.counts);
        self.files.extend(line.captures.files);
        if line.format.outcome != Outcome::Passed {
            self.stated = line.format.outcome;
        }
        self.line.push(';');
        self.quote(line.text);
    }

    /// Whether a log line could look the same, as a lone `2 failed` does.
    fn is_weak(&self) -> bool {
        match self.format.weight {
            Weight::Hint => true,
            Weight::Part | Weight::More => self.counts.passing().is_none() && self.files.is_blank(),
            _ => false,
        }
    }

    fn outcome(&self) -> Outcome {
        let counts = self.counts;
        let none_passed = counts.passing().map_or(counts.skipped.or(counts.filtered).is_some(), |n| n == 0);
        if counts.has_failures() || self.files.has_failures() {
            Outcome::Failed
        } else if self.stated == Outcome::Passed && self.kind == Kind::Tests && none_passed {
            Outcome::Empty
        } else {
            self.stated
        }
    }

    pub fn report(self) -> Report {
        let Counts { passed, failed, total, skipped, filtered } = self.counts;
        let sum = || Some(passed?.saturating_add(failed.unwrap_or(0)).saturating_add(skipped.unwrap_or(0)));
        Report {
            runner: self.format.runner,
            kind: self.kind,
            outcome: self.outcome(),
            passed: self.counts.passing(),
            failed,
            total: total.or_else(sum),
            filtered_out: filtered > Some(0),
            line: self.line,
        }
    }
}

#[derive(Default)]
pub struct Reader {
    summaries: Vec<Summary>,
    /// The latest state of each CI job, as a watch prints them again and again.
    jobs: BTreeMap<Vec<u8>, Summary>,
    has_newest: bool,
}

impl Reader {
    pub fn take(&mut self, line: &Match<'_>) {
        let format = line.format;
        let last = self.summaries.last_mut();
        match (format.weight, last) {
            (Weight::Part | Weight::More, Some(last)) if last.is_continued_by(format) => last.extend(line),
            (Weight::More | Weight::Item | Weight::Noise, _) => {}
            // The first of a row of diagnostics stands for them all.
            (Weight::Hint, Some(last)) if last.format.rank == format.rank && last.kind == line.kind => {}
            (Weight::Job, _) => drop(self.jobs.insert(line.captures.name.to_vec(), Summary::new(line))),
            (Weight::Newest, _) if self.has_newest => {}
            (Weight::Whole | Weight::Part | Weight::Hint | Weight::Newest, _) => {
                self.has_newest |= format.weight == Weight::Newest;
                self.summaries.push(Summary::new(line));
            }
        }
    }

    pub fn finish(self) -> Vec<Summary> {
        let mut summaries = without_overruled(self.summaries);
        summaries.extend(worst_job(self.jobs));
        summaries
    }
}

/// Drops the weak signs that a real summary speaks for.
fn without_overruled(mut summaries: Vec<Summary>) -> Vec<Summary> {
    // Test runners run one another, and print the failures of tests that then pass on a retry.
    let subject = |summary: &Summary| {
        (summary.kind, Some(summary.format.runner).filter(|_| summary.kind != Kind::Tests))
    };
    let mut last_firm = Vec::new();
    for (at, summary) in summaries.iter().enumerate().rev() {
        if !summary.is_weak() && !last_firm.iter().any(|(known, _)| *known == subject(summary)) {
            last_firm.push((subject(summary), at));
        }
    }
    let mut at = 0;
    summaries.retain(|summary| {
        at += 1;
        let firm = last_firm.iter().find(|(known, _)| *known == subject(summary));
        !summary.is_weak() || firm.is_none_or(|&(_, firm)| firm < at && summary.outcome() == Outcome::Failed)
    });
    summaries
}

/// CI as a whole: failed if any job failed, and otherwise pending if any is.
fn worst_job(jobs: BTreeMap<Vec<u8>, Summary>) -> Option<Summary> {
    let mut counts = Counts { passed: Some(0), failed: Some(0), ..Counts::default() };
    for job in jobs.values() {
        let label = match job.stated {
            Outcome::Passed => Label::Passed,
            Outcome::Failed => Label::Failed,
            Outcome::Empty | Outcome::Pending => Label::Skipped,
        };
        counts.add(label, 1);
    }
    let gravity = |job: &Summary| {
        [Outcome::Passed, Outcome::Pending, Outcome::Failed].iter().position(|&o| o == job.stated)
    };
    jobs.into_values().max_by_key(gravity).map(|worst| Summary { counts, ..worst })
}
