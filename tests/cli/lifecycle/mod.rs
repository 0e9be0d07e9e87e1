//! A DevSwarm workspace's life, from spawn to prune.

mod archive;
mod auto_archive;
mod finish;
mod ingest;
mod plans;
mod prune;
mod recover;
mod retention;
mod spawn;
mod supervisor;
mod units;
mod whole_life;
pub mod yard;
