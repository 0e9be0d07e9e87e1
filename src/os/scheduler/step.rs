//! One change to a scheduler.

use std::fmt;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::cron;
use crate::os::{Env, files, process};
use crate::text::excerpt;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "step", rename_all = "lowercase")]
pub enum Step {
    /// Makes a private log, which the scheduler would make public or, without its folder, not at all.
    Log {
        path: PathBuf,
    },
    Write {
        path: PathBuf,
        text: String,
    },
    Remove {
        path: PathBuf,
    },
    Run {
        argv: Vec<String>,
    },
    /// Runs a command that fails when there is nothing for it to stop.
    Try {
        argv: Vec<String>,
    },
    /// Replaces or removes the crontab's line with this mark.
    Cron {
        name: String,
        line: Option<String>,
    },
}

impl Step {
    pub(super) fn take(&self, env: &Env) -> Result<()> {
        match self {
            Self::Log { path } => files::open_private(path).map(drop),
            Self::Write { path, text } => files::replace(path, text.as_bytes()),
            Self::Remove { path } => {
                fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
            }
            Self::Run { argv } => succeed(env, argv, ""),
            Self::Try { argv } => run(env, argv, "").map(drop),
            Self::Cron { name, line } => succeed(
                env,
                &words(&["crontab", "-"]),
                &cron::edited(&cron::read(env)?, name, line.as_deref()),
            ),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Log { path } => write!(out, "log to {}", path.display()),
            Self::Write { path, .. } => write!(out, "write {}", path.display()),
            Self::Remove { path } => write!(out, "remove {}", path.display()),
            Self::Run { argv } | Self::Try { argv } => {
                write!(out, "run {}", shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_default())
            }
            Self::Cron { line: Some(line), .. } => write!(out, "add to the crontab: {line}"),
            Self::Cron { name, line: None } => write!(out, "remove {name} from the crontab"),
        }
    }
}

pub(super) fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

pub(super) fn run(env: &Env, argv: &[String], input: &str) -> Result<Output> {
    let program = env.which(&argv[0]).with_context(|| format!("{} is not on PATH; install it", argv[0]))?;
    let mut command = Command::new(program);
    process::run(command.args(&argv[1..]).env("LC_ALL", "C"), input.as_bytes(), env.patience(PATIENCE))
        .with_context(|| format!("cannot run {}", argv[0]))
}

fn succeed(env: &Env, argv: &[String], input: &str) -> Result<()> {
    let output = run(env, argv, input)?;
    let said = excerpt(&String::from_utf8_lossy(&output.stderr), 300);
    ensure!(output.status.success(), "`{}` failed: {said}", argv.join(" "));
    Ok(())
}
