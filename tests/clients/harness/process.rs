//! Waiting for things, never for ever.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// Long enough that only a hang reaches it, however busy the machine is.
pub const PATIENCE: Duration = Duration::from_mins(3);

/// Polls until `is_done`, and says whether that came to pass.
pub fn eventually(mut is_done: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if is_done() {
            return true;
        }
        thread::sleep(Duration::from_millis(50));
    }
    false
}

/// Runs a command that must succeed, and returns all that it printed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    // Not a pipe, which a daemon could inherit and hold open.
    let mut log = tempfile::tempfile().unwrap();
    command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log.try_clone().unwrap());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    if !eventually(|| child.try_wait().unwrap().is_some()) {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap();

    let mut output = String::new();
    log.rewind().and_then(|()| log.read_to_string(&mut output)).unwrap();
    assert!(status.success(), "{command:?} ended with {status}:\n{output}");
    output
}
