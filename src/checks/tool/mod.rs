//! Checks around a tool call.

use super::Check;

pub static CHECKS: &[&Check] = &[];
