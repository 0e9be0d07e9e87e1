//! `models`.

use std::process::ExitCode;

use anyhow::Result;

use super::report::{PLAIN, Report};
use crate::host::Host;
use crate::models::{Role, Roster};
use crate::os::Env;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Models {
    /// The client that spawns them: claude or codex
    #[arg(long, default_value = "claude")]
    host: Host,
    /// The model that wrote the code, which in Claude Code gets no seat in its review
    #[arg(long, value_parser = ["codex", "fable", "opus", "sonnet", "haiku"], ignore_case = true)]
    author: Option<String>,
}

impl Models {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let roster = match self.host {
            Host::Claude => {
                let project = Project::around(&std::env::current_dir()?, env);
                Roster::for_claude(env, &project.root, self.author.map(|it| it.to_lowercase()).as_deref())
            }
            Host::Codex => Roster::for_codex(env)?,
        };
        let row = |role: &Role| {
            let model =
                role.agent_type.map_or_else(|| role.model.clone(), |agent| format!("the agent {agent}"));
            let effort = role.effort.map(|effort| format!("{effort} effort"));
            let window = role.window.map(|tokens| format!("{}k window", tokens / 1000));
            (PLAIN, [role.role.to_owned(), model, effort.unwrap_or_default(), window.unwrap_or_default()])
        };
        report.table(roster.roles.iter().map(row));
        if let Some((codex, fable)) = roster.codex_available.zip(roster.fable_available) {
            report.line(format_args!("For workflows: codexAvailable={codex} fableAvailable={fable}"));
        }
        roster.notes.iter().for_each(|note| report.line(format_args!("{note}.")));
        report.json(&roster)?;
        Ok(ExitCode::SUCCESS)
    }
}
