//! What a message asserts.
