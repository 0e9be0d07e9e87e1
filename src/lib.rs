//! A hook for Claude Code and Codex that makes an agent prove its claims and stops it from destroying work.
//!
//! ```text
//! stdin ─ host::decode ─ Event ─ session ─ checks ─ Verdicts ─ hook::merge ─ host::Reply ─ stdout
//! ```
//!
//! Imports point down this list. The library serves the binary and its tests, and is no public API.

pub mod cli;

pub mod audit;
pub mod doctor;
pub mod hook;
pub mod install;

pub mod checks;
pub mod statusline;

pub mod allow;
pub mod api;
pub mod backlog;
pub mod debt;
pub mod defects;
pub mod devswarm;
pub mod flutter;
pub mod handover;
pub mod migrations;
pub mod models;
pub mod plan;
pub mod progress;
pub mod reaper;
pub mod review;
pub mod session;
pub mod skills;

pub mod jev;

pub mod account;
pub mod effects;
pub mod heartbeats;
pub mod project;
pub mod quota;
pub mod spawns;
pub mod update;
pub mod usage;
pub mod versions;

pub mod cache;
pub mod evidence;
pub mod git;
pub mod host;
pub mod settings;
pub mod shell;

pub mod loose;
pub mod os;
pub mod text;
