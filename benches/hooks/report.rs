//! The results as a Markdown table, printed as they come.

use std::time::Duration;

use crate::measure::{Figures, Results};
use crate::payload::Event;
use crate::program::Program;
use crate::row::{Case, Target};

const HEADINGS: [&str; 9] =
    ["call", "hook", "answer", "cat ms", "ms", "× cat", "peak MB", "target", "missed"];
/// The columns before this one hold words, and the rest figures.
const FIRST_FIGURE: usize = 3;
/// For hooks that have a target, and for the idle daemon.
const MOST_MEGABYTES: f64 = 8.0;

pub struct Report {
    widths: [usize; HEADINGS.len()],
    pub misses: usize,
}

impl Report {
    pub fn begin(names: impl Iterator<Item = String>, others: &[Program]) -> Self {
        let mut widths = ["anti-hall".len(); HEADINGS.len()];
        widths[0] = names.map(|name| name.len()).fold(widths[0], usize::max);
        widths[1] = others.iter().map(|other| other.name.len()).fold(widths[1], usize::max);
        let rule =
            |column: usize| "-".repeat(widths[column] - 1) + if column < FIRST_FIGURE { "-" } else { ":" };

        let report = Self { widths, misses: 0 };
        report.line(HEADINGS.map(String::from));
        report.line(std::array::from_fn(rule));
        report
    }

    /// The first of the results is anti-hall's, and only that one is held to the target.
    pub fn add(&mut self, case: &Case, Results { floor, hooks }: &Results) {
        for (place, Figures { name, median, peak_kib, answer }) in hooks.iter().enumerate() {
            let (cats, size) = (median.div_duration_f64(*floor), peak_kib.map(megabytes));
            let (target, is_slow) = match case.row.target.filter(|_| place == 0) {
                Some(Target::Cats(most)) => (format!("{most} × cat"), cats > most),
                Some(Target::Millis(most)) => (format!("{most} ms"), millis(*median) > most),
                None => (String::new(), false),
            };
            let is_hook = !target.is_empty() && !matches!(case.row.event, Event::Verb(_));
            let missed = self.tally(is_slow, is_hook && size > Some(MOST_MEGABYTES));
            self.line([
                case.name(),
                name.clone(),
                format!("{answer:?}").to_lowercase(),
                format!("{:.2}", millis(*floor)),
                format!("{:.2}", millis(*median)),
                format!("{cats:.1}"),
                size.map_or("?".into(), |size| format!("{size:.1}")),
                target,
                missed,
            ]);
        }
    }

    pub fn add_size(&mut self, name: &str, kib: u32) {
        let (size, target) = (megabytes(kib), format!("{MOST_MEGABYTES} MB"));
        let missed = self.tally(false, size > MOST_MEGABYTES);
        self.line(
            [name, "anti-hall", "", "", "", "", &format!("{size:.1}"), &target, &missed].map(String::from),
        );
    }

    fn tally(&mut self, is_slow: bool, is_large: bool) -> String {
        let missed: Vec<_> =
            is_slow.then_some("time").into_iter().chain(is_large.then_some("size")).collect();
        self.misses += missed.len();
        missed.join(" ")
    }

    fn line(&self, cells: [String; HEADINGS.len()]) {
        let padded = cells.into_iter().zip(self.widths).enumerate().map(|(column, (cell, width))| {
            if column < FIRST_FIGURE { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        println!("| {} |", padded.collect::<Vec<_>>().join(" | "));
    }
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn megabytes(kib: u32) -> f64 {
    f64::from(kib) * 1024.0 / 1e6
}
