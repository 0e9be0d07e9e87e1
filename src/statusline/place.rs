//! Where the session is: its project, its branch, and git's last word on the working tree.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::input::Input;
use crate::cache::{Probe, is_recent};
use crate::git::{Git, Repo, Summary};
use crate::os::{Env, files};

/// Counts this far past their life are from an earlier sitting, and would mislead.
const GRACE: Duration = Duration::from_mins(1);

pub static WORKING_TREE: Probe<WorkingTree> = Probe { name: "working-tree", ask, life };

#[derive(Default, Serialize, Deserialize)]
pub struct WorkingTree {
    user: Option<String>,
    summary: Option<Summary>,
    took: Duration,
}

fn ask(env: &Env, root: &str) -> WorkingTree {
    let Some(repo) = Repo::at(Path::new(root)) else { return WorkingTree::default() };
    // Git has to find the repository itself, so that it refuses one that another user owns.
    let (git, start) = (Git::new(env, &repo.root), Instant::now());
    let user = git.config(r"^user\.name$").ok().and_then(|mut names| names.pop()).map(|(_, name)| name);
    WorkingTree { user, summary: git.summary().ok().flatten(), took: start.elapsed() }
}

/// However large the repository, git works a twentieth of the time at most.
fn life(tree: &WorkingTree) -> Duration {
    tree.took.saturating_mul(20).max(Duration::from_secs(3))
}

/// The working tree around `cwd`. A home directory under git is not the project of everything in it.
pub fn repository(env: &Env, cwd: &Path) -> Option<Repo> {
    cwd.ancestors().take_while(|dir| *dir != env.home).find_map(Repo::at)
}

#[derive(Default)]
pub struct Place {
    pub root: PathBuf,
    /// The directory of the session, from `root`.
    pub inside: PathBuf,
    /// The name of a linked worktree.
    pub worktree: Option<String>,
    /// The branch, or the start of a detached commit's id.
    pub head: Option<String>,
    pub user: Option<String>,
    pub summary: Option<Summary>,
}

impl Place {
    pub fn of(env: &Env, input: &Input) -> Self {
        let cwd = &input.cwd;
        let repo = repository(env, cwd);
        let project = input.project.as_ref().filter(|project| cwd.starts_with(project));
        let root = repo.as_ref().map(|repo| &repo.root).or(project).unwrap_or(cwd);
        let inside = cwd.strip_prefix(root).map(Path::to_owned).unwrap_or_default();
        let place = Self { root: root.clone(), inside, ..Self::default() };
        match &repo {
            Some(repo) => place.under_git(env, repo),
            None => place,
        }
    }

    fn under_git(self, env: &Env, repo: &Repo) -> Self {
        let saved = WORKING_TREE.answer(env, &repo.root.to_string_lossy());
        let saved = saved.filter(|saved| is_recent(env, saved.at, life(&saved.value).saturating_add(GRACE)));
        let WorkingTree { user, summary, .. } = saved.map(|saved| saved.value).unwrap_or_default();
        let asked = summary.as_ref().and_then(|summary| summary.branch.clone());

        // `HEAD` is read afresh, so that a checkout shows at once.
        let text = files::read_tail(&repo.git_dir.join("HEAD"), 4096).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let (branch, commit) = match text.trim().strip_prefix("ref: refs/heads/") {
            // With the reftable format, that file is a placeholder.
            Some(".invalid") => (asked.clone(), None),
            Some(name) => (Some(name.to_owned()), None),
            None => (None, text.get(..7).map(str::to_owned)),
        };
        let is_linked = repo.git_dir.parent().is_some_and(|parent| parent.ends_with("worktrees"));
        let worktree = repo.root.file_name().filter(|_| is_linked).map(|name| name.to_string_lossy().into());
        Self { worktree, user, summary: summary.filter(|_| asked == branch), head: branch.or(commit), ..self }
    }
}
