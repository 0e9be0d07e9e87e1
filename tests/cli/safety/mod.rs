//! The guards that protect work from loss.
