//! Finding the repository around a path, without starting a process.

use std::path::{Path, PathBuf};

use super::Git;
use crate::os::{Env, files, paths};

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

    /// A way to ask about it, from the top of its working tree.
    pub fn git<'e>(&self, env: &'e Env) -> Git<'e> {
        if Self::at(&self.root).as_ref() == Some(self) {
            Git::new(env, &self.root)
        } else {
            Git::of(env, self)
        }
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        paths::join(&self.git_dir, first_line(&self.git_dir.join("commondir")).unwrap_or_default())
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        branch_in(&self.git_dir.join("HEAD"))
    }

    /// What was checked out before each recent switch, the latest last.
    pub fn earlier_checkouts(&self) -> Vec<String> {
        let log = self.head_log(64 << 10);
        let moves =
            log.lines().filter_map(|line| line.split_once("\tcheckout: moving from ")?.1.split_once(' '));
        moves.map(|(from, _)| from.to_owned()).collect()
    }

    fn head_log(&self, bytes: u64) -> String {
        let log = files::read_tail(&self.git_dir.join("logs/HEAD"), bytes).unwrap_or_default();
        String::from_utf8_lossy(&log).into_owned()
    }

    /// The branches that any of its worktrees has checked out.
    pub fn checked_out_branches(&self) -> Vec<String> {
        let common = self.common_dir();
        let heads = files::matching(&common, "worktrees/*/HEAD").into_iter().chain([common.join("HEAD")]);
        heads.filter_map(|head| branch_in(&head)).collect()
    }

    /// Whether its own configuration could have a line that starts with `start`, and so is worth asking git about.
    pub fn may_configure(&self, start: &str) -> bool {
        let text = files::read_text(&self.common_dir().join("config")).ok().flatten().unwrap_or_default();
        let mut lines = text.lines().map(|line| line.trim_start().to_ascii_lowercase());
        lines.any(|line| line.starts_with(start) || line.starts_with("[include"))
    }

    /// Whether a branch, a tag or a remote's branch has this short name.
    pub fn has_ref(&self, name: &str) -> bool {
        let common = self.common_dir();
        let packed = files::read_text(&common.join("packed-refs")).ok().flatten().unwrap_or_default();
        let mut refs = ["heads", "tags", "remotes"].into_iter().map(|kind| format!("refs/{kind}/{name}"));
        refs.any(|it| common.join(&it).is_file() || packed.contains(&format!(" {it}\n")))
    }

    /// The revisions that uncommitted changes may well have come from: the stash, and what a reset just undid.
    pub fn recent_copies(&self) -> Vec<&'static str> {
        let log = self.head_log(1024);
        let last = log.lines().next_back().unwrap_or_default();
        let was_reset = last.contains("\treset: moving to ") && !last.ends_with(" HEAD");
        let has_stash = self.common_dir().join("logs/refs/stash").metadata().is_ok_and(|meta| meta.len() > 0);
        has_stash.then_some("refs/stash").into_iter().chain(was_reset.then_some("HEAD@{1}")).collect()
    }

    /// The linked worktree whose path ends in `name`, by which git also knows it.
    pub fn worktree_ending_in(&self, name: &str) -> Option<Self> {
        let links = files::matching(&self.common_dir(), "worktrees/*/gitdir");
        let mut roots = links
            .iter()
            .filter_map(|link| Some(paths::join(link.parent()?, first_line(link)?).parent()?.to_owned()));
        Self::at(&roots.find(|root| root.ends_with(name))?)
    }

    /// The submodules that are checked out.
    pub fn submodules(&self) -> Vec<Self> {
        let listing = files::read_text(&self.root.join(".gitmodules")).ok().flatten().unwrap_or_default();
        let settings =
            listing.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
        settings.filter_map(|(_, path)| Self::at(&paths::join(&self.root, path.trim()))).collect()
    }

    /// Whether a merge, rebase, cherry-pick or revert is waiting to be finished.
    pub fn is_mid_operation(&self) -> bool {
        ["merge", "cherry-pick", "revert", "rebase"].iter().any(|verb| self.is_in(verb))
    }

    /// Whether what `git VERB` began is waiting to be finished.
    pub fn is_in(&self, verb: &str) -> bool {
        let has = |mark| self.git_dir.join(mark).exists();
        match verb {
            "merge" => has("MERGE_HEAD"),
            "cherry-pick" => has("CHERRY_PICK_HEAD"),
            "revert" => has("REVERT_HEAD"),
            "rebase" => has("rebase-merge") || has("rebase-apply"),
            "am" => has("rebase-apply"),
            _ => false,
        }
    }
}

fn branch_in(head: &Path) -> Option<String> {
    Some(first_line(head)?.strip_prefix("ref: refs/heads/")?.to_owned())
}

fn first_line(file: &Path) -> Option<String> {
    Some(files::read_text(file).ok()??.lines().next()?.to_owned())
}
