//! What would be lost, and how the agent is told.

use crate::checks::Verdict;
use crate::text::excerpt;

/// How many losses a message names.
pub const NAMED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Changed,
    Resolved,
    /// A mark in the index keeps git from seeing it.
    Hidden,
    Untracked,
    Ignored,
    /// No repository covers it.
    Unversioned,
    Repository,
    Commits,
    Stash,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Loss {
    pub name: String,
    pub cause: Cause,
}

impl Cause {
    fn label(self) -> &'static str {
        match self {
            Self::Changed => "uncommitted changes",
            Self::Resolved => "edited by hand during a merge",
            Self::Hidden => "changes that git is told to overlook",
            Self::Untracked => "untracked",
            Self::Ignored => "ignored, and no build remakes it",
            Self::Unversioned => "in no repository",
            Self::Repository => "a repository",
            Self::Commits => "commits that are neither merged nor pushed",
            Self::Stash => "changes that are nowhere else",
        }
    }

    /// The step after which the same command passes.
    fn rescue(self, saving: Saving) -> &'static str {
        match self {
            Self::Changed | Self::Untracked if saving == Saving::Stash => {
                "save it first with `git stash -u` or a commit"
            }
            Self::Changed | Self::Untracked if saving == Saving::Commit => "commit it first",
            Self::Ignored | Self::Unversioned | Self::Repository => "move it to a safe place first",
            Self::Changed | Self::Untracked | Self::Resolved | Self::Hidden => "copy it to `NAME.bak` first",
            Self::Commits => "merge, push or tag the commits first",
            Self::Stash => "keep it first with `git branch NAME STASH`",
        }
    }
}

/// The handiest way that is open to save uncommitted work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saving {
    Stash,
    Commit,
    Copy,
}

pub fn verdict(losses: &[Loss], saving: impl FnOnce() -> Saving) -> Verdict {
    let Some(first) = losses.first() else { return Verdict::Pass };
    let name = |loss: &Loss| format!("{} ({})", excerpt(&loss.name, 120), loss.cause.label());
    let names = losses.iter().take(NAMED).map(name).collect::<Vec<_>>().join(", ");
    let more = if losses.len() > NAMED { " and more" } else { "" };
    Verdict::block(
        format!("this would destroy the only copy of {names}{more}."),
        format!("{}; otherwise the user decides.", first.cause.rescue(saving())),
    )
}
