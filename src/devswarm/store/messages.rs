//! Messages, and the questions among them.

use anyhow::Result;
use rusqlite::{Params, Row, params};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{EVERYONE, Key, Store, Workspace};
use crate::devswarm::identity::digest;
use crate::os::Millis;

/// One read returns no more than this, so that memory stays bounded however large the bodies are.
const MAX_READ_BYTES: i64 = 16 << 20;

const SELECT: &str = "SELECT seq, mailbox, idx, hash, ts, coalesce((SELECT id FROM workspaces WHERE key = sender_key), sender),
    sender_key, urgency, is_heartbeat, needs_reply, bytes, body FROM messages";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Urgency {
    Low,
    #[default]
    Normal,
    High,
    Urgent,
}

impl Urgency {
    const ALL: [Self; 4] = [Self::Low, Self::Normal, Self::High, Self::Urgent];

    pub fn label(self) -> &'static str {
        ["low", "normal", "high", "urgent"][self as usize]
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.label().eq_ignore_ascii_case(text.trim()))
    }

    fn stored(rank: u8) -> Self {
        Self::ALL.get(usize::from(rank)).copied().unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    pub seq: i64,
    pub mailbox: Key,
    /// Its place in its mailbox, from 1.
    pub index: i64,
    pub hash: String,
    pub ts: Millis,
    pub sender: Option<String>,
    pub sender_key: Option<Key>,
    pub urgency: Urgency,
    pub is_heartbeat: bool,
    pub needs_reply: bool,
    pub bytes: i64,
    /// `None` once retention has removed it.
    pub body: Option<String>,
}

/// A message that is yet to be stored.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent columns")]
pub struct Draft<'a> {
    pub mailbox: Key,
    /// For a message that must be stored only once. Without it, one is made.
    pub hash: Option<&'a str>,
    pub ts: Millis,
    pub sender: Option<&'a str>,
    pub sender_key: Option<Key>,
    pub urgency: Urgency,
    pub is_heartbeat: bool,
    /// It came through DevSwarm's own queue.
    pub is_native: bool,
    pub needs_reply: bool,
    /// A question that counts as answered from the start.
    pub is_answered: bool,
    pub body: Option<&'a str>,
}

/// Which messages of a mailbox to list.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub after_index: i64,
    pub since: Option<Millis>,
    pub limit: usize,
    /// Take the newest `limit` and not the oldest. They are returned oldest first all the same.
    pub from_end: bool,
    pub body_matches: Option<&'a dyn Fn(&str) -> bool>,
}

impl Filter<'_> {
    /// Two listings made with this filter, as one.
    pub fn merge(&self, one: (Vec<Message>, bool), other: (Vec<Message>, bool)) -> (Vec<Message>, bool) {
        let mut all = [one.0, other.0].concat();
        all.sort_by_key(|message| message.seq);
        let excess = all.len().saturating_sub(self.limit);
        all.drain(if self.from_end { 0..excess } else { all.len() - excess..all.len() });
        (all, one.1 || other.1 || excess > 0)
    }
}

/// What is known of a mailbox's unread messages without reading their bodies.
#[derive(Clone, Copy, Debug)]
pub struct Backlog {
    pub oldest_at: Millis,
    pub urgency: Urgency,
}

impl Message {
    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            seq: row.get(0)?,
            mailbox: row.get(1)?,
            index: row.get(2)?,
            hash: row.get(3)?,
            ts: row.get(4)?,
            sender: row.get(5)?,
            sender_key: row.get(6)?,
            urgency: Urgency::stored(row.get(7)?),
            is_heartbeat: row.get(8)?,
            needs_reply: row.get(9)?,
            bytes: row.get(10)?,
            body: row.get(11)?,
        })
    }
}

/// The sender and the body each have two names, since scripts for the Node plugin use both.
impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(12))?;
        map.serialize_entry("seq", &self.seq)?;
        map.serialize_entry("index", &self.index)?;
        map.serialize_entry("hash", &self.hash)?;
        map.serialize_entry("ts", &self.ts)?;
        map.serialize_entry("from", &self.sender)?;
        map.serialize_entry("sender", &self.sender)?;
        map.serialize_entry("text", &self.body)?;
        map.serialize_entry("body", &self.body)?;
        map.serialize_entry("bodyLength", &self.bytes)?;
        map.serialize_entry("kind", if self.mailbox == EVERYONE { "broadcast" } else { "direct" })?;
        map.serialize_entry("urgency", &self.urgency)?;
        map.serialize_entry("needsReply", &self.needs_reply)?;
        map.end()
    }
}

impl Store {
    /// Adds a message at the end of its mailbox, and returns its `seq` and hash.
    pub fn append(&self, draft: &Draft) -> Result<(i64, String)> {
        let index = self.total(draft.mailbox)? + 1;
        let body = draft.body.unwrap_or_default();
        // With its place in it, identical messages have different hashes.
        let made = || {
            let place = format!("{} {index} {}", draft.mailbox, draft.ts);
            format!("mesh:{}", &digest(&[place.as_bytes(), body.as_bytes()])[..32])
        };
        let hash = draft.hash.map_or_else(made, str::to_owned);
        let sql = "INSERT INTO messages (mailbox, idx, hash, ts, sender, sender_key, urgency, is_heartbeat,
            is_native, needs_reply, is_open, bytes, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values = params![
            draft.mailbox,
            index,
            hash,
            draft.ts,
            draft.sender,
            draft.sender_key,
            draft.urgency as u8,
            draft.is_heartbeat,
            draft.is_native,
            draft.needs_reply,
            draft.needs_reply && !draft.is_answered,
            i64::try_from(body.len())?,
            draft.body,
        ];
        self.run(sql, values)?;
        Ok((self.db.last_insert_rowid(), hash))
    }

