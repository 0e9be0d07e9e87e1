//! Paths that may not exist yet.

use std::path::{Component, Path, PathBuf};

/// `path` seen from `base`, with `.` and `..` removed as a shell's `cd` does, without touching the disk.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut joined = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            other => joined.push(other),
        }
    }
    joined
}

/// `path` with the symlinks resolved in as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved =
        |ancestor: &Path| Some(join(&ancestor.canonicalize().ok()?, path.strip_prefix(ancestor).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}
