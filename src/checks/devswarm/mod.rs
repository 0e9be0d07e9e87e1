//! Checks that act only in a DevSwarm workspace.

use super::Check;

pub static CHECKS: &[&Check] = &[];
