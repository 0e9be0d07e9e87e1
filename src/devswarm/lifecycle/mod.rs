//! Spawning, supervising, finishing and recovering workspaces.
