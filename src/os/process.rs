//! Child processes that cannot outlast a deadline.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

/// Runs `command` with `input` on its stdin. Past `patience`, it and its children are killed and the error
/// is of the kind `TimedOut`.
pub fn run(command: &mut Command, input: &[u8], patience: Duration) -> io::Result<Output> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child =
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
    let group = Pid::from_child(&child);
    if let Some(mut stdin) = child.stdin.take() {
        // A child may exit without reading it all, which its status will tell.
        let input = input.to_vec();
        thread::spawn(move || stdin.write_all(&input));
    }
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output()));
    receiver.recv_timeout(patience).unwrap_or_else(|_| {
        kill_process_group(group, Signal::KILL).ok();
        let program = command.get_program().display();
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("{program} gave no answer in {patience:.0?}")))
    })
}

/// Starts a copy of this program that nobody waits for. It gets none of our pipes, or the client would wait for it.
pub fn detach(args: &[&str], stdin: Stdio) -> io::Result<Child> {
    Command::new(std::env::current_exe()?)
        .arg0("anti-hall")
        .args(args)
        .stdin(stdin)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .current_dir("/")
        .process_group(0)
        .spawn()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_reaches_the_child_and_a_hanging_child_is_ended() {
        let output = run(&mut Command::new("cat"), b"hello", Duration::from_mins(1)).unwrap();
        assert_eq!(output.stdout, b"hello");
        let error = run(Command::new("sleep").arg("600"), b"", Duration::from_millis(20)).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
    }
}
