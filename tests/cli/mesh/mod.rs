//! The DevSwarm mesh.

mod app;
mod durability;
mod health;
mod identity;
mod import;
mod mailbox;
mod native;
mod readers;
pub mod stand_in;
pub mod swarm;
