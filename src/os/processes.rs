//! The process table, and signals that reach only the process that was seen in it.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::io::Errno;
pub use rustix::process::Signal;
use rustix::process::{Pid, getpgid, getuid, kill_process, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::Millis;

/// A running process. One that has ended and is not yet reaped is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    pub parent: Option<u32>,
    /// To the second.
    pub started_at: Millis,
    /// What the kernel calls it, which may be cut short.
    pub name: String,
    /// Empty if it cannot be read.
    pub argv: Vec<String>,
    pub cwd: Option<PathBuf>,
    /// It runs as this user.
    pub is_own: bool,
}

/// Every process that can be seen, by pid.
pub fn all() -> Result<Vec<Process>> {
    let mut all = scan(ProcessesToUpdate::All)?;
    all.sort_by_key(|process| process.pid);
    Ok(all)
}

pub fn find(pid: u32) -> Result<Option<Process>> {
    Ok(scan(ProcessesToUpdate::Some(&[sysinfo::Pid::from_u32(pid)]))?.pop())
}

fn scan(which: ProcessesToUpdate) -> Result<Vec<Process>> {
    let mut system = System::new().context("cannot read the process table")?;
    let wanted = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always)
        .with_cwd(UpdateKind::Always)
        .with_user(UpdateKind::Always);
    system.refresh_processes_specifics(which, true, wanted);
    let user = getuid().as_raw();
    let running = system
        .processes()
        .values()
        .filter(|process| !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead));
    let read = |process: &sysinfo::Process| Process {
        pid: process.pid().as_u32(),
        parent: process.parent().map(sysinfo::Pid::as_u32),
        started_at: process.start_time().cast_signed() * 1000,
        name: process.name().to_string_lossy().into_owned(),
        argv: process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        cwd: process.cwd().map(Path::to_owned),
        is_own: process.user_id().is_some_and(|id| **id == user),
    };
    Ok(running.map(read).collect())
}

impl Process {
    /// The last part of its first argument.
    pub fn program(&self) -> &str {
        self.argv.first().map_or(&self.name, |path| path.rsplit('/').next().unwrap_or(path))
    }

    /// Whether its pid still names this process, and not a later one or another program.
    pub fn is_running(&self) -> Result<bool> {
        Ok(find(self.pid)?.is_some_and(|now| now.started_at == self.started_at && now.argv == self.argv))
    }

    /// Signals it, unless it has ended or its pid has been reused. Returns whether the signal was sent.
    pub fn signal(&self, signal: Signal) -> Result<bool> {
        self.send(|pid| kill_process(pid, signal))
    }

    /// The same, to its whole group if it leads one. A group that it only belongs to is its parent's.
    pub fn signal_with_group(&self, signal: Signal) -> Result<bool> {
        self.send(|pid| {
            if getpgid(Some(pid))? == pid {
                kill_process_group(pid, signal)
            } else {
                kill_process(pid, signal)
            }
        })
    }

    fn send(&self, deliver: impl FnOnce(Pid) -> rustix::io::Result<()>) -> Result<bool> {
        // Group 1 would mean every process.
        let pid = i32::try_from(self.pid).ok().filter(|&pid| pid > 1).and_then(Pid::from_raw);
        match pid {
            Some(pid) if self.is_running()? => match deliver(pid) {
                Err(Errno::SRCH) => Ok(false),
                sent => sent.map(|()| true).map_err(io::Error::from),
            }
            .with_context(|| format!("cannot signal process {}", self.pid)),
            _ => Ok(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_reused_pid_gets_no_signal() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "echo; read line"]).current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = shell.spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let _open = child.stdin.take();
        let seen = all().unwrap().into_iter().find(|it| it.pid == child.id()).unwrap();
        assert_eq!((seen.program(), seen.cwd.as_deref(), seen.is_own), ("sh", Some(Path::new("/")), true));

        let earlier = Process { started_at: seen.started_at - 1000, ..seen.clone() };
        let another = Process { argv: vec!["claude".into()], ..seen.clone() };
        assert!(!earlier.signal(Signal::KILL).unwrap() && !another.signal_with_group(Signal::KILL).unwrap());
        assert!(seen.signal_with_group(Signal::TERM).unwrap());
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
        assert!(!seen.signal(Signal::KILL).unwrap());
    }
}
