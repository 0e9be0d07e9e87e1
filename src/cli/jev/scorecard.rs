//! `jev report`.

use std::ops::Range;

use anyhow::Result;
use serde_json::json;

use crate::cli::report::{BAD, GOOD, HEADING, PLAIN, Report};
use crate::cli::time::moment;
use crate::jev::report::{self, Figures, Filter, Grouping, Verdict};
use crate::jev::{Jev, days, reminders};
use crate::os::Millis;
use crate::text::excerpt;

#[derive(clap::Args)]
pub struct Options {
    /// Only the last N days
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), group = "period")]
    days: Option<u16>,
    /// Only the last day or week
    #[arg(long, value_parser = ["24h", "7d"], group = "period")]
    window: Option<String>,
    /// The last week, with each change of mode that its verdicts call for
    #[arg(long, group = "period")]
    weekly: bool,
    /// From this date or time (UTC)
    #[arg(long, value_name = "TIME", value_parser = moment, group = "period")]
    since: Option<Millis>,
    /// Before this date or time (UTC)
    #[arg(long, value_name = "TIME", value_parser = moment)]
    until: Option<Millis>,
    /// Leave out the decisions from A up to B
    #[arg(long, value_name = "A..B", value_parser = times)]
    exclude_window: Vec<Range<Millis>>,
    /// Split the figures
    #[arg(long, value_parser = ["project", "session"])]
    by: Option<String>,
    /// Only the project with this directory name
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Leave out this project
    #[arg(long, value_name = "NAME")]
    exclude_project: Vec<String>,
}

fn times(text: &str) -> Result<Range<Millis>, &'static str> {
    let (start, end) = text.split_once("..").ok_or("expected two dates or times with .. between them")?;
    Some(moment(start)?..moment(end)?)
        .filter(|range| !range.is_empty())
        .ok_or("the first must be before the second")
}

impl Options {
    pub fn run(self, jev: &Jev, report: &mut Report) -> Result<()> {
        let window = self.window.map(|window| if window == "24h" { 1 } else { 7 });
        let length = self.days.or(window).or(self.weekly.then_some(7));
        let filter = Filter {
            since: self.since.or(length.map(|length| jev.env.now - days(length.into()))),
            until: self.until,
            excluded_times: self.exclude_window,
            project: self.project,
            excluded_projects: self.exclude_project,
            by: self.by.map(|by| if by == "project" { Grouping::Project } else { Grouping::Session }),
        };
        let report::Report { integrations, spend } = report::build(jev.env, &filter)?;
        if integrations.is_empty() {
            report.line("no decision is logged for this period.\n");
        }
        for group in integrations.chunk_by(|a, b| a.group == b.group) {
            if filter.by.is_some() {
                report.heading(excerpt(&group[0].group, 128));
            }
            let titles =
                "integration fresh cached answered agreed changed good tp/fp failed p50/p95 cost verdict";
            let mut titles = titles.split(' ').map(str::to_owned);
            let titles = (HEADING, std::array::from_fn(|_| titles.next().unwrap_or_default()));
            report.table(std::iter::once(titles).chain(group.iter().map(row)));
            report.line("");
        }
        for figures in integrations.iter().filter(|_| self.weekly && filter.by.is_none()) {
            if let Some(mode) = reminders::better_mode(figures, jev.settings) {
                report.line(format_args!(
                    "the verdict calls for `anti-hall jev mode {} {}`",
                    figures.id,
                    mode.label()
                ));
            }
        }
        report.line(format_args!(
            "spent ${:.4} today (UTC) and ${:.4} in 7 days",
            spend.today, spend.last_seven_days
        ));
        let warnings = jev.budget_warnings(spend);
        for warning in &warnings {
            report.line(format_args!("{BAD}budget:{BAD:#} {warning}"));
        }
        report.json(&json!({"integrations": integrations, "spend": spend, "warnings": warnings}))
    }
}

fn row(it: &Figures) -> (anstyle::Style, [String; 12]) {
    let percent = |rate: Option<f64>| rate.map_or("-".to_owned(), |rate| format!("{:.1}%", rate * 100.0));
    let style = match it.verdict {
        Verdict::Keep => GOOD,
        Verdict::Review => PLAIN,
        Verdict::Remove => BAD,
    };
    let cells = [
        excerpt(&it.id, 40),
        it.fresh.to_string(),
        it.cached.to_string(),
        percent(it.answered_rate),
        percent(it.agreement),
        percent(it.changed_rate),
        percent(it.good_outcome_rate),
        format!("{}/{}", it.tp, it.fp),
        percent(it.failure_rate),
        it.p50.zip(it.p95).map_or("-".to_owned(), |(p50, p95)| format!("{p50}/{p95} ms")),
        format!("${:.4}", it.cost_usd),
        format!("{}: {}", it.verdict.label(), it.why),
    ];
    (style, cells)
}
