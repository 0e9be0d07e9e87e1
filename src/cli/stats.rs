//! `stats`.

use std::process::ExitCode;

use anyhow::Result;

use super::report::{HEADING, PLAIN, Report};
use super::time::Period;
use crate::hook::stats;
use crate::os::Env;
use crate::text::excerpt;

pub fn run(period: &Period, env: &Env, report: &mut Report) -> Result<ExitCode> {
    let tallies = stats::tally(env, period.start(env))?;
    if tallies.is_empty() {
        report.line(super::log::nothing_found(env)?);
    } else {
        let heading =
            ["check", "fired", "blocked", "obeyed", "skipped", "failed", "bytes"].map(str::to_owned);
        let rows = tallies.iter().map(|(check, it)| {
            let mut cells =
                [0, it.fired, it.blocked, it.obeyed, it.skipped, it.failed, it.bytes].map(|n| n.to_string());
            cells[0] = excerpt(check, 40);
            (PLAIN, cells)
        });
        report.table(std::iter::once((HEADING, heading)).chain(rows));
    }
    report.json(&tallies)?;
    Ok(ExitCode::SUCCESS)
}
