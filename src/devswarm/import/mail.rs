//! The Node plugin's messages, gathered into mailboxes. Whatever may be unread stays unread, and goes last.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Report;
use super::source::{self, BROADCASTS, OldMessage};
use crate::devswarm::store::{Draft, EVERYONE, Key, Store, Urgency};
use crate::os::Millis;
use crate::text::timestamp;

/// One message, of which there may have been several copies.
#[derive(Debug)]
pub struct Item {
    message: OldMessage,
    hashes: Vec<String>,
    is_read: bool,
    is_native: bool,
    /// For a broadcast, the workspaces that have read it.
    readers: Vec<String>,
    /// Its time, raised where needed to keep the order in which it was stored.
    order: Millis,
}

#[derive(Debug, Default)]
struct Mailbox {
    items: Vec<Item>,
    by_origin: HashMap<String, usize>,
}

/// By canonical id.
#[derive(Debug, Default)]
pub struct Mail(BTreeMap<String, Mailbox>);

/// What one source says of the messages that it holds for one mailbox.
#[derive(Clone, Copy, Default)]
pub struct Position<'a> {
    /// How many have been read. `None` is no opinion.
    pub read: Option<usize>,
    /// The `seq` up to which each workspace has read broadcasts.
    pub broadcasts: Option<&'a HashMap<String, i64>>,
    pub is_native: bool,
}

impl Mail {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|id| *id != BROADCASTS)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, id: &str, messages: Vec<OldMessage>, position: Position) {
        let mut order = Millis::MIN;
        for (at, message) in messages.into_iter().enumerate() {
            let mailbox = self.0.entry(id.to_owned()).or_default();
            let hash = message.hash.clone().unwrap_or_default();
            let origin = message.orig_hash.clone().unwrap_or_else(|| hash.clone());
            let is_read = position.read.map(|read| at < read);
            order = order.max(message.ts);
            if let Some(&known) = mailbox.by_origin.get(&origin).or(mailbox.by_origin.get(&hash)) {
                let item = &mut mailbox.items[known];
                item.is_read &= is_read.unwrap_or(true);
                item.is_native |= position.is_native;
                item.message.body = item.message.body.take().or(message.body);
                item.hashes.push(hash);
                continue;
            }
            mailbox.by_origin.extend([origin, hash.clone()].map(|name| (name, mailbox.items.len())));
            let has_passed = |(_, seen): &(&String, &i64)| message.seq.is_some_and(|seq| seq <= **seen);
            mailbox.items.push(Item {
                readers: position
                    .broadcasts
                    .into_iter()
                    .flatten()
                    .filter(has_passed)
                    .map(|(id, _)| id.clone())
                    .collect(),
                is_native: position.is_native
                    || id != BROADCASTS && (message.sender.is_none() || hash.starts_with("native:")),
                is_read: is_read.unwrap_or(false),
                hashes: vec![hash],
                message,
                order,
            });
        }
    }

    /// Stores what the store lacks. `key_of` gives the row of a mailbox or a sender.
    pub fn store(
        &self,
        store: &Store,
        key_of: &HashMap<String, Key>,
        marks_read: bool,
        report: &mut Report,
    ) -> Result<()> {
        let mut queue = Vec::new();
        let mut expected = Vec::new();
        for (id, mailbox) in &self.0 {
            let key = if id == BROADCASTS { EVERYONE } else { key_of[id] };
            let mut fresh = Vec::new();
            for item in &mailbox.items {
                fresh.extend((!item.is_in(store, key)?).then_some(item));
            }
            report.duplicate += mailbox.items.len() - fresh.len();
            fresh.sort_by_key(|item| (!item.is_read, item.order));
            expected.push((key, fresh.len(), store.total(key)?));
            let mut order = Millis::MIN;
            for item in fresh {
                order = order.max(item.order);
                queue.push((order, key, item));
            }
        }
        queue.sort_by_key(|&(order, ..)| order);

        let mut rows: HashMap<Key, _> = HashMap::new();
        for &key in key_of.values() {
            let row = store.workspace(key)?;
            let has_read_broadcasts = store.unread_announcements(&row)? == 0;
            rows.insert(key, (row.floor == row.total, has_read_broadcasts));
        }
        for (_, key, item) in queue {
            // The same message may have reached two workspaces.
            let hash = &item.hashes[0];
            let hash =
                if store.message_with_hash(hash)?.is_some() { format!("{hash}@{key}") } else { hash.clone() };
            let (message, is_read) = (&item.message, item.is_read || marks_read);
            let sender_key = message.sender.as_ref().and_then(|name| key_of.get(name)).copied();
            let (seq, _) = store.append(&item.draft(key, &hash, sender_key, is_read))?;
            report.imported += 1;
            // A position is one number, so it moves only while nothing before it is unread.
            if let Some((is_caught_up, _)) = rows.get_mut(&key) {
                *is_caught_up &= is_read;
                if *is_caught_up {
                    store.raise_floor(key, store.total(key)?)?;
                }
            } else if message.is_heartbeat == 0 {
                for (&reader, (_, is_caught_up)) in &mut rows {
                    *is_caught_up &= marks_read
                        || sender_key == Some(reader)
                        || item.readers.iter().any(|id| key_of.get(id) == Some(&reader));
                    if *is_caught_up {
                        store.raise_broadcast_seen(reader, seq)?;
                    }
                }
            } else if let Some(sender) = sender_key {
                store.update(sender, |row| {
                    if row.reported_at.is_none() {
                        row.working_on = message.body.clone().or(row.working_on.take());
                    }
                })?;
            }
        }
        for &(key, _, before) in &expected {
            let added: usize = expected.iter().filter(|it| it.0 == key).map(|it| it.1).sum();
            ensure!(
                store.total(key)? == before + i64::try_from(added)?,
                "the imported mail does not add up, so none was kept"
            );
        }
        Ok(())
    }
}

