//! Claude Code's running sessions, and the reader that each of them is.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::process::test_kill_process;
use serde::Deserialize;

use crate::host::{Host, is_codex_command};
use crate::os::{Env, Millis, json, processes};

/// Start times are whole seconds from a boot time that drifts as the clock is set.
const START_SLACK: Millis = 10_000;
const MAX_ANCESTORS: usize = 64;

/// `~/.claude/sessions/<pid>.json`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionFile {
    pub pid: u32,
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    pub started_at: Option<Millis>,
    pub name: Option<String>,
}

/// Whose position in a mailbox is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reader {
    pub pid: u32,
    /// A time at which the process was running, or 0 if none is known.
    pub started_at: Millis,
}

impl Reader {
    /// Every caller that is no Claude Code session.
    pub const SHARED: Self = Self { pid: 0, started_at: 0 };
}

impl SessionFile {
    pub fn reader(&self) -> Reader {
        Reader { pid: self.pid, started_at: self.started_at.unwrap_or(0) }
    }
}

pub struct Sessions<'a> {
    env: &'a Env,
    files: OnceCell<Option<Vec<SessionFile>>>,
    own: OnceCell<Option<SessionFile>>,
}

impl<'a> Sessions<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self { env, files: OnceCell::new(), own: OnceCell::new() }
    }

    fn dir(&self) -> PathBuf {
        self.env.claude_dir().join("sessions")
    }

    /// Every session file, leftovers included. `None` if their directory cannot be read.
    pub fn files(&self) -> Option<&[SessionFile]> {
        let list = || Some(fs::read_dir(self.dir()).ok()?.filter_map(|it| read(&it.ok()?.path())).collect());
        self.files.get_or_init(list).as_deref()
    }

    /// The process that runs the session with this id.
    pub fn running(&self, session: &str) -> Option<&SessionFile> {
        self.files()?.iter().find(|file| file.session_id == session && !self.is_gone(file.reader()))
    }

    /// The session that started this process: the nearest ancestor with a session file.
    pub fn own(&self) -> Option<&SessionFile> {
        let find = || {
            let dir = Some(self.dir()).filter(|dir| dir.is_dir())?;
            if self.is_sandboxed() {
                return self.running(Host::Claude.session(self.env)?).cloned();
            }
            let parent = std::os::unix::process::parent_id();
            // Lazily, since the session is usually the parent or the one above.
            let mut last = None;
            let ancestors = std::iter::from_fn(|| {
                last = last.map_or(Some(parent), |pid| processes::find(pid).ok()??.parent);
                last
            });
            let mut files =
                ancestors.take(MAX_ANCESTORS).filter_map(|pid| read(&dir.join(format!("{pid}.json"))));
            files.find(|file| !self.is_gone(file.reader()))
        };
        self.own.get_or_init(find).as_ref()
    }

    /// Whether the reader's process has provably ended. One that cannot be seen has not.
    pub fn is_gone(&self, reader: Reader) -> bool {
        let pid = i32::try_from(reader.pid).ok().and_then(rustix::process::Pid::from_raw);
        let has_ended = match processes::find(reader.pid) {
            Ok(Some(process)) => {
                reader.started_at > 0 && process.started_at > reader.started_at + START_SLACK
            }
            // One that is only hidden from us may not be signalled either.
            Ok(None) => pid.is_none_or(|pid| test_kill_process(pid) != Err(Errno::PERM)),
            Err(_) => false,
        };
        has_ended && !self.is_sandboxed()
    }

    /// Whether two readers are one process, whose session file may have been written anew in between.
    pub fn is_same(&self, recorded: Reader, current: Reader) -> bool {
        recorded == current || recorded.pid == current.pid && !self.is_gone(recorded)
    }

    /// A client's sandbox has pids of its own.
    fn is_sandboxed(&self) -> bool {
        is_codex_command(self.env) || fs::read("/proc/1/comm").is_ok_and(|name| name == b"bwrap\n")
    }
}

fn read(path: &Path) -> Option<SessionFile> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".json")?;
    let file = json::read::<Option<SessionFile>>(path).ok()??;
    Some(SessionFile { pid: stem.parse().unwrap_or(file.pid), ..file })
}

/// Where Claude Code keeps the transcript of a session that was started in `cwd`.
pub fn transcript_path(env: &Env, cwd: &Path, session: &str) -> PathBuf {
    let folder = cwd.to_string_lossy().replace(['/', '\\', ':', '.'], "-");
    env.claude_dir().join("projects").join(folder).join(format!("{}.jsonl", session.replace('/', "-")))
}
