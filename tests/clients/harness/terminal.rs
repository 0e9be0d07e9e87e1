//! A terminal to type into and read from, which is a private tmux server.

use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::machine::Machine;
use super::process::{eventually, succeed};

pub struct Terminal<'a> {
    machine: &'a Machine,
    socket_dir: TempDir,
}

impl<'a> Terminal<'a> {
    pub(super) fn open(machine: &'a Machine, program: &Command) -> Self {
        let terminal = Self { machine, socket_dir: TempDir::new_in(&machine.temp).unwrap() };
        let mut tmux = terminal.tmux();
        tmux.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        // The last screen of a program that died is the best clue to why.
        tmux.args(["set-option", "-g", "remain-on-exit", "on", ";"]);
        tmux.args(["new-session", "-d", "-x", "200", "-y", "60"]);
        succeed(tmux.arg(program.get_program()).args(program.get_args()));
        terminal
    }

    /// Enters one short line.
    #[track_caller]
    pub fn submit(&self, line: &str) {
        // Fast typing would be taken for a paste, and the Enter after it for part of that paste.
        succeed(self.tmux().args(["set-buffer", "--", line, ";", "paste-buffer", "-p"]));
        self.wait_to_show(line);
        self.press_enter();
    }

    pub fn press_enter(&self) {
        succeed(self.tmux().args(["send-keys", "Enter"]));
    }

    /// Presses Enter again every few seconds for as long as `is_done` is false.
    #[track_caller]
    pub(super) fn press_enter_until(&self, what: &str, is_done: impl Fn() -> bool) {
        let mut pressed = Instant::now();
        self.wait_until(what, || {
            let is_done = is_done();
            if !is_done && pressed.elapsed() > Duration::from_secs(5) {
                self.press_enter();
                pressed = Instant::now();
            }
            is_done
        });
    }

    pub fn resize(&self, columns: u16) {
        succeed(self.tmux().args(["resize-window", "-x", &columns.to_string()]));
    }

    #[track_caller]
    pub fn wait_to_show(&self, text: &str) {
        self.wait_until(&format!("{text:?}"), || self.screen().contains(text));
    }

    #[track_caller]
    pub fn wait_to_hide(&self, text: &str) {
        self.wait_until(&format!("{text:?} to go"), || !self.screen().contains(text));
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, is_done: impl FnMut() -> bool) {
        assert!(eventually(is_done), "gave up waiting for {what}; the screen shows:\n{}", self.screen());
    }

    fn screen(&self) -> String {
        succeed(self.tmux().args(["capture-pane", "-p", "-J"])).trim_end().to_owned()
    }

    fn tmux(&self) -> Command {
        let mut tmux = self.machine.command("tmux");
        tmux.args(["-f", "/dev/null", "-S"]).arg(self.socket_dir.path().join("tmux"));
        tmux
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux().arg("kill-server").output().ok();
    }
}
