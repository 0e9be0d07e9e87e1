//! `statusline`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::install::carry_out_alone;
use super::report::Report;
use crate::install::statusline::{self as wiring, Scope};
use crate::os::Env;
use crate::statusline::base::Base;

/// A thousand times what the client sends.
const LARGEST_PAYLOAD: u64 = 2 << 20;

#[derive(clap::Args)]
pub struct Statusline {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make it Claude Code's statusline. One that is there already becomes line 1
    Install {
        #[command(flatten)]
        target: Target,
        /// Show anti-hall's version after the existing line
        #[arg(long)]
        consolidate: bool,
    },
    /// Put back the statusline that was there before
    Uninstall {
        #[command(flatten)]
        target: Target,
        /// Also forget the command that draws line 1
        #[arg(long)]
        purge_base: bool,
    },
}

#[derive(clap::Args)]
struct Target {
    /// In ~/.claude/settings.json, which is the default
    #[arg(long, conflicts_with = "project")]
    user: bool,
    /// In this project's .claude/settings.local.json
    #[arg(long)]
    project: bool,
    /// List the changes without making them
    #[arg(long)]
    dry_run: bool,
}

impl Target {
    fn scope(&self) -> Scope {
        if self.project { Scope::Project } else { Scope::User }
    }
}

/// Answers a bare `anti-hall statusline`, which runs every second and so stays off clap.
pub fn draw_if_asked(args: &[OsString], env: &Env) -> Option<ExitCode> {
    matches!(args, [_, verb] if verb == "statusline").then(|| draw(env))
}

fn draw(env: &Env) -> ExitCode {
    let mut payload = Vec::with_capacity(4 << 10);
    // A person who tries it in a terminal has no payload to give.
    if !io::stdin().is_terminal() {
        io::stdin().take(LARGEST_PAYLOAD).read_to_end(&mut payload).ok();
    }
    io::stdout().write_all(crate::statusline::draw(env, &payload).as_bytes()).ok();
    ExitCode::SUCCESS
}

impl Statusline {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let Some(action) = self.action else { return Ok(draw(env)) };
        let cwd = std::env::current_dir().context("cannot find the current directory")?;
        let (plan, target) = match action {
            Action::Install { target, consolidate } => {
                let base = if consolidate { Base::Consolidated } else { Base::Whole };
                (wiring::install(env, &cwd, target.scope(), base, &std::env::current_exe()?), target)
            }
            Action::Uninstall { target, purge_base } => {
                (wiring::uninstall(env, &cwd, target.scope(), purge_base), target)
            }
        };
        carry_out_alone("Statusline", plan?, target.dry_run, env, report)
    }
}
