//! The throwaway directory that one case runs in.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::payload::{Host, Setting};
use crate::row::{Case, State};
use crate::{statusline, swarm, transcript};

pub struct Scratch<'a> {
    pub case: &'a Case,
    root: TempDir,
    project: PathBuf,
    transcript: PathBuf,
}

impl<'a> Scratch<'a> {
    pub fn new(case: &'a Case) -> Result<Self> {
        // The system's temp directory may be in memory, and the guards treat what is there as disposable.
        let root = tempfile::Builder::new().prefix("hook-bench-").tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let project = root.path().canonicalize()?.join("project");
        fs::create_dir_all(project.join("src"))?;
        fs::write(project.join("src/lib.rs"), "pub fn parse() {}\n")?;
        if case.row.is_crowded {
            statusline::add_files(&project, 100_000)?;
        }
        let transcript = transcript::write(case.host, root.path(), &project, case.row.transcript_bytes)?;

        let scratch = Self { case, root, project, transcript };
        let script = "git init --initial-branch main; git add .
            git -c user.name=Bench -c user.email=bench@example.com commit --message Start";
        let worker = if case.row.swarm.is_some() { "git worktree add ../worker" } else { "" };
        scratch.shell(&format!("{script}; {worker}"), Path::new("sh"), scratch.root.path())?;
        Ok(scratch)
    }

    /// Runs `script` in the project, with `ah` for the binary.
    fn shell(&self, script: &str, binary: &Path, home: &Path) -> Result<()> {
        let mut shell = self.bare_command("sh", home);
        // For order-code.sh.
        shell.env("BENCH_SETUP", "1");
        let output =
            shell.args(["-ec", &format!("ah() {{ \"$0\" \"$@\"; }}; {script}")]).arg(binary).output()?;
        ensure!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    /// A home with whatever anti-hall's `binary` must have stored there for this row.
    pub fn furnished_home(&self, binary: &Path) -> Result<TempDir> {
        let home = self.new_home()?;
        if let Some(swarm) = self.case.row.swarm {
            self.shell(swarm::REGISTRATION, binary, home.path())?;
            swarm.populate(home.path(), &self.project)?;
        }
        self.shell(self.case.row.setup, binary, home.path())?;
        Ok(home)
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
        let Self { case, transcript, .. } = self;
        let session = if case.row.state == State::NewSession { call } else { 0 };
        let (project, scale) = (&self.working_dir(), case.row.scale);
        case.row.event.payload(&Setting { host: case.host, project, transcript, session, call, scale })
    }

    fn working_dir(&self) -> PathBuf {
        let is_child = self.case.row.swarm.is_some_and(|swarm| swarm.is_child);
        if is_child { self.project.with_file_name("worker") } else { self.project.clone() }
    }

    /// A command that inherits only `PATH`, and gets what its host and DevSwarm would add.
    pub fn command(&self, program: impl AsRef<OsStr>, home: &Path) -> Command {
        let mut command = self.bare_command(program, home);
        command.current_dir(self.working_dir());
        if let Host::Claude = self.case.host {
            command.env("CLAUDE_PROJECT_DIR", self.working_dir()).env("CLAUDE_CODE_ENTRYPOINT", "cli");
        }
        if let Some(swarm) = self.case.row.swarm {
            command
                .env("DEVSWARM_REPO_ID", swarm::REPOSITORY)
                .env("ANTIHALL_DEVSWARM_APP_DB", home.join(swarm::APP_DB));
            // Codex's hooks may have the variables of another terminal.
            if let (true, Host::Claude) = (swarm.is_child, self.case.host) {
                command.env("DEVSWARM_SOURCE_BRANCH", "main").env("DEVSWARM_BUILDER_ID", "worker");
            }
        }
        command
    }

    fn bare_command(&self, program: impl AsRef<OsStr>, home: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear().env("HOME", home);
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }
}
