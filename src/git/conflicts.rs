//! What people have written to resolve the conflicts of a merge that is not finished.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Git, Repo};
use crate::os::files;

const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
/// Nobody resolves a larger file by hand.
const MAX_BYTES: u64 = 2 << 20;

impl Git<'_> {
    /// The files that are or were in conflict and now have a line that no side had, and those edited beside them.
    pub fn resolved_by_hand(&self, repo: &Repo) -> Result<HashSet<PathBuf>> {
        let mut sides = BTreeMap::<_, String>::new();
        for side in self.index_entries(&["--unmerged", "--resolve-undo"])? {
            sides.entry(repo.root.join(side.path)).or_default().extend([&side.id, "\n"]);
        }
        // The tree that the merge itself left, where git is new enough to write one.
        let touched = if !sides.is_empty() && repo.git_dir.join("AUTO_MERGE").is_file() {
            self.differing_from("AUTO_MERGE")?.iter().map(|name| repo.root.join(name)).collect()
        } else {
            sides.keys().cloned().collect::<Vec<_>>()
        };
        let (conflicted, mut edited): (HashSet<_>, _) =
            touched.into_iter().filter(|file| file.is_file()).partition(|file| sides.contains_key(file));
        let texts: Vec<_> =
            conflicted.into_iter().filter_map(|file| Some((small_text(&file)?, file))).collect();
        if texts.is_empty() {
            return Ok(edited);
        }

        let ids: String = texts.iter().map(|(_, file)| sides[file].as_str()).collect();
        let mut versions = vec![self.answer(&["cat-file", "--batch"], &ids)?];
        // What `rerere` has recorded, it would apply again.
        let recorded = files::matching(&repo.common_dir(), "rr-cache/*/postimage*");
        versions.extend(recorded.iter().filter_map(|file| small_text(file)));
        let known: HashSet<_> =
            versions.iter().flat_map(|it| it.lines()).map(str::trim).chain([""]).collect();
        let is_new =
            |line: &str| !known.contains(line.trim()) && !MARKERS.iter().any(|it| line.starts_with(it));
        edited.extend(texts.into_iter().filter(|(text, _)| text.lines().any(is_new)).map(|(_, file)| file));
        Ok(edited)
    }
}

fn small_text(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|meta| meta.len() <= MAX_BYTES).and_then(|_| fs::read_to_string(file).ok())
}
