//! The DevSwarm mesh and its hooks.

table! {}
