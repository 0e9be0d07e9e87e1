//! What is remembered of a session: one small, bounded state file, changed under a lock.

mod ring;
mod state;
mod store;

pub use state::State;
pub use store::{Session, prune};
