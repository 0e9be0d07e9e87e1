//! Claims held against the session's facts.

mod audit;
mod codex;
mod evidence;
mod notes;
mod policy;
mod reading;
mod sessions;

const GREEN: &str = "41 passed in 2.37s";
const RED: &str = "1 failed, 40 passed in 2.37s";
const CLAIM: &str = "All tests pass.";
