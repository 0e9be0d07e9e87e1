//! api-guard.

table! {}
