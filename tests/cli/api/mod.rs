//! api-guard.
