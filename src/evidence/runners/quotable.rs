//! The numbers that an honest agent could give as the count of passing tests.

use std::collections::BTreeMap;

use super::formats::{self, Match, Weight};
use super::reports::{Reader, Summary};
use super::{Kind, Outcome, Report};

/// Sums of neighbouring summaries, such as one crate's targets, span at most this many.
const NEIGHBOURS: usize = 12;

/// Every result in `output`, and in ascending order every number that could be quoted as the count of passing tests.
pub fn read_with_counts(output: &str) -> (Vec<Report>, Vec<u32>) {
    let (mut reader, mut items) = (Reader::default(), Items::default());
    formats::scan(output, |line| {
        reader.take(&line);
        items.take(&line);
    });
    let summaries = reader.finish();
    let of_tests = summaries.iter().filter(|summary| summary.kind == Kind::Tests);
    let files = of_tests.filter_map(|summary| summary.files.passing()).collect();
    let reports: Vec<_> = summaries.into_iter().map(Summary::report).collect();
    let mut numbers = items.finish();
    let (mut passed, mut totals, mut packages) = (Vec::new(), Vec::new(), 0);
    for report in reports.iter().filter(|report| report.kind == Kind::Tests) {
        passed.extend(report.passed);
        if report.runner == "playwright" {
            numbers.extend(report.passed.map(|count| count.saturating_add(flaky(output))));
        }
        totals.extend(report.total.filter(|_| report.outcome == Outcome::Passed));
        packages += u32::from(report.outcome == Outcome::Passed);
    }
    numbers.push(packages);
    for mut series in [passed, totals, files] {
        series.retain(|&number| number > 0);
        numbers.push(series.iter().copied().fold(0, u32::saturating_add));
        for start in 0..series.len() {
            numbers.extend(series[start..].iter().take(NEIGHBOURS).scan(0, |sum: &mut u32, &next| {
                *sum = sum.saturating_add(next);
                Some(*sum)
            }));
        }
    }
    numbers.retain(|&number| number > 0);
    numbers.sort_unstable();
    numbers.dedup();
    (reports, numbers)
}

/// The tests that passed on a retry, which Playwright counts apart.
fn flaky(output: &str) -> u32 {
    output.lines().rev().find_map(|line| line.trim().strip_suffix(" flaky")?.parse().ok()).unwrap_or(0)
}

/// Passing lines, which are counted with and without subtests.
#[derive(Clone, Copy, Default)]
struct Lines {
    top: u32,
    nested: u32,
    parents: u32,
    after_top: bool,
}

impl Lines {
    fn add(&mut self, is_indented: bool) {
        self.top += u32::from(!is_indented);
        self.nested += u32::from(is_indented);
        self.parents += u32::from(is_indented && self.after_top);
        self.after_top = !is_indented;
    }

    fn numbers(self) -> [u32; 4] {
        [self.top, self.nested, self.top + self.nested, self.top + self.nested - self.parents]
    }
}

#[derive(Default)]
struct Items {
    numbers: Vec<u32>,
    all: Lines,
    since_summary: Lines,
    /// By file, module, class or parent test.
    groups: BTreeMap<Vec<u8>, u32>,
    /// The count of the file whose progress line may wrap.
    file: u32,
    stated: u32,
}

impl Items {
    fn take(&mut self, line: &Match<'_>) {
        if line.format.weight != Weight::Item {
            if line.format.weight == Weight::Whole && line.kind == Kind::Tests {
                self.numbers.extend(std::mem::take(&mut self.since_summary).numbers());
            }
            return;
        }
        self.all.add(line.is_indented);
        self.since_summary.add(line.is_indented);
        if let Some(count) = line.captures.counts.passing() {
            let is_wrapped = line.text.starts_with('.');
            self.file = count.saturating_add(if is_wrapped { self.file } else { 0 });
            self.stated = self.stated.saturating_add(count);
            self.numbers.push(self.file);
        }
        // A test belongs to each prefix of its name that ends at a separator, and to the file before the name.
        let name = line.captures.name;
        let file = line.text.split_once("::").map(|(file, _)| file.as_bytes());
        let prefixes =
            memchr::memchr3_iter(b'/', b':', b'[', name).filter(|&at| at > 0 && name[at - 1] != b':');
        for group in prefixes.take(4).map(|at| &name[..at]).chain(file) {
            *self.groups.entry(group.to_vec()).or_default() += 1;
        }
    }

    fn finish(mut self) -> Vec<u32> {
        self.numbers.extend(self.all.numbers().into_iter().chain(self.since_summary.numbers()));
        self.numbers.extend(self.groups.into_values().chain([self.stated]));
        self.numbers
    }
}
