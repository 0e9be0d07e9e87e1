//! The uncommitted content of one working tree, as a command's steps move it about.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::disposable;
use super::git_steps::{Clean, Layer, Overwrite, Reach};
use super::loss::Cause;
use crate::git::{Difference, Git, Pathspec, Repo, Standing};
use crate::os::files;

/// A file, or a directory that git does not track. Entries never hold one another.
#[derive(Clone, Copy)]
pub struct Entry {
    pub standing: Standing,
    /// The index holds content that is nowhere else.
    staged: bool,
    /// The disk holds content that is nowhere else.
    unstaged: bool,
    /// Its directory has no tracked file, so that `git clean` needs `-d` to reach it.
    is_nested: bool,
}

pub type Entries = Vec<(PathBuf, Entry)>;

impl Entry {
    pub const EDITED: Self =
        Self { standing: Standing::Committed, staged: false, unstaged: true, is_nested: false };

    pub fn cause(self) -> Cause {
        match self.standing {
            Standing::Untracked | Standing::Dropped => Cause::Untracked,
            Standing::Ignored => Cause::Ignored,
            _ => Cause::Changed,
        }
    }

    /// Its cause, told apart where neither a stash nor a commit would save it.
    pub fn exact_cause(self) -> Cause {
        match self.standing {
            Standing::Conflicted => Cause::Resolved,
            Standing::Assumed | Standing::Skipped => Cause::Hidden,
            _ => self.cause(),
        }
    }

    pub fn is_tracked(self) -> bool {
        self.cause() == Cause::Changed
    }

    pub fn holds(self, layer: Layer) -> bool {
        self.staged && layer != Layer::Disk || self.unstaged && layer != Layer::Index
    }

    /// Whether the index and the disk hold two versions of it.
    pub fn holds_both(self) -> bool {
        self.staged && self.unstaged
    }

    fn is_within(self, reach: Reach) -> bool {
        match self.standing {
            Standing::Untracked | Standing::Dropped => reach != Reach::Tracked,
            Standing::Ignored => reach == Reach::Ignored,
            Standing::Submodule | Standing::Assumed | Standing::Skipped => false,
            _ => true,
        }
    }

    fn forget(&mut self, layer: Layer) {
        self.staged &= layer == Layer::Disk;
        self.unstaged &= layer == Layer::Index;
    }

    fn unstage(&mut self, standing: Standing) {
        *self = Self { standing, staged: false, unstaged: self.staged || self.unstaged, ..*self };
    }
}

pub struct Tree {
    pub root: PathBuf,
    /// By absolute path. Build output is left out.
    entries: BTreeMap<PathBuf, Entry>,
}

impl Tree {
    pub fn load(repo: &Repo, git: &Git) -> Result<Self> {
        let mut tree = Self { root: repo.root.clone(), entries: BTreeMap::new() };
        let is_merging = repo.is_mid_operation();
        let differences = [git.hidden_differences(repo)?, git.differences()?].concat();
        let has_conflicts = is_merging || differences.iter().any(|it| it.standing == Standing::Conflicted);
        let mut resolved = if has_conflicts { git.resolved_by_hand(repo)? } else { HashSet::new() };
        resolved.retain(|file| !disposable::is_lock_file(file));
        // Git lists the ignored files last, so the untracked directory around one is there to be divided.
        for Difference { path, standing, is_staged, is_unstaged } in differences {
            let path = repo.root.join(path);
            if standing == Standing::Dropped && !path.is_file() {
                continue;
            }
            // The files dropped from a directory are in it, and entries never hold one another.
            if standing == Standing::Untracked {
                let inside = tree
                    .entries
                    .range(path.clone()..)
                    .map(|(it, _)| it)
                    .take_while(|it| it.starts_with(&path));
                for dropped in inside.filter(|it| **it != path).cloned().collect::<Vec<_>>() {
                    tree.entries.remove(&dropped);
                }
            }
            while let Some(dir) =
                tree.holder_of(&path).filter(|dir| *dir != path && standing == Standing::Ignored)
            {
                tree.divide(dir);
            }
            let is_resolved = resolved.contains(&path) && (is_staged || standing == Standing::Conflicted);
            let entry = Entry {
                standing: if is_resolved { Standing::Conflicted } else { standing },
                // What a merge has staged, it would stage again.
                staged: is_staged && (is_resolved || !is_merging),
                unstaged: is_unstaged || is_resolved && standing == Standing::Conflicted,
                is_nested: false,
            };
            tree.insert(path, entry);
        }
        Ok(tree)
    }

