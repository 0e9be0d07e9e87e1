//! What goes with a path that is removed from the disk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::World;
use crate::checks::safety::data_guard::clobbers::{Clobber, Replacement};
use crate::checks::safety::data_guard::git_steps::Layer;
use crate::checks::safety::data_guard::loss::Cause;
use crate::checks::safety::data_guard::steps::Target;
use crate::checks::safety::data_guard::tree::Entries;
use crate::checks::safety::data_guard::{disposable, refs};
use crate::git::Repo;
use crate::host::Host;
use crate::os::paths;
use crate::text::is_one_of;

/// How far down in a temporary directory repositories are looked for.
const TEMP_DEPTH: usize = 3;

#[derive(Clone)]
pub struct Surroundings {
    dir: PathBuf,
    repo: Option<Repo>,
    is_cache: bool,
}

fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A directory with a stray `.git` in it is no repository.
fn repo_at(dir: &Path) -> Option<Repo> {
    Repo::at(dir).filter(|repo| repo.git_dir.join("HEAD").exists())
}

impl World<'_, '_> {
    pub(super) fn remove_target(&mut self, target: &Target, recursive: bool) -> Result<()> {
        self.remove(&target.path, recursive)?;
        if target.is_relative {
            self.elsewhere(&target.path)?.iter().try_for_each(|path| self.remove(path, recursive))?;
        }
        Ok(())
    }

    /// Counts an overwrite as a removal, unless the repository shows that it may be an edit or a routine reset.
    pub(super) fn clobber(&mut self, Clobber { file, with, .. }: &Clobber) -> Result<()> {
        let Some(repo) = self.surroundings(file.parent().unwrap_or(file)).repo else {
            return if matches!(with, Replacement::Itself | Replacement::Line) {
                self.remove(file, false)
            } else {
                Ok(())
            };
        };
        let git = repo.git(self.ctx.env);
        // Scratch files and databases are emptied and seeded again all the time.
        let mut is_edited_or_secret = || -> Result<bool> {
            let entries = self.tree(&repo)?.on_disk(file);
            Ok(entries.iter().any(|(_, it)| it.is_tracked() || disposable::is_env_file(file)))
        };
        let counts = match with {
            Replacement::Itself | Replacement::OtherVariables | Replacement::Line => true,
            Replacement::Nothing => is_edited_or_secret()?,
            Replacement::File { source, moves } => {
                let source = paths::real(source);
                source.starts_with(&repo.root)
                    && (*moves || is_edited_or_secret()?)
                    && !self.tree(&repo)?.on_disk(file).is_empty()
                    && self.tree(&repo)?.on_disk(&source).is_empty()
                    && !git.tracked(&[&source.to_string_lossy()])?.is_empty()
                    && !git.has_content_of(&file.to_string_lossy())?
            }
        };
        if counts { self.remove(file, false) } else { Ok(()) }
    }

    /// Codex does not say where a command runs. So for a path that is missing from the session's directory, these
    /// are the paths with work at risk that it could mean from another.
    pub(super) fn elsewhere(&mut self, path: &Path) -> Result<BTreeSet<PathBuf>> {
        let is_missing = self.ctx.event.host == Host::Codex && path.symlink_metadata().is_err();
        let relative =
            path.strip_prefix(&self.cwd).ok().filter(|_| is_missing && !disposable::is_output(path, false));
        let Some((relative, repo)) = relative.and_then(|it| Some((it, Repo::around(&self.cwd)?))) else {
            return Ok(BTreeSet::new());
        };
        let dirs: BTreeSet<_> = self.tree(&repo)?.directories().collect();
        Ok(dirs.iter().map(|dir| dir.join(relative)).filter(|path| path.exists()).collect())
    }

    pub(super) fn remove(&mut self, path: &Path, recursive: bool) -> Result<()> {
        let Ok(meta) = path.symlink_metadata() else { return Ok(()) };
        if self.has_enough()
            || disposable::is_litter(path)
            || !(meta.is_file() || meta.is_dir() && recursive)
            || self.timeline.is_copied_by(path, self.now)
        {
            return Ok(());
        }
        let Surroundings { repo, is_cache, .. } =
            self.surroundings(if meta.is_dir() { path } else { path.parent().unwrap_or(path) });
        if self.project.starts_with(path)
            && repo_at(&self.project).is_some_and(|it| it.git_dir.starts_with(path))
        {
            self.lose(path, Cause::Repository);
        } else if let Some(repo) = repo.as_ref().filter(|repo| repo.root == path) {
            if self.holds_work_as_repository(repo)? {
                self.lose(path, Cause::Repository);
            }
        } else if is_cache || repo.is_none() && meta.is_file() && self.is_tools_file(path) {
            // Decided without asking git.
        } else if let Some(repo) = repo {
            self.remove_from(&repo, path)?;
        } else if self.is_temp(path) {
            if self.has_repository_with_work(path, TEMP_DEPTH)? {
                self.lose(path, Cause::Repository);
            }
        } else if self.holds_work(path, Cause::Unversioned)? {
            self.lose(path, Cause::Unversioned);
        }
        Ok(())
    }

