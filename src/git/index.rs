//! The entries of the index, and the changes that their flags hide from `git status`.

use std::fs;

use anyhow::Result;

use super::{Difference, Git, Repo, Standing};

pub(super) struct IndexEntry {
    /// As `git ls-files -v` shows it.
    tag: char,
    pub id: String,
    pub path: String,
}

impl IndexEntry {
    fn parse(line: &str) -> Option<Self> {
        let (fields, path) = line.split_once('\t')?;
        Some(Self {
            tag: fields.chars().next()?,
            id: fields.rsplit(' ').nth(1)?.to_owned(),
            path: path.to_owned(),
        })
    }

    fn hidden_standing(&self) -> Option<Standing> {
        match self.tag {
            'h' => Some(Standing::Assumed),
            'S' | 's' => Some(Standing::Skipped),
            _ => None,
        }
    }
}

impl Git<'_> {
    pub(super) fn index_entries(&self, options: &[&str]) -> Result<Vec<IndexEntry>> {
        let listing = self.answer(&[&["ls-files", "-z", "--stage"], options].concat(), "")?;
        Ok(listing.split('\0').filter_map(IndexEntry::parse).collect())
    }

    /// The changes to files that are marked `assume-unchanged` or `skip-worktree`.
    pub fn hidden_differences(&self, repo: &Repo) -> Result<Vec<Difference>> {
        if !may_have_marks(&fs::read(repo.git_dir.join("index")).unwrap_or_default()) {
            return Ok(Vec::new());
        }
        let mut marked = self.index_entries(&["-v"])?;
        marked.retain(|it| it.hidden_standing().is_some());
        let blobs = self.blobs_on_disk(marked.iter().map(|it| it.path.as_str()))?;
        let changed = marked.iter().filter(|it| blobs.get(it.path.as_str()).is_some_and(|id| *id != it.id));
        let difference = |it: &IndexEntry| {
            let (path, standing) = (it.path.clone().into(), it.hidden_standing()?);
            Some(Difference { path, standing, is_staged: false, is_unstaged: true })
        };
        Ok(changed.filter_map(difference).collect())
    }
}

/// Spares nearly every repository a call to git. Only the plainest format is read: version 2, which has no room for
/// `skip-worktree`, with SHA-1 ids.
fn may_have_marks(index: &[u8]) -> bool {
    const NAME_AT: usize = 62;
    const ASSUME_UNCHANGED: u16 = 0x8000;
    const NAME_LENGTH: u16 = 0xFFF;
    let Some((count, mut entries)) =
        index.strip_prefix(b"DIRC\0\0\0\x02").and_then(<[u8]>::split_first_chunk)
    else {
        return !index.is_empty();
    };
    let mut pass_unmarked = || {
        let flags = u16::from_be_bytes(*entries.get(..NAME_AT)?.last_chunk()?);
        let end = NAME_AT + usize::from(flags & NAME_LENGTH);
        let is_plain = flags & ASSUME_UNCHANGED == 0 && entries.get(end) == Some(&0);
        entries = entries.get((end + 1).next_multiple_of(8)..).filter(|_| is_plain)?;
        Some(())
    };
    (0..u32::from_be_bytes(*count)).any(|_| pass_unmarked().is_none())
}
