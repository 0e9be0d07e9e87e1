//! Paths that may not exist yet.

use std::path::{Component, Path, PathBuf};

/// No system opens a longer path.
const PATH_MAX: usize = 4096;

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
    // What follows that limit names nothing, and would make each walk over the ancestors quadratic.
    let too_long = joined.ancestors().take_while(|part| part.as_os_str().len() > PATH_MAX).last();
    too_long.map(Path::to_owned).unwrap_or(joined)
}

/// `path` with the symlinks resolved in as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved =
        |ancestor: &Path| Some(join(&ancestor.canonicalize().ok()?, path.strip_prefix(ancestor).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}