impl Item {
    fn is_in(&self, store: &Store, mailbox: Key) -> Result<bool> {
        for hash in self.hashes.iter().flat_map(|hash| [hash.clone(), format!("{hash}@{mailbox}")]) {
            if store.message_with_hash(&hash)?.is_some_and(|stored| stored.mailbox == mailbox) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn draft<'a>(&'a self, mailbox: Key, hash: &'a str, sender_key: Option<Key>, is_read: bool) -> Draft<'a> {
        let message = &self.message;
        Draft {
            mailbox,
            hash: Some(hash),
            ts: message.ts,
            sender: message.sender.as_deref(),
            sender_key,
            urgency: message.urgency.as_deref().and_then(Urgency::parse).unwrap_or_default(),
            is_heartbeat: message.is_heartbeat != 0,
            is_native: self.is_native,
            needs_reply: message.needs_reply != 0,
            is_answered: is_read,
            body: message.body.as_deref(),
        }
    }
}

/// The messages of an inbox file. A line that does not parse is kept as it stands, since positions count it.
pub fn inbox(id: &str, path: &Path) -> Result<Vec<OldMessage>> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Line {
        #[serde(rename = "_h")]
        hash: Option<String>,
        from_branch: Option<String>,
        message: Option<String>,
        created_at: serde_json::Value,
    }
    let read = |(text, place): (String, u32)| {
        let line: Line = serde_json::from_str(&text).unwrap_or_default();
        let ts = line.created_at.as_i64().or_else(|| timestamp(line.created_at.as_str()?)).unwrap_or(0);
        let body = line.message.or(Some(text));
        let message = OldMessage {
            workspace_id: id.to_owned(),
            ts,
            body,
            sender: line.from_branch,
            ..OldMessage::default()
        };
        OldMessage { hash: line.hash.or_else(|| Some(message.made_hash(place))), ..message }
    };
    Ok(source::lines(path)?.into_iter().zip(0..).map(read).collect())
}
