//! Making sure that a new workspace starts from what is on the remote.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::Request;
use crate::cache::{Slot, is_recent};
use crate::devswarm::{Mesh, Refusal};
use crate::git::remote_ref;
use crate::settings::keys;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Freshness {
    /// The check is off, or the source is not known to be the default branch.
    Skipped,
    Offline,
    UpToDate,
    FastForwarded,
    Behind,
}

#[derive(Debug, Serialize)]
pub struct SourceCheck {
    pub source: Option<String>,
    pub status: Freshness,
}

impl Mesh<'_> {
    pub(super) fn freshen_source(
        &self,
        request: &Request,
        warnings: &mut Vec<String>,
    ) -> Result<SourceCheck> {
        let git = self.git();
        let source = request.source.clone().or_else(|| git.current_branch().ok()?);
        let default = self.settings.get(&keys::SPAWN_FROM_ORIGIN).then(|| git.default_branch()).flatten();
        let Some(branch) = default.filter(|default| source.as_ref() == Some(default)) else {
            return Ok(SourceCheck { source, status: Freshness::Skipped });
        };
        let status = match self.fetch_when_due(&branch).map(|()| self.catch_up(&branch)) {
            Ok(Ok(status)) => status,
            Err(error) => {
                warnings.push(format!("{branch} may be behind origin, which cannot be fetched: {error:#}"));
                Freshness::Offline
            }
            Ok(Err(cause)) if request.is_from_local => {
                warnings.push(format!("{branch} is behind origin, and {cause:#}"));
                Freshness::Behind
            }
            Ok(Err(cause)) => {
                let message = format!(
                    "{branch} is behind origin, and {cause:#}; bring it up to date, or add --from-local"
                );
                let check = SourceCheck { source, status: Freshness::Behind };
                return Err(Refusal::new("source-behind", message)
                    .with("sourceCheck", check)
                    .with("created", false)
                    .into());
            }
        };
        Ok(SourceCheck { source, status })
    }

    fn fetch_when_due(&self, branch: &str) -> Result<()> {
        let fetched: Slot<()> = Slot::keyed(self.env, "fetched", &format!("{} {branch}", self.here.repo_key));
        let life = Duration::from_secs(self.settings.get(&keys::SPAWN_FETCH_TTL_SEC));
        if !fetched.read().is_some_and(|last| is_recent(self.env, last.at, life)) {
            self.git().fetch_branch(branch)?;
            fetched.write(self.env, &()).ok();
        }
        Ok(())
    }

    /// The error says why a branch that is behind cannot be moved.
    fn catch_up(&self, branch: &str) -> Result<Freshness> {
        let (git, local, remote) = (self.git(), format!("refs/heads/{branch}"), remote_ref(branch));
        if git.is_ancestor(&remote, &local) == Some(true) {
            return Ok(Freshness::UpToDate);
        }
        ensure!(git.is_ancestor(&local, &remote) != Some(false), "it has commits of its own");
        match git.checkout_of(branch)? {
            None => git.fast_forward_branch(branch)?,
            Some(root) => {
                let there = self
                    .git_at(Some(&root))
                    .with_context(|| format!("its worktree {} is gone", root.display()))?;
                ensure!(!there.has_tracked_changes()?, "it has uncommitted changes in {}", root.display());
                there.fast_forward_checkout(branch)?;
            }
        }
        Ok(Freshness::FastForwarded)
    }

    /// The app makes a submodule's worktree from the local copy, and fails if that lacks the pinned commit.
    pub(super) fn fetch_pinned_submodules(&self, source: &str, warnings: &mut Vec<String>) {
        let root = self.here.main_root();
        if !root.join(".gitmodules").exists() {
            return;
        }
        for (path, commit) in self.git().pinned_submodules(source).unwrap_or_default() {
            let Some(git) = self.git_at(Some(&root.join(&path))).filter(|git| git.commit(&commit).is_none())
            else {
                continue;
            };
            // Not every server hands out a commit by its id.
            let fetched = git
                .fetch(None)
                .and_then(|()| git.commit(&commit).map_or_else(|| git.fetch(Some(&commit)), |_| Ok(())));
            warnings
                .extend(fetched.err().map(|error| format!("the submodule {path} lacks {commit}: {error:#}")));
        }
    }
}
