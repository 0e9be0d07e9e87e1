//! Removing and refilling bodies. Rows, positions and hashes are never touched.

use anyhow::{Context, Result};
use rusqlite::{Row, named_params, params};
use serde::Serialize;

use crate::devswarm::store::{EVERYONE, Store, Urgency};
use crate::os::Millis;

/// The Node plugin's name for the mailbox of broadcasts.
const BROADCASTS: &str = "*mesh-broadcast*";

/// What keeps its body however old it is, besides unread mail, questions and each sender's latest summary.
#[derive(Clone, Copy, Debug)]
pub struct Keep {
    pub per_mailbox: i64,
    pub broadcasts: i64,
    pub restored_since: Millis,
}

#[derive(Clone, Copy, Debug)]
pub struct Removable {
    pub seq: i64,
    pub ts: Millis,
    pub bytes: i64,
}

/// A line of an archive, with the columns of the Node plugin's `messages` table.
#[derive(Debug, Serialize)]
pub struct ArchivedRow {
    version: u32,
    id: i64,
    workspace_id: String,
    ts: Millis,
    hash: String,
    body: Option<String>,
    sender: Option<String>,
    recipient: Option<String>,
    mtype: &'static str,
    urgency: Urgency,
    is_heartbeat: u8,
    needs_reply: u8,
    orig_hash: Option<String>,
    seq: i64,
    #[serde(rename = "archivedAt")]
    archived_at: Millis,
}

impl Store {
    /// The bodies that nobody needs any more, oldest first.
    pub fn removable(&self, keep: Keep) -> Result<Vec<Removable>> {
        let sql = "SELECT seq, ts, bytes FROM messages AS it WHERE typeof(body) = 'text' AND NOT needs_reply
            AND idx <= (SELECT max(idx) FROM messages WHERE mailbox = it.mailbox) - iif(mailbox, :direct, :broadcasts)
            AND seq NOT IN (SELECT seq FROM restored WHERE at > :restored)
            AND CASE
                WHEN mailbox THEN idx <= (SELECT floor FROM workspaces WHERE key = mailbox)
                WHEN is_heartbeat THEN seq NOT IN (SELECT max(seq) FROM messages
                    WHERE mailbox = 0 AND is_heartbeat GROUP BY coalesce(sender_key, sender))
                ELSE NOT EXISTS (SELECT 1 FROM workspaces WHERE registered_at NOTNULL AND archived ISNULL
                    AND broadcast_seen < seq AND key IS NOT sender_key)
            END
            ORDER BY ts, seq";
        let values = named_params! {
            ":direct": keep.per_mailbox,
            ":broadcasts": keep.per_mailbox.max(keep.broadcasts),
            ":restored": keep.restored_since,
        };
        self.all(sql, values, |row: &Row| {
            Ok(Removable { seq: row.get(0)?, ts: row.get(1)?, bytes: row.get(2)? })
        })
    }

    pub fn archived_row(&self, seq: i64, archived_at: Millis) -> Result<ArchivedRow> {
        let it = self.message(seq)?.context("a message has left the store")?;
        let recipient =
            self.one("SELECT id FROM workspaces WHERE key = ?", [it.mailbox], |row| row.get::<_, String>(0))?;
        Ok(ArchivedRow {
            version: 1,
            id: seq,
            workspace_id: recipient.clone().unwrap_or_else(|| BROADCASTS.to_owned()),
            ts: it.ts,
            hash: it.hash,
            body: it.body,
            sender: it.sender,
            recipient,
            mtype: if it.mailbox == EVERYONE { "broadcast" } else { "direct" },
            urgency: it.urgency,
            is_heartbeat: it.is_heartbeat.into(),
            needs_reply: it.needs_reply.into(),
            orig_hash: None,
            seq,
            archived_at,
        })
    }

    pub fn remove_body(&self, seq: i64) -> Result<()> {
        self.run("UPDATE messages SET body = NULL WHERE seq = ?", [seq]).map(drop)
    }

    /// Gives the messages with this hash their body back, if they lack one. Returns how many did.
    pub fn refill_body(&self, hash: &str, body: &str, at: Millis) -> Result<usize> {
        // The import sets apart copies in several mailboxes by `@` and the mailbox.
        let sql = "UPDATE messages SET body = ?2, bytes = ?3
            WHERE (hash = ?1 OR hash > ?1 || '@' AND hash < ?1 || 'A') AND body ISNULL RETURNING seq";
        let refilled = self.all(sql, params![hash, body, i64::try_from(body.len())?], |row| row.get(0))?;
        for &seq in &refilled {
            self.run("INSERT OR REPLACE INTO restored VALUES (?, ?)", [seq, at])?;
        }
        Ok(refilled.len())
    }

    /// How many messages there are, and how many of them have lost their body.
    pub fn body_counts(&self) -> Result<(i64, i64)> {
        let sql = "SELECT count(*), count(*) FILTER (WHERE typeof(body) = 'null') FROM messages";
        Ok(self.one(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default())
    }

    pub fn size(&self) -> Result<i64> {
        Ok(self.number("PRAGMA page_count", [])? * self.number("PRAGMA page_size", [])?)
    }

    /// Gives the space of removed bodies back to the disk.
    pub fn compact(&self) -> Result<()> {
        self.batch("PRAGMA synchronous = FULL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    }
}
