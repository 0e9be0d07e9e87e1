//! `skip` and `ack`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::report::{Report, local_time};
use crate::checks::{self, Class};
use crate::os::{Env, Millis};
use crate::settings::Skips;

#[derive(clap::Args)]
pub struct Skip {
    /// A check's name, or `all` for every check but the safety guards
    check: String,
    /// For how many minutes
    #[arg(long, default_value_t = 15.0, value_name = "MINUTES", allow_negative_numbers = true)]
    ttl: f64,
    /// End its pause now
    #[arg(long, conflicts_with = "ttl")]
    end: bool,
}

impl Skip {
    /// Returns the check's name, and when it resumes.
    pub fn pause(&self, env: &Env) -> Result<(&str, Millis)> {
        let name = &self.check;
        ensure!(
            name == "all" || checks::named(name)?.class != Class::Notice,
            "{name} only informs you, and cannot be paused"
        );
        let length = Duration::try_from_secs_f64(self.ttl * 60.0).ok().filter(|length| !length.is_zero());
        let until = length.and_then(|length| env.now.checked_add(length.as_millis().try_into().ok()?));
        let until =
            if self.end { env.now } else { until.context("--ttl takes a positive number of minutes")? };
        Skips::add(env, name, until)?;
        Ok((name, until))
    }

    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let (name, until) = self.pause(env)?;
        let what = if name == "all" { "every check but the safety guards" } else { name };
        if self.end {
            report.line(format_args!("the pause of {name} is over"));
        } else {
            report.line(format_args!("{what} is paused until {}", local_time(until)));
        }
        report.json(&json!({"ok": true, "check": name, "until": until}))?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Ack {
    /// The check that blocked
    check: String,
    /// As the check's message gave it
    signature: String,
}

impl Ack {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let Self { check, signature } = self;
        crate::hook::acknowledge(env, checks::named(&check)?, &signature)?;
        report.line(format_args!("{check} will not raise this again in that session"));
        report.json(&json!({"ok": true, "check": check, "signature": signature}))?;
        Ok(ExitCode::SUCCESS)
    }
}
