//! The bookkeeping of a deadly loop: the commit under review, each round's verdict, and the record of a GO.

pub mod findings;
pub mod log;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::git::Repo;
use crate::os::Env;
use crate::project::Project;
use crate::text::{excerpt, list};

/// Git's own shortest abbreviation.
const MIN_ID: usize = 7;

/// What is checked out.
#[derive(Serialize)]
pub struct Target {
    #[serde(skip)]
    pub repo: Repo,
    /// `None` if `HEAD` is detached.
    pub branch: Option<String>,
    pub sha: String,
    /// The tracked files that differ from the commit.
    #[serde(skip)]
    changed: Vec<String>,
}

impl Target {
    pub fn at(dir: &Path, env: &Env) -> Result<Self> {
        // A home directory under git is no project.
        let project = Project::around(dir, env);
        let repo = Repo::around(dir).filter(|repo| repo.root.starts_with(&project.root));
        let repo = repo.context("this is not a git repository, so there is no commit to review")?;
        let git = repo.git(env);
        let (sha, _) = git.head_commit()?.context("there is no commit yet; commit the work first")?;
        let changed = git.status(&["--untracked-files=no"], &[])?;
        let changed = changed.iter().map(|entry| excerpt(&entry.path, 120)).collect();
        Ok(Self { branch: git.current_branch()?, sha, changed, repo })
    }

    pub fn is(&self, id: &str) -> bool {
        id.trim().len() >= MIN_ID && self.sha.starts_with(&id.trim().to_lowercase())
    }

    pub fn branch_name(&self) -> &str {
        self.branch.as_deref().unwrap_or("HEAD")
    }

    /// The seats read the files, so those must be what the commit holds.
    pub fn ensure_clean(&self) -> Result<()> {
        ensure!(self.changed.is_empty(), "not committed: {}; commit first", list(&self.changed, 5));
        Ok(())
    }

    pub fn verify(&self, id: &str, branch: Option<&str>) -> Result<()> {
        ensure!(id.trim().len() >= MIN_ID, "give at least {MIN_ID} characters of the commit's id");
        ensure!(self.is(id), "HEAD is {}, not {}; stop and report that", self.sha, excerpt(id, 64));
        let wanted = branch.unwrap_or(self.branch_name());
        ensure!(
            wanted == self.branch_name(),
            "the branch is {}, not {}; stop and report that",
            self.branch_name(),
            excerpt(wanted, 120)
        );
        ensure!(
            self.changed.is_empty(),
            "changed since that commit: {}; stop and report that",
            list(&self.changed, 5)
        );
        Ok(())
    }
}
