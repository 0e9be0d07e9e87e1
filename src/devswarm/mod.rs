//! Parallel agents in DevSwarm workspaces.