    /// Outside the project, such a file may go if it is named. A glob or a `find` sweeps as a recursive removal does.
    fn is_tools_file(&self, file: &Path) -> bool {
        self.named.contains(file)
            && !file.starts_with(&self.project)
            && disposable::belongs_to_tool(file, &self.home)
    }

    /// A long list of files asks about one directory many times in a row.
    fn surroundings(&mut self, dir: &Path) -> Surroundings {
        if let Some(last) = self.surroundings.as_ref().filter(|last| last.dir == dir) {
            return last.clone();
        }
        // A repository far above, with the whole home inside it, is not what holds these files.
        let is_near = |repo: &Repo| {
            repo.root == self.project || !self.home.parent().is_some_and(|it| it.starts_with(&repo.root))
        };
        let repo = dir.ancestors().find_map(repo_at).filter(is_near);
        let is_cache = self.is_in_cache(dir, repo.as_ref());
        self.surroundings.insert(Surroundings { dir: dir.to_owned(), repo, is_cache }).clone()
    }

    fn remove_from(&mut self, repo: &Repo, path: &Path) -> Result<()> {
        let Ok(part) = path.strip_prefix(&repo.git_dir) else {
            let mut entries = self.tree(repo)?.on_disk(path);
            entries.retain(|(path, _)| !self.timeline.is_renamed_by(path, self.now));
            return self.discard(entries);
        };
        let part = part.to_string_lossy();
        let is_history = part.is_empty()
            || is_one_of(&part, "objects objects/pack refs refs/heads refs/stash packed-refs")
            || part.starts_with("objects/pack/pack-");
        let git = repo.git(self.ctx.env);
        // The project's own repository is more than its commits, so it counts even if all of them are pushed.
        let counts = || {
            if repo.root == self.project { Ok(!git.refs()?.is_empty()) } else { self.has_local_history(repo) }
        };
        if is_history && counts()? {
            self.lose(&repo.git_dir, Cause::Repository);
        } else if let Some(branch) = part.strip_prefix(refs::HEADS) {
            self.refs_of(repo).delete(branch);
        }
        Ok(())
    }

    /// Records those of `entries` that hold work.
    pub(super) fn discard(&mut self, entries: Entries) -> Result<()> {
        for (path, entry) in entries {
            if !self.has_enough() && self.holds_work(&path, entry.cause())? {
                self.lose(&path, entry.exact_cause());
            }
        }
        Ok(())
    }

    fn is_temp(&self, path: &Path) -> bool {
        let env = self.ctx.env;
        let temp = paths::real(env.temp_dir());
        // A home that lies in temp is a home still.
        let is_home =
            path.starts_with(&self.home) && !temp.starts_with(&self.home) || self.home.starts_with(path);
        (env.is_temp(path) || path.starts_with(&temp) || path.starts_with("/dev/shm")) && !is_home
    }

    /// The directories above the repository, the project and the home say nothing about what is in those.
    fn is_in_cache(&self, path: &Path, repo: Option<&Repo>) -> bool {
        let is_above = |dir: &Path| {
            [&self.home, &self.project]
                .into_iter()
                .chain(repo.map(|it| &it.root))
                .any(|it| it.starts_with(dir))
        };
        let is_output = |dir: &Path| {
            repo.is_none() && dir.parent() != Some(&self.home) && disposable::is_output(dir, false)
        };
        let mut dirs = path.ancestors().take_while(|dir| !is_above(dir));
        dirs.any(|dir| disposable::is_cache(dir) || is_output(dir))
            || disposable::is_in_store(path, &self.home)
    }

