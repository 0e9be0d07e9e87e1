//! The checks at the end of a turn.

table! {}
