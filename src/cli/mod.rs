//! The command line: parse, call, print.

mod activate;
mod audit;
mod auto_handover;
mod briefing;
mod completions;
mod deadly_loop;
mod debt;
mod defect;
mod devswarm;
mod doctor;
mod explain;
mod flutter;
mod handover;
mod hook;
mod input;
mod install;
mod jev;
mod log;
mod models;
mod phase;
mod reaper;
mod refresh;
mod report;
mod settings;
mod ship_it;
mod skip;
mod stats;
mod statusline;
mod time;
mod trust;
mod update;
mod watchdog;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::checks;
use crate::os::Env;
use report::Report;

/// Makes a coding agent prove its claims, and stops it from destroying work.
#[derive(Parser)]
#[command(
    name = "anti-hall",
    version,
    after_help = "Start with `anti-hall install`. If a check is wrong, `anti-hall skip CHECK` pauses it."
)]
pub struct Cli {
    /// Print JSON instead of text
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Wire Claude Code and Codex to this binary
    Install(install::Install),
    /// Undo `install`, keeping your settings and logs
    Uninstall(install::Clients),
    /// Check the wiring, and run every check on its own examples
    Doctor(doctor::Doctor),
    /// Move to a newer build from where this one was installed
    Update(update::Update),
    /// List the checks, skills and verbs of this build
    Briefing,
    /// Show what the checks would say to a shell command, without running it
    Explain(explain::Explain),
    /// Show what the checks would have caught in past sessions
    Audit(audit::AuditVerb),
    /// Show how often each check fired, was obeyed and was skipped
    Stats(time::Period),
    /// Show what the checks have done
    Log(log::Log),
    /// Show and change settings
    Settings(settings::SettingsVerb),
    /// Start and check a handover
    Handover(handover::HandoverVerb),
    /// Show and change when a handover is asked for
    AutoHandover(auto_handover::AutoHandover),
    /// Pause a check for a while
    Skip(skip::Skip),
    /// Draw Claude Code's statusline from stdin, or install it
    Statusline(statusline::Statusline),
    /// Set the progress bar of the statusline
    #[command(subcommand)]
    Phase(phase::PhaseVerb),
    /// List the agents whose heartbeat has stopped
    AgentWatchdog(watchdog::Watchdog),
    /// Show which model to use for each kind of work and for each reviewer
    Models(models::Models),
    /// Check PLAN.md, and track its phases
    ShipIt(ship_it::ShipIt),
    /// Pin the commit of a review, merge its findings and record its end
    #[command(subcommand)]
    DeadlyLoop(deadly_loop::DeadlyLoop),
    /// Show how much of a running Flutter app an agent could see and drive
    Flutter(flutter::Flutter),
    /// List the checks that are off, and record the first run
    Activate(activate::Activate),
    /// Renew a cached answer. Hooks and the statusline start it detached
    #[command(name = crate::cache::VERB, hide = true)]
    Refresh(refresh::Refresh),
    #[command(flatten)]
    Trust(trust::TrustVerb),
    /// Mail, a registry and health checks for agents in parallel git worktrees
    #[command(subcommand)]
    Devswarm(devswarm::Verb),
    /// Set up and assess Jev, an optional classifier that gives the checks a second opinion
    #[command(subcommand)]
    Jev(jev::JevVerb),
    /// List the deliberate shortcuts that are marked in a project
    Debt(debt::Debt),
    /// File and follow reports about anti-hall itself, on this machine
    #[command(subcommand)]
    Defect(defect::DefectVerb),
    /// Find and end the MCP servers that crashed sessions left running
    #[command(subcommand)]
    Reaper(reaper::ReaperVerb),
    /// Print shell completions or the man page
    Completions(completions::Completions),
    /// Dismiss one block at the end of a turn as a false alarm
    Ack(skip::Ack),
    /// Answer one event from stdin. A check's name in place of `hook` runs that check alone
    Hook(hook::Usage),
}

/// Looks at argv before anything else, since building clap's tree costs as much as a whole hook.
pub fn main(mut args: Vec<OsString>) -> ExitCode {
    let env = Env::capture();
    let called_as = args.first().and_then(|path| Path::new(path).file_name()?.to_str()).unwrap_or_default();
    let alias = called_as.strip_prefix("anti-hall-").unwrap_or(called_as).to_owned();
    if matches!(alias.as_str(), "doctor" | "devswarm") || checks::find(&alias).is_some() {
        args.insert(1, alias.clone().into());
    }
    if let Some(code) = statusline::draw_if_asked(&args, &env) {
        return code;
    }
    let verb = args.get(1).and_then(|verb| verb.to_str()).unwrap_or_default();
    if verb == "devswarm" {
        return devswarm::main(&args[2..], &env);
    }
    // Where a verb and a check share a name, the verb wins.
    let check = checks::find(verb).filter(|_| verb != "auto-handover" || alias == verb);
    if verb == "hook" || check.is_some() {
        if !args.iter().any(|arg| arg == "--help" || arg == "-h") {
            return hook::run(check, &args[2..], env);
        }
        args[1] = "hook".into();
    }
    match Cli::try_parse_from(args) {
        Ok(cli) => {
            let mut report = Report::new(cli.json);
            let outcome = cli.verb.run(&env, &mut report);
            report.finish(outcome)
        }
        // Clap's own exit code, 2, would block the agent if a hook were wired with a wrong verb.
        Err(usage) => {
            usage.print().ok();
            ExitCode::from(u8::from(usage.use_stderr()))
        }
    }
}

impl Verb {
    fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        match self {
            Self::Install(install) => install.run(env, report),
            Self::Uninstall(clients) => clients.uninstall(env, report),
            Self::Doctor(doctor) => doctor.run(env, report),
            Self::Update(update) => update.run(env, report),
            Self::Briefing => briefing::run(env, report),
            Self::Debt(debt) => debt.run(env, report),
            Self::Defect(defect) => defect.run(env, report),
            Self::Reaper(reaper) => reaper.run(env, report),
            Self::Completions(completions) => completions.run(),
            Self::Explain(explain) => explain.run(env, report),
            Self::Audit(audit) => audit.run(env, report),
            Self::Stats(period) => stats::run(&period, env, report),
            Self::Ack(ack) => ack.run(env, report),
            Self::Handover(handover) => handover.run(env, report),
            Self::AutoHandover(alias) => alias.run(env, report),
            Self::Jev(verb) => verb.run(env, report),
            Self::Log(log) => log.run(env, report),
            Self::Settings(settings) => settings.run(env, report),
            Self::Skip(skip) => skip.run(env, report),
            Self::Statusline(statusline) => statusline.run(env, report),
            Self::Phase(phase) => phase.run(env, report),
            Self::AgentWatchdog(watchdog) => watchdog.run(env, report),
            Self::Models(models) => models.run(env, report),
            Self::ShipIt(ship_it) => ship_it.run(env, report),
            Self::DeadlyLoop(deadly_loop) => deadly_loop.run(env, report),
            Self::Flutter(flutter) => flutter.run(env, report),
            Self::Activate(activate) => activate.run(env, report),
            Self::Refresh(refresh) => refresh.run(env),
            Self::Devswarm(_) => anyhow::bail!("`devswarm` must be the first argument"),
            Self::Trust(trust) => trust.run(env, report),
            Self::Hook(_) => anyhow::bail!("`hook` must be the first argument"),
        }
    }
}
