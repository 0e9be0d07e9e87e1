//! A command that reads a payload.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::payload::{Event, Host};

#[derive(Clone)]
pub struct Program {
    pub name: String,
    /// Absolute, so that no call pays for a search of `PATH`.
    pub path: PathBuf,
    pub args: Vec<OsString>,
}

impl Program {
    pub fn anti_hall(binary: &Path, host: Host, event: Event) -> Self {
        let args = match event {
            Event::Statusline => vec!["statusline".into()],
            Event::Verb(line) => shlex::split(line).into_iter().flatten().map(Into::into).collect(),
            _ => ["hook", "--host", host.name()].map(Into::into).into(),
        };
        Self { name: "anti-hall".into(), path: binary.into(), args }
    }

    /// Reads `name=command`. The command is split as a shell would, but no shell runs, since it would be timed.
    pub fn parse(text: &str) -> Result<Self> {
        let (name, command) = text.split_once('=').context("expected NAME=COMMAND")?;
        let mut words = shlex::split(command).context("a quote is not closed")?.into_iter();
        let program = words.next().context("the command is empty")?;
        let path = find(&program).with_context(|| format!("cannot find {program}"))?;
        Ok(Self { name: name.into(), path, args: words.map(Into::into).collect() })
    }
}

pub fn find(program: &str) -> Option<PathBuf> {
    if program.contains('/') {
        return std::path::absolute(program).ok().filter(|path| path.is_file());
    }
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}
