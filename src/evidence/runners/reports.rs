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
    pub kind: Kind,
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
            line: String::with_capacity(line.text.len()),
        };
        summary.quote(line.text);
        summary
    }

    fn quote(&mut self, text: &str) {
        for word in text.trim_matches('=').split_ascii_whitespace() {
            if !self.line.is_empty() {
                self.line.push(' ');
            }
            self.line.push_str(word);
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

    fn overrules(&self, sign: &Self, is_later: bool) -> bool {
        let (same_runner, same_kind) = (self.format.runner == sign.format.runner, self.kind == sign.kind);
        // Test runners run one another, and print the failures of tests that then pass on a retry.
        let same_subject = same_kind && (same_runner || self.kind == Kind::Tests);
        let has_failed = self.outcome() == Outcome::Failed;
        match sign.outcome() {
            // Maven's `BUILD FAILURE` after failed tests does not mean that the code does not build.
            Outcome::Failed => same_subject && is_later || same_runner && has_failed,
            Outcome::Passed => same_subject || same_kind && has_failed,
            Outcome::Empty | Outcome::Pending => same_subject,
        }
    }

    fn includes(&self, inner: &Self) -> bool {
        inner.format.weight == Weight::Nested
            && self.counts.total >= inner.counts.total
            && self.counts.failed >= inner.counts.failed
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
            // A failure of unknown size leaves the number that passed unknown too.
            passed: if self.stated == Outcome::Failed && failed.is_none() {
                passed
            } else {
                self.counts.passing()
            },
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
            (Weight::Hint, Some(last)) if last.format.rank == format.rank && last.counts.is_blank() => {}
            (Weight::Nested, _) => {
                let outer = Summary::new(line);
                while self.summaries.pop_if(|inner| outer.includes(inner)).is_some() {}
                self.summaries.push(outer);
            }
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
fn without_overruled(summaries: Vec<Summary>) -> Vec<Summary> {
    // Only the last summary of each sort is needed, which keeps this linear.
    let mut firm: Vec<(usize, &Summary)> = Vec::new();
    let sort = |summary: &Summary| (summary.format.runner, summary.kind, summary.outcome());
    for (at, summary) in summaries.iter().enumerate().rev().filter(|(_, summary)| !summary.is_weak()) {
        if firm.iter().all(|(_, known)| sort(known) != sort(summary)) {
            firm.push((at, summary));
        }
    }
    let stands = |(at, sign): (usize, &Summary)| {
        !sign.is_weak() || !firm.iter().any(|&(place, summary)| summary.overrules(sign, place > at))
    };
    let standing: Vec<bool> = summaries.iter().enumerate().map(stands).collect();
    summaries.into_iter().zip(standing).filter_map(|(summary, stands)| stands.then_some(summary)).collect()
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
