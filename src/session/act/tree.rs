//! The working tree that a path belongs to.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use crate::git::Repo;

thread_local! {
    /// A transcript names the same few paths thousands of times, and each answer takes several system calls.
    static ROOTS: RefCell<BTreeMap<OsString, Option<String>>> = const { RefCell::new(BTreeMap::new()) };
}

/// Without git, the session's directory stands in for one.
pub fn tree_of(path: &Path, cwd: &Path) -> Option<String> {
    let text = |root: &Path| root.to_string_lossy().into_owned();
    let root = ROOTS.with_borrow_mut(|roots| {
        roots.entry(path.into()).or_insert_with(|| Repo::around(path).map(|repo| text(&repo.root))).clone()
    });
    root.or_else(|| path.starts_with(cwd).then(|| text(cwd)))
}
