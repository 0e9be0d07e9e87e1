//! `phase`.

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::report::Report;
use crate::os::Env;
use crate::statusline::phase::{self, Phase};
use crate::text::excerpt;

#[derive(clap::Subcommand)]
pub enum PhaseVerb {
    /// Start a phase, and its clock
    Set {
        /// A short name, such as P2
        code: String,
        /// What it is about
        #[arg(allow_hyphen_values = true)]
        desc: String,
        /// How many of its steps are done
        done: u32,
        /// How many it has
        total: u32,
    },
    /// Count more of it as done
    Advance {
        #[arg(default_value_t = 1)]
        count: u32,
    },
    /// Say what is happening now
    Step {
        #[arg(required = true, allow_hyphen_values = true)]
        text: Vec<String>,
    },
    /// Say how many agents are at work
    Agents { count: u32 },
    /// Change any of code, desc, done, total, started, agents and step
    Update {
        #[arg(required = true, value_name = "KEY=VALUE")]
        pairs: Vec<String>,
    },
    /// End the phase
    Clear,
}

impl PhaseVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let cwd = std::env::current_dir().context("cannot find the current directory")?;
        let change = |phase: &mut Phase| self.apply(phase);
        let phase = match self {
            Self::Clear => phase::clear(env, &cwd).map(|()| None),
            Self::Set { .. } => phase::begin(env, &cwd, change).map(Some),
            _ => phase::update(env, &cwd, change).map(Some),
        }?;
        report.line(phase.as_ref().map_or_else(
            || "no phase".to_owned(),
            |phase| {
                line(&format!(
                    "{} - {} {}/{} {}",
                    phase.code, phase.desc, phase.done, phase.total, phase.step
                ))
            },
        ));
        report.json(&json!({"ok": true, "phase": phase}))?;
        Ok(ExitCode::SUCCESS)
    }

    fn apply(&self, phase: &mut Phase) -> Result<()> {
        match self {
            Self::Set { code, desc, done, total } => {
                (phase.code, phase.desc, phase.done, phase.total) = (line(code), line(desc), *done, *total);
            }
            Self::Advance { count } => phase.done = phase.done.saturating_add(*count).min(phase.total),
            Self::Step { text } => phase.step = line(&text.join(" ")),
            Self::Agents { count } => phase.agents = Some(*count),
            Self::Update { pairs } => pairs.iter().try_for_each(|pair| assign(phase, pair))?,
            Self::Clear => {}
        }
        Ok(())
    }
}

fn line(text: &str) -> String {
    excerpt(&anstream::adapter::strip_str(text).to_string(), 200)
}

fn assign(phase: &mut Phase, pair: &str) -> Result<()> {
    let (key, value) = pair.split_once('=').with_context(|| format!("{pair:?} is not key=value"))?;
    let not_a_number = || format!("{key} takes a whole number, not {value:?}");
    let count = || value.trim().parse::<u32>().with_context(not_a_number);
    match key {
        "code" => phase.code = line(value),
        "desc" => phase.desc = line(value),
        "step" => phase.step = line(value),
        "done" => phase.done = count()?,
        "total" => phase.total = count()?,
        "agents" => phase.agents = Some(count()?),
        "started" => phase.started = Some(value.trim().parse().with_context(not_a_number)?),
        _ => bail!("a phase has no {key:?}; it has code, desc, done, total, started, agents and step"),
    }
    Ok(())
}
