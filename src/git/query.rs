//! Asking git. Nothing here changes a repository or reaches a remote.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Repo;
use crate::os::{Env, Millis, process};
use crate::text::is_one_of;

const PATIENCE: Duration = Duration::from_secs(10);

pub struct Git<'a> {
    pub(super) env: &'a Env,
    pub(super) dir: PathBuf,
    /// `--git-dir` and `--work-tree`, where a command names them.
    location: Vec<String>,
}

/// One line of `git status --porcelain`.
#[derive(Clone, Debug)]
pub struct StatusEntry {
    /// How the index differs from `HEAD`; `?` if untracked and `!` if ignored.
    pub index: char,
    /// How the file differs from the index.
    pub tree: char,
    /// From the top of the working tree.
    pub path: String,
}

/// A setting's value as git reads a boolean.
pub fn is_true(value: &str) -> bool {
    !value.is_empty() && !is_one_of(&value.to_ascii_lowercase(), "false no off 0")
}

impl<'a> Git<'a> {
    pub fn new(env: &'a Env, dir: &Path) -> Self {
        Self { env, dir: dir.to_owned(), location: Vec::new() }
    }

    /// Asks about `repo`, whatever `GIT_DIR` and its relatives say.
    pub fn of(env: &'a Env, repo: &Repo) -> Self {
        let named = [("--git-dir", &repo.git_dir), ("--work-tree", &repo.root)];
        let location = named.map(|(option, path)| format!("{option}={}", path.display()));
        Self::new(env, &repo.root).located(location.into())
    }

    pub(super) fn located(self, location: Vec<String>) -> Self {
        Self { location, ..self }
    }

    fn repo(&self) -> Option<Repo> {
        let around = Repo::around(&self.dir);
        let Some(git_dir) = self.location.iter().find_map(|it| it.strip_prefix("--git-dir=")) else {
            return around;
        };
        Some(Repo { root: around.map_or_else(|| self.dir.clone(), |it| it.root), git_dir: git_dir.into() })
    }

