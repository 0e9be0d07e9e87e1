//! `update`.

use std::io::IsTerminal;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};

use super::report::{Report, exit_code};
use crate::doctor::{self, Patient};
use crate::os::{Env, process};
use crate::settings::{Settings, keys};
use crate::text::excerpt;
use crate::update::{self, Installation, Standing, VERSION};

#[derive(clap::Args)]
pub struct Update {
    /// Only say whether there is a newer version
    #[arg(long)]
    check: bool,
    /// What the new binary is called with, once it has replaced this version
    #[arg(long, hide = true, value_name = "OLD_VERSION", conflicts_with = "check")]
    finish: Option<Version>,
}

#[derive(Default, Serialize)]
struct Summary {
    /// The version from before this run.
    installed: &'static str,
    latest: Option<String>,
    updated: bool,
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

/// What the new binary answers.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Finished {
    notes: Vec<String>,
    changes: String,
}

impl Update {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        if let Some(old) = &self.finish {
            let notes = doctor::settle_in(&Patient::here(env)?);
            report.json(&Finished { notes, changes: update::changes_since(old) })?;
            return Ok(ExitCode::SUCCESS);
        }
        let is_quiet = report.is_json() || Settings::load(env).get(&keys::UPDATE_QUIET);
        let mut summary = Summary { installed: VERSION, action: "failed", ..Summary::default() };
        let outcome = self.attempt(env, is_quiet, &mut summary);
        summary.error = outcome.as_ref().err().map(|error| format!("{error:#}")).or(summary.error);
        report.line(serde_json::to_string(&summary)?);
        report.json(&summary)?;
        if !is_quiet {
            report.line(match &outcome {
                Ok(text) => text.clone(),
                Err(error) => format!("{VERSION} stays in place: {error:#}"),
            });
        }
        Ok(exit_code(outcome.is_ok()))
    }

    /// Fills in `summary` as far as it gets, and returns what to tell a person.
    fn attempt(&self, env: &Env, is_quiet: bool, summary: &mut Summary) -> Result<String> {
        let installation = Installation::find().inspect_err(|_| summary.action = "no-source")?;
        let latest = match installation.check(env)? {
            Standing::Offline(cause) => {
                let text = format!("The source cannot be reached, so {VERSION} stays: {cause}");
                (summary.action, summary.error) = ("offline", Some(cause));
                return Ok(text);
            }
            Standing::Current(latest) => {
                (summary.action, summary.latest) = ("up-to-date", Some(latest.to_string()));
                if !self.check {
                    summary.notes = doctor::settle_in(&Patient::here(env)?);
                }
                return Ok([&summary.notes[..], &[format!("{VERSION} is current.")]].concat().join("\n"));
            }
            Standing::Behind(latest) => summary.latest.insert(latest.to_string()),
        };
        if self.check {
            let what = if latest == VERSION { format!("Newer code for {VERSION}") } else { latest.clone() };
            summary.action = "available";
            return Ok(format!("{what} is available. `anti-hall update` installs it."));
        }
        *latest = installation.upgrade(env, !is_quiet && std::io::stderr().is_terminal())?;
        let advice = format!(
            "Now at {latest}. Run /reload-plugins in Claude Code, and restart Codex, for the new skills."
        );
        (summary.action, summary.updated) = ("updated", true);
        let finished = finish(&installation.binary).unwrap_or_else(|error| Finished {
            notes: vec![format!("failed: the last step: {error:#}; run `anti-hall doctor --repair`")],
            ..Finished::default()
        });
        let parts = [finished.changes, finished.notes.join("\n"), advice];
        summary.notes = finished.notes;
        Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }
}

/// Has the new binary do the rest, since only it knows its own files and migrations.
fn finish(binary: &Path) -> Result<Finished> {
    let args = ["update", "--finish", VERSION, "--json"];
    let output = process::run(Command::new(binary).args(args), b"", Duration::from_hours(1))?;
    ensure!(
        output.status.success(),
        "{}",
        excerpt(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), 300)
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}
