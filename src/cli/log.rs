//! `log`.

use std::process::ExitCode;

use anyhow::Result;

use super::report::{PLAIN, Report, local_time};
use crate::checks;
use crate::hook::log;
use crate::os::Env;
use crate::text::excerpt;

#[derive(clap::Args)]
pub struct Log {
    /// How many of the latest decisions to show
    #[arg(short = 'n', long, default_value_t = 30)]
    limit: usize,
    /// Only this check's
    #[arg(long)]
    check: Option<String>,
    /// Only those of the session whose id starts with this
    #[arg(long)]
    session: Option<String>,
}

impl Log {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let mut decisions = log::read(env)?;
        // The log can hold checks that are gone, and failures that are no check's.
        if let Some(name) = self.check.as_ref().filter(|name| decisions.iter().all(|it| it.check != **name)) {
            checks::named(name)?;
        }
        let is_first_use = decisions.is_empty();
        decisions.retain(|decision| {
            let session = decision.session.as_deref().unwrap_or_default();
            self.check.as_ref().is_none_or(|check| *check == decision.check)
                && self.session.as_ref().is_none_or(|start| session.starts_with(start))
        });
        let latest = &decisions[decisions.len().saturating_sub(self.limit)..];
        if latest.is_empty() {
            report.line(nothing_found(is_first_use));
        }
        report.table(latest.iter().map(|it| {
            (
                PLAIN,
                [
                    local_time(it.at),
                    excerpt(&it.check, 40),
                    it.action.label().to_owned(),
                    excerpt(&it.summary, 300),
                ],
            )
        }));
        report.json(&latest)?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn nothing_found(is_log_empty: bool) -> &'static str {
    if is_log_empty { "No decisions yet. A check that passes is not logged." } else { "No decision matches." }
}