    fn insert(&mut self, path: PathBuf, entry: Entry) {
        let old = self.entries.remove(&path);
        let is_nested = entry.is_nested || old.is_some_and(|old| old.is_nested);
        // Git lists a dropped file once as deleted and once as untracked.
        let standing = old
            .map(|old| old.standing)
            .filter(|it| *it == Standing::Dropped && entry.standing == Standing::Untracked);
        let entry = Entry { standing: standing.unwrap_or(entry.standing), ..entry };
        if entry.is_tracked()
            || !(is_directory(&path) && disposable::is_output(&path, entry.standing == Standing::Ignored))
        {
            self.entries.insert(path, Entry { is_nested, ..entry });
        }
    }

    /// Replaces a directory by what is in it.
    fn divide(&mut self, dir: &Path) {
        let Some(entry) = self.entries.remove(dir) else { return };
        for child in fs::read_dir(dir).into_iter().flatten().flatten() {
            self.insert(child.path(), Entry { is_nested: true, ..entry });
        }
    }

    fn holder_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|part| self.entries.contains_key(*part))
    }

    /// The directories on the way to anything that is at risk.
    pub fn directories(&self) -> impl Iterator<Item = &Path> {
        self.entries.keys().flat_map(|path| path.ancestors()).filter(|dir| dir.starts_with(&self.root))
    }

    /// What only the disk holds at or below `path`.
    pub fn on_disk(&self, path: &Path) -> Entries {
        let around = self.holder_of(path).map(|holder| (path, self.entries[holder]));
        let below = self.entries.range(path.to_owned()..).take_while(|(it, _)| it.starts_with(path));
        let below = below.filter(|_| around.is_none()).map(|(path, entry)| (path.as_path(), *entry));
        around
            .into_iter()
            .chain(below)
            .filter(|it| it.1.unstaged)
            .map(|(path, it)| (path.to_owned(), it))
            .collect()
    }

    pub fn holds(&self, layer: Layer) -> bool {
        self.entries
            .values()
            .any(|entry| !matches!(entry.exact_cause(), Cause::Ignored | Cause::Hidden) && entry.holds(layer))
    }

    /// The entries within `reach` that a pathspec names.
    fn named(&mut self, pathspec: &Pathspec, reach: Reach) -> impl Iterator<Item = (&PathBuf, &mut Entry)> {
        self.divide_where(reach, |dir| pathspec.divides(dir));
        self.entries.iter_mut().filter(move |(path, entry)| entry.is_within(reach) && pathspec.covers(path))
    }

    fn divide_where(&mut self, reach: Reach, must: impl Fn(&Path) -> bool) {
        loop {
            let loose =
                self.entries.iter().filter(|(_, entry)| !entry.is_tracked() && entry.is_within(reach));
            let dirs = loose
                .map(|(path, _)| path)
                .filter(|it| must(it) && is_directory(it) && Repo::at(it).is_none());
            let dirs: Vec<_> = dirs.cloned().collect();
            if dirs.is_empty() {
                return;
            }
            for dir in dirs {
                self.divide(&dir);
            }
        }
    }

    pub fn add(&mut self, pathspec: &Pathspec, reach: Reach) {
        for (_, entry) in self.named(pathspec, reach) {
            let standing = if entry.is_tracked() { entry.standing } else { Standing::Added };
            *entry = Entry { standing, staged: entry.holds(Layer::Both), unstaged: false, ..*entry };
        }
    }

    /// Says whether the commit takes any content that is nowhere else.
    pub fn commit(&mut self, pathspec: &Pathspec, layer: Layer) -> bool {
        let mut has_taken = false;
        for (path, entry) in self.entries.iter_mut().filter(|(_, entry)| entry.is_within(Reach::Tracked)) {
            let from_disk = layer != Layer::Index && pathspec.covers(path);
            if from_disk || layer != Layer::Disk {
                let taken = if from_disk { Layer::Both } else { Layer::Index };
                has_taken |= entry.holds(taken);
                entry.forget(taken);
                entry.standing = Standing::Committed;
            }
        }
        has_taken
    }

    pub fn unstage(&mut self, pathspec: &Pathspec, untracks: bool) {
        for (_, entry) in self.named(pathspec, Reach::Tracked) {
            entry.unstage(match entry.standing {
                Standing::Added => Standing::Untracked,
                _ if untracks => Standing::Dropped,
                other => other,
            });
        }
    }

    /// Takes off the marks that hide changes from git.
    pub fn reveal(&mut self, pathspec: &Pathspec) {
        for (path, entry) in &mut self.entries {
            if entry.exact_cause() == Cause::Hidden && pathspec.covers(path) {
                entry.standing = Standing::Committed;
            }
        }
    }

    /// Takes content out of the tree, for a stash or a patch to hold.
    pub fn take(&mut self, pathspec: &Pathspec, reach: Reach, layer: Layer) -> Entries {
        let mut taken = Vec::new();
        for (path, entry) in self.named(pathspec, reach).filter(|(_, entry)| entry.holds(layer)) {
            taken.push((path.clone(), *entry));
            entry.forget(layer);
        }
        taken
    }

    /// Puts back what a stash held.
    pub fn restore(&mut self, entries: Entries) {
        for (path, mut entry) in entries {
            if entry.standing == Standing::Committed {
                entry.unstage(Standing::Committed);
            }
            self.entries.insert(path, entry);
        }
    }

    /// Whether a revision with other files could overwrite something that git does not track.
    pub fn has_untracked(&self, pathspec: &Pathspec) -> bool {
        let is_reached = |path| pathspec.covers(path) || pathspec.divides(path);
        self.entries
            .iter()
            .any(|(path, it)| it.standing == Standing::Untracked && it.unstaged && is_reached(path))
    }

    pub fn overwrite(&mut self, pathspec: &Pathspec, how: &Overwrite) -> Entries {
        let mut lost = Vec::new();
        let is_reached = |it: &Entry| match it.standing {
            Standing::Conflicted => true,
            _ if how.takes_only_conflicts => false,
            Standing::Assumed => true,
            Standing::Dropped => how.layer == Layer::Both,
            _ => it.is_within(Reach::Tracked),
        };
        for (path, entry) in
            self.entries.iter_mut().filter(|(path, it)| is_reached(it) && pathspec.covers(path))
        {
            let is_spared = how.spares_added && entry.standing == Standing::Added
                || how.picks_side && entry.standing == Standing::Conflicted && !entry.staged;
            // Resetting the index entry of a conflict also rewrites its file.
            let is_conflict_reset = how.layer == Layer::Index && entry.standing == Standing::Conflicted;
            let layer = if is_conflict_reset { Layer::Both } else { how.layer };
            if !is_spared && entry.holds(layer) {
                lost.push((path.clone(), *entry));
                entry.forget(layer);
            }
        }
        lost
    }

    pub fn submodules(&self, pathspec: &Pathspec) -> Entries {
        let dirty = self.entries.iter().filter(|(_, it)| it.standing == Standing::Submodule && it.unstaged);
        dirty.filter(|(path, _)| pathspec.covers(path)).map(|(path, entry)| (path.clone(), *entry)).collect()
    }

    /// What `git clean` removes.
    pub fn clean(&mut self, pathspec: &Pathspec, how: &Clean) -> Entries {
        let rules = how.rules(&self.root);
        self.divide_where(how.reach, |dir| {
            how.enters_directories
                && (!rules.is_empty() || !how.takes_repositories() && has_repository_inside(dir))
        });
        let mut lost = Vec::new();
        for (path, entry) in
            self.named(pathspec, how.reach).filter(|(_, entry)| !entry.is_tracked() && entry.unstaged)
        {
            let is_dir = is_directory(path);
            // `-e` adds to the ignore rules, or with `-x` replaces them.
            let rule = rules.matched_path_or_any_parents(path, is_dir);
            let is_ignored = rule.is_ignore() || entry.standing == Standing::Ignored && !rule.is_whitelist();
            let is_taken = if how.takes_untracked { !rule.is_ignore() } else { is_ignored };
            let is_reached = how.enters_directories || !is_dir && !entry.is_nested;
            if is_taken && is_reached && (how.takes_repositories() || Repo::at(path).is_none()) {
                lost.push((path.clone(), *entry));
                entry.forget(Layer::Both);
            }
        }
        lost
    }
}

fn has_repository_inside(dir: &Path) -> bool {
    ["*/.git", "*/*/.git"].iter().any(|pattern| !files::matching(dir, pattern).is_empty())
}

fn is_directory(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}