    pub fn total(&self, mailbox: Key) -> Result<i64> {
        self.number("SELECT max(idx) FROM messages WHERE mailbox = ?", [mailbox])
    }

    fn message_where(&self, condition: &str, params: impl Params) -> Result<Option<Message>> {
        self.one(&format!("{SELECT} WHERE {condition}"), params, Message::from_row)
    }

    pub fn message(&self, seq: i64) -> Result<Option<Message>> {
        self.message_where("seq = ?", [seq])
    }

    pub fn message_at(&self, mailbox: Key, index: i64) -> Result<Option<Message>> {
        self.message_where("mailbox = ? AND idx = ?", [mailbox, index])
    }

    pub fn message_with_hash(&self, hash: &str) -> Result<Option<Message>> {
        self.message_where("hash = ?", [hash])
    }

    /// Oldest first, and whether more would have matched.
    pub fn messages(&self, mailbox: Key, filter: &Filter) -> Result<(Vec<Message>, bool)> {
        let condition = "mailbox = ?1 AND idx > ?2 AND (?3 ISNULL OR ts >= ?3) ORDER BY idx";
        self.page(condition, params![mailbox, filter.after_index, filter.since], filter)
    }

    /// The broadcasts after `seq`, without summaries and without those that `reader` sent.
    pub fn announcements(
        &self,
        seq: i64,
        reader: Option<Key>,
        filter: &Filter,
    ) -> Result<(Vec<Message>, bool)> {
        let condition = "seq IN (SELECT seq FROM messages INDEXED BY announcements
                WHERE mailbox = 0 AND NOT is_heartbeat AND seq > ?1 AND sender_key IS NOT ?2)
            AND (?3 ISNULL OR ts >= ?3) ORDER BY seq";
        self.page(condition, params![seq, reader.unwrap_or(EVERYONE), filter.since], filter)
    }

    pub fn unread_announcements(&self, reader: &Workspace) -> Result<i64> {
        let sql = "SELECT count(*) FROM messages INDEXED BY announcements
            WHERE mailbox = 0 AND NOT is_heartbeat AND seq > ? AND sender_key IS NOT ?";
        self.number(sql, [reader.broadcast_seen, reader.key])
    }

    fn page(&self, condition: &str, params: impl Params, filter: &Filter) -> Result<(Vec<Message>, bool)> {
        let sql = format!("{SELECT} WHERE {condition} {}", if filter.from_end { "DESC" } else { "ASC" });
        let (mut page, mut bytes) = (Vec::new(), 0);
        let is_truncated = self.checked(self.db.prepare_cached(&sql).and_then(|mut query| {
            for message in query.query_map(params, Message::from_row)? {
                let message = message?;
                if filter.body_matches.is_none_or(|matches| matches(message.text())) {
                    if page.len() == filter.limit || bytes >= MAX_READ_BYTES {
                        return Ok(true);
                    }
                    bytes += message.bytes;
                    page.push(message);
                }
            }
            Ok(false)
        }))?;
        if filter.from_end {
            page.reverse();
        }
        Ok((page, is_truncated))
    }

    /// `None` if there is nothing after `position`.
    pub fn backlog(&self, mailbox: Key, position: i64) -> Result<Option<Backlog>> {
        let sql = "SELECT min(ts), max(urgency) FROM messages WHERE mailbox = ? AND idx > ? HAVING count(*)";
        let read = |row: &Row| Ok(Backlog { oldest_at: row.get(0)?, urgency: Urgency::stored(row.get(1)?) });
        self.one(sql, [mailbox, position], read)
    }

    /// The questions that `mailbox` has not answered, from askers that can still be reached.
    pub fn open_questions(&self, mailbox: Key) -> Result<Vec<Message>> {
        let reachable = "SELECT key FROM workspaces WHERE registered_at NOTNULL AND archived ISNULL";
        let sql = format!(
            "{SELECT} INDEXED BY open_questions WHERE is_open AND mailbox = ? AND +sender_key IN ({reachable}) ORDER BY seq"
        );
        self.all(&sql, [mailbox], Message::from_row)
    }

    pub fn close_questions(&self, mailbox: Key, asker: Key) -> Result<()> {
        let sql = "UPDATE messages INDEXED BY open_questions SET is_open = 0
            WHERE is_open AND mailbox = ? AND sender_key = ?";
        self.run(sql, [mailbox, asker]).map(drop)
    }

    /// Whether this message from DevSwarm's own queue is stored. It has no id, and its sender may be unknown.
    pub fn has_native(&self, draft: &Draft) -> Result<bool> {
        let sql = "SELECT count(*) FROM messages INDEXED BY native_messages WHERE is_native AND ts = ?1
            AND mailbox = ?2 AND (body ISNULL OR body = ?3) AND (sender ISNULL OR ?4 ISNULL OR sender = ?4)";
        Ok(self.number(sql, params![draft.ts, draft.mailbox, draft.body, draft.sender])? > 0)
    }

    /// When each message from DevSwarm's own queue was written, in order.
    pub fn native_times(&self) -> Result<Vec<Millis>> {
        self.all("SELECT ts FROM messages WHERE is_native ORDER BY ts", [], |row| row.get(0))
    }
}
