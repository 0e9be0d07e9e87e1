//! Where cargo took this binary from, and what is there now.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use semver::Version;
use toml_edit::DocumentMut;

use super::{NAME, cargo, last_words};
use crate::git::Remote;
use crate::os::{Env, files, process};

const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";

#[derive(Debug, PartialEq, Eq)]
pub enum Source {
    /// `pin` is `branch`, `tag` or `rev`, with its value.
    Git {
        url: String,
        pin: Option<(String, String)>,
        commit: String,
    },
    Path(PathBuf),
    /// Its index, or `None` for crates.io.
    Registry(Option<String>),
}

pub enum Offer {
    /// `has_changed` is set if the code is not what was installed, whatever its version says.
    Found {
        version: Version,
        has_changed: bool,
    },
    Unreachable(String),
}

impl Source {
    /// From the part of cargo's package id that is in brackets.
    pub fn parse(id: &str) -> Option<Self> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some(match id.split_once('+')? {
            ("git", rest) => {
                let (address, commit) = rest.rsplit_once('#')?;
                let (url, query) = address.split_once('?').unwrap_or((address, ""));
                let pin = query.split_once('=').map(|(kind, name)| (kind.to_owned(), decoded(name)));
                Self::Git { url: url.to_owned(), pin, commit: commit.to_owned() }
            }
            ("path", url) => Self::Path(decoded(url.strip_prefix("file://")?).into()),
            ("registry", index) => Self::Registry((index != CRATES_IO).then(|| index.to_owned())),
            ("sparse", _) => Self::Registry(Some(id.to_owned())),
            _ => return None,
        })
    }

    /// How `cargo install` is told of it.
    pub fn options(&self) -> Vec<String> {
        match self {
            Self::Git { url, pin, .. } => {
                let pin = pin.iter().map(|(kind, name)| format!("--{kind}={name}"));
                [format!("--git={url}")].into_iter().chain(pin).collect()
            }
            Self::Path(dir) => vec![format!("--path={}", dir.display())],
            Self::Registry(index) => index.iter().map(|index| format!("--index={index}")).collect(),
        }
    }

    pub fn offer(&self, env: &Env, binary: &Path, installed: &Version) -> Result<Offer> {
        match self {
            Self::Git { url, pin, commit } => {
                let reference = match pin.as_ref().map(|(kind, name)| (kind.as_str(), name)) {
                    None => "HEAD".to_owned(),
                    Some(("branch", name)) => format!("refs/heads/{name}"),
                    Some(("tag", name)) => format!("refs/tags/{name}"),
                    Some(_) => return Ok(Offer::Found { version: installed.clone(), has_changed: false }),
                };
                at_remote(&Remote { url, reference: &reference }, commit, installed)
            }
            Self::Path(dir) => in_folder(dir, binary),
            Self::Registry(index) => in_registry(env, index.as_deref()),
        }
    }
}

fn at_remote(remote: &Remote, commit: &str, installed: &Version) -> Result<Offer> {
    let manifest = match remote.tip() {
        Ok(None) => {
            bail!("the source no longer has {}; install again with `cargo install`", remote.reference)
        }
        Ok(Some(tip)) if tip == commit => {
            return Ok(Offer::Found { version: installed.clone(), has_changed: false });
        }
        Ok(Some(_)) => remote.file("Cargo.toml"),
        Err(error) => Err(error),
    };
    Ok(match manifest {
        // Where the package is not at the top, the build will tell its version.
        Ok(manifest) => {
            let version = manifest.as_deref().and_then(version_in).unwrap_or_else(|| installed.clone());
            Offer::Found { version, has_changed: true }
        }
        Err(error) => Offer::Unreachable(format!("{error:#}")),
    })
}

fn in_folder(dir: &Path, binary: &Path) -> Result<Offer> {
    let version = files::read_text(&dir.join("Cargo.toml"))?.as_deref().and_then(version_in);
    let version = version.with_context(|| {
        format!("{} no longer holds {NAME}; install again with `cargo install`", dir.display())
    })?;
    let sources = ignore::WalkBuilder::new(dir).filter_entry(|entry| entry.file_name() != "target").build();
    let built_at = files::modified(binary);
    let has_changed =
        sources.flatten().any(|it| it.path().is_file() && files::modified(it.path()) > built_at);
    Ok(Offer::Found { version, has_changed })
}

fn in_registry(env: &Env, index: Option<&str>) -> Result<Offer> {
    let place = index.map_or("--registry=crates-io".to_owned(), |index| format!("--index={index}"));
    let mut command = cargo(env)?;
    let output = match process::run(
        command.args(["info", "--color=never", NAME, &place]),
        b"",
        Duration::from_mins(2),
    ) {
        Ok(output) => output,
        Err(error) => return Ok(Offer::Unreachable(error.to_string())),
    };
    let said = last_words(&output.stderr);
    ensure!(!said.contains("could not find"), "the registry no longer has {NAME}: {said}");
    let text = String::from_utf8_lossy(&output.stdout);
    let version =
        text.lines().find_map(|line| line.strip_prefix("version: ")?.split(' ').next()?.parse().ok());
    Ok(version.map_or(Offer::Unreachable(said), |version| Offer::Found { version, has_changed: false }))
}

fn version_in(manifest: &str) -> Option<Version> {
    let manifest: DocumentMut = manifest.trim_start_matches('\u{feff}').parse().ok()?;
    let package = manifest.get("package")?;
    package.get("name")?.as_str().filter(|name| *name == NAME)?;
    package.get("version")?.as_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_source_is_given_back_to_cargo_as_it_was_recorded() {
        let options = |id: &str| Source::parse(id).unwrap().options().join(" ");
        assert_eq!(options("git+ssh://git@host/a.git#abc"), "--git=ssh://git@host/a.git");
        assert_eq!(options("git+https://host/a?branch=v%2F1#abc"), "--git=https://host/a --branch=v/1");
        assert_eq!(options("path+file:///my%20src/a"), "--path=/my src/a");
        assert_eq!(options(&format!("registry+{CRATES_IO}")), "");
        assert_eq!(options("sparse+https://host/index/"), "--index=sparse+https://host/index/");
        assert_eq!(Source::parse("directory+file:///vendor"), None);
    }
}
