//! DevSwarm's own command line. Only what [`Call`] can say is ever run, and only once the program's help and
//! version show that it has the verb.

mod capabilities;
mod output;

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process_group};

pub use capabilities::{Capabilities, first_version};
pub use output::{Listed, NativeMessage, Reply, native_messages};

use super::identity::is_uuid;
use super::{Refusal, refuse};
use crate::os::{Env, files, process};
use crate::settings::{Settings, keys};

const MAC_LOCATION: &str = "/Applications/DevSwarm.app/Contents/Resources/cli/hivecontrol";

#[derive(Clone, Copy, Debug)]
pub enum Call<'a> {
    ListAll,
    ListChildren,
    /// A workspace's id or branch.
    Info(&'a str),
    /// The branch and its flags.
    Create(&'a [String], Duration),
    UpdateTitle {
        branch: &'a str,
        title: &'a str,
    },
    /// It may create a worktree.
    CheckMerge,
    MergeIntoSource(&'a [String]),
    /// A builder's whole UUID.
    Archive(&'a str),
    /// A builder's whole UUID. This cannot be undone.
    Delete(&'a str),
    MessageCount,
}

/// A call that may print each message only once, and so only runs through [`Hivecontrol::drain`].
#[derive(Clone, Copy, Debug)]
pub enum Drain {
    ReadMessages,
    Monitor { seconds: u64 },
}

/// Whose workspace a call addresses.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// The caller's worktree, with its variables.
    Own(&'a Path),
    /// Another worktree. Inherited variables would address the caller's, so they are removed.
    Other(&'a Path),
}

impl Call<'_> {
    /// What follows `workspace`, and how long it may take.
    fn line(self) -> Result<(Vec<String>, Duration)> {
        let line = |words: &[&str], more: &[String], seconds| {
            (
                words.iter().map(|&word| word.to_owned()).chain(more.to_vec()).collect(),
                Duration::from_secs(seconds),
            )
        };
        Ok(match self {
            // Without an argument these three act on the current workspace, and do not ask.
            Self::Archive(id) | Self::Delete(id) if !is_uuid(id) => {
                refuse!("hivecontrol-refused", "{id:?} is not a workspace's whole UUID")
            }
            Self::Info(name) if name.trim().is_empty() || name.starts_with('-') => {
                refuse!("hivecontrol-refused", "{name:?} names no workspace")
            }
            Self::ListAll => line(&["list", "all"], &[], 5),
            Self::ListChildren => line(&["list", "children"], &[], 5),
            Self::Info(name) => line(&["info", name], &[], 3),
            Self::Create(args, patience) => (line(&["create"], args, 0).0, patience),
            Self::UpdateTitle { branch, title } if title.starts_with('-') => {
                line(&["update-title", "-b", branch, "--", title], &[], 10)
            }
            Self::UpdateTitle { branch, title } => line(&["update-title", "-b", branch, title], &[], 10),
            Self::CheckMerge => line(&["check-merge"], &[], 60),
            Self::MergeIntoSource(flags) => line(&["merge-into-source"], flags, 180),
            Self::Archive(id) => line(&["archive", id], &[], 60),
            Self::Delete(id) => line(&["delete", id], &[], 60),
            Self::MessageCount => line(&["message-count"], &[], 5),
        })
    }
}

pub struct Hivecontrol<'a> {
    env: &'a Env,
    pub path: PathBuf,
}

impl<'a> Hivecontrol<'a> {
    pub fn find(env: &'a Env, settings: &Settings) -> Option<Self> {
        let usable =
            |path: PathBuf| Some(path).filter(|path| path.is_absolute() && files::is_executable(path));
        let path = usable(settings.get(&keys::HIVECONTROL).into())
            .or_else(|| env.which("hivecontrol"))
            .or_else(|| usable(capabilities::last_path(env)?))
            .or_else(|| usable(MAC_LOCATION.into()).filter(|_| cfg!(target_os = "macos")))?;
        Some(Self { env, path })
    }

    pub fn require(env: &'a Env, settings: &Settings) -> Result<Self> {
        match Self::find(env, settings) {
            Some(found) => Ok(found),
            None => refuse!(
                "hivecontrol-unavailable",
                "hivecontrol is not on PATH; set devswarm.hivecontrol to its path"
            ),
        }
    }

    /// Runs a call. An exit code other than 0 is a [`Reply`] too.
    pub fn run(&self, call: Call, place: Place) -> Result<Reply> {
        let (args, patience) = call.line()?;
        let mut command = self.command(&args, place)?;
        Ok(Reply::of(&self.finish(&mut command, patience)?))
    }

    /// The rows of `list all` or `list children`, archived ones included.
    pub fn list(&self, call: Call, place: Place) -> Result<Vec<Listed>> {
        self.run(call, place)?.success()?.listed()
    }

    pub fn message_count(&self, place: Place) -> Result<u64> {
        self.run(Call::MessageCount, place)?.success()?.count()
    }

    /// Runs a destructive read with `spool` as its stdout, so that what it prints outlives both processes.
    pub fn drain(&self, drain: Drain, place: Place, spool: &File) -> Result<()> {
        let (line, seconds) = match drain {
            Drain::ReadMessages => ("read-messages".to_owned(), 10),
            // Without a timeout it would never end.
            Drain::Monitor { seconds } => {
                (format!("monitor -i 3 -t {}", seconds.max(1)), seconds.saturating_add(10))
            }
        };
        let mut command = self.command(&line.split(' ').map(str::to_owned).collect::<Vec<_>>(), place)?;
        let errors = tempfile::NamedTempFile::new_in(super::store::dir(self.env))?;
        command.stdin(Stdio::null()).stdout(spool.try_clone()?).stderr(errors.reopen()?).process_group(0);
        let mut child = command.spawn().map_err(|error| self.failure(&error))?;
        let (started, patience) = (Instant::now(), self.env.patience(Duration::from_secs(seconds)));
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if started.elapsed() < patience => {
                    std::thread::sleep(
                        (started.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(200)),
                    );
                }
                None => {
                    kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
                    child.wait()?;
                    refuse!("hivecontrol-timeout", "hivecontrol gave no answer in {patience:.0?}");
                }
            }
        };
        let stderr = files::read_tail(errors.path(), 4096)?;
        Reply::of(&Output { status, stdout: Vec::new(), stderr }).success().map(drop)
    }

    fn command(&self, args: &[String], place: Place) -> Result<Command> {
        self.capabilities()?.require(&args[0])?;
        let mut command = Command::new(&self.path);
        let (Place::Own(dir) | Place::Other(dir)) = place;
        command.arg("workspace").args(args).current_dir(dir).env("PWD", dir);
        if let Place::Other(_) = place {
            for (name, _) in
                std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"DEVSWARM_"))
            {
                command.env_remove(name);
            }
        }
        Ok(command)
    }

    fn finish(&self, command: &mut Command, patience: Duration) -> Result<Output> {
        Ok(process::run(command, b"", self.env.patience(patience)).map_err(|error| self.failure(&error))?)
    }

    fn failure(&self, error: &std::io::Error) -> Refusal {
        match error.kind() {
            std::io::ErrorKind::TimedOut => Refusal::new("hivecontrol-timeout", error.to_string()),
            _ => Refusal::new(
                "hivecontrol-unavailable",
                format!("cannot run {}: {error}", self.path.display()),
            ),
        }
    }
}
