//! What an agent says it achieved, and what its commands show.

pub mod prose;
pub mod runners;
pub mod source;

use serde::{Deserialize, Serialize};

/// Something that can be claimed, and that a command can prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tests,
    Build,
    Lint,
    Types,
    Ci,
    Commit,
    Push,
}

/// A set of tests that the usual run leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Suite {
    Integration,
    E2e,
}

/// Whether `text` holds one of the space-separated, lower-case `words`, in any case.
pub fn mentions(text: &str, words: &str) -> bool {
    let is_known = |word: &str| words.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word));
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).any(is_known)
}
