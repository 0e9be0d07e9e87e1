//! The DevSwarm rows: the mailbox verbs on a small and a large store, and the Primary's prompt in a large swarm.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

use crate::{measure, program};

pub const HEADING: &str = "| call | cat ms | ms | sync ms | × cat, less the sync |\n|---|--:|--:|--:|--:|";
const UNREAD: u32 = 10;
/// What one send adds to SQLite's log.
const SEND_BYTES: usize = 4 * 4096;

pub fn run(binary: &Path, rounds: usize) -> Result<()> {
    println!("{HEADING}");
    for messages in [100, 1_000_000] {
        let swarm = Swarm::new(binary)?;
        swarm.fill(messages)?;
        for line in ["inbox count", "inbox read-primary", "send --to worker --message hello"] {
            let verb = line.split(" --").next().unwrap_or(line);
            swarm.row(&format!("`{verb}`, {messages} messages"), rounds, verb == "send", |_| {
                (swarm.verb(line), String::new())
            })?;
        }
    }
    let swarm = Swarm::new(binary)?;
    swarm.crowd(200, 80_000)?;
    swarm.row("The Primary's prompt, 200 workspaces and 80000 app messages", rounds, false, |call| {
        let mut hook = swarm.command(binary);
        hook.args(["hook", "--host", "claude"]).env("DEVSWARM_REPO_ID", "bench");
        let event = json!({
            "hook_event_name": "UserPromptSubmit", "session_id": "bench", "prompt_id": call.to_string(),
            "cwd": swarm.project, "prompt": "Go on.",
        });
        (hook, event.to_string())
    })
}

/// A Primary and one child.
pub struct Swarm<'a> {
    binary: &'a Path,
    pub home: TempDir,
    project: PathBuf,
}

impl<'a> Swarm<'a> {
    pub fn new(binary: &'a Path) -> Result<Self> {
        let home = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let swarm = Self { binary, project: home.path().canonicalize()?.join("project"), home };
        fs::create_dir(&swarm.project)?;
        let script = "git init -q && git -c user.name=Bench -c user.email=bench@example.com commit -q --allow-empty -m Start &&
            git worktree add -q ../worker && \"$0\" devswarm register-primary && \"$0\" devswarm register worker --worktree ../worker";
        let output = swarm.command("sh".as_ref()).args(["-c", script]).arg(binary).output()?;
        ensure!(output.status.success(), "cannot make the project: {output:?}");
        Ok(swarm)
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear().env("HOME", self.home.path());
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("ANTIHALL_DEVSWARM_APP_DB", self.home.path().join("app.db"));
        command
    }

    pub fn verb(&self, line: &str) -> Command {
        let mut command = self.command(self.binary);
        command.arg("devswarm").args(line.split(' '));
        command
    }

    pub fn store(&self) -> Result<Connection> {
        let here =
            anti_hall::devswarm::Worktree::around(&self.project).context("the project is no repository")?;
        Ok(Connection::open(self.home.path().join(format!(".anti-hall/devswarm/mesh/{}.db", here.repo_key)))?)
    }

    /// Messages of 200 bytes, half of them in each mailbox.
    fn fill(&self, messages: u32) -> Result<()> {
        let (each, floor) = (messages / 2, messages / 2 - UNREAD);
        Ok(self.store()?.execute_batch(&format!(
            "PRAGMA cache_size = -200000; {} INSERT INTO messages
                SELECT NULL, key, n, 'mesh:' || hex(randomblob(16)), n, 'bench', 3 - key, 1, 0, 0, 0, 0, 200, hex(randomblob(100))
                FROM numbers CROSS JOIN workspaces;
            UPDATE workspaces SET floor = {floor}",
            numbers(each)
        ))?)
    }

    /// Open workspaces that the app knows too, each with a terminal, a pull request and an unread message.
    pub fn crowd(&self, workspaces: u32, app_messages: u32) -> Result<()> {
        let (each, id) = (numbers(workspaces), "printf('%08x-0000-4000-8000-000000000000', n)");
        self.store()?.execute_batch(&format!(
            "{each} INSERT INTO workspaces (id, worktree, mesh_id, registered_at, seen_at, session)
                SELECT {id}, '/worktrees/' || n, printf('primary-%08x', n), 1, unixepoch() * 1000, 's' || n FROM numbers;
            INSERT INTO messages SELECT NULL, key, 1, id, seen_at, 'bench', 1, 1, 0, 0, 0, 0, 5, 'hello' FROM workspaces WHERE key > 2"
        ))?;
        let app = Connection::open(self.home.path().join("app.db"))?;
        app.execute_batch(include_str!("../../tests/cli/mesh/stand_in/app.sql"))?;
        app.execute(
            "INSERT INTO repositories VALUES ('bench', ?, 'project', 'main')",
            [self.project.to_str()],
        )?;
        app.execute("INSERT INTO builders (id, repositoryId, worktreePath, builderType) VALUES ('p', 'bench', ?, 'primary')", [self.project.to_str()])?;
        Ok(app.execute_batch(&format!(
            "{each} INSERT INTO builders (id, repositoryId, branchName, worktreePath, label, rank)
                SELECT {id}, 'bench', 'b' || n, '/worktrees/' || n, 'Feature ' || n, n FROM numbers;
            {each} INSERT INTO builder_terminals (id, builderId, ai_session_config) SELECT n, {id}, json_object('sessionId', 's' || n) FROM numbers;
            {each} INSERT INTO pull_requests (id, repositoryId, branchName, number, state, lastSyncedAt)
                SELECT n, 'bench', 'b' || n, n, 'Open', '2026-09-24T10:15:00.000Z' FROM numbers;
            {} INSERT INTO workspace_messages (repositoryId, toBranch, message) SELECT 'bench', 'b1', hex(randomblob(100)) FROM numbers",
            numbers(app_messages)
        ))?)
    }

    /// Times `call` by turns with `cat` and, if it `syncs`, with a sync of as many bytes.
    pub fn row(
        &self,
        name: &str,
        rounds: usize,
        syncs: bool,
        call: impl Fn(usize) -> (Command, String),
    ) -> Result<()> {
        let cat = program::find("cat").context("cannot find cat")?;
        let mut log = File::create(self.home.path().join("sync"))?;
        let mut times = [const { Vec::new() }; 3];
        for round in 0..rounds {
            let (mut command, payload) = call(round);
            times[0].push(measure::run(&mut self.command(&cat), &payload)?.0);
            let (elapsed, output) = measure::run(&mut command, &payload)?;
            ensure!(
                output.status.success() && (round > 0 || !output.stdout.is_empty()),
                "{name}: {output:?}"
            );
            times[1].push(elapsed);
            times[2].push(if syncs { self.sync(&mut log)? } else { Duration::ZERO });
        }
        let [floor, ours, sync] = times.map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1e3
        });
        println!("| {name} | {floor:.2} | {ours:.2} | {sync:.2} | {:.1} |", (ours - sync) / floor);
        Ok(())
    }

    /// SQLite syncs its log and, once in each process, the log's folder.
    fn sync(&self, log: &mut File) -> Result<Duration> {
        log.write_all(&vec![1; SEND_BYTES])?;
        let (folder, start) = (File::open(self.home.path())?, Instant::now());
        log.sync_all()?;
        folder.sync_all()?;
        Ok(start.elapsed())
    }
}

/// A clause that makes the table `numbers`, with `n` from 1 to `count`.
fn numbers(count: u32) -> String {
    format!("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})")
}
