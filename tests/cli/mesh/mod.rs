//! The DevSwarm mesh.

mod app;
mod durability;
mod gates;
mod guards;
mod health;
mod hooks;
mod identity;
mod import;
mod mailbox;
mod native;
mod readers;
mod sandbox;
pub mod stand_in;
pub mod swarm;
