//! Facts on which work is kept or given up. Here git's failure is an error, and never reads as "none".

use std::path::PathBuf;

use anyhow::Result;

use super::Git;

const GITLINK_MODE: &str = "160000";
const ORIGIN: &str = "refs/remotes/origin/";

/// How a path differs between two commits. A rename is a deletion and an addition.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    pub is_deleted: bool,
    /// It is or was a submodule.
    pub is_gitlink: bool,
}

/// The full name of `origin`'s branch, which no local branch or tag can pass for.
pub fn remote_ref(branch: &str) -> String {
    format!("{ORIGIN}{branch}")
}

impl Git<'_> {
    /// What git prints, without its last newline.
    pub(super) fn read(&self, args: &[&str]) -> Result<String> {
        Ok(self.answer(args, "")?.trim_end_matches('\n').to_owned())
    }

    /// The id of the commit that `revision` names, if it names one.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.read(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    /// `None` if git cannot tell.
    pub fn is_ancestor(&self, earlier: &str, later: &str) -> Option<bool> {
        let output =
            self.run(&["merge-base", "--is-ancestor", "--end-of-options", earlier, later], "").ok()?;
        output.status.code().filter(|&code| code < 2).map(|code| code == 0)
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.read(&["merge-base", "--end-of-options", one, other]).ok()
    }

    /// The branch that `origin/HEAD` names.
    pub fn default_branch(&self) -> Option<String> {
        let target = self.read(&["symbolic-ref", &remote_ref("HEAD")]).ok()?;
        target.strip_prefix(ORIGIN).map(str::to_owned)
    }

    /// Whether a branch of `origin` holds `commit`, as last fetched or pushed.
    pub fn is_pushed(&self, commit: &str) -> Result<bool> {
        Ok(!self.read(&["for-each-ref", "--count=1", "--contains", commit, ORIGIN])?.is_empty())
    }

    /// Whether nothing is changed or untracked, whatever the user's settings hide.
    pub fn is_clean(&self) -> Result<bool> {
        Ok(self
            .read(&["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"])?
            .is_empty())
    }

    pub fn has_tracked_changes(&self) -> Result<bool> {
        Ok(!self.read(&["status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    pub fn changed_paths(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let args = [
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            "--end-of-options",
            from,
            to,
        ];
        let listing = self.read(&args)?;
        let fields: Vec<_> = listing.split('\0').collect();
        let change = |entry: &[&str]| Change {
            path: entry[1].to_owned(),
            is_deleted: entry[0].ends_with('D'),
            is_gitlink: entry[0].trim_start_matches(':').split(' ').take(2).any(|mode| mode == GITLINK_MODE),
        };
        Ok(fields.chunks_exact(2).map(change).collect())
    }

    /// The files of this branch's own commits since `start`, without those that it merged or was rebased on.
    pub fn files_committed_since(&self, start: &str) -> Result<Vec<String>> {
        let own = ["log", "--first-parent", "--no-merges", "--no-renames", "--name-only", "-z", "--format="];
        let range = ["--ignore-missing", "HEAD", "--not", start, &remote_ref("HEAD"), "--"];
        Ok(self.read(&[&own[..], &range].concat())?.split('\0').map(str::to_owned).collect())
    }

    /// Each worktree of the repository, with its branch.
    pub fn worktrees(&self) -> Result<Vec<(PathBuf, Option<String>)>> {
        let entry = |entry: &str| {
            let field =
                |name: &str| entry.split('\0').find_map(|line| line.strip_prefix(name)).map(str::to_owned);
            Some((field("worktree ")?.into(), field("branch refs/heads/")))
        };
        Ok(self.read(&["worktree", "list", "--porcelain", "-z"])?.split("\0\0").filter_map(entry).collect())
    }

    /// The worktree in which `branch` is checked out.
    pub fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        Ok(self
            .worktrees()?
            .into_iter()
            .find(|(_, own)| own.as_deref() == Some(branch))
            .map(|(root, _)| root))
    }

    /// The path of each submodule at `revision`, and the commit that it is pinned to.
    pub fn pinned_submodules(&self, revision: &str) -> Result<Vec<(String, String)>> {
        let pin = |entry: &str| {
            let (commit, path) =
                entry.strip_prefix(GITLINK_MODE)?.strip_prefix(" commit ")?.split_once('\t')?;
            Some((path.to_owned(), commit.to_owned()))
        };
        Ok(self
            .read(&["ls-tree", "-rdz", "--end-of-options", revision])?
            .split('\0')
            .filter_map(pin)
            .collect())
    }
}
