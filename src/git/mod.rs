//! Git: finding a repository, asking the `git` program, and reading git's own command line.

mod aliases;
mod command;
mod pathspec;
mod query;
mod repo;

pub use aliases::Aliases;
pub use command::GitCommand;
pub use pathspec::Pathspec;
pub use query::{Git, StatusEntry};
pub use repo::Repo;
