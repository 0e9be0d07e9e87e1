//! The skills, the workflows, and the verbs that compute for them.

mod commands;
mod deadly_loop;
mod flutter;
mod installed;
mod models;
mod ship_it;
mod workflows;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::home::{Home, Run};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Only `~/bin` is on its PATH, so that the machine's own clients and SDKs are not found.
fn without_programs() -> Home {
    let home = Home::bare();
    let bin = home.path.join("bin");
    home.with("PATH", bin.to_str().unwrap())
}

fn stand_in(home: &Home, program: &str, script: &str) {
    let path = home.write(format!("../bin/{program}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn run(home: &Home, line: &str) -> Run {
    home.run(&line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn assert_fails(run: &Run, cause: &str) {
    assert!(run.code == 1 && format!("{}{}", run.stdout, run.stderr).contains(cause), "{cause:?}: {run:?}");
}
