//! `deadly-loop`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use super::input;
use super::report::{BAD, HEADING, PLAIN, Report, exit_code};
use crate::os::{Env, json};
use crate::review::Target;
use crate::review::findings::{self, Group, Round, Standing};
use crate::review::log::{ASK_AT, Log, STOP_AT};
use crate::text::counted;

const MAX_REPORT_BYTES: usize = 4 << 20;

#[derive(clap::Subcommand)]
pub enum DeadlyLoop {
    /// Print the branch, the commit and the number of the next round
    Target {
        /// Put this branch's earlier rounds aside
        #[arg(long)]
        restart: bool,
    },
    /// Fail unless this commit is checked out, unchanged
    Verify {
        /// The commit, as `deadly-loop target` gave it
        sha: String,
        /// And on this branch
        #[arg(long)]
        branch: Option<String>,
    },
    /// Merge the seats' reports, give the verdict and log the round. Exits 1 unless it is GO
    Round {
        /// The reports, as JSON; by default stdin
        #[arg(long)]
        file: Option<PathBuf>,
        /// Log nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Note that the last round passed this commit, and end the loop
    Record,
}

impl DeadlyLoop {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let target = Target::at(&std::env::current_dir()?, env)?;
        let log = Log::of(&target);
        match self {
            Self::Target { restart } => {
                target.ensure_clean()?;
                log.open()?;
                if restart {
                    log.close(env)?;
                }
                let round = log.next_round()?;
                report.line(format_args!("round {round}: {} on {}", target.sha, target.branch_name()));
                report.json(
                    &json!({"ok": true, "round": round, "targetSHA": target.sha, "branch": target.branch_name()}),
                )?;
            }
            Self::Verify { sha, branch } => {
                target.verify(&sha, branch.as_deref())?;
                report.line(format_args!("{} is checked out on {}", target.sha, target.branch_name()));
                report.json(&json!({"ok": true, "sha": target.sha, "branch": target.branch_name()}))?;
            }
            Self::Round { file, dry_run } => {
                let round = Round::judge(&findings::parse(&read(file.as_deref())?)?, &target);
                let number = log.next_round()?;
                if !dry_run {
                    log.add(&round)?;
                }
                show(&round, number, report);
                report.json(&json!({
                    "ok": round.go, "round": number, "sha": round.sha, "go": round.go, "gaps": round.gaps,
                    "seatVerdicts": round.seat_verdicts, "groups": round.groups,
                    "log": (!dry_run).then(|| log.path().to_string_lossy().into_owned()),
                }))?;
                return Ok(exit_code(round.go));
            }
            Self::Record => {
                let path = log.record(env)?;
                report.line(format_args!("Recorded in {}. It permits nothing.", path.display()));
                report.json(&json!({"ok": true, "path": path.to_string_lossy()}))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn read(file: Option<&Path>) -> Result<String> {
    let bytes = input::bytes(file, MAX_REPORT_BYTES)?;
    ensure!(bytes.len() <= MAX_REPORT_BYTES, "the reports are over 4 MB; shorten the findings");
    Ok(json::well_formed(&bytes).trim_start_matches('\u{feff}').to_owned())
}

fn show(round: &Round, number: usize, report: &mut Report) {
    for group in &round.groups {
        let Group { severity, file, line, category, .. } = group;
        let style = if group.blocks() { BAD } else { PLAIN };
        let standing = match group.standing {
            Standing::Confirmed => "confirmed",
            Standing::Lone => "lone",
            Standing::Refuted => "refuted",
        };
        let age = if group.is_new { "" } else { ", rediscovered" };
        let seats = group.seats.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        report.line(format_args!(
            "{style}{severity:?}{style:#} {file}:{line} {category}: {standing}{age} ({seats})"
        ));
        group.texts.iter().for_each(|text| report.line(format_args!("  - {text}")));
    }
    let blocking = round.groups.iter().filter(|group| group.blocks()).count();
    let open = (blocking > 0).then(|| counted(blocking, "serious finding"));
    let reasons: Vec<_> = open.iter().chain(&round.gaps).map(String::as_str).collect();
    let verdict = if round.go { "GO".to_owned() } else { format!("HOLD: {}", reasons.join("; ")) };
    report.line(format_args!("{HEADING}round {number}: {verdict}{HEADING:#}"));
    match number {
        ASK_AT if !round.go => report.line("Ask the user whether to go on."),
        STOP_AT if !round.go => report.line("That was the last round. Stop, and tell the user what is left."),
        _ => {}
    }
}
