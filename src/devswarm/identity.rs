//! Which worktree and project a path belongs to. Git is not started, so its variables cannot mislead.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::refuse;
use crate::git::Repo;
use crate::os::{files, paths};
use crate::text::excerpt;

const MESH_ID_PREFIX: &str = "primary-";
const MAX_ID_BYTES: usize = 200;

#[derive(Clone, Debug)]
pub struct Worktree {
    /// With symlinks resolved.
    pub repo: Repo,
    /// The git directory that every worktree of the project shares.
    pub common_dir: PathBuf,
    /// Names the project, and so its store.
    pub repo_key: String,
    pub mesh_id: String,
}

impl Worktree {
    /// The worktree that holds `path`, which must exist. A submodule belongs to its outermost superproject.
    pub fn around(path: &Path) -> Option<Self> {
        let mut repo = Repo::around(&path.canonicalize().ok()?)?;
        loop {
            repo.git_dir = repo.git_dir.canonicalize().ok()?;
            if let Some(link) = files::read_text(&repo.git_dir.join("commondir")).ok()? {
                let link = repo.git_dir.join(link.trim());
                // It usually leads straight up, and what is above a real path is real.
                let above = repo.git_dir.ancestors().nth(2).filter(|_| link == repo.git_dir.join("../.."));
                let common_dir = above.map(Path::to_owned).or_else(|| link.canonicalize().ok())?;
                return Some(Self::new(repo, common_dir));
            }
            match repo.root.parent().and_then(Repo::around) {
                Some(outer) if is_submodule(&repo, &outer) => repo = outer,
                _ => return Some(Self::new(repo.clone(), repo.git_dir)),
            }
        }
    }

    fn new(repo: Repo, common_dir: PathBuf) -> Self {
        Self { repo_key: repo_key(&common_dir), mesh_id: mesh_id(&repo.root), repo, common_dir }
    }

    pub fn root(&self) -> &Path {
        &self.repo.root
    }

    /// Whether this is the original checkout, and no linked worktree.
    pub fn is_main(&self) -> bool {
        self.repo.git_dir == self.common_dir
    }

    /// The project's original checkout.
    pub fn main_root(&self) -> &Path {
        if self.is_main() { self.root() } else { self.common_dir.parent().unwrap_or(&self.common_dir) }
    }
}

/// A submodule keeps its git directory in its superproject's, or is listed there, or is only in its index.
fn is_submodule(inner: &Repo, outer: &Repo) -> bool {
    let Ok(path) = inner.root.strip_prefix(&outer.root) else { return false };
    let is_listed = || {
        let listing = files::read_text(&outer.root.join(".gitmodules")).ok().flatten().unwrap_or_default();
        let mut pairs = listing.lines().filter_map(|line| line.split_once('='));
        pairs.any(|(key, value)| key.trim() == "path" && Path::new(value.trim().trim_matches('"')) == path)
    };
    // An index entry ends in the length of its path, the path, and a zero.
    let is_staged = || {
        let name = path.as_os_str().as_bytes();
        let entry = [&u16::try_from(name.len()).unwrap_or(0).to_be_bytes(), name, b"\0"].concat();
        fs::read(outer.git_dir.join("index")).is_ok_and(|it| memchr::memmem::find(&it, &entry).is_some())
    };
    inner.git_dir.starts_with(paths::real(&outer.git_dir).join("modules")) || is_listed() || is_staged()
}

/// The SHA-256 of `parts`, with a zero between them, in hex.
pub fn digest(parts: &[&[u8]]) -> String {
    hex::encode(Sha256::digest(parts.join(&0)))
}

fn repo_key(common_dir: &Path) -> String {
    let folder = common_dir.parent().and_then(Path::file_name).unwrap_or_default();
    let mut name = String::new();
    for c in folder.to_string_lossy().to_lowercase().chars() {
        if c.is_ascii_alphanumeric() {
            name.push(c);
        } else if !name.ends_with('-') {
            name.push('-');
        }
    }
    name.truncate(40);
    let name = Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("repo");
    format!("{name}-{}", &digest(&[common_dir.as_os_str().as_bytes()])[..6])
}

/// The name that every worktree has, and that is the id of the Primary.
pub fn mesh_id(root: &Path) -> String {
    format!("{MESH_ID_PREFIX}{}", &digest(&[root.as_os_str().as_bytes()])[..8])
}

pub fn is_mesh_id(id: &str) -> bool {
    id.strip_prefix(MESH_ID_PREFIX).is_some_and(|hash| hash.len() == 8 && is_hex(hash))
}

pub fn is_uuid(id: &str) -> bool {
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.split('-').all(is_hex)
}

pub(super) fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether `id` is safe as a file's name and as a word of a command.
pub fn is_id(id: &str) -> bool {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    is_plain && (1..=MAX_ID_BYTES).contains(&id.len()) && id != "." && !id.contains("..")
}

pub fn check_id(id: &str) -> Result<()> {
    if !is_id(id) {
        let id = excerpt(id, 60);
        refuse!(
            "invalid-id",
            "{id:?} is no id: use up to {MAX_ID_BYTES} letters, digits and `._-`, without `..`"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_the_node_plugins() {
        assert_eq!(repo_key(Path::new("/srv/demo/.git")), "demo-8e5491");
        assert_eq!(mesh_id(Path::new("/srv/demo")), "primary-926574b4");
        assert!(repo_key(Path::new("/srv/_My  App.v2_/.git")).starts_with("my-app-v2-"));
        assert!(repo_key(Path::new("/srv/日本/.git")).starts_with("repo-"));
    }
}
