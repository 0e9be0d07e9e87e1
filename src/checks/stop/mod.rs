//! Checks at the end of a turn.

use super::Check;

pub static CHECKS: &[&Check] = &[];
