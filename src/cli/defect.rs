//! `defect`, which answers in JSON since agents call it.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::input;
use super::report::Report;
use crate::defects::{self, Refusal, Register, Ruling};
use crate::os::Env;
use crate::settings::Settings;

const FILE_BYTES: usize = 1 << 20;

#[derive(clap::Subcommand)]
pub enum DefectVerb {
    /// Record a fault of anti-hall's on this machine
    Report(Box<Filing>),
    /// List the defects that are not archived
    List {
        /// Only those that this project has reported
        #[arg(long)]
        mine: bool,
        /// Only those with no ruling
        #[arg(long)]
        open: bool,
        /// Only those that are not closed
        #[arg(long)]
        unfinished: bool,
    },
    /// Show one defect with its reports and rulings
    Show {
        /// Its fingerprint, as `defect list` gives it
        fp: String,
    },
    /// Record the maintainer's answer to a defect
    Rule {
        /// Its fingerprint, as `defect list` gives it
        fp: String,
        #[arg(long, default_value = "", hide_default_value = true, help = one_of(defects::RULINGS))]
        status: String,
        /// The first version with the fix
        #[arg(long, value_name = "VERSION")]
        fixed_in: Option<String>,
        /// The commit that fixes it
        #[arg(long)]
        commit: Option<String>,
        /// What the reporter should know
        #[arg(long, allow_hyphen_values = true)]
        note: Option<String>,
        /// The defect that this one repeats
        #[arg(long, value_name = "FP")]
        superseded_by: Option<String>,
    },
    /// Move away the closed defects that have been idle for 30 days
    Archive,
}

#[derive(clap::Args)]
pub struct Filing {
    #[arg(long, default_value = "", hide_default_value = true, help = one_of(defects::CLASSES))]
    class: String,
    #[arg(long, default_value = "", hide_default_value = true, help = one_of(defects::SEVERITIES))]
    sev: String,
    /// The symptom, in one line
    #[arg(long, allow_hyphen_values = true)]
    sym: Option<String>,
    /// Take the symptom from a file
    #[arg(long, value_name = "FILE", conflicts_with = "sym")]
    sym_file: Option<PathBuf>,
    /// The steps that show it
    #[arg(long, allow_hyphen_values = true)]
    repro: Option<String>,
    /// Take the steps from a file
    #[arg(long, value_name = "FILE", conflicts_with = "repro")]
    repro_file: Option<PathBuf>,
    /// What anti-hall said, or should have done
    #[arg(long, allow_hyphen_values = true)]
    claimed: Option<String>,
    /// What happened
    #[arg(long, allow_hyphen_values = true)]
    observed: Option<String>,
    /// The project to file it under
    #[arg(long)]
    proj: Option<String>,
    /// The session in which it happened
    #[arg(long)]
    sid: Option<String>,
    /// The version of anti-hall that showed it
    #[arg(long, value_name = "VERSION", default_value = env!("CARGO_PKG_VERSION"))]
    v: String,
}

fn one_of(words: &str) -> String {
    format!("One of {}", words.replace(' ', ", "))
}

impl DefectVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let (answer, code) = match self.answer(env).map_err(anyhow::Error::downcast::<Refusal>) {
            Ok(answer) => (answer, ExitCode::SUCCESS),
            Err(Ok(refusal)) => {
                (json!({"outcome": refusal.outcome, "error": refusal.to_string()}), ExitCode::FAILURE)
            }
            Err(Err(error)) => return Err(error),
        };
        report.line(format_args!("{answer:#}"));
        report.json(&answer).map(|()| code)
    }

    fn answer(self, env: &Env) -> Result<Value> {
        let register = Register::new(env);
        let names = defects::project_names(&Settings::load(env), &std::env::current_dir()?);
        Ok(match self {
            Self::Report(filing) => json!(register.report(filing.into_report(env, &names[0])?)?),
            Self::List { mine, open, unfinished } => {
                let mut all = register.all();
                all.retain(|it| {
                    (!mine || it.is_from(&names))
                        && (!open || it.status == "open")
                        && !(unfinished && it.is_closed())
                });
                json!(all)
            }
            Self::Show { fp } => {
                let defect = register.find(&fp)?;
                let mut state = json!(defect);
                state["lines"] = json!(defect.lines);
                state
            }
            Self::Rule { fp, status, fixed_in, commit, note, superseded_by } => {
                json!(register.rule(&fp, Ruling { status, note, fixed_in, commit, superseded_by })?)
            }
            Self::Archive => json!(register.archive()?),
        })
    }
}

impl Filing {
    fn into_report(self, env: &Env, project: &str) -> Result<defects::Report> {
        Ok(defects::Report {
            v: self.v,
            proj: self.proj.unwrap_or_else(|| project.to_owned()),
            sid: self.sid.or_else(|| input::session(env)),
            class: self.class,
            sev: self.sev,
            sym: text_of(self.sym_file)?.or(self.sym).unwrap_or_default(),
            repro: text_of(self.repro_file)?.or(self.repro),
            claimed: self.claimed,
            observed: self.observed,
        })
    }
}

fn text_of(path: Option<PathBuf>) -> Result<Option<String>> {
    let Some(path) = path else { return Ok(None) };
    let bytes = input::bytes(Some(&path), FILE_BYTES)?;
    ensure!(!bytes.contains(&0), "{} is not text; save it as UTF-8", path.display());
    Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()))
}
