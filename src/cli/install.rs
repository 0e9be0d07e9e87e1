//! `install` and `uninstall`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::report::{BAD, GOOD, NOTABLE, Report};
use crate::host::Host;
use crate::install::{self, Plan};
use crate::os::Env;

#[derive(clap::Args)]
pub struct Clients {
    /// Only Claude Code, whether or not it is found
    #[arg(long)]
    claude: bool,
    /// Only Codex, whether or not it is found
    #[arg(long)]
    codex: bool,
    /// List the changes without making them
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    clients: Clients,
    /// Make a link in DIR for each check, which runs that check alone. Only named clients are wired as well
    #[arg(long, value_name = "DIR")]
    links: Option<PathBuf>,
}

/// What happened to one client. A failure with one does not stop the other.
#[derive(Serialize)]
struct Part {
    name: &'static str,
    #[serde(flatten)]
    plan: Plan,
    error: Option<String>,
}

impl Clients {
    fn named(&self) -> Vec<Host> {
        Host::ALL
            .into_iter()
            .zip([self.claude, self.codex])
            .filter_map(|(host, is_named)| is_named.then_some(host))
            .collect()
    }

    fn carry_out(&self, name: &'static str, plan: Result<Plan>, report: &mut Report) -> Part {
        let (plan, error) =
            match plan.and_then(|plan| if self.dry_run { Ok(plan) } else { plan.apply().map(|()| plan) }) {
                Ok(plan) => (plan, None),
                Err(error) => (Plan::default(), Some(format!("{error:#}"))),
            };
        report.heading(format_args!("{name}{}", if self.dry_run { " (dry run)" } else { "" }));
        let steps = plan
            .steps
            .iter()
            .map(|step| (GOOD, [format!("  {}", step.action), step.path.display().to_string()]));
        let notes = plan.notes.iter().map(|note| (NOTABLE, ["  note".to_owned(), note.clone()]));
        report.table(
            steps.chain(notes).chain(error.iter().map(|error| (BAD, ["  error".to_owned(), error.clone()]))),
        );
        if plan.steps.is_empty() && error.is_none() {
            report.line("  nothing to change");
        }
        Part { name, plan, error }
    }

    pub fn uninstall(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let hosts = if self.named().is_empty() { Host::ALL.to_vec() } else { self.named() };
        let parts: Vec<_> = hosts
            .iter()
            .map(|&host| self.carry_out(host.title(), install::uninstall(env, host), report))
            .collect();
        report.line(format_args!("Your settings and logs stay in {}.", env.data_dir().display()));
        let is_ok = parts.iter().all(|part| part.error.is_none());
        report.json(&json!({"ok": is_ok, "dryRun": self.dry_run, "parts": parts}))?;
        Ok(ExitCode::from(u8::from(!is_ok)))
    }
}

impl Install {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let Self { clients, links } = self;
        let binary = std::env::current_exe()?;
        let mut hosts = clients.named();
        if hosts.is_empty() && links.is_none() {
            hosts = install::hosts_found(env);
            if hosts.is_empty() {
                report.line("Neither Claude Code nor Codex is on this machine. Run `anti-hall install` again once one is.");
            }
        }
        let wire =
            |&host: &Host| clients.carry_out(host.title(), install::install(env, host, &binary), report);
        let mut parts: Vec<_> = hosts.iter().map(wire).collect();
        parts.extend(links.map(|dir| clients.carry_out("Links", install::links(&dir, &binary), report)));

        let tests = if clients.dry_run { Vec::new() } else { crate::doctor::self_tests(env, &binary) };
        if !tests.is_empty() {
            report.heading("Self-tests");
        }
        let is_ok = super::doctor::show(&tests, report) && parts.iter().all(|part| part.error.is_none());
        report.json(&json!({"ok": is_ok, "dryRun": clients.dry_run, "parts": parts, "selfTests": tests}))?;
        Ok(ExitCode::from(u8::from(!is_ok)))
    }
}
