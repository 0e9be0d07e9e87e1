//! The tables and queries of a workspace's later life.

/// Created with the rest of the store.
pub(super) const SCHEMA: &str = "";
