//! The guards that protect work from loss.

mod data_guard;
mod git_guard;
mod git_stash_guard;

pub use git_guard::{HANDOVER_PATHSPECS, judge_text_alone};

use super::{Check, quoted};

pub static CHECKS: &[&Check] = &[&git_guard::CHECK, &git_stash_guard::CHECK, &data_guard::CHECK];
