//! Reading a mailbox. A read changes no position, and an ack passes only what a read returned.
//!
//! Each Claude Code session has a position of its own, and every other caller shares one. The floor is what
//! the workspace as a whole has read: the lowest position of a session that is still running.

use anyhow::Result;

use super::identity::digest;
use super::sessions::SessionFile;
use super::store::{Durability, Filter, Message, Receipt, Store, Workspace};
use super::{Caller, Mesh, Reader, Worktree, refuse};
use crate::os::{DAY, Millis};
use crate::settings::keys;
use crate::text::excerpt;

const RECEIPT_LIFE: Millis = DAY;

/// Where a caller stands in a mailbox.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub total: i64,
    pub cursor: i64,
}

impl Count {
    pub fn unread(self) -> i64 {
        self.total - self.cursor
    }
}

#[derive(Debug, Default)]
pub struct Reading {
    pub count: Count,
    pub messages: Vec<Message>,
    pub is_truncated: bool,
    pub receipt: Option<String>,
}

/// How far an ack goes.
#[derive(Clone, Copy, Debug)]
pub enum Through<'a> {
    Receipt(&'a str),
    Index(i64),
    Everything,
}

impl Mesh<'_> {
    /// The reader that this process is in `row`'s mailbox. A session of another worktree is only visiting, and
    /// must never hold the floor back.
    pub fn reader(&self, row: &Workspace) -> Reader {
        let own = Some(()).filter(|()| row.is_at(self.here.root())).and_then(|()| self.sessions.own());
        let is_visiting = |cwd: &std::path::Path| {
            !row.is_at(cwd) && Worktree::around(cwd).is_some_and(|worktree| !row.is_at(worktree.root()))
        };
        own.filter(|file| !file.cwd.as_deref().is_some_and(is_visiting))
            .map_or(Reader::SHARED, SessionFile::reader)
    }

    /// What the workspace as a whole has read. Counts about other workspaces use this.
    pub fn floor(&self, row: &Workspace) -> Result<i64> {
        if row.floor == row.total {
            return Ok(row.floor);
        }
        Ok(self.floor_among(row, &self.store()?.readers(row.key)?))
    }

    /// It is worked out anew, so that a session's death frees the floor without waiting for another ack.
    fn floor_among(&self, row: &Workspace, readers: &[(Reader, i64)]) -> i64 {
        let highest = readers.iter().map(|&(_, position)| position).max().unwrap_or(0);
        if highest <= row.floor {
            return row.floor;
        }
        let holds_back = |&&(reader, position): &&(Reader, i64)| {
            position < highest && reader != Reader::SHARED && !self.sessions.is_gone(reader)
        };
        let lowest = readers.iter().filter(holds_back).map(|&(_, position)| position).min();
        lowest.unwrap_or(highest).clamp(row.floor, row.total)
    }

    /// The caller's own count in its own mailbox, and the floor's in any other.
    pub fn count(&self, row: &Workspace) -> Result<Count> {
        if row.floor == row.total {
            return Ok(Count { total: row.total, cursor: row.floor });
        }
        let readers = self.store()?.readers(row.key)?;
        let floor = self.floor_among(row, &readers);
        // Only a reader that is ahead of the floor needs to be told from the others.
        let mut ahead = readers.iter().filter(|&&(_, position)| position > floor).peekable();
        let own = (ahead.peek().is_some() && row.is_at(self.here.root())).then(|| self.reader(row));
        let position = own.and_then(|own| ahead.find(|&&(reader, _)| self.sessions.is_same(reader, own)));
        Ok(Count {
            total: row.total,
            cursor: position.map_or(floor, |&(_, position)| position.min(row.total)),
        })
    }

    /// The id and count of the mailbox that `name` means, or of the caller's, which is empty until it registers.
    pub fn count_of(&self, name: Option<&str>) -> Result<(String, Count)> {
        self.store()?.read(|| {
            let caller = self.caller()?;
            match self.mailbox(&caller, name)? {
                Some(row) => self.count(&row).map(|count| (row.id, count)),
                None => Ok((caller.label, Count::default())),
            }
        })
    }

    /// Starts the calling session at the floor, so that it sees every message from there on.
    pub(super) fn join(&self, row: &Workspace) -> Result<()> {
        match self.reader(row) {
            Reader::SHARED => Ok(()),
            reader => self.advance(self.store()?, row, reader, 0),
        }
    }

    fn advance(&self, store: &Store, row: &Workspace, reader: Reader, position: i64) -> Result<()> {
        let readers = store.readers(row.key)?;
        let floor = self.floor_among(row, &readers);
        for &(other, at) in readers.iter().filter(|&&(other, _)| other != reader && other != Reader::SHARED) {
            if (at <= floor || other.pid == reader.pid) && self.sessions.is_gone(other) {
                store.remove_reader(row.key, other)?;
            }
        }
        store.raise_reader(row.key, reader, position.max(floor))?;
        store.raise_floor(row.key, self.floor_among(row, &store.readers(row.key)?).max(floor))
    }

    /// The oldest `limit` unread messages, without a receipt.
    pub fn peek(&self, row: &Workspace, limit: usize) -> Result<Reading> {
        let store = self.store()?;
        store.read(|| {
            let count = self.count(&store.workspace(row.key)?)?;
            let filter = Filter { after_index: count.cursor, limit, ..Filter::default() };
            let (messages, is_truncated) = store.messages(row.key, &filter)?;
            Ok(Reading { count, messages, is_truncated, receipt: None })
        })
    }

    /// The same, with a receipt if there was anything to read.
    pub fn read(&self, row: &Workspace, limit: usize) -> Result<Reading> {
        let mut reading = self.peek(row, limit)?;
        let (Some(first), Some(last)) = (reading.messages.first(), reading.messages.last()) else {
            return Ok(reading);
        };
        let (reader, at) = (self.reader(row), self.env.now);
        let facts = format!("{} {} {} {at}", last.hash, first.index, reader.pid);
        let id = Receipt::id_prefix(at) + &digest(&[facts.as_bytes()])[..8];
        let receipt = Receipt { id, mailbox: row.key, reader, first: first.index, last: last.index, at };
        self.write_as(Durability::Lazy, |store| store.add_receipt(&receipt))?;
        reading.receipt = Some(receipt.id);
        Ok(reading)
    }

    /// Whether the caller has lately read everything that is unread, and only its ack is missing.
    pub fn is_draining(&self, row: &Workspace, count: Count) -> Result<bool> {
        let since = super::ago(self.env, self.settings.get(&keys::DRAIN_TTL_MS), 1);
        Ok(self
            .store()?
            .furthest_receipt(row.key, self.reader(row), since)?
            .is_some_and(|it| it.last >= count.total))
    }

    /// The receipt with this id, if it is of a read that the caller made of this mailbox in the last day.
    pub fn receipt(&self, row: &Workspace, id: &str) -> Result<Receipt> {
        const REMEDY: &str = "read the mail again with `inbox read-primary`";
        let Some(receipt) = self.store()?.receipt(id)?.filter(|receipt| receipt.mailbox == row.key) else {
            refuse!("receipt-unknown", "{} has no receipt {:?}; {REMEDY}", row.id, excerpt(id, 40));
        };
        if receipt.at + RECEIPT_LIFE < self.env.now {
            refuse!("receipt-expired", "the receipt {id} is over a day old; {REMEDY}");
        }
        if !self.sessions.is_same(receipt.reader, self.reader(row)) {
            refuse!("receipt-reader-mismatch", "the receipt {id} is another session's; {REMEDY}");
        }
        Ok(receipt)
    }

    /// Marks mail as read, and returns the caller's count before and after.
    pub fn ack(&self, caller: &Caller, row: &Workspace, through: Through) -> Result<(Count, Count)> {
        self.require_seat(caller)?;
        self.write_as(Durability::Lazy, |store| {
            let row = store.workspace(row.key)?;
            let position = match through {
                Through::Receipt(id) => self.receipt(&row, id)?.last,
                Through::Index(index) => index.min(row.total),
                Through::Everything => row.total,
            };
            let before = self.count(&row)?;
            self.advance(store, &row, self.reader(&row), position)?;
            Ok((before, self.count(&store.workspace(row.key)?)?))
        })
    }

    /// The broadcasts that the caller has not read, which count as read from here on.
    pub fn take_broadcasts(
        &self,
        limit: usize,
        show: impl FnOnce(&[Message], bool) -> Result<()>,
    ) -> Result<()> {
        let caller = self.caller()?;
        self.require_seat(&caller)?;
        let (messages, is_truncated) =
            self.broadcasts(&caller, None, &Filter { limit, ..Filter::default() })?;
        let Some(last) = messages.last() else { return show(&[], false) };
        // Shown first, and only once the store is known to be writable, so that a failure loses none.
        let key = self.write_as(Durability::Lazy, |store| Ok(self.sender(store, &caller)?.key))?;
        show(&messages, is_truncated)?;
        self.write_as(Durability::Lazy, |store| store.raise_broadcast_seen(key, last.seq))
    }

    /// Others' broadcasts after `seq`, or after the last that the caller has read.
    pub fn broadcasts(
        &self,
        caller: &Caller,
        seq: Option<i64>,
        filter: &Filter,
    ) -> Result<(Vec<Message>, bool)> {
        let own = caller.workspace.as_ref();
        let seq = seq.or(own.map(|row| row.broadcast_seen)).unwrap_or(0);
        self.store()?.announcements(seq, own.map(|row| row.key), filter)
    }
}
