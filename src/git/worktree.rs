//! How a working tree differs from its index and from `HEAD`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::Git;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// In `HEAD` and in the index.
    Committed,
    /// In the index only.
    Added,
    /// In `HEAD` only, though it may still be on disk.
    Dropped,
    Conflicted,
    /// Marked `assume-unchanged`: git saves none of its changes, but overwrites them.
    Assumed,
    /// Marked `skip-worktree`: git leaves it alone.
    Skipped,
    Submodule,
    Untracked,
    Ignored,
}

/// A file, or a whole directory that git does not track.
#[derive(Clone, Debug)]
pub struct Difference {
    /// From the top of the working tree.
    pub path: PathBuf,
    pub standing: Standing,
    /// The index holds content that `HEAD` lacks. A deletion, a rename or a new mode is no content.
    pub is_staged: bool,
    /// The disk holds content that the index lacks.
    pub is_unstaged: bool,
}

impl Git<'_> {
    pub fn differences(&self) -> Result<Vec<Difference>> {
        let options = "status --porcelain=v2 -z --no-renames --untracked-files=normal --ignored=matching";
        let listing = self.answer(&options.split(' ').collect::<Vec<_>>(), "")?;
        let changed = listing.split('\0').filter(|line| line.starts_with('1'));
        let committed = changed.clone().filter_map(|line| line.split(' ').nth(6)).collect();
        let remoded: HashMap<_, _> = changed.filter_map(with_new_mode).collect();
        let blobs = self.blobs_on_disk(remoded.keys().copied())?;
        let has_only_new_mode = |path: &str| blobs.get(path).is_some_and(|id| id == remoded[path]);
        let mut all: Vec<_> = listing.split('\0').filter_map(|line| difference(line, &committed)).collect();
        for it in &mut all {
            it.is_unstaged &= !it.path.to_str().is_some_and(has_only_new_mode);
        }
        Ok(all)
    }

    /// The ids that those of `paths` that are plain files would get.
    pub(super) fn blobs_on_disk<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
    ) -> Result<HashMap<&'p str, String>> {
        let is_file = |path: &&str| self.dir.join(path).symlink_metadata().is_ok_and(|meta| meta.is_file());
        let paths: Vec<_> = paths.filter(|path| !path.contains(['\n', '"'])).filter(is_file).collect();
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        let ids = self.answer(&["hash-object", "--stdin-paths"], &(paths.join("\n") + "\n"))?;
        Ok(paths.into_iter().zip(ids.lines().map(str::to_owned)).collect())
    }

    /// Whether the repository has an object with the file's content.
    pub fn has_content_of(&self, file: &str) -> Result<bool> {
        let Some(id) = self.blobs_on_disk(std::iter::once(file))?.remove(file) else { return Ok(false) };
        Ok(self.ask(&["cat-file", "-e", &id])?.is_some())
    }

    /// The tracked files that are not on disk what they are in `revision`.
    pub fn differing_from(&self, revision: &str) -> Result<Vec<String>> {
        // Counting lines makes git compare content, where a list of names would go by timestamps.
        let counts = self.names(&["diff-index", "--numstat", "-z", revision, "--"])?;
        Ok(counts.iter().filter_map(|line| line.splitn(3, '\t').nth(2)).map(str::to_owned).collect())
    }

    /// The files that are neither tracked nor ignored.
    pub fn untracked(&self) -> Result<Vec<String>> {
        self.names(&["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// The files in which two revisions differ.
    pub fn changed_between(&self, old: &str, new: &str) -> Result<Vec<String>> {
        self.names(&["diff-tree", "-r", "--name-only", "-z", "--diff-filter=d", "--end-of-options", old, new])
    }

    /// The files that `revision` has and the index lacks. None if there is no such revision.
    pub fn brought_by(&self, revision: &str) -> Result<Vec<String>> {
        let options = ["diff-index", "--cached", "--name-only", "-z", "--diff-filter=D", "--end-of-options"];
        let listing = self.ask(&[&options[..], &[revision, "--"]].concat())?.unwrap_or_default();
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }

    fn names(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.answer(args, "")?.split_terminator('\0').map(str::to_owned).collect())
    }
}

/// The path and the indexed blob of a file whose mode on disk is another than in the index.
fn with_new_mode(line: &str) -> Option<(&str, &str)> {
    let [.., in_index, on_disk, _, id, path] = line.splitn(9, ' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    (in_index != on_disk).then_some((path, id))
}

fn difference(line: &str, committed: &HashSet<&str>) -> Option<Difference> {
    let (kind, rest) = line.split_once(' ')?;
    let (path, standing, is_staged, is_unstaged) = match kind {
        "?" => (rest, Standing::Untracked, false, true),
        "!" => (rest, Standing::Ignored, false, true),
        "u" => (rest.splitn(10, ' ').last()?, Standing::Conflicted, false, false),
        "1" => match rest.splitn(8, ' ').collect::<Vec<_>>()[..] {
            [_, state, .., path] if state.starts_with('S') => {
                (path, Standing::Submodule, false, state.contains(['M', 'U']))
            }
            [codes, .., indexed, path] => (
                path,
                match codes {
                    "D." => Standing::Dropped,
                    _ if codes.contains('A') => Standing::Added,
                    _ => Standing::Committed,
                },
                codes.starts_with(['M', 'A', 'T']) && !committed.contains(indexed),
                codes.ends_with(['M', 'A', 'T']),
            ),
            _ => return None,
        },
        _ => return None,
    };
    Some(Difference { path: path.trim_end_matches('/').into(), standing, is_staged, is_unstaged })
}
