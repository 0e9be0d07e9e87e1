//! Git: finding a repository, asking the `git` program, and reading git's own command line.

mod aliases;
mod command;
mod history;
mod pathspec;
mod query;
mod repo;
mod summary;
mod worktree;

pub use aliases::Aliases;
pub use command::{COMMIT, GitCommand};
pub use pathspec::Pathspec;
pub use query::{Git, StatusEntry};
pub use repo::Repo;
pub use summary::Summary;
pub use worktree::{Difference, Standing};
