//! The guards that protect work from loss.

mod data_guard;
mod git_guard;
mod git_stash_guard;
mod probe;

pub use git_guard::{HANDOVER_PATHSPECS, judge_text_alone};

use super::{Check, quoted};
use crate::text::is_one_of;

pub static CHECKS: &[&Check] = &[&git_guard::CHECK, &git_stash_guard::CHECK, &data_guard::CHECK];

/// Whether one of the words of an unread text is, or is a path to, one of `names`.
fn mentions(words: &[&str], names: &str) -> bool {
    words.iter().any(|word| is_one_of(word.rsplit('/').next().unwrap_or(word), names))
}
