//! `reaper`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::report::{NOTABLE, Report};
use crate::os::Env;
use crate::os::scheduler::{self, Kind, Scheduler, Step};
use crate::reaper::{self, Fate, Sweep, timer};
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum ReaperVerb {
    /// Look for orphaned MCP servers, and end them if the reaper is installed
    Run {
        /// Only list them
        #[arg(long)]
        dry_run: bool,
        /// Print only errors
        #[arg(long)]
        quiet: bool,
    },
    /// Allow the reaper to end processes, and have it run every minute
    Install {
        /// List the changes without making them
        #[arg(long)]
        dry_run: bool,
        /// Print a line for your crontab, and leave launchd and systemd alone
        #[arg(long)]
        cron: bool,
    },
    /// Remove the timer, and go back to only reporting
    Uninstall {
        /// List the changes without making them
        #[arg(long)]
        dry_run: bool,
    },
}

impl ReaperVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        match self {
            Self::Run { dry_run, quiet } => sweep(env, dry_run, quiet, report),
            Self::Install { dry_run, cron } => install(env, dry_run, cron, report),
            Self::Uninstall { dry_run } => uninstall(env, dry_run, report),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

fn sweep(env: &Env, is_dry_run: bool, is_quiet: bool, report: &mut Report) -> Result<()> {
    let settings = Settings::load(env);
    let sweep = Sweep::on_timer(env, &settings)?;
    let seen = if is_dry_run { sweep.look()? } else { sweep.run()? };
    if !is_quiet {
        report.table(seen.iter().map(|it| {
            let action = json!(it.action).as_str().unwrap_or_default().to_owned();
            (NOTABLE, [action, it.pid.to_string(), it.command.clone()])
        }));
        if seen.is_empty() {
            report.line("No orphaned MCP servers.");
        } else if !timer::is_installed(env) && seen.iter().any(|it| it.action == Fate::Found) {
            report.line("Nothing was ended. `anti-hall reaper install` allows that.");
        }
    }
    let is_dry_run = is_dry_run || !reaper::may_signal(env, &settings);
    report.json(
        &json!({"ok": true, "installed": timer::is_installed(env), "dryRun": is_dry_run, "processes": seen}),
    )
}

fn install(env: &Env, is_dry_run: bool, wants_cron: bool, report: &mut Report) -> Result<()> {
    let (scheduler, job) = (Scheduler::find(env), timer::job(env, &std::env::current_exe()?));
    let mut steps = scheduler.install(&job)?;
    let cron_line = (wants_cron || scheduler.kind == Kind::Cron).then(|| scheduler::cron_line(&job));
    if cron_line.is_some() {
        steps.retain(|step| matches!(step, Step::Log { .. }));
    }
    if !is_dry_run {
        timer::install(env, &scheduler, &steps)?;
    }
    show(&steps, is_dry_run, "Orphaned MCP servers will be ended from now on.", report);
    if let Some(line) = &cron_line {
        report.line(format_args!("To sweep every minute too, add this line with `crontab -e`:\n{line}"));
    }
    report.json(&json!({"ok": true, "dryRun": is_dry_run, "steps": steps, "cronLine": cron_line}))
}

fn uninstall(env: &Env, is_dry_run: bool, report: &mut Report) -> Result<()> {
    if !is_dry_run {
        timer::withdraw_consent(env)?;
    }
    let scheduler = Scheduler::find(env);
    let steps = scheduler.uninstall(&timer::unit())?;
    if !is_dry_run {
        scheduler.apply(&steps)?;
    }
    show(&steps, is_dry_run, "Orphaned MCP servers are only reported from now on.", report);
    report.json(&json!({"ok": true, "dryRun": is_dry_run, "steps": steps}))
}

fn show(steps: &[Step], is_dry_run: bool, result: &str, report: &mut Report) {
    for step in steps {
        report.line(format_args!("  {step}"));
    }
    report.line(if is_dry_run { "This was a dry run." } else { result });
}
