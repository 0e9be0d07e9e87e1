//! The results as a Markdown table, printed as they come.

use crate::measure::Results;
use crate::program::Program;
use crate::rows::Case;

const HEADINGS: [&str; 7] = ["call", "hook", "answer", "cat ms", "ms", "× cat", "peak MB"];

/// The columns before this one hold words, and the rest figures.
const FIRST_FIGURE: usize = 3;

pub struct Report {
    widths: [usize; HEADINGS.len()],
}

impl Report {
    pub fn begin(cases: &[Case], others: &[Program]) -> Self {
        let mut widths = ["anti-hall".len(); HEADINGS.len()];
        widths[0] = cases.iter().map(|case| case.name().len()).fold(widths[0], usize::max);
        widths[1] = others.iter().map(|other| other.name.len()).fold(widths[1], usize::max);
        let rule =
            |column: usize| "-".repeat(widths[column] - 1) + if column < FIRST_FIGURE { "-" } else { ":" };

        let report = Self { widths };
        report.line(HEADINGS.map(String::from));
        report.line(std::array::from_fn(rule));
        report
    }

    pub fn add(&self, case: &Case, results: &Results) {
        for hook in &results.hooks {
            self.line([
                case.name(),
                hook.name.clone(),
                format!("{:?}", hook.answer).to_lowercase(),
                format!("{:.2}", results.floor.as_secs_f64() * 1e3),
                format!("{:.2}", hook.median.as_secs_f64() * 1e3),
                format!("{:.1}", hook.median.div_duration_f64(results.floor)),
                hook.peak_kib.map_or("?".into(), |kib| format!("{:.1}", f64::from(kib) * 1024.0 / 1e6)),
            ]);
        }
    }

    fn line(&self, cells: [String; HEADINGS.len()]) {
        let padded = cells.into_iter().zip(self.widths).enumerate().map(|(column, (cell, width))| {
            if column < FIRST_FIGURE { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        println!("| {} |", padded.collect::<Vec<_>>().join(" | "));
    }
}
