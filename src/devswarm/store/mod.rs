//! A project's one SQLite file, and the only SQL that touches it.

mod gates;
pub mod lifecycle;
mod messages;
mod notes;
mod positions;
mod workspaces;

use std::cell::Cell;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use gates::Gate;
pub use messages::{Backlog, Draft, Filter, Message, Urgency};
pub use positions::Receipt;
pub use workspaces::{Archived, ArchivedBy, Liveness, Progress, Tick, Workspace};

use super::{Refusal, refuse};
use crate::os::{Env, files};

/// A workspace's row, and so its mailbox. Ids change; this does not.
pub type Key = i64;

/// The mailbox of broadcasts, and the owner of notes about the whole project.
pub const EVERYONE: Key = 0;

const VERSION: i64 = 1;
/// A verb waits this long for other writers, so that a crowd of them never costs a message.
const PATIENCE: Duration = Duration::from_mins(2);
/// A hook would hold up the agent, and has nothing to lose.
const HOOK_PATIENCE: Duration = Duration::from_secs(3);
/// Whoever opens the store first reads the whole log, so it is folded in beyond this size.
const MAX_WAL_BYTES: u64 = 128 << 10;

/// The only folder that sending and reading mail write to.
pub fn dir(env: &Env) -> PathBuf {
    super::dir(env).join("mesh")
}

pub fn path(env: &Env, repo_key: &str) -> PathBuf {
    dir(env).join(format!("{repo_key}.db"))
}

/// The projects that have a store.
pub fn repo_keys(env: &Env) -> Vec<String> {
    let names =
        fs::read_dir(dir(env)).into_iter().flatten().filter_map(|it| it.ok()?.file_name().into_string().ok());
    let mut keys: Vec<_> = names.filter_map(|name| name.strip_suffix(".db").map(str::to_owned)).collect();
    keys.sort();
    keys
}

/// What a power cut may do to a change that was reported as made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// Nothing: it is on the disk.
    Synced,
    /// Undo it. For receipts and signs of life, whose loss costs at most a second reading.
    Lazy,
}

pub struct Store {
    db: Connection,
    path: PathBuf,
    has_written: Cell<bool>,
}

impl Store {
    /// `None` if the project has no store.
    pub fn open(env: &Env, repo_key: &str) -> Result<Option<Self>> {
        let path = path(env, repo_key);
        match fs::symlink_metadata(&path) {
            Err(error) if files::is_absent(&error) => return Ok(None),
            other => other.map_err(|error| io_failure(&path, &error))?,
        };
        let store = Self::connect(&path, &path)?;
        let patience = env.patience(if env.deadline.is_some() { HOOK_PATIENCE } else { PATIENCE });
        store.checked(store.db.busy_timeout(patience))?;
        // The log then also stays in place, without which a sandbox that cannot write could not read.
        store.checked(store.db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true))?;
        match store.number("PRAGMA user_version", [])? {
            VERSION => Ok(Some(store)),
            ..VERSION => Err(corrupt(&path, "it has no tables").into()),
            _ => refuse!(
                "store-too-new",
                "{} is from a newer anti-hall; run `anti-hall update`",
                path.display()
            ),
        }
    }

    /// Makes the store, unless another process does so first. It appears whole, with what `fill` put there.
    pub fn create(env: &Env, repo_key: &str, fill: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        let (dir, path) = (dir(env), path(env, repo_key));
        let failure = |error: io::Error| io_failure(&path, &error);
        DirBuilder::new().recursive(true).mode(0o700).create(&dir).map_err(failure)?;
        files::sweep(&dir);
        let staged = files::stage_in(&dir).map_err(failure)?;
        {
            let store = Self::connect(staged.path(), &path)?;
            store.batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; BEGIN")?;
            store.lay_out()?;
            fill(&store)?;
            store.batch("COMMIT; PRAGMA journal_mode = WAL")?;
        }
        staged.as_file().sync_all().map_err(failure)?;
        match staged.persist_noclobber(&path) {
            Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => {
                return Err(failure(lost.error).into());
            }
            _ => {}
        }
        for folder in dir.ancestors().take_while(|folder| folder.starts_with(&env.home)) {
            // A file system that cannot sync a folder has no better way to offer.
            File::open(folder).and_then(|folder| folder.sync_all()).ok();
        }
        Self::open(env, repo_key)?.ok_or_else(|| failure(ErrorKind::NotFound.into()).into())
    }

    /// An empty store in memory, which answers for a project that has none yet.
    pub fn blank() -> Result<Self> {
        let store =
            Self { db: Connection::open_in_memory()?, path: PathBuf::new(), has_written: Cell::new(false) };
        store.lay_out()?;
        Ok(store)
    }

    fn connect(file: &Path, path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(file, flags).map_err(|error| sql_failure(path, &error))?;
        let store = Self { db, path: path.to_owned(), has_written: Cell::new(false) };
        // Otherwise the partial indexes make SQLite plan a query anew for each value that is bound to it.
        store.checked(store.db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true))?;
        Ok(store)
    }

    fn lay_out(&self) -> Result<()> {
        self.batch(include_str!("schema.sql"))?;
        self.batch(lifecycle::SCHEMA)?;
        self.batch(&format!("PRAGMA user_version = {VERSION}"))
    }

    /// Makes a change whole or not at all. Inside another, it becomes part of that one.
    pub fn write<T>(&self, durability: Durability, change: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return self.enclose("SAVEPOINT part", "RELEASE part", "ROLLBACK TO part; RELEASE part", change);
        }
        let begin = match durability {
            Durability::Synced => "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE",
            Durability::Lazy => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        };
        let made = self.enclose(begin, "COMMIT", "ROLLBACK", change)?;
        self.has_written.set(true);
        Ok(made)
    }

    /// Runs several queries against one state of the store.
    pub fn read<T>(&self, queries: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.db.is_autocommit() { self.enclose("BEGIN", "COMMIT", "ROLLBACK", queries) } else { queries() }
    }

    /// Tries a change and takes it back. Also says whether it would have altered anything.
    pub fn rehearse<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<(T, bool)> {
        let before = self.db.total_changes();
        let outcome = self.enclose("BEGIN", "ROLLBACK", "ROLLBACK", change)?;
        Ok((outcome, self.db.total_changes() != before))
    }

    /// A number that changes whenever another connection has changed the store.
    pub fn revision(&self) -> Result<i64> {
        self.number("PRAGMA data_version", [])
    }

    pub fn is_in_transaction(&self) -> bool {
        !self.db.is_autocommit()
    }

    fn enclose<T>(&self, begin: &str, keep: &str, undo: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.batch(begin)?;
        // SQLite undoes some failures itself, and then refuses to do so again.
        work().and_then(|done| self.batch(keep).map(|()| done)).inspect_err(|_| drop(self.batch(undo)))
    }

    /// Reads every page, and fails if one is damaged.
    pub fn verify(&self) -> Result<()> {
        match self.one("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            Some(finding) if finding != "ok" => {
                Err(corrupt(&self.path, &crate::text::excerpt(&finding, 120)).into())
            }
            _ => Ok(()),
        }
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        Ok(result.map_err(|error| sql_failure(&self.path, &error))?)
    }

    fn batch(&self, sql: &str) -> Result<()> {
        self.checked(self.db.execute_batch(sql))
    }

    /// Returns how many rows it changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.checked(self.db.prepare_cached(sql).and_then(|mut query| query.execute(params)))
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.checked(
            self.db.prepare_cached(sql).and_then(|mut query| query.query_row(params, read).optional()),
        )
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.checked(
            self.db.prepare_cached(sql).and_then(|mut query| query.query_map(params, read)?.collect()),
        )
    }

    /// The first column of the first row, with 0 for none.
    fn number(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.one(sql, params, |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or(0))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let is_long =
            || fs::metadata(files::suffixed(&self.path, "-wal")).is_ok_and(|it| it.len() > MAX_WAL_BYTES);
        if self.has_written.get() && is_long() {
            // If others are at work, the last of them does it.
            self.db.busy_timeout(Duration::ZERO).ok();
            self.batch("PRAGMA wal_checkpoint(TRUNCATE)").ok();
        }
    }
}

