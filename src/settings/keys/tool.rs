//! The checks around a tool call.

table! {}
