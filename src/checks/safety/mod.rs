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

/// Whether the words of an unread text have git with one of `verbs`.
fn mentions_git(words: &[&str], verbs: &str) -> bool {
    // Without their quotes, there is no telling where git's own options end.
    const REACH: usize = 12;
    (0..words.len()).filter(|&at| mentions(&words[at..=at], "git")).any(|at| {
        let rest = &words[at + 1..];
        let has_options = rest.first().is_some_and(|word| word.starts_with(['-', '$', '\\']));
        rest.iter().take(if has_options { REACH } else { 1 }).any(|word| is_one_of(word, verbs))
    })
}
