//! Which files a git command's pathspecs name.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::{GitCommand, Repo};
use crate::os::paths;
use crate::shell::Word;

pub struct Pathspec {
    root: PathBuf,
    included: Patterns,
    excluded: Patterns,
}

#[derive(Default)]
struct Patterns {
    /// Absolute.
    paths: BTreeSet<PathBuf>,
    /// From the top of the working tree.
    globs: Vec<glob::Pattern>,
}

impl Patterns {
    fn add(&mut self, path: PathBuf, root: &Path) {
        let pattern = path.strip_prefix(root).map(Path::to_string_lossy).unwrap_or_default();
        self.globs
            .extend(pattern.contains(['*', '?', '[']).then(|| glob::Pattern::new(&pattern).ok()).flatten());
        self.paths.insert(path);
    }

    fn names(&self, path: &Path, root: &Path) -> bool {
        let fits = |part: &Path| {
            part.strip_prefix(root).is_ok_and(|it| self.globs.iter().any(|glob| glob.matches_path(it)))
        };
        path.ancestors().any(|part| self.paths.contains(part) || !self.globs.is_empty() && fits(part))
    }

    fn reaches_into(&self, dir: &Path) -> bool {
        let next = self.paths.range::<Path, _>((Bound::Excluded(dir), Bound::Unbounded)).next();
        !self.globs.is_empty() || next.is_some_and(|path| path.starts_with(dir))
    }
}

impl Pathspec {
    /// No pathspec, or one that cannot be known, means the whole tree.
    pub fn new(command: &GitCommand, repo: &Repo, words: &[&Word]) -> Self {
        let dir = command.dir.as_deref().map_or_else(|| repo.root.clone(), paths::real);
        let (mut included, mut excluded) = (Patterns::default(), Patterns::default());
        for word in words {
            let (magic, pattern) = split_magic(word.known().unwrap_or(":/"));
            let from_top = magic.contains('/') || magic.contains("top");
            let mut path = paths::join(if from_top { &repo.root } else { &dir }, pattern);
            if !path.starts_with(&repo.root) {
                path = paths::real(&path);
            }
            let is_exclusion = magic.contains(['!', '^']) || magic.contains("exclude");
            if is_exclusion { &mut excluded } else { &mut included }.add(path, &repo.root);
        }
        Self { root: repo.root.clone(), included, excluded }
    }

    /// `path` is from the top of the working tree.
    pub fn matches(&self, path: &str) -> bool {
        self.covers(&self.root.join(path))
    }

    /// Whether it may name some of what is in the directory, and not the rest.
    pub fn divides(&self, dir: &Path) -> bool {
        self.included.reaches_into(dir) || self.excluded.reaches_into(dir)
    }

    /// `path` is absolute.
    pub fn covers(&self, path: &Path) -> bool {
        (self.included.paths.is_empty() || self.included.names(path, &self.root))
            && !self.excluded.names(path, &self.root)
    }
}

/// Splits `:(top)a`, `:/a` or `:!a` into its magic and its pattern.
fn split_magic(text: &str) -> (&str, &str) {
    match text.strip_prefix(':') {
        Some(rest) if rest.starts_with('(') => rest.split_once(')').unwrap_or(("", rest)),
        Some(rest) => rest.split_at(rest.len() - rest.trim_start_matches(['/', '!', '^', ':']).len()),
        None => ("", text),
    }
}
