//! Handovers: the record that lets a session go on after its context is gone.

mod facts;
mod fill;
pub mod format;
mod shelf;
pub mod snapshot;
pub mod writing;

pub use facts::GitFacts;
pub use fill::Fill;
pub use shelf::{Handover, Shelf};
