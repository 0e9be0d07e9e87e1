//! A scratch home with a project in it, and the binary run there with a cleared environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_anti-hall");
pub const SESSION: &str = "session-1";

pub struct Home {
    pub path: PathBuf,
    /// `~/project`, where every command starts.
    pub project: PathBuf,
    variables: BTreeMap<String, String>,
    calls: AtomicUsize,
    _scratch: TempDir,
}

impl Home {
    /// The project is an empty directory.
    pub fn bare() -> Self {
        // Not the system's temp directory, where the guards rightly treat everything as disposable.
        let scratch = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let path = scratch.path().canonicalize().unwrap().join("home");
        let home = Self {
            project: path.join("project"),
            path,
            variables: BTreeMap::new(),
            calls: AtomicUsize::new(0),
            _scratch: scratch,
        };
        fs::create_dir_all(&home.project).unwrap();
        let config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        home.write("../.gitconfig", config);
        home
    }

    /// The project is a repository with `README.md` and `src/app.py` committed on `main`.
    pub fn new() -> Self {
        let home = Self::bare();
        home.write("README.md", "# Demo\n");
        home.write("src/app.py", "print('hello')\n");
        home.sh("git init -q --template= && git add . && git commit -qm Start");
        home
    }

    /// Adds `~/origin.git` and pushes `main` to it.
    pub fn with_origin(self) -> Self {
        self.sh("git init -q --template= --bare ~/origin.git && git remote add origin ~/origin.git && git push -qu origin main");
        self
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("HOME", &self.path).env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CEILING_DIRECTORIES", self.path.parent().unwrap());
        command.envs(&self.variables).current_dir(&self.project);
        command
    }

    /// Writes a file, given from the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    /// Really runs shell text, which must succeed, and returns what it prints.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Run::of(self.command("bash").args(["-ec", script]), b"").ok().stdout.trim_end().to_owned()
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(args), b"")
    }

    #[track_caller]
    pub fn set(&self, key: &str, value: &str) {
        self.run(&["settings", "set", key, value, "--confirmed"]).ok();
    }

    /// Sends an event to every check. The session, directory and call id are filled in where it has none.
    pub fn hook(&self, event: Value) -> Run {
        self.check("hook", event)
    }

    /// Sends an event to one check.
    pub fn check(&self, name: &str, mut event: Value) -> Run {
        let call = format!("call-{}", self.calls.fetch_add(1, Ordering::Relaxed));
        for (key, value) in
            [("session_id", json!(SESSION)), ("cwd", json!(self.project)), ("tool_use_id", json!(call))]
        {
            event.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        Run::of(self.command(BINARY).arg(name), event.to_string().as_bytes())
    }
}

pub fn before(tool: &str, input: &Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input})
}

pub fn bash(command: &str) -> Value {
    before("Bash", &json!({"command": command}))
}

/// How a process ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // It may rightly exit without reading it all.
        child.stdin.take().unwrap().write_all(input).ok();
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{self:?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    fn field(&self, pointer: &str) -> Option<String> {
        assert!(matches!(self.code, 0 | 2), "the hook failed: {self:?}");
        let reply = (!self.stdout.is_empty()).then(|| self.json())?;
        Some(reply.pointer(pointer)?.as_str()?.to_owned())
    }

    /// Why the tool call or the end of the turn was refused.
    #[track_caller]
    pub fn block(&self) -> Option<String> {
        if self.code == 2 { Some(self.stderr.clone()) } else { self.field("/reason") }
    }

    /// What the model was told.
    #[track_caller]
    pub fn advice(&self) -> Option<String> {
        self.field("/hookSpecificOutput/additionalContext")
    }

    /// What the user was told.
    #[track_caller]
    pub fn notice(&self) -> Option<String> {
        self.field("/systemMessage")
    }

    pub fn is_silent(&self) -> bool {
        self.code == 0 && self.stdout.is_empty() && self.stderr.is_empty()
    }
}