/// A column that holds JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.into_sql(slot)
    }
}

impl<T: DeserializeOwned + Default> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let parsed = value.as_str_or_null()?.map(serde_json::from_str).transpose();
        Ok(Self(parsed.map_err(|error| FromSqlError::Other(error.into()))?.unwrap_or_default()))
    }
}

fn sql_failure(path: &Path, error: &rusqlite::Error) -> Refusal {
    let shown = path.display();
    match error.sqlite_error_code() {
        Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => read_only(path),
        Some(ErrorCode::CannotOpen) if path.parent().is_some_and(is_write_protected) => read_only(path),
        Some(ErrorCode::DiskFull) => full(path),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => corrupt(path, &error.to_string()),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            Refusal::new("store-busy", format!("another process keeps {shown} locked; try again"))
        }
        Some(ErrorCode::SystemIoFailure) => Refusal::new(
            "store-unavailable",
            format!("cannot use {shown}: {error}; check that its disk is not full"),
        ),
        _ => Refusal::new("store-unavailable", format!("cannot use {shown}: {error}")),
    }
}

fn is_write_protected(dir: &Path) -> bool {
    rustix::fs::access(dir, rustix::fs::Access::WRITE_OK).is_err()
}

pub(super) fn io_failure(path: &Path, error: &io::Error) -> Refusal {
    match error.kind() {
        ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied => read_only(path),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => full(path),
        _ => Refusal::new("store-unavailable", format!("cannot use {}: {error}", path.display())),
    }
}

fn read_only(path: &Path) -> Refusal {
    let remedy =
        "in Codex's sandbox, ask the user to run `anti-hall install --codex --mesh` and restart Codex";
    Refusal::new("store-read-only", format!("{} cannot be written; {remedy}", path.display()))
}

fn full(path: &Path) -> Refusal {
    let message = format!("the disk of {} is full, and nothing was changed; free some space", path.display());
    Refusal::new("store-full", message)
}

fn corrupt(path: &Path, finding: &str) -> Refusal {
    let remedy = "save what is left with `sqlite3 FILE .recover`, or move it aside to start afresh";
    Refusal::new("store-corrupt", format!("{} is damaged ({finding}); {remedy}", path.display()))
}
