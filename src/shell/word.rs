//! One expanded word, with gaps where its text cannot be known.

use std::fmt;
use std::path::{Path, PathBuf};

use super::bytes::path_of;
use crate::os::paths;

/// A stretch of text that only running the command would reveal.
///
/// A gap is one character of the last private-use plane, so it survives concatenation, variables and being
/// parsed again by `eval` or `sh -c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// A variable that neither the command nor our environment sets. It may well be empty.
    Unset,
    /// What the invocation with this index prints, or for `find`, finds.
    Output(usize),
    Unknown,
}

const FIRST_GAP: u32 = 0x10_0000;
const LAST_GAP: u32 = 0x10_FFEF;

impl Gap {
    pub(super) fn to_char(self) -> char {
        let code = match self {
            Self::Unknown => Some(FIRST_GAP),
            Self::Unset => Some(FIRST_GAP + 1),
            Self::Output(index) => u32::try_from(index).ok().map(|index| FIRST_GAP + 2 + index),
        };
        code.filter(|&code| code <= LAST_GAP).and_then(char::from_u32).unwrap_or('\u{100000}')
    }

    pub fn of(c: char) -> Option<Self> {
        match u32::from(c).checked_sub(FIRST_GAP)? {
            0 => Some(Self::Unknown),
            1 => Some(Self::Unset),
            offset => Some(Self::Output(offset as usize - 2)),
        }
    }

    /// Whether `text` has nothing but gaps and blanks.
    pub fn is_all_of(text: &str) -> bool {
        text.chars().all(|c| c.is_whitespace() || Self::of(c).is_some())
    }

    /// The gaps in `text`, in order.
    pub fn within(text: &str) -> impl Iterator<Item = Self> {
        text.chars().filter_map(Self::of)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// The text, gaps included.
    pub text: String,
    /// The glob that the shell would expand, with quoted parts escaped, if the word is one.
    pub glob: Option<String>,
}

impl Word {
    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        self.gaps().next().is_none().then_some(&self.text)
    }

    /// The text with an ellipsis for each gap.
    pub fn shown(&self) -> String {
        self.text.replace(|c| Gap::of(c).is_some(), "…")
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        Gap::within(&self.text)
    }

    /// The absolute path that the word names from `dir`, if that can be known.
    pub fn path_from(&self, dir: Option<&Path>) -> Option<PathBuf> {
        let text = self.known()?;
        Some(paths::join(if text.starts_with('/') { Path::new("/") } else { dir? }, path_of(text)))
    }
}

impl<T: Into<String>> From<T> for Word {
    fn from(text: T) -> Self {
        Self { text: text.into(), glob: None }
    }
}

impl From<Gap> for String {
    fn from(gap: Gap) -> Self {
        gap.to_char().into()
    }
}

impl fmt::Display for Word {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.shown();
        if shown.is_empty() || shown.contains(char::is_whitespace) {
            write!(out, "'{shown}'")
        } else {
            out.write_str(&shown)
        }
    }
}
