//! Background jobs, as launchd agents, systemd user units or cron lines.
//!
//! A change is first planned as [`Step`]s, which a dry run shows and [`Scheduler::apply`] takes.

mod cron;
mod launchd;
mod step;
mod systemd;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

pub use cron::line as cron_line;
pub use step::Step;

use super::{Env, files};

/// A job's name. The Node plugin used the same ones, so ours replace its jobs.
#[derive(Clone, Debug)]
pub struct Unit(String);

impl Unit {
    /// `id` is such as `mcp-reaper` or, for one of a family, `devswarm-ingest.demo-8e5491`.
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    /// What launchd calls it.
    pub fn label(&self) -> String {
        format!("{}{}", launchd::PREFIX, self.0)
    }

    /// What systemd and cron call it.
    pub fn name(&self) -> String {
        format!("{}{}", systemd::PREFIX, self.0.replace('.', "-"))
    }

    /// Which one of `family` it is, if it is one.
    pub fn instance_of(&self, family: &str) -> Option<&str> {
        self.0.strip_prefix(family)?.strip_prefix(['.', '-'])
    }
}

impl PartialEq for Unit {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rhythm {
    /// Seconds between runs. Cron runs it every minute.
    Every(u64),
    /// It runs on, and is started again when it exits. Under cron it must hold a lock of its own.
    Always,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub unit: Unit,
    pub description: &'static str,
    /// The program, by its absolute path, and its arguments.
    pub argv: Vec<String>,
    pub dir: PathBuf,
    pub vars: Vec<(&'static str, String)>,
    /// Takes its stdout and stderr.
    pub log: PathBuf,
    pub rhythm: Rhythm,
}

/// A job of ours or of the Node plugin's, as its entry reads.
#[derive(Clone, Debug)]
pub struct Installed {
    pub unit: Unit,
    /// `None` for a cron line.
    pub file: Option<PathBuf>,
    pub argv: Vec<String>,
    pub dir: Option<PathBuf>,
}

impl Installed {
    /// Why it should not be there: its directory is temporary or gone, or so is what it runs.
    pub fn leak(&self, env: &Env) -> Option<String> {
        // The Node plugin's jobs run a script, which is their second word.
        let mut needed = self.argv.iter().take(2).map(Path::new).chain(self.dir.as_deref());
        let gone = needed.find(|path| path.is_absolute() && path.try_exists().is_ok_and(|exists| !exists));
        let temporary = self.dir.as_deref().filter(|dir| env.is_temp(dir));
        gone.map(|path| format!("{} is gone", path.display()))
            .or_else(|| temporary.map(|dir| format!("{} is temporary", dir.display())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Launchd,
    Systemd,
    Cron,
}

/// Its programs are only ever taken from the `PATH` of `env`.
pub struct Scheduler<'a> {
    env: &'a Env,
    pub kind: Kind,
}

impl<'a> Scheduler<'a> {
    pub fn find(env: &'a Env) -> Self {
        let programs = [("launchctl", Kind::Launchd), ("systemctl", Kind::Systemd)];
        let found = programs.into_iter().find(|(program, _)| env.which(program).is_some());
        Self { env, kind: found.map_or(Kind::Cron, |(_, kind)| kind) }
    }

    /// The steps that install `job` and start it, in place of any job of its name.
    pub fn install(&self, job: &Job) -> Result<Vec<Step>> {
        let paths = [&job.dir, &job.log].map(|path| path.to_string_lossy());
        let words = job.argv.iter().chain(job.vars.iter().map(|(_, value)| value)).map(String::as_str);
        for word in words.chain(paths.iter().map(AsRef::as_ref)) {
            let is_plain = !word.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
            ensure!(is_plain, "a scheduler cannot take {word:?}; use a path of printable UTF-8");
        }
        let mut steps = vec![Step::Log { path: job.log.clone() }];
        steps.extend(match self.kind {
            Kind::Launchd => launchd::install(self.env, job),
            Kind::Systemd => systemd::install(self.env, job),
            Kind::Cron => vec![Step::Cron { name: job.unit.name(), line: Some(cron::line(job)) }],
        });
        Ok(steps)
    }

    /// The steps that stop and remove `unit`. There are none if it is not installed.
    pub fn uninstall(&self, unit: &Unit) -> Result<Vec<Step>> {
        Ok(match self.kind {
            Kind::Launchd => launchd::uninstall(self.env, unit),
            Kind::Systemd => systemd::uninstall(self.env, unit),
            Kind::Cron => {
                self.entry(unit)?.map(|_| Step::Cron { name: unit.name(), line: None }).into_iter().collect()
            }
        })
    }

    pub fn apply(&self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| step.take(self.env))
    }

    /// Every job with one of our names.
    pub fn installed(&self) -> Result<Vec<Installed>> {
        match self.kind {
            Kind::Launchd => launchd::installed(self.env),
            Kind::Systemd => systemd::installed(self.env),
            Kind::Cron if self.env.which("crontab").is_none() => Ok(Vec::new()),
            Kind::Cron => Ok(cron::installed(&cron::read(self.env)?)),
        }
    }

    pub fn entry(&self, unit: &Unit) -> Result<Option<Installed>> {
        Ok(self.installed()?.into_iter().find(|entry| entry.unit == *unit))
    }

    /// Whether the scheduler has `unit` loaded. `None` if it cannot say, as cron never can.
    pub fn is_loaded(&self, unit: &Unit) -> Option<bool> {
        let question = match self.kind {
            Kind::Launchd => launchd::question(unit),
            Kind::Systemd => systemd::question(self.env, unit),
            Kind::Cron => return None,
        };
        Some(step::run(self.env, &question, "").ok()?.status.success())
    }
}

/// The jobs in `dir` whose files are called `prefix`, an id and `suffix`. `parse` gives one's words and directory.
fn read_units(
    dir: &Path,
    (prefix, suffix): (&str, &str),
    parse: impl Fn(&str) -> (Vec<String>, Option<PathBuf>),
) -> Result<Vec<Installed>> {
    let read = |file: PathBuf| {
        let (argv, dir) = parse(&files::read_text(&file)?.unwrap_or_default());
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let unit = Unit::new(&name[prefix.len()..name.len() - suffix.len()]);
        Ok(Installed { unit, file: Some(file.clone()), argv, dir })
    };
    files::matching(dir, &format!("{prefix}*{suffix}")).into_iter().map(read).collect()
}

#[cfg(test)]
mod tests;
