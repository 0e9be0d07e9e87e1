//! How far each reader has come, and the receipts of reads. No statement here lowers a position.

use anyhow::Result;
use rusqlite::{Row, params};

use super::{Key, Store};
use crate::devswarm::Reader;
use crate::os::{DAY, Millis};

/// Bounds the receipts of a machine where no supervisor clears them.
const KEPT_AT_MOST: Millis = 30 * DAY;

/// What one read returned, and to whom.
#[derive(Clone, Debug)]
pub struct Receipt {
    pub id: String,
    pub mailbox: Key,
    pub reader: Reader,
    /// The indexes of its first and last message.
    pub first: i64,
    pub last: i64,
    pub at: Millis,
}

impl Receipt {
    /// What the id of a receipt made at `time` starts with. Ids thus sort by age, and need no other index.
    pub fn id_prefix(time: Millis) -> String {
        format!("r{:08x}", time.max(0) / 1000)
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            mailbox: row.get(1)?,
            reader: Reader { pid: row.get(2)?, started_at: row.get(3)? },
            first: row.get(4)?,
            last: row.get(5)?,
            at: row.get(6)?,
        })
    }
}

impl Store {
    /// Each reader of a mailbox, with its position.
    pub fn readers(&self, mailbox: Key) -> Result<Vec<(Reader, i64)>> {
        let read = |row: &Row| Ok((Reader { pid: row.get(0)?, started_at: row.get(1)? }, row.get(2)?));
        self.all("SELECT pid, started_at, position FROM readers WHERE mailbox = ?", [mailbox], read)
    }

    pub fn raise_reader(&self, mailbox: Key, reader: Reader, position: i64) -> Result<()> {
        let sql = "INSERT INTO readers VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET position = ?4 WHERE position < ?4";
        self.run(sql, params![mailbox, reader.pid, reader.started_at, position]).map(drop)
    }

    pub fn remove_reader(&self, mailbox: Key, reader: Reader) -> Result<()> {
        self.run("DELETE FROM readers WHERE mailbox = ? AND pid = ?", params![mailbox, reader.pid]).map(drop)
    }

    pub fn raise_floor(&self, mailbox: Key, position: i64) -> Result<()> {
        self.run("UPDATE workspaces SET floor = ?2 WHERE key = ?1 AND floor < ?2", [mailbox, position])
            .map(drop)
    }

    pub fn raise_broadcast_seen(&self, workspace: Key, seq: i64) -> Result<()> {
        let sql = "UPDATE workspaces SET broadcast_seen = ?2 WHERE key = ?1 AND broadcast_seen < ?2";
        self.run(sql, [workspace, seq]).map(drop)
    }

    pub fn add_receipt(&self, receipt: &Receipt) -> Result<()> {
        let Receipt { id, mailbox, reader, first, last, at } = receipt;
        self.run("DELETE FROM receipts WHERE id < ?", [Receipt::id_prefix(at - KEPT_AT_MOST)])?;
        let values = params![id, mailbox, reader.pid, reader.started_at, first, last, at];
        self.run("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn receipt(&self, id: &str) -> Result<Option<Receipt>> {
        let sql = "SELECT id, mailbox, pid, started_at, first, last, at FROM receipts WHERE id = ?";
        self.one(sql, [id], Receipt::from_row)
    }

    /// The read by `reader`, made since `time`, that went furthest.
    pub fn furthest_receipt(&self, mailbox: Key, reader: Reader, since: Millis) -> Result<Option<Receipt>> {
        let sql = "SELECT id, mailbox, pid, started_at, first, last, at FROM receipts
            WHERE id > ? AND mailbox = ? AND pid = ? AND at > ? ORDER BY last DESC, at DESC LIMIT 1";
        self.one(sql, params![Receipt::id_prefix(since), mailbox, reader.pid, since], Receipt::from_row)
    }

    /// Returns how many there were.
    pub fn remove_receipts_before(&self, time: Millis) -> Result<usize> {
        self.run("DELETE FROM receipts WHERE at < ?", [time])
    }
}
