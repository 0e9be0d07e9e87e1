//! `jev`.

mod review;
mod scorecard;
mod setup;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::report::Report;
use crate::jev::dedup::{self, MOST_PAIRS};
use crate::jev::integrations::FINDING_DEDUP;
use crate::jev::{Jev, Mode, detached};
use crate::os::Env;
use crate::text::counted;

#[derive(clap::Subcommand)]
pub enum JevVerb {
    #[command(flatten)]
    Setup(setup::Verb),
    /// Show each integration's figures and verdict
    Report(scorecard::Options),
    #[command(flatten)]
    Review(review::Verb),
    /// Group review findings that share a cause, from JSON to JSON
    Dedup {
        /// An array of {id, severity, file, line, text, round}; without it, stdin
        #[arg(long)]
        file: Option<PathBuf>,
    },
    /// Ask the questions on stdin. Hooks start it detached
    #[command(name = detached::VERB, hide = true)]
    Ask,
}

impl JevVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let (settings, cwd) =
            (super::settings::load(env, report), std::env::current_dir().unwrap_or_default());

        let jev = Jev { env, settings: &settings, cwd: &cwd, session: None };
        match self {
            Self::Setup(verb) => return verb.run(&jev, report),
            Self::Report(options) => options.run(&jev, report)?,
            Self::Review(verb) => verb.run(&jev, report)?,
            Self::Dedup { file } => group_findings(&jev, file, report)?,
            Self::Ask => detached::run(env, io::stdin().lock())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Groups are a suggestion, so without Jev there are none and a review goes on.
fn group_findings(jev: &Jev, file: Option<PathBuf>, report: &mut Report) -> Result<()> {
    let findings = match file {
        Some(path) => {
            dedup::read(File::open(&path).with_context(|| format!("cannot read {}", path.display()))?)
        }
        None => dedup::read(io::stdin().lock()),
    }?;
    let (mode, grouped) = (jev.mode(&FINDING_DEDUP), dedup::group(jev, &findings));
    if mode != Mode::On {
        report.warn(format_args!("findingDedup is {}, so nothing is grouped", mode.label()));
    }
    if grouped.is_cut {
        report.warn(format_args!("only the first {MOST_PAIRS} pairs were asked about"));
    }
    if grouped.unanswered > 0 {
        let pairs = counted(grouped.unanswered, "pair");
        report.warn(format_args!("{pairs} got no answer; `anti-hall jev test` shows why"));
    }
    writeln!(io::stdout(), "{}", serde_json::to_string(&grouped)?).ok();
    Ok(())
}
