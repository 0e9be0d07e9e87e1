//! A user's machine in a scratch directory: a home, one client, and a project with a remote.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::client::Client;
use super::model::Model;
use super::process::succeed;
use super::session::Session;
use super::terminal::Terminal;

pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";

const BINARY: &str = env!("CARGO_BIN_EXE_anti-hall");
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";

pub struct Machine {
    pub home: PathBuf,
    /// A git repository with one commit on `main`, which is pushed.
    pub project: PathBuf,
    /// The bare repository that the project calls `origin`.
    pub remote: PathBuf,
    pub(super) temp: PathBuf,
    pub(super) client: &'static dyn Client,
    pub(super) model: Model,
    program: PathBuf,
}

impl Machine {
    pub(super) fn new(scratch: &Path, client: &'static dyn Client, program: PathBuf) -> Self {
        let directory = |name| {
            let path = scratch.join(name);
            fs::create_dir(&path).unwrap();
            path
        };
        let machine = Self {
            home: directory("home"),
            project: directory("project"),
            remote: directory("remote.git"),
            temp: directory("tmp"),
            model: Model::serve(client, directory("requests")),
            client,
            program,
        };
        machine.create_project();
        machine.put_binary_on_path();
        client.prepare(&machine);
        machine
    }

    /// The other client, with the same home, in a new worktree of the project.
    pub fn other_client_in_worktree(&self, name: &str) -> Self {
        let client: &dyn Client = if self.client.name() == "claude" { &super::Codex } else { &super::Claude };
        let (project, requests) =
            (self.project.with_file_name(name), self.project.with_file_name(format!("{name}-requests")));
        self.git(&["worktree", "add", project.to_str().unwrap()]);
        fs::create_dir(&requests).unwrap();
        let machine = Self {
            home: self.home.clone(),
            remote: self.remote.clone(),
            temp: self.temp.clone(),
            model: Model::serve(client, requests),
            program: super::isolation::locate(client),
            project,
            client,
        };
        client.prepare(&machine);
        machine
    }

    fn create_project(&self) {
        let remote = self.remote.to_str().unwrap();
        write(&self.home.join(".gitconfig"), GIT_CONFIG);
        self.git(&["init", "--bare", remote]);
        self.git(&["init"]);
        self.git(&["commit", "--allow-empty", "--message", "Start"]);
        self.git(&["remote", "add", "origin", remote]);
        self.git(&["push", "--set-upstream", "origin", "main"]);
    }

    /// The model is told to run it by name, and Codex runs commands in a login shell.
    fn put_binary_on_path(&self) {
        let directory = Path::new(BINARY).parent().unwrap().display();
        write(&self.home.join(".profile"), &format!("PATH='{directory}':$PATH\n"));
    }

    /// Runs `anti-hall install` for this machine's client, then trusts the hooks as it tells the user to.
    pub fn install(&self, options: &[&str]) {
        self.install_untrusted(options);
        self.trust_hooks();
    }

    /// Returns what `install` prints.
    pub fn install_untrusted(&self, options: &[&str]) -> String {
        let client = format!("--{}", self.client.name());
        self.anti_hall(&[&["install", &client, "--no-self-tests"], options].concat())
    }

    /// Approves the hooks that are wired now, if the client asks for that.
    pub fn trust_hooks(&self) {
        self.client.trust_hooks(self);
    }

    /// Where the user keeps hooks of their own: `settings.json` or `hooks.json`.
    pub fn hooks_file(&self) -> PathBuf {
        self.home.join(self.client.hooks_file())
    }

    /// The client's tool for keeping a list of tasks.
    pub fn task_tool(&self) -> &'static str {
        self.client.task_tool()
    }

    /// Starts a session of `claude -p` or `codex exec`.
    pub fn headless(&self) -> Session<'_> {
        Session::headless(self)
    }

    /// Starts a session in the client's terminal interface.
    pub fn interactive(&self) -> Session<'_> {
        Session::interactive(self)
    }

    #[track_caller]
    pub fn anti_hall(&self, args: &[&str]) -> String {
        succeed(self.command(BINARY).args(args))
    }

    pub fn anti_hall_in_terminal(&self, args: &[&str]) -> Terminal<'_> {
        Terminal::open(self, self.command(BINARY).args(args))
    }

    /// Runs the client for something other than a session.
    #[track_caller]
    pub fn run_client(&self, args: &[&str]) -> String {
        succeed(self.client_command().args(args))
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        succeed(self.command("git").args(args)).trim().to_owned()
    }

    pub(super) fn client_command(&self) -> Command {
        self.command(&self.program)
    }

    /// A command that runs in the project and inherits nothing.
    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear().env("HOME", &self.home).env("TMPDIR", &self.temp);
        command.envs([("PATH", SYSTEM_PATH), ("SHELL", "/bin/bash"), ("LANG", "C.UTF-8")]);
        command
    }
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
}
