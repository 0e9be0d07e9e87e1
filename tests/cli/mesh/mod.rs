//! The DevSwarm mesh.

mod identity;
mod mailbox;
mod native;
mod readers;
pub mod stand_in;
pub mod swarm;
