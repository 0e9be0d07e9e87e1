//! The throwaway directory that one case runs in.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::payload::{Host, Setting};
use crate::rows::{Case, State};
use crate::{statusline, transcript};

pub struct Scratch<'a> {
    case: &'a Case,
    root: TempDir,
    project: PathBuf,
    transcript: PathBuf,
}

impl<'a> Scratch<'a> {
    pub fn new(case: &'a Case) -> Result<Self> {
        // The system's temp directory may be in memory, and the guards treat what is there as disposable.
        let root = tempfile::Builder::new().prefix("hook-bench-").tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let project = root.path().join("project");
        fs::create_dir_all(project.join("src"))?;
        fs::write(project.join("src/lib.rs"), "pub fn parse() {}\n")?;
        if case.row.is_crowded {
            statusline::add_files(&project, 100_000)?;
        }
        let transcript = transcript::write(case.host, root.path(), &project, case.row.transcript_bytes)?;

        let scratch = Self { case, root, project, transcript };
        scratch.git("init --initial-branch main")?;
        scratch.git("add .")?;
        scratch.git("-c user.name=Bench -c user.email=bench@example.com commit --message Start")?;
        Ok(scratch)
    }

    fn git(&self, args: &str) -> Result<()> {
        let output =
            self.command("git", self.root.path()).args(args.split(' ')).output().context("cannot run git")?;
        ensure!(output.status.success(), "git {args}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    pub fn new_home(&self) -> Result<TempDir> {
        let home = TempDir::new_in(&self.root)?;
        if self.case.row.is_crowded {
            statusline::add_history(home.path())?;
        }
        Ok(home)
    }

    /// The payload of a program's `call`th call.
    pub fn payload(&self, call: usize) -> String {
        let Self { case, project, transcript, .. } = self;
        let session = if case.row.state == State::NewSession { call } else { 0 };
        case.row.event.payload(&Setting { host: case.host, project, transcript, session, call })
    }

    /// A command that inherits only `PATH`, and gets what its host would add.
    pub fn command(&self, program: impl AsRef<OsStr>, home: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear().env("HOME", home);
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        if let Host::Claude = self.case.host {
            command.env("CLAUDE_PROJECT_DIR", &self.project).env("CLAUDE_CODE_ENTRYPOINT", "cli");
        }
        command
    }
}
