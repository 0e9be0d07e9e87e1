//! What cargo wrote down when it installed this binary.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item};

use super::{NAME, Source};
use crate::os::files;
use crate::os::json::{self, Object};

/// Cargo keeps both: the first is the list, and the second adds how each package was built.
const LIST: &str = ".crates.toml";
const DETAILS: &str = ".crates2.json";

pub struct Record {
    /// Cargo's install root, which has the binary in `bin/`.
    pub root: PathBuf,
    /// `NAME VERSION (SOURCE)`.
    id: String,
}

fn list(root: &Path) -> Result<DocumentMut> {
    let path = root.join(LIST);
    let text = files::read_text(&path)?.unwrap_or_default();
    text.parse().with_context(|| format!("{} is not valid", path.display()))
}

impl Record {
    /// `None` if cargo did not install `binary` where it is.
    pub fn of(binary: &Path) -> Result<Option<Self>> {
        let root = binary.ancestors().nth(2).filter(|root| binary_in(root) == binary);
        let Some(root) = root else { return Ok(None) };
        let list = list(root)?;
        let mut ids = list.get("v1").and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter());
        let ours = ids.find(|(id, _)| id.split(' ').next() == Some(NAME));
        Ok(ours.map(|(id, _)| Self { root: root.to_owned(), id: id.to_owned() }))
    }

    pub fn version(&self) -> &str {
        self.id.split(' ').nth(1).unwrap_or_default()
    }

    pub fn source(&self) -> Result<Source> {
        let text = self.id.split_once(" (").and_then(|(_, rest)| rest.strip_suffix(')'));
        text.and_then(Source::parse)
            .with_context(|| format!("cargo's record names no known source: {}", self.id))
    }

    /// The options that build it as it was built before.
    pub fn build_options(&self) -> Vec<String> {
        let details: serde_json::Value = json::read(&self.root.join(DETAILS)).unwrap_or_default();
        let field = |name: &str| details["installs"][&self.id][name].as_str();
        let is_host =
            |target: &&str| field("rustc").is_none_or(|it| it.contains(&format!("host: {target}\n")));
        let profile =
            field("profile").map(|it| format!("--profile={}", if it == "debug" { "dev" } else { it }));
        let target = field("target").filter(|it| !is_host(it)).map(|it| format!("--target={it}"));
        profile.into_iter().chain(target).collect()
    }

    /// Puts the entry of a build in another root in place of this one, and keeps those of other packages.
    pub fn replace_with(&self, new: &Self) -> Result<()> {
        let mut packages = list(&self.root)?;
        let table = packages["v1"].as_table_like_mut().context("cargo's record has changed")?;
        let binaries = table.remove(&self.id).context("cargo's record has changed")?;
        table.insert(&new.id, binaries);
        files::replace_users(&self.root.join(LIST), packages.to_string().as_bytes())?;

        let mut details: Object = json::read(&self.root.join(DETAILS))?;
        let installs = json::child(&mut details, "installs");
        installs.shift_remove(&self.id);
        installs.append(json::child(&mut json::read(&new.root.join(DETAILS))?, "installs"));
        files::replace_users(&self.root.join(DETAILS), &serde_json::to_vec(&details)?)
    }
}

pub fn binary_in(root: &Path) -> PathBuf {
    root.join("bin").join(NAME)
}
