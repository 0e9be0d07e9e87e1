//! Runs each test again in a child process with namespaces of its own.
//!
//! The network namespace has only loopback, so a client can reach nothing but the scripted model. The pid
//! namespace ends with the test, and takes with it every daemon that a client left behind.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::client::Client;
use super::machine::{Machine, SYSTEM_PATH};

/// Names the scratch directory, and so tells the child that it is the child.
const SCRATCH_VARIABLE: &str = "CLIENT_TEST_SCRATCH";

/// The shell stays on as process 1, which has to reap orphans.
const INIT: &str = r#"ip link set lo up && "$@"; exit $?"#;

/// Runs `test`, whose full path in this crate is `path`, on a new machine that has `client`.
pub fn run(path: &str, client: &'static dyn Client, test: fn(&Machine)) {
    let program = locate(client);
    if let Some(scratch) = env::var_os(SCRATCH_VARIABLE) {
        assert_eq!(network_interfaces(), ["lo"], "a client must never run with a network");
        test(&Machine::new(scratch.as_ref(), client, program));
    } else {
        let (_crate, name) = path.split_once("::").unwrap();
        run_in_namespaces(name, client, &program);
    }
}

pub(super) fn locate(client: &dyn Client) -> PathBuf {
    let variable = client.program_variable();
    let path = env::var_os(variable).unwrap_or_else(|| panic!("set {variable}; see docs/testing.md"));
    fs::canonicalize(&path).unwrap_or_else(|error| panic!("{variable}={}: {error}", path.display()))
}

fn run_in_namespaces(name: &str, client: &dyn Client, program: &Path) {
    let scratch = tempfile::Builder::new().prefix("client-test-").tempdir().unwrap();
    let output = Command::new("unshare")
        .args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"))
        .args(["--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", INIT, "init"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", name, "--ignored", "--nocapture"])
        .env_clear()
        .env("PATH", SYSTEM_PATH)
        .env(SCRATCH_VARIABLE, scratch.path().canonicalize().unwrap())
        .envs(
            ["CLAUDE_BIN", "CODEX_BIN"]
                .iter()
                .filter_map(|name| Some((name, fs::canonicalize(env::var_os(name)?).ok()?))),
        )
        .env(client.program_variable(), program)
        .output()
        .expect("these tests need Linux and its `unshare`");

    // A name that matches no test would exit with success too.
    let has_passed = output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed");
    assert!(
        has_passed,
        "{}\nThe machine's files and the model's requests are kept in {}",
        String::from_utf8_lossy(&output.stderr).trim(),
        scratch.keep().display()
    );
}

fn network_interfaces() -> Vec<String> {
    let table = fs::read_to_string("/proc/net/dev").unwrap();
    table.lines().filter_map(|row| Some(row.split_once(':')?.0.trim().to_owned())).collect()
}
