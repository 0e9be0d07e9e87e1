//! Starting subagents: what a brief asks for, who can write, how many were started, and whether one can be.

mod ability;
mod job;
mod ledger;
mod memory;
mod writers;

pub use ability::is_turned_off;
pub use job::{Job, Tier, works_in_scratch};
pub use ledger::{RATE_LIMIT, admit, recent, track};
pub use memory::Shortage;
pub use writers::{can_write, forbids_workspaces, forbids_worktrees};
