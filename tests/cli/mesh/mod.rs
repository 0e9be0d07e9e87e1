//! The DevSwarm mesh.
