//! The binary, run as clients and people run it, each test in a scratch home of its own.

mod api;
mod claims;
mod core;
mod docs;
mod home;
mod jev;
mod lifecycle;
mod long;
mod mesh;
mod ops;
mod safety;
mod skills;
mod status;
mod switches;
mod tool;
mod transcript;
