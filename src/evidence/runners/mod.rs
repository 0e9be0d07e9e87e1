//! What a command runs, and what its output reports.
