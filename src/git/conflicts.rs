//! What people have written to resolve the conflicts of a merge that is not finished.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::{Git, Repo};

const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

impl Git<'_> {
    /// The files that are or were in conflict and now have a line that no side had, and those staged beside them.
    pub fn resolved_by_hand(&self, repo: &Repo) -> Result<BTreeSet<PathBuf>> {
        let sides = self.index_entries(&["--unmerged", "--resolve-undo"])?;
        if sides.is_empty() {
            return Ok(BTreeSet::new());
        }
        let ids: String = sides.iter().flat_map(|side| [&side.id, "\n"]).collect();
        let texts = self.answer(&["cat-file", "--batch"], &ids)?;
        let known: HashSet<_> = texts.lines().map(str::trim).chain([""]).collect();
        let is_new =
            |line: &str| !known.contains(line.trim()) && !MARKERS.iter().any(|it| line.starts_with(it));
        // Where `rerere` is on, it lists the conflicts that it could not resolve from its own records.
        let unrecorded = fs::read_to_string(repo.git_dir.join("MERGE_RR")).ok();
        let names = sides.iter().map(|side| &side.path);
        let names = names.filter(|name| unrecorded.as_ref().is_none_or(|list| list.contains(*name)));
        let mut files: BTreeSet<_> = names.map(|name| repo.root.join(name)).collect();
        files.retain(|file| {
            file.is_file() && fs::read_to_string(file).is_ok_and(|text| text.lines().any(is_new))
        });
        let beside = self.staged_since_merge(repo)?;
        let conflicted: HashSet<_> = sides.iter().map(|side| side.path.as_str()).collect();
        let beside = beside.split('\0').filter(|name| !conflicted.contains(name));
        files.extend(beside.map(|name| repo.root.join(name)).filter(|file| file.is_file()));
        Ok(files)
    }

    /// `AUTO_MERGE` is the tree that the merge itself left, where git is new enough to write one.
    fn staged_since_merge(&self, repo: &Repo) -> Result<String> {
        if !repo.git_dir.join("AUTO_MERGE").is_file() {
            return Ok(String::new());
        }
        self.answer(&["diff-index", "--cached", "--name-only", "-z", "AUTO_MERGE", "--"], "")
    }
}
