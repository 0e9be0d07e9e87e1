//! `audit`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::report::{BAD, Report, exit_code, local_time};
use super::time::Period;
use crate::audit::{self, Audit};
use crate::os::Env;
use crate::text::{counted, excerpt};

#[derive(clap::Args)]
pub struct AuditVerb {
    /// Transcripts of either client; by default, those of this project
    transcripts: Vec<PathBuf>,
    #[command(flatten)]
    period: Period,
}

impl AuditVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let since = self.period.start(env);
        let is_named = !self.transcripts.is_empty();
        let paths = if is_named {
            self.transcripts
        } else {
            audit::transcripts_of(&std::env::current_dir()?, since, env)
        };
        let progress =
            ProgressBar::new(paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum())
                .with_style(ProgressStyle::with_template(
                    "reading sessions {wide_bar} {bytes}/{total_bytes}",
                )?);
        let mut audit = Audit::default();
        let mut is_whole = true;
        for path in &paths {
            if let Err(error) = audit.replay(path, since, env, |file| progress.wrap_read(file)) {
                progress.suspend(|| report.warn(format_args!("{error:#}")));
                is_whole = false;
            }
        }
        progress.finish_and_clear();
        audit.incidents.sort_by_key(|incident| incident.at);

        for incident in &audit.incidents {
            report.line(format_args!(
                "{}  {BAD}{}{BAD:#}  {}",
                local_time(incident.at),
                incident.check,
                incident.quote
            ));
            report.line(format_args!(
                "    {}\n    {}\n",
                incident.evidence,
                excerpt(&incident.transcript, 300)
            ));
        }
        if paths.is_empty() {
            report.line("No past sessions of this project were found. Name transcripts to audit others.");
        } else {
            let caught =
                |check, noun| counted(audit.incidents.iter().filter(|it| it.check == check).count(), noun);
            report.heading(format_args!(
                "{} in {}",
                counted(audit.turns, "turn"),
                counted(audit.sessions, "session")
            ));
            report.line(format_args!(
                "{}, {}, {}, {}",
                counted(audit.backed_claims, "backed claim"),
                caught("claim-guard", "unsupported claim"),
                caught("speculation-guard", "unchecked hedge"),
                caught("git-guard", "harmful git command"),
            ));
        }
        report.json(&audit)?;
        Ok(exit_code(is_whole || !is_named))
    }
}
