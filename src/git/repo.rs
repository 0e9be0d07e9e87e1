//! Finding the repository around a path, without starting a process.

use std::path::{Path, PathBuf};

use crate::os::{files, paths};

/// One working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    pub root: PathBuf,
    /// This working tree's own git directory.
    pub git_dir: PathBuf,
}

impl Repo {
    /// The innermost working tree that holds `path`, which need not exist.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The working tree whose top is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = if dot_git.metadata().ok()?.is_dir() {
            dot_git
        } else {
            paths::join(root, files::read_text(&dot_git).ok()??.strip_prefix("gitdir:")?.trim())
        };
        Some(Self { root: root.to_owned(), git_dir })
    }

    /// Whether a merge, rebase, cherry-pick or revert is waiting to be finished.
    pub fn is_mid_operation(&self) -> bool {
        let marks = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
        marks.iter().any(|mark| self.git_dir.join(mark).exists())
    }
}
