//! Which files a git command's pathspecs name.

use std::path::{Path, PathBuf};

use super::{GitCommand, Repo};
use crate::os::paths;
use crate::shell::Word;

pub struct Pathspec {
    root: PathBuf,
    included: Vec<PathBuf>,
    excluded: Vec<PathBuf>,
}

impl Pathspec {
    /// No pathspec, or one that cannot be known, means the whole tree.
    pub fn new(command: &GitCommand, repo: &Repo, words: &[&Word]) -> Self {
        let dir = command.dir.as_deref().map_or_else(|| repo.root.clone(), paths::real);
        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for word in words {
            let (magic, pattern) = split_magic(word.known().unwrap_or(":/"));
            let from_top = magic.contains('/') || magic.contains("top");
            let mut path = paths::join(if from_top { &repo.root } else { &dir }, pattern);
            if !path.starts_with(&repo.root) {
                path = paths::real(&path);
            }
            let is_exclusion = magic.contains(['!', '^']) || magic.contains("exclude");
            if is_exclusion { &mut excluded } else { &mut included }.push(path);
        }
        Self { root: repo.root.clone(), included, excluded }
    }

    /// `path` is from the top of the working tree.
    pub fn matches(&self, path: &str) -> bool {
        self.covers(&self.root.join(path))
    }

    /// Whether it may name some of what is in the directory, and not the rest.
    pub fn divides(&self, dir: &Path) -> bool {
        let is_glob = |pattern: &Path| {
            pattern.strip_prefix(&self.root).is_ok_and(|it| it.to_string_lossy().contains(['*', '?', '[']))
        };
        self.included.iter().chain(&self.excluded).any(|it| it.starts_with(dir) && it != dir || is_glob(it))
    }

    /// `path` is absolute.
    pub fn covers(&self, path: &Path) -> bool {
        let names = |pattern: &PathBuf| path.starts_with(pattern) || self.globs(pattern, path);
        (self.included.is_empty() || self.included.iter().any(names)) && !self.excluded.iter().any(names)
    }

    fn globs(&self, pattern: &Path, path: &Path) -> bool {
        let (Ok(pattern), Ok(path)) = (pattern.strip_prefix(&self.root), path.strip_prefix(&self.root))
        else {
            return false;
        };
        let pattern = pattern.to_string_lossy();
        pattern.contains(['*', '?', '['])
            && glob::Pattern::new(&pattern)
                .is_ok_and(|glob| path.ancestors().any(|part| glob.matches_path(part)))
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
