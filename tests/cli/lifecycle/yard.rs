//! A project with a remote and the stand-in app, in which time can be made to pass.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::ops::Deref;
use std::path::PathBuf;
use std::process;
use std::time::{Duration, Instant, SystemTime};

use anti_hall::devswarm::sessions::transcript_path;
use anti_hall::os::Env;
use serde_json::{Value, json};

use crate::home::{Home, Run};
use crate::mesh::stand_in::{App, uuid};
use crate::mesh::swarm::{Swarm, Terminal};

pub const MINUTE: i64 = 60_000;
pub const DAY_MINUTES: i64 = 24 * 60;

pub fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

pub struct Yard {
    pub swarm: Swarm,
    pub app: App,
}

impl Yard {
    pub fn new() -> Self {
        Self::of("2.5.3")
    }

    /// Commits are made long ago, and the sweep leaves DevSwarm's own queue alone.
    pub fn of(version: &str) -> Self {
        let home = Home::bare()
            .with("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
            .with("ANTIHALL_DEVSWARM_RECONCILE_SWEEP", "off");
        home.write("README.md", "# Demo\n");
        home.write("src/app.py", "print('hello')\n");
        home.sh(
            "git init -q --template= && git add . && git commit -qm Start && mkdir -p ~/.claude/sessions",
        );
        let (home, app) = App::install(home.with_origin(), version);
        home.sh("git remote set-head origin main");
        let swarm = Swarm { home };
        swarm.primary();
        Self { swarm, app }
    }

    pub fn primary(&self) -> Terminal<'_> {
        self.swarm.at("")
    }

    /// The nth workspace of the app, on the branch `w<n>`, registered with a session.
    pub fn child(&self, n: usize) -> Child<'_> {
        let terminal = self.swarm.worktree(&format!("w{n}"));
        self.app.add_builder(&uuid(n), &format!("w{n}"), &terminal.dir);
        self.seat(uuid(n), terminal)
    }

    /// The workspace that a spawn made, once its agent has started.
    pub fn spawned(&self, answer: &Value) -> Child<'_> {
        self.seat(text(&answer["id"]), self.swarm.at(text(&answer["worktreePath"])))
    }

    fn seat<'a>(&self, id: String, terminal: Terminal<'a>) -> Child<'a> {
        let session = format!("session-{id}");
        terminal.ok(&format!("register {id} --session {session}"));
        let transcript = transcript_path(&Env::bare(&self.swarm.home.path, 0), &terminal.dir, &session);
        Child { id, session, transcript, terminal }
    }

    /// A child that meets every condition of auto-archive, once an hour has passed.
    pub fn finished(&self, n: usize) -> Child<'_> {
        let child = self.child(n);
        child.sh("git pull -q origin main");
        child.commit(&format!("file{n}"));
        child.sh("git push -q origin HEAD:main");
        child.ok("done");
        child.ran(90, "cargo test");
        self.primary().ok("inbox ack");
        child
    }

    /// What one sweep did in this project.
    #[track_caller]
    pub fn sweep(&self) -> Value {
        sweep(&self.swarm.at(&self.swarm.home.path))
    }

    /// Moves every time in the store back.
    pub fn pass(&self, minutes: i64) {
        let (store, by) = (self.swarm.store(), minutes * MINUTE);
        let columns = "workspaces.registered_at workspaces.seen_at workspaces.heartbeat_at workspaces.reported_at \
                       messages.ts gates.at notes.at events.at receipts.at restored.at";
        store.execute_batch("PRAGMA synchronous = OFF").unwrap();
        for (table, column) in columns.split(' ').filter_map(|it| it.split_once('.')) {
            store.execute_batch(&format!("UPDATE {table} SET {column} = {column} - {by}")).unwrap();
        }
        for (table, column) in [("notes", "value"), ("workspaces", "archived")] {
            let mut query = store
                .prepare(&format!("SELECT DISTINCT {column} FROM {table} WHERE {column} NOTNULL"))
                .unwrap();
            let texts: Vec<String> =
                query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
            for text in texts {
                let moved = moved_back(serde_json::from_str(&text).unwrap(), by).to_string();
                store
                    .execute(&format!("UPDATE {table} SET {column} = ? WHERE {column} = ?"), [moved, text])
                    .unwrap();
            }
        }
    }

    #[track_caller]
    pub fn entry(&self, id: &str) -> Value {
        let roster = self.primary().ok("roster --json");
        roster["workspaces"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone()
    }

    /// The arguments of each real call of one of `hivecontrol`'s verbs.
    pub fn calls(&self, verb: &str) -> Vec<String> {
        let words = |call: &Value| {
            call["argv"].as_array().unwrap()[2..].iter().map(text).collect::<Vec<_>>().join(" ")
        };
        self.app.calls(verb).iter().map(words).collect()
    }
}

