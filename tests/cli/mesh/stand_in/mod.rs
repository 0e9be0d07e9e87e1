//! Stand-ins for the DevSwarm app, which cannot run here: its database and `hivecontrol`, in `~/app`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rusqlite::{Connection, Params, params};
use serde_json::Value;

use crate::home::{Home, Run};

pub const REPOSITORY: &str = "11111111-0000-4000-8000-000000000000";

/// The interpreter itself, since a version manager's shim needs the real home and is slow.
static PYTHON: LazyLock<String> = LazyLock::new(|| {
    Run::of(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]), b"")
        .ok()
        .stdout
        .trim()
        .to_owned()
});

/// The nth builder's id. The Primary's is the 0th.
pub fn uuid(n: usize) -> String {
    format!("{n:08x}-0000-4000-8000-00000000abcd")
}

pub struct App {
    pub dir: PathBuf,
    pub db: Connection,
}

impl App {
    /// Installs this version of the app with the project open in it, and points the home's variables at it.
    pub fn install(home: Home, version: &str) -> (Home, Self) {
        let dir = home.path.join("app");
        home.write("../app/version", version);
        let script = format!("#!{} -IS\n{}", *PYTHON, include_str!("hivecontrol.py"));
        // Written by another process: a file that a sibling test's child inherits open cannot be executed.
        Run::of(home.command("tee").arg(dir.join("hivecontrol")), script.as_bytes()).ok();
        fs::set_permissions(dir.join("hivecontrol"), fs::Permissions::from_mode(0o755)).unwrap();

        let app = Self { db: Connection::open(dir.join("devswarm.db")).unwrap(), dir };
        app.db.execute_batch(include_str!("app.sql")).unwrap();
        app.sql(
            "INSERT INTO repositories VALUES (?, ?, 'project', 'main')",
            params![REPOSITORY, home.project.to_str()],
        );
        app.add_builder(&uuid(0), "main", &home.project);
        app.sql("UPDATE builders SET builderType = 'primary', sourceBranch = ''", []);
        let path = format!("{}:{}", app.dir.display(), std::env::var("PATH").unwrap());
        (
            home.with("PATH", &path)
                .with("ANTIHALL_DEVSWARM_APP_DB", app.dir.join("devswarm.db").to_str().unwrap()),
            app,
        )
    }

    #[track_caller]
    pub fn sql(&self, sql: &str, params: impl Params) {
        self.db.execute(sql, params).unwrap();
    }

    pub fn add_builder(&self, id: &str, branch: &str, worktree: &Path) {
        let sql =
            "INSERT INTO builders (id, repositoryId, sourceBranch, branchName, worktreePath, label, rank)
            VALUES (?1, ?2, 'main', ?3, ?4, ?3, (SELECT count(*) FROM builders))";
        self.sql(sql, params![id, REPOSITORY, branch, worktree.to_str()]);
    }

    pub fn archive(&self, id: &str) {
        self.sql("UPDATE builders SET isActive = 0, isHidden = 1 WHERE id = ?", [id]);
    }

    /// Puts a message in the app's own queue.
    pub fn post(&self, from_branch: &str, to_branch: &str, message: &str) {
        let sql = "INSERT INTO workspace_messages (repositoryId, fromBranch, toBranch, message) VALUES (?, ?, ?, ?)";
        self.sql(sql, [REPOSITORY, from_branch, to_branch, message]);
    }

    /// Makes the next calls of `verb` go wrong, one fault each. `hivecontrol.py` has their names.
    pub fn spoil(&self, verb: &str, faults: &[&str]) {
        fs::create_dir_all(self.dir.join("faults")).unwrap();
        fs::write(self.dir.join("faults").join(verb), faults.join("\n")).unwrap();
    }

    /// The calls so far that have `word` among their arguments, each with `argv`, `cwd` and `env`.
    pub fn calls(&self, word: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.dir.join("calls.ndjson")).unwrap_or_default();
        let calls = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        calls.filter(|call| call["argv"].as_array().unwrap().contains(&word.into())).collect()
    }
}
