//! The environment and the clock, read once at the edge and passed in.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// A length of time that a setting gives in minutes.
pub fn minutes(count: u64) -> Millis {
    Millis::from(u32::try_from(count).unwrap_or(u32::MAX)) * MINUTE
}

#[derive(Clone, Debug)]
pub struct Env {
    vars: Vec<(OsString, OsString)>,
    pub home: PathBuf,
    pub now: Millis,
    /// When every wait must be over, so that a hook answers before its host gives up on it.
    pub deadline: Option<Instant>,
    /// Set by doctor, which promises to write nothing: an answer that is usually saved is not.
    pub is_read_only: bool,
}

impl Env {
    pub fn capture() -> Self {
        Self {
            vars: std::env::vars_os().collect(),
            // Nothing can be stored below /dev/null, so without a home only the stateless checks work.
            home: std::env::home_dir().unwrap_or_else(|| "/dev/null".into()),
            now: chrono::Utc::now().timestamp_millis(),
            deadline: None,
            is_read_only: false,
        }
    }

    /// An environment that holds only `HOME`.
    pub fn bare(home: &Path, now: Millis) -> Self {
        Self { vars: Vec::new(), home: home.to_owned(), now, deadline: None, is_read_only: false }
            .with("HOME", home)
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.vars.insert(0, (name.into(), value.into()));
        self
    }

    /// `wanted`, or less as the deadline nears.
    pub fn patience(&self, wanted: Duration) -> Duration {
        self.deadline
            .map_or(wanted, |deadline| wanted.min(deadline.saturating_duration_since(Instant::now())))
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        self.raw(name)?.to_str()
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.raw(name).map(Path::new)
    }

    fn raw(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.vars.iter().find(|(key, _)| key == name)?;
        (!value.is_empty()).then_some(value)
    }

    /// Where anti-hall keeps its settings, state and logs.
    pub fn data_dir(&self) -> PathBuf {
        self.home.join(".anti-hall")
    }

    pub fn claude_dir(&self) -> PathBuf {
        self.path("CLAUDE_CONFIG_DIR").map_or_else(|| self.home.join(".claude"), Path::to_owned)
    }

    pub fn codex_dir(&self) -> PathBuf {
        self.path("CODEX_HOME").map_or_else(|| self.home.join(".codex"), Path::to_owned)
    }

    pub fn temp_dir(&self) -> &Path {
        self.path("TMPDIR").unwrap_or(Path::new("/tmp"))
    }

    /// Whether `path` is in a directory that the system treats as disposable.
    pub fn is_temp(&self, path: &Path) -> bool {
        let usual = ["/tmp", "/private/tmp", "/var/tmp", "/var/folders", "/private/var/folders"];
        path.starts_with(self.temp_dir()) || usual.iter().any(|dir| path.starts_with(dir))
    }

    /// The same, with only those `PATH` entries that `project` cannot supply. A home that is a repository is no project.
    pub fn outside(&self, project: &Path) -> Self {
        let project =
            Some(super::paths::real(project)).filter(|it| !super::paths::real(&self.home).starts_with(it));
        let is_outside = |dir: &PathBuf| {
            dir.is_absolute() && !project.as_ref().is_some_and(|it| super::paths::real(dir).starts_with(it))
        };
        let dirs = std::env::split_paths(self.raw("PATH").unwrap_or("/usr/bin:/bin".as_ref()));
        self.clone().with("PATH", std::env::join_paths(dirs.filter(is_outside)).unwrap_or_default())
    }

    /// The executable that `name` means on this `PATH`. Relative entries would let a project supply it.
    pub fn which(&self, name: &str) -> Option<PathBuf> {
        std::env::split_paths(self.raw("PATH")?)
            .filter(|dir| dir.is_absolute())
            .map(|dir| dir.join(name))
            .find(|path| super::files::is_executable(path))
    }
}