    /// What git prints, or `None` if it exits with an error. `Err` means that it gave no answer.
    pub(super) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.run(args, "")?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    /// What git prints for a question that must have an answer.
    pub(super) fn answer(&self, args: &[&str], input: &str) -> Result<String> {
        let output = self.run(args, input)?;
        ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Asks a question, which runs nothing of the project's.
    pub(super) fn run(&self, args: &[&str], input: &str) -> Result<Output> {
        let repo = self.repo();
        let env = self.env.outside(repo.as_ref().map_or(Path::new("/"), |repo| &repo.root));
        let mut git = Command::new(env.which("git").context("git is not installed")?);
        git.envs(env.path("PATH").map(|path| ("PATH", path)));
        git.args(self.without_filters(repo.as_ref(), args)?);
        let mut command = self.aimed(git, args);
        // A partial clone would otherwise fetch the objects that it lacks.
        command.env("GIT_NO_LAZY_FETCH", "1");
        process::run(&mut command, input.as_bytes(), self.env.patience(PATIENCE)).context("cannot ask git")
    }

    /// For a change, which gets the user's `PATH` and the repository's filters.
    pub(super) fn command(&self, args: &[&str]) -> Command {
        self.aimed(Command::new("git"), args)
    }

    fn aimed(&self, mut command: Command, args: &[&str]) -> Command {
        // A directory that the command is yet to make would belong to the repository above it.
        command.arg("-C").arg(self.dir.ancestors().find(|dir| dir.is_dir()).unwrap_or(Path::new("/")));
        command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]);
        command.args(["-c", "core.quotePath=false"]);
        command.args(&self.location).args(args).env("LC_ALL", "C").current_dir("/");
        command
    }

    /// The settings whose names match a regular expression, lowest priority first.
    pub fn config(&self, pattern: &str) -> Result<Vec<(String, String)>> {
        self.settings(&["config", "-z", "--get-regexp", pattern])
    }

    /// Those of them that the repository sets itself.
    pub(super) fn own_config(&self, pattern: &str) -> Result<Vec<(String, String)>> {
        self.settings(&["config", "--local", "--includes", "-z", "--get-regexp", pattern])
    }

    fn settings(&self, args: &[&str]) -> Result<Vec<(String, String)>> {
        let listing = self.ask(args)?.unwrap_or_default();
        let pairs = listing.split('\0').filter_map(|entry| entry.split_once('\n'));
        Ok(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    pub fn status(&self, options: &[&str], pathspecs: &[&str]) -> Result<Vec<StatusEntry>> {
        let args = [&["status", "--porcelain", "-z", "--no-renames"], options, &["--"], pathspecs].concat();
        let entry = |line: &str| {
            let mut codes = line.chars();
            Some(StatusEntry { index: codes.next()?, tree: codes.next()?, path: line.get(3..)?.to_owned() })
        };
        Ok(self.ask(&args)?.unwrap_or_default().split('\0').filter_map(entry).collect())
    }

    pub fn is_ignored(&self, path: &Path) -> Result<bool> {
        Ok(self.ask(&["check-ignore", "-q", "--", &path.to_string_lossy()])?.is_some())
    }

    /// The id of the commit at `HEAD`, and when it was made.
    pub fn head_commit(&self) -> Result<Option<(String, Millis)>> {
        let line = self.ask(&["log", "-1", "--format=%H %ct", "HEAD", "--"])?.unwrap_or_default();
        let parts = line.trim().split_once(' ');
        Ok(parts.and_then(|(id, seconds)| Some((id.to_owned(), seconds.parse::<Millis>().ok()? * 1000))))
    }

    /// When the last commit that changed `path` was made.
    pub fn last_commit_time(&self, path: &Path) -> Result<Option<Millis>> {
        let args = ["--literal-pathspecs", "log", "-1", "--format=%ct", "--", &path.to_string_lossy()];
        Ok(self.ask(&args)?.and_then(|seconds| Some(seconds.trim().parse::<Millis>().ok()? * 1000)))
    }

    /// The files in the index that match.
    pub fn tracked(&self, pathspecs: &[&str]) -> Result<Vec<String>> {
        let listing = self.ask(&[&["ls-files", "-z", "--"], pathspecs].concat())?.unwrap_or_default();
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The branch that is checked out. `None` if `HEAD` is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.ask(&["symbolic-ref", "-q", "HEAD"])?;
        Ok(name.and_then(|name| Some(name.trim_end().strip_prefix("refs/heads/")?.to_owned())))
    }

    /// Where `info/exclude` is, which the worktrees of a repository share.
    pub fn exclude_file(&self) -> Result<Option<PathBuf>> {
        let path = self.ask(&["rev-parse", "--git-path", "info/exclude"])?;
        Ok(path.map(|path| self.dir.join(path.trim_end_matches('\n'))))
    }

    pub fn has_revision(&self, name: &str) -> Result<bool> {
        Ok(self.ask(&["rev-parse", "-q", "--verify", "--end-of-options", name])?.is_some())
    }

    /// Whether one of `pathspecs` names no file of the index or of `revision`.
    pub fn lacks_any(&self, pathspecs: &[&str], revision: &str) -> Result<bool> {
        let options = ["ls-files", "--error-unmatch", &format!("--with-tree={revision}"), "--"];
        Ok(self.run(&[&options, pathspecs].concat(), "")?.status.code() == Some(1))
    }

    pub fn message_of(&self, revision: &str) -> Result<Option<String>> {
        self.ask(&["log", "-1", "--format=%B", "--end-of-options", revision, "--"])
    }

    /// The short ids and messages of the commits on `HEAD` that were made since `time`.
    pub fn commits_since(&self, time: Millis) -> Result<Vec<(String, String)>> {
        let since = format!("--max-age={}", time / 1000);
        let log = self.ask(&["log", "-z", "-n50", "--format=%h %B", &since])?.unwrap_or_default();
        let commits = log.split('\0').filter_map(|commit| commit.split_once(' '));
        Ok(commits.map(|(id, message)| (id.to_owned(), message.to_owned())).collect())
    }

    /// Whether the default branch of `remote`, as last fetched, holds the work of each of its `branches`. The local
    /// branches that are `arriving` count as part of it, where `None` is its local namesake.
    pub fn has_merged(&self, remote: &str, branches: &[&str], arriving: &[Option<&str>]) -> Result<bool> {
        let prefix = format!("refs/remotes/{remote}/");
        let refs = self.refs()?;
        let find = |prefix: &str, name: &str| {
            refs.iter().find(|it| it.0.strip_prefix(prefix) == Some(name)).map(|it| &*it.1)
        };
        let id = |branch: &str| find(&prefix, branch);
        let head = self.ask(&["symbolic-ref", "-q", &format!("{prefix}HEAD")])?.unwrap_or_default();
        let mut candidates = head.trim_end().strip_prefix(&prefix).into_iter().chain(["main", "master"]);
        let Some((default, tip)) = candidates.find_map(|name| Some((name, id(name)?))) else {
            return Ok(false);
        };
        let local = |name: &str| find("refs/heads/", name).or_else(|| find("refs/remotes/", name));
        let kept: Vec<_> =
            arriving.iter().filter_map(|name| local(name.unwrap_or(default))).chain([tip]).collect();
        let tip = |branch: &&str| id(branch).filter(|_| ![default, "HEAD"].contains(branch));
        let Some(tips) = branches.iter().map(tip).collect::<Option<Vec<_>>>() else { return Ok(false) };
        Ok(self.unmerged(&tips, &kept)?.is_empty())
    }
}
