//! The project that a session works in, and our folder there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::git::Repo;
use crate::os::Env;

/// Our folder never dirties the tree, but the allow files in it are the project's to commit.
const IGNORED: &str = "*\n!command-allow.json\n!edit-allow.json\n";

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// The working tree around `cwd`, or for a submodule its superproject's. A home directory under git is no
    /// project, so there, as outside git, it is `cwd` itself.
    pub fn around(cwd: &Path, env: &Env) -> Self {
        let superproject = |repo: &Repo| {
            let outer = Repo::around(repo.root.parent()?)?;
            repo.git_dir.starts_with(outer.git_dir.join("modules")).then_some(outer)
        };
        let outermost = std::iter::successors(Repo::around(cwd), superproject).last();
        let root = outermost.map(|repo| repo.root).filter(|root| *root != env.home);
        Self { root: root.unwrap_or_else(|| cwd.to_owned()) }
    }

    pub fn dir(&self) -> PathBuf {
        self.root.join(".anti-hall")
    }

    /// Makes our folder if it is missing. One that exists is left as the user has it.
    pub fn create_dir(&self) -> Result<PathBuf> {
        let dir = self.dir();
        match fs::create_dir(&dir) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
            made => made.and_then(|()| fs::write(dir.join(".gitignore"), IGNORED)),
        }
        .with_context(|| format!("cannot create {}", dir.display()))?;
        Ok(dir)
    }
}
