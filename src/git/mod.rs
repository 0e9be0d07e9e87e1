//! Git: finding a repository, asking the `git` program or having it fetch and push, and reading git's own command line.

mod aliases;
mod command;
mod conflicts;
mod facts;
mod filters;
mod history;
mod index;
mod names;
mod pathspec;
mod query;
mod remote;
mod repo;
mod summary;
mod update;
mod worktree;

pub use aliases::Aliases;
pub use command::{COMMIT, GitCommand};
pub use facts::{Change, remote_ref};
pub use names::starts_with_name;
pub use pathspec::Pathspec;
pub use query::{Git, StatusEntry, is_true};
pub use remote::Remote;
pub use repo::Repo;
pub use summary::Summary;
pub use worktree::{Difference, Standing};
