//! A working tree in a few numbers.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Git;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// `None` when `HEAD` is detached.
    pub branch: Option<String>,
    pub staged: u64,
    /// Conflicts included.
    pub modified: u64,
    /// An untracked directory counts once.
    pub untracked: u64,
    pub ahead: u64,
    pub behind: u64,
    pub stashes: u64,
}

impl Git<'_> {
    pub fn summary(&self) -> Result<Option<Summary>> {
        // Without `-z` git quotes unusual paths, so every entry is one line.
        let listing = self.ask(&["status", "--porcelain=v2", "--branch", "--show-stash"])?;
        Ok(listing.as_deref().map(Summary::parse))
    }
}

impl Summary {
    fn parse(listing: &str) -> Self {
        let mut summary = Self::default();
        let count = |text: &str| text.trim_start_matches(['+', '-']).parse().unwrap_or(0);
        for line in listing.lines() {
            match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
                ["#", "branch.head", name] if name != "(detached)" => summary.branch = Some(name.to_owned()),
                ["#", "branch.ab", ahead, behind] => {
                    (summary.ahead, summary.behind) = (count(ahead), count(behind));
                }
                ["#", "stash", stashes] => summary.stashes = count(stashes),
                ["1" | "2", codes, ..] => {
                    summary.staged += u64::from(!codes.starts_with('.'));
                    summary.modified += u64::from(!codes.ends_with('.'));
                }
                ["u", ..] => summary.modified += 1,
                ["?", ..] => summary.untracked += 1,
                _ => {}
            }
        }
        summary
    }
}
