//! What one build of `hivecontrol` can do. It is asked once, and the answer is kept until the file changes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::{Hivecontrol, Reply};
use crate::devswarm::{self, app, refuse};
use crate::os::{Env, Millis, files, json};
use crate::text::is_one_of;

const FORMAT: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(8);
/// Every verb that we call.
const VERBS: &str = "list info create update-title check-merge merge-into-source archive delete message-count read-messages monitor";
const ARCHIVE_SINCE: Version = Version::new(2, 5, 3);
const HISTORY_SINCE: Version = Version::new(2, 5, 7);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Capabilities {
    version: Option<String>,
    verbs: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Probe {
    version: u32,
    /// The program's path, modification time and size.
    binary: (PathBuf, Millis, u64),
    found: Capabilities,
}

fn cache(env: &Env) -> PathBuf {
    devswarm::dir(env).join("hivecontrol.json")
}

/// Where the program last answered from, for a scheduled job whose `PATH` lacks it.
pub(super) fn last_path(env: &Env) -> Option<PathBuf> {
    json::read::<Probe>(&cache(env)).ok().map(|probe| probe.binary.0)
}

/// The first `x.y.z` in `text`.
pub fn first_version(text: &str) -> Option<Version> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut numbers = word.split('.').map(str::parse);
        Some(Version::new(numbers.next()?.ok()?, numbers.next()?.ok()?, numbers.next()?.ok()?))
    })
}

fn listed_verbs(help: &str) -> Vec<String> {
    let section = help.lines().skip_while(|line| line.trim() != "Commands:").skip(1);
    let entries = section.take_while(|line| line.is_empty() || line.starts_with(' '));
    let verbs = entries.filter_map(|line| line.strip_prefix("  ")?.split([' ', '|']).next());
    verbs.filter(|verb| !verb.is_empty()).map(str::to_owned).collect()
}

impl Capabilities {
    pub fn version(&self) -> Option<Version> {
        first_version(self.version.as_ref()?)
    }

    pub fn supports(&self, verb: &str) -> bool {
        let is_new_enough =
            !is_one_of(verb, "archive delete") || self.version().is_none_or(|it| it >= ARCHIVE_SINCE);
        is_one_of(verb, VERBS) && is_new_enough && self.verbs.iter().any(|listed| listed == verb)
    }

    /// Whether `read-messages` returns history, and consumes nothing.
    pub fn keeps_history(&self) -> bool {
        self.version().is_some_and(|version| version >= HISTORY_SINCE)
    }

    /// The verbs that we would call and that this build lacks.
    pub fn missing(&self) -> Vec<&'static str> {
        VERBS.split(' ').filter(|verb| !self.supports(verb)).collect()
    }

    pub fn require(&self, verb: &str) -> Result<()> {
        if !self.supports(verb) {
            refuse!("hivecontrol-unsupported", "this hivecontrol has no `workspace {verb}`; update DevSwarm");
        }
        Ok(())
    }
}

impl Hivecontrol<'_> {
    pub fn capabilities(&self) -> Result<Capabilities> {
        let meta = fs::metadata(&self.path).map_err(|error| self.failure(&error))?;
        let binary = (self.path.clone(), devswarm::modified_at(&meta), meta.len());
        let last: Probe = json::read(&cache(self.env)).unwrap_or_default();
        if last.version == FORMAT && last.binary == binary {
            return Ok(last.found);
        }
        let ask = |args: &[&str]| {
            let reply = Reply::of(&self.finish(Command::new(&self.path).args(args), PATIENCE)?).success()?;
            anyhow::Ok(
                anstream::adapter::strip_str(&format!("{}\n{}", reply.stdout, reply.stderr)).to_string(),
            )
        };
        let verbs = listed_verbs(&ask(&["workspace", "--help"])?);
        let version =
            ask(&["--version"]).ok().and_then(|text| first_version(&text)).or_else(|| app::version(self.env));
        let found = Capabilities { version: version.map(|it| it.to_string()), verbs };
        // A program that listed nothing may only have been starting, so it is asked again next time.
        if last.version <= FORMAT && !found.verbs.is_empty() && !self.env.is_read_only {
            let probe = Probe { version: FORMAT, binary, found: found.clone() };
            files::replace(&cache(self.env), &serde_json::to_vec(&probe)?).ok();
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verb_needs_the_listing_and_the_version() {
        let help = "Usage: x\n\nCommands:\n  list [scope]  Lists\n                delete, wrapped\n  archive [id]\n  search\nMore:\n  monitor\n";
        let at = |version: Option<&str>| Capabilities {
            version: version.map(Into::into),
            verbs: listed_verbs(help),
        };
        assert_eq!(at(None).verbs, ["list", "archive", "search"]);
        assert!(at(None).supports("archive") && at(Some("v2.10.0\napp 1.0.0")).supports("archive"));
        assert!(!at(Some("2.5.2")).supports("archive") && !at(None).supports("search"));
    }
}
