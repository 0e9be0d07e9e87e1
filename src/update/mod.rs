//! Moving to a newer build from wherever cargo took this one. No address is built in.
//!
//! The old binary asks three things of the new, and every later version must keep answering them:
//! `doctor --self-tests`, `hook --host HOST`, and `update --finish OLD_VERSION --json`.

mod record;
mod source;
mod trial;

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use semver::Version;

use record::Record;
use source::{Offer, Source};

use crate::cache::Probe;
use crate::os::{Env, Lock, process};
use crate::text::excerpt;
use crate::versions;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const NAME: &str = env!("CARGO_PKG_NAME");
const CHANGELOG: &str = include_str!("../../CHANGELOG.md");

/// The version that the source has.
pub static LATEST_RELEASE: Probe<Option<String>> = Probe {
    name: "latest-release",
    ask: |env, _| match Installation::find().ok()?.check(env).ok()? {
        Standing::Behind(version) | Standing::Current(version) => Some(version.to_string()),
        Standing::Offline(_) => None,
    },
    life: versions::daily,
};

/// A newer release than this, as of the last look. Once that is a day old, another is started.
pub fn watch_for_release(env: &Env) -> Option<Version> {
    newer_release(env, || Installation::find().is_ok())
}

/// The same, without ever looking again.
pub fn known_release(env: &Env) -> Option<Version> {
    newer_release(env, || false)
}

fn newer_release(env: &Env, may_look: fn() -> bool) -> Option<Version> {
    let latest = LATEST_RELEASE.answer_unless(env, "", |_| !may_look())?.value?;
    latest.parse().ok().filter(|latest| *latest > own_version())
}

pub fn own_version() -> Version {
    VERSION.parse().expect("cargo has checked it")
}

pub enum Standing {
    /// With the source's version, here and below.
    Current(Version),
    /// The source has a newer version, or newer code under the same one.
    Behind(Version),
    Offline(String),
}

/// This binary, as cargo installed it.
pub struct Installation {
    pub binary: PathBuf,
    record: Record,
}

impl Installation {
    pub fn find() -> Result<Self> {
        let binary = std::env::current_exe()?.canonicalize()?;
        let record = Record::of(&binary)?.with_context(|| {
            format!(
                "cargo has no record of installing {}, so its source is unknown; replace it the way you got it, \
                 or with `cargo install --locked --git URL`, then run `anti-hall install`",
                binary.display()
            )
        })?;
        Ok(Self { binary, record })
    }

    pub fn check(&self, env: &Env) -> Result<Standing> {
        let installed = own_version();
        Ok(match self.record.source()?.offer(env, &self.binary, &installed)? {
            Offer::Unreachable(cause) => Standing::Offline(excerpt(&cause, 300)),
            Offer::Found { version, has_changed } => match version.cmp(&installed) {
                Ordering::Greater => Standing::Behind(version),
                Ordering::Equal if has_changed => Standing::Behind(version),
                _ => Standing::Current(version),
            },
        })
    }

    /// Builds, tests and swaps in the source's binary, and returns its version. Any failure keeps this one.
    pub fn upgrade(&self, env: &Env, shows_progress: bool) -> Result<String> {
        // Beside `bin/`, so that the swap is one rename. What an interrupted update left there goes first.
        let stage = self.record.root.join(".anti-hall-update");
        let _lock = Lock::acquire(&stage, Duration::ZERO)?;
        fs::remove_dir_all(&stage).ok();
        let outcome = self.build(env, &stage, shows_progress).and_then(|()| self.swap(&stage));
        fs::remove_dir_all(&stage).ok();
        outcome
    }

    fn build(&self, env: &Env, stage: &Path, shows_progress: bool) -> Result<()> {
        let mut command = cargo(env)?;
        command.args(["install", "--locked", NAME, "--root"]).arg(stage);
        command.args(self.record.source()?.options()).args(self.record.build_options());
        // Cargo would otherwise build inside a path source, or in a shared target or build directory take an older
        // commit's build of the same version for this one's.
        command.arg("--target-dir").arg(stage.join("target"));
        command.env("CARGO_BUILD_BUILD_DIR", stage.join("target"));
        // Cargo advises adding the stage to PATH unless it is there.
        let path = env.path("PATH").into_iter().flat_map(std::env::split_paths).chain([stage.join("bin")]);
        command.env("PATH", std::env::join_paths(path)?);
        if shows_progress {
            // Someone is watching and can interrupt it, which a deadline's process group would prevent.
            ensure!(command.stdout(Stdio::null()).status()?.success(), "the newer version does not build");
        } else {
            let output = process::run(command.arg("--quiet"), b"", Duration::from_hours(2))?;
            ensure!(
                output.status.success(),
                "the newer version does not build: {}",
                last_words(&output.stderr)
            );
        }
        Ok(())
    }

    fn swap(&self, stage: &Path) -> Result<String> {
        let new = record::binary_in(stage);
        let record = Record::of(&new)?.context("cargo kept no record of the build")?;
        trial::self_tests(&new)?;
        trial::as_hook(&new, stage)?;
        fs::File::open(&new)?.sync_all()?;
        fs::rename(&new, &self.binary)
            .with_context(|| format!("cannot replace {}", self.binary.display()))?;
        // The update has happened. With a stale record, the next one only builds once more than it needs to.
        self.record.replace_with(&record).ok();
        Ok(record.version().to_owned())
    }
}

/// Run from `/`, so that no project's toolchain file or cargo settings apply.
fn cargo(env: &Env) -> Result<Command> {
    let program =
        env.which("cargo").context("cargo is not on PATH; install Rust, or add its `bin` folder")?;
    let mut command = Command::new(program);
    command.current_dir("/");
    Ok(command)
}

/// The end of a program's complaints, from its first error on.
fn last_words(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    excerpt(&text[text.find("error").unwrap_or(0)..], 500)
}

/// The sections of this build's changelog that are newer than `old`.
pub fn changes_since(old: &Version) -> String {
    newer_sections(CHANGELOG, old)
}

fn newer_sections(changelog: &str, old: &Version) -> String {
    let is_newer = |section: &&str| {
        let title = section.split_whitespace().next().unwrap_or_default().trim_matches(['[', ']', 'v']);
        title.parse().is_ok_and(|version: Version| version > *old)
    };
    let sections: Vec<_> =
        changelog.split("\n## ").filter(is_newer).map(|it| format!("## {}", it.trim())).collect();
    sections.join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newer_sections_are_shown() {
        let changelog = "# Log\n\n## 0.10.0 (June)\n\nb\n### Fixed\nc\n\n## 0.9.1\n\na\n\n## 0.9.0\n\nold\n";
        let shown = newer_sections(changelog, &Version::new(0, 9, 0));
        assert_eq!(shown, "## 0.10.0 (June)\n\nb\n### Fixed\nc\n\n## 0.9.1\n\na");
    }
}
