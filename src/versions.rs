//! The versions of the programs that we work with, and the ones that we were tested with.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use semver::Version;

use crate::cache::{self, Probe};
use crate::os::{Env, process};

const PATIENCE: Duration = Duration::from_secs(10);

pub struct Program {
    pub title: &'static str,
    pub executable: &'static str,
    pub tested: &'static str,
    pub probe: Probe<Option<String>>,
}

pub static CLAUDE: Program = Program {
    title: "Claude Code",
    executable: "claude",
    tested: "2.1.358",
    probe: Probe { name: "claude-version", ask: |env, _| installed(env, CLAUDE.executable), life: daily },
};

pub static DEVSWARM: Program = Program {
    title: "DevSwarm",
    executable: "hivecontrol",
    tested: "2.5.3",
    probe: Probe { name: "devswarm-version", ask: |env, _| installed(env, DEVSWARM.executable), life: daily },
};

/// The life of an answer that is worth asking for once a day.
pub fn daily<T>(_: &T) -> Duration {
    Duration::from_hours(24)
}

/// The first version number that `executable --version` prints.
pub fn installed(env: &Env, executable: &str) -> Option<String> {
    of(&env.which(executable)?)
}

/// The same, of the program at `path`.
pub fn of(path: &Path) -> Option<String> {
    let output = process::run(Command::new(path).arg("--version"), b"", PATIENCE).ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version =
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| Version::parse(word).ok());
    version.filter(|_| output.status.success()).map(|version| version.to_string())
}

impl Program {
    /// What to tell the user if its major or minor version is not the tested one. Each pair is told once.
    pub fn news_of_drift(&self, env: &Env) -> Option<String> {
        let Self { title, executable, tested, probe } = self;
        let found = probe.answer_unless(env, "", |_| env.which(executable).is_none())?.value?;
        let series = |text: &str| Version::parse(text).ok().map(|version| (version.major, version.minor));
        if series(&found)? == series(tested)? {
            return None;
        }
        let news = format!(
            "{title} is at {found}, and anti-hall was tested with {tested}. if a check misbehaves, run \
             `anti-hall doctor`."
        );
        cache::is_news(env, &format!("{executable} {found} {tested}")).then_some(news)
    }
}
