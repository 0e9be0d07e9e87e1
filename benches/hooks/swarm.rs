//! A home whose project is a DevSwarm: a Primary, one real child called `worker`, and a crowd that has no worktrees.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde_json::json;

pub const APP_DB: &str = "app.db";
pub const REPOSITORY: &str = "5f0c8a52-7d1e-4b6a-9c33-2e8f41d7a906";
pub const REGISTRATION: &str =
    "ah devswarm register-primary; ah devswarm register worker --worktree ../worker
    ah devswarm plan set worker --steps \"$(seq -f '%g. Write and test a part of the feature' 8)\"";

const UNREAD: u32 = 10;

#[derive(Clone, Copy)]
pub struct Swarm {
    /// The calls come from `worker`, and not from the Primary.
    pub is_child: bool,
    /// Besides those two.
    pub workspaces: u32,
    pub mail: u32,
    pub app_messages: u32,
}

impl Swarm {
    pub const USUAL: Self = Self { is_child: false, workspaces: 20, mail: 100, app_messages: 8_000 };
    pub const LARGE: Self = Self { workspaces: 200, app_messages: 82_000, ..Self::USUAL };
    pub const CHATTY: Self = Self { mail: 1_000_000, ..Self::USUAL };
    pub const CHILD: Self = Self { is_child: true, ..Self::LARGE };

    /// Fills a home in which [`REGISTRATION`] has run.
    pub fn populate(self, home: &Path, project: &Path) -> Result<()> {
        self.add_mail(home)?;
        self.add_crowd(home)?;
        self.add_app(home, project)
    }

    /// Messages of 200 bytes, half of them in each of the two mailboxes.
    fn add_mail(self, home: &Path) -> Result<()> {
        let (each, floor) = (numbers(self.mail / 2), self.mail / 2 - UNREAD);
        Ok(store(home)?.execute_batch(&format!(
            "PRAGMA cache_size = -200000; {each} INSERT INTO messages
                SELECT NULL, key, n, 'mesh:' || hex(randomblob(16)), n, 'bench', 3 - key, 1, 0, 0, 0, 0, 200, hex(randomblob(100))
                FROM numbers CROSS JOIN workspaces;
            UPDATE workspaces SET floor = {floor}"
        ))?)
    }

    /// Each has `worker`'s plan, a transcript and an unread message.
    fn add_crowd(self, home: &Path) -> Result<()> {
        let (store, each) = (store(home)?, numbers(self.workspaces));
        store.execute(
            &format!(
                "{each} INSERT INTO workspaces (id, worktree, mesh_id, registered_at, seen_at, session, transcript)
                SELECT {ID}, '/worktrees/' || n, printf('primary-%08x', n), 1, unixepoch() * 1000, 's' || n, ? || n FROM numbers"
            ),
            [home.join("transcript-").to_str()],
        )?;
        Ok(store.execute_batch(
            "INSERT INTO messages SELECT NULL, key, 1, id, seen_at, 'bench', 1, 1, 0, 0, 0, 0, 5, 'hello' FROM workspaces WHERE key > 2;
            INSERT INTO notes SELECT key, name, at, value FROM workspaces, notes WHERE key > 2 AND name = 'plan'",
        )?)
    }

    /// The app knows the crowd, each with a terminal and a pull request. Half its messages went to other branches.
    fn add_app(self, home: &Path, project: &Path) -> Result<()> {
        let app = Connection::open(home.join(APP_DB))?;
        app.execute_batch(include_str!("../../tests/cli/mesh/stand_in/app.sql"))?;
        let place = [Some(REPOSITORY), project.to_str()];
        app.execute("INSERT INTO repositories VALUES (?, ?, 'project', 'main')", place)?;
        app.execute(
            "INSERT INTO builders (id, repositoryId, worktreePath, builderType) VALUES ('p', ?, ?, 'primary')",
            place,
        )?;
        app.execute(
            "INSERT INTO builders (id, repositoryId, worktreePath) VALUES ('worker', ?, ?)",
            [Some(REPOSITORY), project.with_file_name("worker").to_str()],
        )?;
        let (each, messages, branches) =
            (numbers(self.workspaces), numbers(self.app_messages), self.workspaces * 2);
        Ok(app.execute_batch(&format!(
            "{each} INSERT INTO builders (id, repositoryId, branchName, worktreePath, label, rank)
                SELECT {ID}, '{REPOSITORY}', 'feature/' || n, '/worktrees/' || n, 'Feature ' || n, n FROM numbers;
            {each} INSERT INTO builder_terminals (id, builderId, ai_session_config)
                SELECT n, {ID}, json_object('sessionId', 's' || n) FROM numbers;
            {each} INSERT INTO pull_requests (id, repositoryId, branchName, number, state, lastSyncedAt)
                SELECT n, '{REPOSITORY}', 'feature/' || n, n, 'Open', '2026-09-24T10:15:00.000Z' FROM numbers;
            {messages} INSERT INTO workspace_messages (repositoryId, toBranch, message, createdAt)
                SELECT '{REPOSITORY}', 'feature/' || (n * 7919 % {branches}), hex(randomblob(100)),
                    strftime('%Y-%m-%dT%H:%M:%fZ', 1790000000 + n * 61.7, 'unixepoch') FROM numbers"
        ))?)
    }
}

/// Adds a response of about 2 KB to each workspace's transcript.
pub fn respond(home: &Path, call: usize) -> Result<()> {
    let content = json!([{"type": "text", "text": "word ".repeat(400)}]);
    let message = json!({"id": call.to_string(), "content": content, "usage": {"input_tokens": 100, "output_tokens": 20}});
    let line = json!({"type": "assistant", "timestamp": chrono::Utc::now().to_rfc3339(), "message": message});
    let store = store(home)?;
    for path in
        store.prepare("SELECT transcript FROM workspaces WHERE key > 2")?.query_map([], |row| row.get(0))?
    {
        let path: String = path?;
        OpenOptions::new().create(true).append(true).open(path)?.write_all(format!("{line}\n").as_bytes())?;
    }
    Ok(())
}

/// Makes the next app sync a full one.
pub fn forget_gaps(home: &Path, _call: usize) -> Result<()> {
    store(home)?.execute("DELETE FROM notes WHERE name = 'message-gaps'", [])?;
    Ok(())
}

fn store(home: &Path) -> Result<Connection> {
    let mut stores = anti_hall::os::files::matching(home, ".anti-hall/devswarm/mesh/*.db");
    Ok(Connection::open(stores.pop().context("the home has no store")?)?)
}

/// The id of workspace `n`.
const ID: &str = "printf('%08x-0000-4000-8000-000000000000', n)";

/// A clause that makes the table `numbers`, with `n` from 1 to `count`.
fn numbers(count: u32) -> String {
    format!("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})")
}
