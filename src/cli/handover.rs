//! `handover`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::input;
use super::report::{Report, exit_code};
use crate::handover::writing::{self, Cause};
use crate::handover::{Handover, Shelf, format};
use crate::os::{Env, paths};
use crate::project::Project;
use crate::session;

#[derive(clap::Args)]
pub struct HandoverVerb {
    #[command(subcommand)]
    action: Action,
    /// The session's id; by default the caller's, or else the latest in this project
    #[arg(long, global = true)]
    session: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write the skeleton of the next handover, with the git facts, the tasks and the runs that passed
    New {
        /// Why it is being written; by default auto-threshold if the context is past it
        #[arg(long, value_parser = ["auto-threshold", "user-request", "restart-pending", "task-boundary"])]
        trigger: Option<String>,
    },
    /// Check that a handover is whole, and list it in the index
    Check {
        /// By default the newest
        path: Option<PathBuf>,
        /// One line for the index; by default the first line of its Situation
        #[arg(long)]
        outcome: Option<String>,
        /// The parts of the project that it is about, for the index
        #[arg(long, default_value = "")]
        subsystems: String,
    },
}

impl HandoverVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let cwd = std::env::current_dir()?;
        let project = Project::around(&cwd, env);
        let id = self
            .session
            .or_else(|| input::session(env))
            .or_else(|| writing::latest_session(&project, env))
            .unwrap_or_default();
        let folder = Shelf::new(project, Some(&id), env.now);
        match self.action {
            Action::New { trigger } => {
                let state = session::peek(env, &id).unwrap_or_default();
                let cause = Cause::of(&state, &id, trigger.as_deref(), env);
                let path = writing::start(&folder, &state, &cause, &cwd, env)?;
                report.line(path.display());
                report.line("Replace each `<fill in: …>` in it, then run `anti-hall handover check`.");
                report.json(&json!({"ok": true, "path": path.to_string_lossy(), "session": folder.stem}))?;
                Ok(ExitCode::SUCCESS)
            }
            Action::Check { path, outcome, subsystems } => {
                let handover = match path {
                    Some(path) => Handover::at(&paths::join(&cwd, &path)).with_context(|| {
                        format!("{} is not a HANDOVER file under .anti-hall/handovers", path.display())
                    })?,
                    None => Handover::at(&folder.project.dir().join(folder.next().1))
                        .or_else(|| folder.to_resume())
                        .context("this session has no handover; `anti-hall handover new` starts one")?,
                };
                let faults = format::faults(&handover.text);
                if faults.is_empty() {
                    writing::index(&folder, &handover, outcome.as_deref(), &subsystems)?;
                }
                report.line(format_args!(
                    "{} is {}",
                    handover.path.display(),
                    if faults.is_empty() { "whole" } else { "not finished:" }
                ));
                for fault in &faults {
                    report.line(format_args!("- {fault}"));
                }
                report.json(&json!({"ok": faults.is_empty(), "path": handover.path.to_string_lossy(), "faults": faults}))?;
                Ok(exit_code(faults.is_empty()))
            }
        }
    }
}