#[track_caller]
pub fn sweep(terminal: &Terminal) -> Value {
    terminal.ok("supervisor run")["projects"][0].clone()
}

fn moved_back(value: Value, by: i64) -> Value {
    let is_time = |number: &i64| (now() - number).abs() < 3650 * DAY_MINUTES * MINUTE;
    match value {
        Value::Array(items) => items.into_iter().map(|item| moved_back(item, by)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.into_iter().map(|(name, it)| (name, moved_back(it, by))).collect())
        }
        other => other.as_i64().filter(is_time).map_or(other, |time| (time - by).into()),
    }
}

pub struct Child<'a> {
    pub id: String,
    pub session: String,
    pub transcript: PathBuf,
    terminal: Terminal<'a>,
}

impl<'a> Deref for Child<'a> {
    type Target = Terminal<'a>;

    fn deref(&self) -> &Self::Target {
        &self.terminal
    }
}

impl Child<'_> {
    pub fn commit(&self, file: &str) {
        self.sh(&format!(
            "mkdir -p $(dirname {file}) && echo $RANDOM >> {file} && git add {file} && git commit -qm Work"
        ));
    }

    /// Adds a line to its transcript, as of some minutes ago.
    pub fn wrote(&self, minutes: i64, kind: &str, message: &Value) {
        let at = now() - minutes * MINUTE;
        fs::create_dir_all(self.transcript.parent().unwrap()).unwrap();
        let mut file = OpenOptions::new().create(true).append(true).open(&self.transcript).unwrap();
        writeln!(
            file,
            "{}",
            json!({"type": kind, "timestamp": anti_hall::text::iso_time(at), "message": message})
        )
        .unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_millis(at.unsigned_abs())).unwrap();
    }

    pub fn began(&self, minutes: i64, command: &str) {
        let call = json!({"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": command}});
        self.wrote(minutes, "assistant", &json!({"content": [call]}));
    }

    /// A whole turn with one command.
    pub fn ran(&self, minutes: i64, command: &str) {
        self.wrote(minutes, "user", &json!({"content": "go on"}));
        self.began(minutes, command);
        self.wrote(
            minutes,
            "user",
            &json!({"content": [{"type": "tool_result", "tool_use_id": "call", "content": ""}]}),
        );
        self.wrote(minutes, "assistant", &json!({"content": [{"type": "text", "text": "ok"}]}));
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}

/// Written by another process: a file that a sibling test's child inherits open cannot be executed.
pub fn install_script(home: &Home, name: &str, script: &str) -> PathBuf {
    let mut command = home.command("sh");
    Run::of(
        command.args(["-ec", r#"mkdir -p ~/bin; cat > ~/bin/"$0"; chmod +x ~/bin/"$0""#, name]),
        script.as_bytes(),
    )
    .ok();
    home.path.join("bin").join(name)
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn until(mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < Duration::from_mins(2), "it never happened");
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// A process of the test's own, which ends with it.
pub struct Started(pub process::Child);

impl Started {
    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Runs a verb until its nth call of `syscall`, and kills it there. Returns whether it got that far.
pub fn killed_at(terminal: &Terminal, line: &str, syscall: &str, n: usize) -> bool {
    let mut strace = terminal.program("strace");
    strace.args([
        "-o",
        "/dev/null",
        "-e",
        &format!("inject={syscall}:signal=KILL:when={n}"),
        crate::home::BINARY,
        "devswarm",
    ]);
    let run = Run::of(strace.args(line.split(' ')), b"");
    assert!(run.code <= 0, "{run:?}");
    run.code < 0
}