    fn has_repository_with_work(&mut self, dir: &Path, depth: usize) -> Result<bool> {
        if let Some(repo) = repo_at(dir) {
            return self.holds_work_as_repository(&repo);
        }
        let is_searched =
            |it: &PathBuf| depth > 0 && it.is_dir() && !it.is_symlink() && !disposable::is_cache(it);
        for child in children(dir).filter(is_searched) {
            if self.has_repository_with_work(&child, depth - 1)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_local_history(&self, repo: &Repo) -> Result<bool> {
        let is_local = |name: &str| is_one_of(name, "HEAD refs/stash") || name.starts_with("refs/heads/");
        refs::has_unpushed(&repo.git(self.ctx.env), is_local)
    }

    pub(super) fn holds_work_as_repository(&mut self, repo: &Repo) -> Result<bool> {
        let tree = self.tree(repo)?;
        let (is_staged, entries) = (tree.holds(Layer::Index), tree.on_disk(&repo.root));
        for (path, entry) in entries {
            if self.holds_work(&path, entry.cause())? {
                return Ok(true);
            }
        }
        // A linked worktree or a submodule keeps its branches elsewhere.
        Ok(match repo.branch() {
            _ if is_staged => true,
            _ if repo.git_dir.starts_with(&repo.root) => self.has_local_history(repo)?,
            Some(_) => false,
            None => {
                refs::has_work_beyond(&repo.git(self.ctx.env), |name| name == "HEAD", |name| name != "HEAD")?
            }
        })
    }

    /// Whether anything at or below `path` could not be had again.
    fn holds_work(&mut self, path: &Path, cause: Cause) -> Result<bool> {
        ensure!(!self.ctx.env.patience(Duration::MAX).is_zero(), "there are too many files to look at");
        if self.timeline.is_copied_by(path, self.now) {
            return Ok(false);
        }
        let Ok(meta) = path.symlink_metadata() else { return Ok(cause == Cause::Changed) };
        if !meta.is_dir() {
            return Ok(meta.is_file() && !self.is_disposable(path, cause));
        }
        if let Some(repo) = repo_at(path) {
            return self.holds_work_as_repository(&repo);
        }
        let is_guarded = path.parent() == Some(&self.home) && !disposable::is_cache(path);
        if !is_guarded && disposable::is_output(path, cause == Cause::Ignored) {
            return Ok(false);
        }
        // A directory that a step has just added is still made of untracked files.
        let cause = if cause == Cause::Changed { Cause::Untracked } else { cause };
        for child in children(path) {
            if self.holds_work(&child, cause)? {
                return Ok(true);
            }
        }
        // With `sudo`, what we cannot read can still be removed.
        Ok(fs::read_dir(path).is_err())
    }

    fn is_disposable(&self, file: &Path, cause: Cause) -> bool {
        let remains = |other: &Path| !self.timeline.is_removed_by(other, self.now);
        let within = file.strip_prefix(&self.project).unwrap_or(Path::new(""));
        let is_byproduct = || {
            // The programs of the system are compiled too, but no build of the user's remakes them.
            let is_users = cause != Cause::Unversioned
                || file.starts_with(&self.home)
                || file.starts_with(&self.project);
            disposable::is_byproduct(file, within, cause == Cause::Ignored)
                || is_users && disposable::is_generated(file, cause == Cause::Ignored)
                || self.named.contains(file) && disposable::is_empty(file)
                || disposable::original_of(file).is_some_and(|original| remains(&original))
        };
        let mut twins = disposable::twins(file).chain(in_main_worktree(file));
        disposable::is_litter(file)
            || cause != Cause::Changed && is_byproduct()
            || twins.any(|twin| remains(&twin) && disposable::have_same_content(file, &twin))
            || self.is_made_by_session(file)
    }

    /// Takes the session's lock, so it is asked last.
    fn is_made_by_session(&self, file: &Path) -> bool {
        // The session knows a file by the name that the agent used, which may lead through a symlink.
        let as_written = file.strip_prefix(&self.cwd).map(|below| self.ctx.event.cwd.join(below));
        self.named.contains(file)
            && (self.ctx.session().made(file) || as_written.is_ok_and(|path| self.ctx.session().made(&path)))
    }
}

/// Where a linked worktree's file, such as its `.env`, would have been copied from.
fn in_main_worktree(file: &Path) -> Option<PathBuf> {
    let repo = Repo::around(file)?;
    let main = repo.common_dir().parent()?.to_owned();
    Some(main.join(file.strip_prefix(&repo.root).ok()?)).filter(|_| repo.common_dir() != repo.git_dir)
}
