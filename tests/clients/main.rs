//! The real Claude Code and Codex clients, with anti-hall installed, against a scripted model.
//!
//! `docs/testing.md` says how to run these tests and how to add one.

mod claim_guard;
mod delegation;
mod git_guard;
mod handover;
mod harness;
mod install;
mod mesh;
mod protocol;
mod statusline;
mod tasks;
