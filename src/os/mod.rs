//! The machine: its environment, files, locks and child processes.

mod env;
pub mod files;
pub mod json;
pub mod lines;
mod lock;
pub mod paths;
pub mod process;
pub mod processes;
pub mod scheduler;

pub use env::{DAY, Env, HOUR, MINUTE, Millis, SECOND, minutes};
pub use lock::Lock;
