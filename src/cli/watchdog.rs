//! `agent-watchdog`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::report::Report;
use crate::heartbeats::{self, Heartbeat};
use crate::os::Env;
use crate::text::{excerpt, iso_time};

#[derive(clap::Args)]
pub struct Watchdog {
    /// How long an agent may stay silent, in milliseconds
    #[arg(default_value_t = 1_200_000)]
    threshold_ms: u64,
}

impl Watchdog {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let heartbeats = heartbeats::read(env);
        // A time far in the future would otherwise keep a dead agent alive.
        let is_stale = |beat: &&Heartbeat| env.now.abs_diff(beat.at) > self.threshold_ms;
        let stale: Vec<_> = heartbeats.iter().filter(is_stale).collect();
        for beat in &stale {
            report.line(format_args!(
                "STALE {} last={} age={}ms status={} step={}",
                excerpt(&beat.id, 60),
                iso_time(beat.at),
                env.now.saturating_sub(beat.at),
                excerpt(&beat.status, 60),
                excerpt(beat.step.as_deref().unwrap_or_default(), 120),
            ));
        }
        report.line(format_args!("summary: {}/{} stale", stale.len(), heartbeats.len()));
        report.json(&json!({"ok": true, "stale": stale, "total": heartbeats.len()}))?;
        Ok(ExitCode::SUCCESS)
    }
}
