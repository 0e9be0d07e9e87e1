//! The tables and queries of a workspace's later life.

mod events;
mod retention;

use anyhow::Result;

pub use events::{Event, Signal};
pub use retention::{ArchivedRow, Keep, Removable};

use super::{Key, Store};
use crate::os::Millis;

/// Created with the rest of the store.
pub(super) const SCHEMA: &str = "
    CREATE TABLE events (at INTEGER NOT NULL, workspace INTEGER NOT NULL, event TEXT NOT NULL);
    CREATE TABLE restored (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL);";

/// Messages from one sender in one mailbox.
pub struct Sent {
    pub mailbox: Key,
    pub sender: Option<Key>,
    /// DevSwarm's own queue names the sender's branch.
    pub branch: Option<String>,
    pub count: i64,
}

impl Store {
    pub fn last_seq(&self) -> Result<i64> {
        self.number("SELECT max(seq) FROM messages", [])
    }

    /// When each message that `sender` sent after `seq` was written, and how it begins.
    pub fn sent_after(&self, sender: Key, seq: i64) -> Result<Vec<(Millis, String)>> {
        let sql = "SELECT ts, substr(body, 1, 2000) FROM messages WHERE seq > ? AND sender_key = ? AND body NOTNULL";
        self.all(sql, [seq, sender], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The latest messages and summaries that a workspace has sent, newest first.
    pub fn last_sent(&self, sender: Key, count: usize) -> Result<Vec<String>> {
        let sql = "SELECT body FROM messages WHERE sender_key = ? AND body NOTNULL ORDER BY seq DESC LIMIT ?";
        self.all(sql, [sender, i64::try_from(count)?], |row| row.get(0))
    }

    /// Who sent a mailbox's messages after `position`.
    pub fn senders_after(&self, mailbox: Key, position: i64) -> Result<Vec<Sent>> {
        let sql = "SELECT sender_key, iif(is_native, sender, NULL), count(*) FROM messages
            WHERE mailbox = ? AND idx > ? GROUP BY 1, 2";
        self.all(sql, [mailbox, position], |row| {
            Ok(Sent { mailbox, sender: row.get(0)?, branch: row.get(1)?, count: row.get(2)? })
        })
    }
}
