//! A project with worktrees, and the terminals that work in them.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::stand_in::{App, REPOSITORY};
use crate::home::{BINARY, Home, Run};

pub struct Swarm {
    pub home: Home,
}

impl Swarm {
    /// A repository, with nothing registered and no app.
    pub fn new() -> Self {
        Self { home: Home::new() }
    }

    pub fn with_app(version: &str) -> (Self, App) {
        let (home, app) = App::install(Home::new(), version);
        (Self { home }, app)
    }

    /// A plain shell in `dir`.
    pub fn at(&self, dir: impl AsRef<Path>) -> Terminal<'_> {
        Terminal {
            home: &self.home,
            dir: self.home.project.join(dir).components().collect(),
            variables: Vec::new(),
        }
    }

    /// A plain shell in the main checkout, which is registered as the Primary.
    pub fn primary(&self) -> Terminal<'_> {
        let terminal = self.at(&self.home.project);
        terminal.ok("register-primary");
        terminal
    }

    /// A plain shell in a new worktree, on a branch of the same name, where the app would put it.
    pub fn worktree(&self, name: &str) -> Terminal<'_> {
        let dir = self.home.path.join(".devswarm/repos/0/0a1b2c3d").join(name);
        Run::of(self.home.command("git").args(["worktree", "add", "-qb", name]).arg(&dir), b"").ok();
        self.at(dir)
    }

    /// The same, registered under `id`.
    pub fn child(&self, id: &str) -> Terminal<'_> {
        let terminal = self.worktree(id);
        terminal.ok(&format!("register {id}"));
        terminal
    }

    pub fn mesh_dir(&self) -> PathBuf {
        self.home.path.join(".anti-hall/devswarm/mesh")
    }

    pub fn store_path(&self) -> PathBuf {
        let repo_key = anti_hall::devswarm::Worktree::around(&self.home.project).unwrap().repo_key;
        self.mesh_dir().join(format!("{repo_key}.db"))
    }

    pub fn store(&self) -> Connection {
        Connection::open(self.store_path()).unwrap()
    }

    /// Changes the store behind the product's back, to stand for the passing of time.
    #[track_caller]
    pub fn sql(&self, sql: &str) {
        self.store().execute_batch(sql).unwrap();
    }
}

#[derive(Clone)]
pub struct Terminal<'a> {
    home: &'a Home,
    pub dir: PathBuf,
    variables: Vec<(String, String)>,
}

impl Terminal<'_> {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut terminal = self.clone();
        terminal.variables.push((name.to_owned(), value.to_owned()));
        terminal
    }

    /// With the variables that the app sets. The Primary has no source branch.
    pub fn in_app(&self, builder: &str) -> Self {
        let source = if self.dir == self.home.project { "" } else { "main" };
        let terminal = self.with("DEVSWARM_REPO_ID", REPOSITORY).with("DEVSWARM_SOURCE_BRANCH", source);
        terminal.with("DEVSWARM_BUILDER_ID", builder).with("DEVSWARM_AI_AGENT", "claude")
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = self.home.command(program);
        command.current_dir(&self.dir).envs(self.variables.clone());
        command
    }

    /// `anti-hall devswarm` with these arguments, quoted as for a shell.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.arg("devswarm").args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), b"")
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        let answer = self.run(line).ok().json();
        assert_eq!(answer["ok"], true, "{answer}");
        answer
    }

    /// The reason for which it must fail.
    #[track_caller]
    pub fn refused(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!((run.code, &run.json()["ok"]), (2, &json!(false)), "{run:?}");
        run.json()["reason"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Run::of(self.program("bash").args(["-ec", script]), b"").ok().stdout
    }

    #[track_caller]
    pub fn id(&self) -> String {
        self.ok("inbox count")["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn unread(&self) -> Vec<String> {
        bodies(&self.ok("inbox peek-primary"))
    }

    /// Sends an event of this terminal's session to one check.
    pub fn check(&self, name: &str, mut event: Value) -> Run {
        let session = format!("session-{}", self.dir.file_name().unwrap().display());
        for (key, value) in [
            ("session_id", json!(session)),
            ("cwd", json!(self.dir)),
            ("tool_use_id", json!(fastrand::u64(..).to_string())),
        ] {
            event.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        Run::of(self.program(BINARY).args(shlex::split(name).unwrap()), event.to_string().as_bytes())
    }

    /// Runs each command of ours that a message names, and the ack that a read asks for.
    #[track_caller]
    pub fn obey(&self, message: &str) {
        for command in message.split('`').filter(|part| part.contains(BINARY)) {
            let answer: Value = serde_json::from_str(&self.sh(command)).unwrap();
            answer["ackCommand"].as_str().map(|ack| self.sh(ack));
        }
    }

    /// Starts a process that stands for Claude Code running this session here.
    pub fn claude(&self, session: &str) -> Claude {
        let mut command = self.with("CLAUDE_CODE_SESSION_ID", session).program("sh");
        let shell = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (pid, now) = (shell.id(), chrono::Utc::now().timestamp_millis());
        let file =
            json!({"pid": pid, "sessionId": session, "cwd": self.dir, "startedAt": now, "name": session});
        self.home.write(format!("../.claude/sessions/{pid}.json"), file.to_string());
        Claude(shell)
    }
}

/// A shell with a session file, which it leaves behind when it is dropped.
pub struct Claude(Child);

impl Claude {
    /// Runs a verb as this session's Bash tool would, and returns its answer.
    pub fn run(&mut self, line: &str) -> Value {
        writeln!(self.0.stdin.as_ref().unwrap(), "'{BINARY}' devswarm {line} </dev/null || true").unwrap();
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    #[track_caller]
    pub fn ok(&mut self, line: &str) -> Value {
        let answer = self.run(line);
        assert_eq!(answer["ok"], true, "{answer}");
        answer
    }
}

impl Drop for Claude {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// One field of each object in a list.
#[track_caller]
pub fn column(list: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

#[track_caller]
pub fn bodies(answer: &Value) -> Vec<String> {
    column(&answer["messages"], "body")
}

/// The line that acknowledges a read.
#[track_caller]
pub fn ack(read: &Value) -> String {
    format!("inbox ack-primary --receipt {}", read["readReceiptId"].as_str().unwrap())
}
