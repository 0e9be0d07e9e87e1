//! What a command copies and removes, and so which copies are still there when it ends.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use super::git_steps::{Action, Stash};
use super::steps::{Step, Target};
use crate::os::paths;

/// A file is followed through this many copies of copies.
const MAX_HOPS: usize = 3;

/// Times are the numbers of steps.
#[derive(Default)]
pub struct Timeline<'a> {
    copies: HashMap<PathBuf, Vec<Transfer<'a>>>,
    removals: HashMap<PathBuf, Vec<usize>>,
    /// When `git mv` first takes a path away, and where to.
    renames: HashMap<PathBuf, (usize, PathBuf)>,
    /// Where `git clean` would take what earlier steps put there, and what it spares.
    sweeps: Vec<(usize, PathBuf, Gitignore)>,
}

struct Transfer<'a> {
    at: usize,
    to: &'a Path,
    excluded: &'a [glob::Pattern],
}

impl Transfer<'_> {
    /// Whether it takes all of `path`, which lies `below` its source. A repository counts as one thing.
    fn takes(&self, path: &Path, below: &Path) -> bool {
        let is_excluded = |name: &str| self.excluded.iter().any(|it| it.matches(name));
        self.excluded.is_empty()
            || !below.iter().any(|name| is_excluded(&name.to_string_lossy()))
                && (!path.is_dir() || path.ends_with(".git") || path.join(".git").exists())
    }
}

impl<'a> Timeline<'a> {
    pub fn of(steps: &'a [Step]) -> Self {
        let mut timeline = Self::default();
        let mut is_git_told = false;
        for (at, step) in steps.iter().enumerate() {
            match step {
                Step::Remove { targets, .. } => {
                    for target in targets {
                        timeline.remove(at, &target.path);
                    }
                }
                Step::Copy { pairs, moves, excluded } => {
                    for (from, to) in pairs {
                        timeline.copies.entry(from.clone()).or_default().push(Transfer { at, to, excluded });
                        if *moves {
                            timeline.remove(at, from);
                        }
                    }
                }
                Step::Clobber(_) => {}
                Step::Git(git) => match &git.action {
                    Action::Add(_) | Action::Stash(Stash::Push(..)) => is_git_told = true,
                    Action::Rename(to) => {
                        for from in git.paths.iter().filter_map(|word| git.command.path(&word.text)) {
                            let to = if to.is_dir() {
                                to.join(from.file_name().unwrap_or_default())
                            } else {
                                to.clone()
                            };
                            timeline
                                .renames
                                .entry(Target::at(&from).path)
                                .or_insert((at, Target::at(&to).path));
                        }
                    }
                    Action::Clean(clean)
                        if clean.takes_untracked && !clean.needs_setting() && !is_git_told =>
                    {
                        let swept = git.paths.iter().filter_map(|word| git.command.path(&word.text));
                        timeline.sweeps.extend(
                            swept
                                .map(|dir| paths::real(&dir))
                                .map(|dir| (at, dir.clone(), clean.rules(&dir))),
                        );
                    }
                    _ => {}
                },
            }
        }
        timeline
    }

    pub fn remove(&mut self, at: usize, path: &Path) {
        self.removals.entry(path.to_owned()).or_default().push(at);
    }

    fn removals_of(&self, path: &Path) -> impl Iterator<Item = usize> {
        path.ancestors().filter_map(|part| self.removals.get(part)).flatten().copied()
    }

    pub fn is_removed_by(&self, path: &Path, at: usize) -> bool {
        self.removals_of(path).any(|removed| removed <= at)
    }

    /// Whether `git mv` has by then taken `path` to a place that outlasts the command.
    pub fn is_renamed_by(&self, path: &Path, at: usize) -> bool {
        let mut renames =
            path.ancestors().filter_map(|from| path.strip_prefix(from).ok().zip(self.renames.get(from)));
        renames.any(|(below, (renamed, to))| *renamed <= at && self.lasts(&paths::join(to, below), *renamed))
    }

    /// Whether a copy of `path` that was made by then outlasts the command.
    pub fn is_copied_by(&self, path: &Path, at: usize) -> bool {
        self.is_copied(path, &(0..=at), MAX_HOPS)
    }

    /// Whether what a step writes to `path` outlasts the command.
    pub fn lasts(&self, path: &Path, written: usize) -> bool {
        self.lasts_within(path, written, MAX_HOPS)
    }

    fn is_copied(&self, path: &Path, during: &RangeInclusive<usize>, hops: usize) -> bool {
        let mut sources =
            path.ancestors().filter_map(|from| Some((path.strip_prefix(from).ok()?, self.copies.get(from)?)));
        hops > 0
            && sources.any(|(below, copies)| {
                let mut copies = copies.iter().filter(|it| during.contains(&it.at)).take(16);
                copies.any(|it| {
                    it.takes(path, below) && self.lasts_within(&paths::join(it.to, below), it.at, hops - 1)
                })
            })
    }

    fn lasts_within(&self, path: &Path, written: usize, hops: usize) -> bool {
        let takes = |dir, spared: &Gitignore| {
            path.starts_with(dir) && !spared.matched_path_or_any_parents(path, false).is_ignore()
        };
        let sweeps = self.sweeps.iter().filter(|(_, dir, spared)| takes(dir, spared)).map(|(at, ..)| *at);
        let end = self.removals_of(path).chain(sweeps).filter(|&removed| removed > written).min();
        end.is_none_or(|end| self.is_copied(path, &(written + 1..=end), hops))
    }
}
