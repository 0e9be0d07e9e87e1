//! Checks on what a shell command printed and how it ended.

mod failure_nudge;
mod output_verify;

use super::Check;

pub static CHECKS: &[&Check] = &[&output_verify::CHECK, &failure_nudge::CHECK];
