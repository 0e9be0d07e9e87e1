//! The guards that protect work from loss.

mod git_guard;
mod git_stash_guard;

use super::{Check, quoted};

pub static CHECKS: &[&Check] = &[&git_guard::CHECK, &git_stash_guard::CHECK];
