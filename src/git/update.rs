//! The only changes that we make to a repository. Each adds or moves forward, so none can lose work.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Git, remote_ref};
use crate::os::process;
use crate::text::excerpt;

const PATIENCE: Duration = Duration::from_mins(2);
/// Someone is waiting for a fetch, and can go on without it.
const FETCH_PATIENCE: Duration = Duration::from_secs(30);

impl Git<'_> {
    /// Runs a command that must succeed. There is no terminal at which to ask for a password.
    fn finish(&self, command: &mut Command, patience: Duration) -> Result<String> {
        let output = process::run(command.env("GIT_TERMINAL_PROMPT", "0"), b"", self.env.patience(patience))?;
        ensure!(
            output.status.success(),
            "git says: {}",
            excerpt(&String::from_utf8_lossy(&output.stderr), 300)
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    /// Fetches from `origin` what `wanted` names or, without it, what is configured.
    pub fn fetch(&self, wanted: Option<&str>) -> Result<()> {
        let mut command =
            self.command(&["fetch", "--quiet", "--no-recurse-submodules", "--end-of-options", "origin"]);
        self.finish(command.args(wanted), FETCH_PATIENCE).map(drop)
    }

    pub fn fetch_branch(&self, branch: &str) -> Result<()> {
        self.fetch(Some(&format!("+refs/heads/{branch}:{}", remote_ref(branch))))
    }

    /// Moves `branch`, which is checked out here, forward to `origin`'s.
    pub fn fast_forward_checkout(&self, branch: &str) -> Result<()> {
        let args =
            ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", &remote_ref(branch)];
        self.finish(&mut self.command(&args), PATIENCE).map(drop)
    }

    /// The same for a branch that is checked out nowhere. Git refuses if it is after all.
    pub fn fast_forward_branch(&self, branch: &str) -> Result<()> {
        let wanted = format!("{}:refs/heads/{branch}", remote_ref(branch));
        self.read(&["fetch", "--quiet", "--no-recurse-submodules", ".", &wanted]).map(drop)
    }

    /// Commits everything that is neither ignored nor `left_out` to a new branch and pushes it. A private index
    /// leaves the worktree's files, index and branch as they are.
    pub fn park(&self, branch: &str, message: &str, left_out: &[String]) -> Result<()> {
        let head = self.commit("HEAD").context("the worktree has no commit")?;
        let own = self.read(&["rev-parse", "--path-format=absolute", "--git-path", "index"])?;
        let private = tempfile::NamedTempFile::new_in(std::path::Path::new(&own).with_file_name(""))?;
        fs::copy(&own, private.path()).with_context(|| format!("cannot copy {own}"))?;
        // Git goes by the index's time to see which files it must read again.
        private.as_file().set_modified(fs::metadata(&own)?.modified()?)?;
        let indexed =
            |args: &[&str]| self.finish(self.command(args).env("GIT_INDEX_FILE", private.path()), PATIENCE);
        let exclusions: Vec<_> = left_out.iter().map(|path| format!(":(exclude,literal){path}")).collect();
        let mut add = vec!["add", "--all", "--", "."];
        add.extend(exclusions.iter().map(String::as_str));
        indexed(&add)?;
        let tree = indexed(&["write-tree"])?;
        let is_committed = self.read(&["rev-parse", &format!("{head}^{{tree}}")])? == tree;
        let commit =
            if is_committed { head } else { self.read(&["commit-tree", &tree, "-p", &head, "-m", message])? };
        self.read(&["branch", "--end-of-options", branch, &commit])?;
        self.finish(
            &mut self.command(&["push", "--quiet", "origin", &format!("refs/heads/{branch}")]),
            PATIENCE,
        )
        .map(drop)
    }
}
