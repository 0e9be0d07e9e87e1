//! A project's allow files, and the user's trust in them.
//!
//! A cloned repository must not authorise itself, so a file counts only while the user's home holds its hash.

mod commands;
mod paths;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

pub use paths::glob_matches;

use crate::os::json::{self, Object};
use crate::os::{self, Env, Lock, files};
use crate::text::excerpt;

const MAX_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Commands,
    Edits,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Commands, Self::Edits];

    fn stem(self) -> &'static str {
        match self {
            Self::Commands => "command-allow",
            Self::Edits => "edit-allow",
        }
    }

    /// Where the file is, from the project's root.
    pub fn file(self) -> String {
        format!(".anti-hall/{}.json", self.stem())
    }

    /// The verb that trusts it.
    pub fn verb(self) -> String {
        format!("trust-{}", self.stem())
    }

    /// A whole file, to show its shape.
    pub fn sample(self) -> &'static str {
        match self {
            Self::Commands => r#"{"patterns":["^make release$"]}"#,
            Self::Edits => r#"{"paths":["docs/**"]}"#,
        }
    }

    /// Why a pattern is ignored, if it is.
    pub fn objection(self, pattern: &str) -> Option<String> {
        match self {
            Self::Commands => commands::objection(pattern),
            Self::Edits => paths::objection(pattern).map(str::to_owned),
        }
    }

    fn trust_file(self, env: &Env) -> PathBuf {
        env.data_dir().join(format!("trusted-{}.json", self.stem()))
    }
}

pub struct AllowFile {
    pub kind: Kind,
    /// The project's real path.
    pub repo: PathBuf,
    pub sha256: String,
    pub patterns: Vec<String>,
}

#[derive(Deserialize)]
struct Content {
    patterns: Option<Vec<String>>,
    paths: Option<Vec<String>>,
}

impl AllowFile {
    /// The project's file of this kind, trusted or not.
    pub fn load(root: &Path, kind: Kind) -> Result<Option<Self>> {
        let path = root.join(kind.file());
        let name = path.display();
        match fs::symlink_metadata(&path) {
            Err(error) if files::is_absent(&error) => return Ok(None),
            _ => ensure!(
                !path.ancestors().take(2).any(Path::is_symlink),
                "{name} is reached through a symlink; make it a plain file in a plain directory"
            ),
        }
        // The hash and the patterns come from one read, so the file cannot change between them.
        let mut bytes = Vec::new();
        files::open_regular(&path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "{name} is larger than {} KB", MAX_BYTES >> 10);
        let shape = || format!("{name} should look like {}", kind.sample());
        let content: Content =
            serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
                .with_context(shape)?;
        let patterns = match kind {
            Kind::Commands => content.patterns,
            Kind::Edits => content.paths,
        };
        Ok(Some(Self {
            kind,
            repo: os::paths::real(root),
            sha256: hex::encode(Sha256::digest(&bytes)),
            patterns: patterns.with_context(shape)?,
        }))
    }

    /// The project's file, if the user has trusted it as it now is. Any error only loses its allowances.
    pub fn trusted(env: &Env, root: &Path, kind: Kind) -> Option<Self> {
        Self::load(root, kind).ok()?.filter(|file| file.is_trusted(env))
    }

    pub fn is_trusted(&self, env: &Env) -> bool {
        let trusted: Object = json::read(&self.kind.trust_file(env)).unwrap_or_default();
        trusted.get(&*self.repo.to_string_lossy()).is_some_and(|hash| *hash == *self.sha256)
    }

    pub fn trust(&self, env: &Env) -> Result<()> {
        let path = self.kind.trust_file(env);
        let _lock = Lock::acquire(&path, Duration::from_secs(2))?;
        let mut trusted: Object = json::read(&path).context("fix or remove the list of trusted files")?;
        trusted.insert(self.repo.to_string_lossy().into_owned(), self.sha256.clone().into());
        files::replace(&path, json::pretty(&trusted).as_bytes())
    }

    /// The pattern that allows `subject`: a whole command, or a path from the project's root.
    pub fn pattern_for(&self, subject: &str) -> Option<&str> {
        let allows = match self.kind {
            Kind::Commands => commands::allows,
            Kind::Edits => paths::allows,
        };
        self.patterns.iter().map(String::as_str).find(|pattern| allows(pattern, subject))
    }
}

/// What keeps a project's allow files, or patterns in them, from taking effect. One line each, for doctor.
pub fn problems(env: &Env, root: &Path) -> Vec<String> {
    let mut problems = Vec::new();
    for kind in Kind::ALL {
        let name = kind.file();
        match AllowFile::load(root, kind) {
            Ok(None) => {}
            Ok(Some(file)) => {
                if !file.is_trusted(env) {
                    problems
                        .push(format!("{name} is not trusted as it now is; run `anti-hall {}`", kind.verb()));
                }
                problems.extend(file.patterns.iter().filter_map(|pattern| {
                    let reason = kind.objection(pattern)?;
                    Some(format!("{name}: `{}` is ignored: {reason}", excerpt(pattern, 80)))
                }));
            }
            Err(error) => problems.push(excerpt(&format!("{error:#}"), 400)),
        }
    }
    problems
}
