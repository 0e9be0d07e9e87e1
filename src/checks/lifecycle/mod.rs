//! Checks about the DevSwarm app itself.

mod devswarm_version;

use super::Check;

pub static CHECKS: &[&Check] = &[&devswarm_version::CHECK];
