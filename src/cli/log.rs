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
        let latest = log::latest(env, self.limit, |decision| {
            let session = decision.session.as_deref().unwrap_or_default();
            self.check.as_ref().is_none_or(|check| *check == decision.check)
                && self.session.as_ref().is_none_or(|start| session.starts_with(start))
        })?;
        if latest.is_empty() {
            // The log can hold checks that are gone, and failures that are no check's.
            if let Some(name) = &self.check
                && let Err(unknown) = checks::named(name)
                && log::latest(env, 1, |it| it.check == *name)?.is_empty()
            {
                return Err(unknown);
            }
            report.line(nothing_found(env)?);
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

pub fn nothing_found(env: &Env) -> Result<&'static str> {
    let is_log_empty = log::latest(env, 1, |_| true)?.is_empty();
    Ok(if is_log_empty {
        "No decisions yet. A check that passes is not logged."
    } else {
        "No decision matches."
    })
}
