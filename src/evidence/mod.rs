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
