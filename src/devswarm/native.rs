//! Moving mail from DevSwarm's own queue into the store. That queue may print a message only once, so its output
//! goes straight to a spool file, which is removed only after the store has it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::hivecontrol::{Drain, Hivecontrol, Place, native_messages};
use super::identity::digest;
use super::store::{self, Draft, Workspace};
use super::{Mesh, refuse};
use crate::os::{Env, files};
use crate::text::timestamp;

const WAITING: &str = "batch";
const UNPARSED: &str = "unparsed";
/// Where reading consumes nothing, the count at the last pull tells old mail from new.
const PULLED_NOTE: &str = "native-count";

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Pulled {
    pub imported: usize,
    pub duplicate: usize,
}

impl std::ops::AddAssign for Pulled {
    fn add_assign(&mut self, more: Self) {
        self.imported += more.imported;
        self.duplicate += more.duplicate;
    }
}

fn spool_dir(env: &Env, repo_key: &str) -> PathBuf {
    store::dir(env).join(format!("{repo_key}.native"))
}

fn spooled(env: &Env, repo_key: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(spool_dir(env, repo_key)).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|it| it.path()).filter(|it| it.extension() == Some(extension.as_ref())).collect();
    paths.sort();
    paths
}

/// The batches that could be read only in part, which are kept for a person to look at.
pub fn unparsed_batches(env: &Env, repo_key: &str) -> Vec<PathBuf> {
    spooled(env, repo_key, UNPARSED)
}

impl Mesh<'_> {
    /// Fetches a workspace's native mail, if `hivecontrol` is here and counts any.
    pub fn pull(&self, row: &Workspace) -> Result<Pulled> {
        let mut pulled = self.replay()?;
        let Some(hive) = Hivecontrol::find(self.env, self.settings) else { return Ok(pulled) };
        let count = hive.message_count(self.place_of(row)?)?;
        if count > 0 {
            pulled += self.ingest(&hive, row, Drain::ReadMessages)?;
        }
        if hive.capabilities()?.keeps_history() && count != self.store()?.note::<u64>(row.key, PULLED_NOTE)? {
            self.write_as(store::Durability::Lazy, |store| {
                store.set_note(row.key, PULLED_NOTE, &count, self.env.now)
            })?;
        }
        Ok(pulled)
    }

    /// How many native messages a pull would bring. Asking consumes none.
    pub fn native_waiting(&self, row: &Workspace) -> Result<u64> {
        let Some(hive) = Hivecontrol::find(self.env, self.settings) else { return Ok(0) };
        let (count, pulled) =
            (hive.message_count(self.place_of(row)?)?, self.store()?.note(row.key, PULLED_NOTE)?);
        Ok(count.checked_sub(pulled).unwrap_or(count))
    }

    /// Where `hivecontrol` must run to address `row`.
    pub fn place_of<'r>(&self, row: &'r Workspace) -> Result<Place<'r>> {
        let Some(root) = row.worktree.as_deref().filter(|root| root.is_dir()) else {
            refuse!("worktree-gone", "the worktree of {} is gone", row.id);
        };
        let is_named = match super::builder_id(self.env) {
            Some(id) if root == self.here.root() => {
                self.store()?.named(id)?.is_some_and(|it| it.key == row.key)
            }
            _ => false,
        };
        Ok(if is_named { Place::Own(root) } else { Place::Other(root) })
    }

    /// Makes one destructive read for `row`, after storing what earlier ones left. Even if the read then fails,
    /// whatever it printed is stored.
    pub fn ingest(&self, hive: &Hivecontrol, row: &Workspace, drain: Drain) -> Result<Pulled> {
        let mut pulled = self.replay()?;
        let place = self.place_of(row)?;
        // A real write, to learn that the store takes one before anything is consumed.
        self.write_as(store::Durability::Lazy, |store| {
            store.set_note(row.key, "drained-at", &self.env.now, self.env.now)
        })?;

        let dir = spool_dir(self.env, &self.here.repo_key);
        let path = dir.join(format!("{}-{}-{:08x}.new", row.key, self.env.now, fastrand::u32(..)));
        let spool = files::open_private(&path)?;
        // The child inherits the lock, so nobody replays a file that is still being written, even if we die.
        spool.lock()?;
        fs::rename(&path, path.with_extension(WAITING))?;
        File::open(&dir)?.sync_all()?;
        let outcome = hive.drain(drain, place, &spool);
        spool.sync_all()?;
        pulled += self.file_batch(&path.with_extension(WAITING))?;
        outcome.map(|()| pulled)
    }

    /// Stores the batches whose reader died before it could.
    pub fn replay(&self) -> Result<Pulled> {
        let mut pulled = Pulled::default();
        for path in spooled(self.env, &self.here.repo_key, WAITING) {
            if let Ok(file) = File::open(&path)
                && file.try_lock().is_ok()
                && path.exists()
            {
                pulled += self.file_batch(&path)?;
            }
        }
        Ok(pulled)
    }

    fn file_batch(&self, path: &Path) -> Result<Pulled> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let mailbox =
            name.split('-').next().and_then(|key| self.store().ok()?.workspace(key.parse().ok()?).ok());
        let (messages, is_whole) = native_messages(&fs::read(path)?);
        let mut pulled = Pulled::default();
        if let Some(mailbox) = mailbox.as_ref().filter(|_| !messages.is_empty()) {
            pulled = self.write(|store| {
                let mut pulled = Pulled::default();
                for (place, message) in messages.iter().enumerate() {
                    // A message without a time is the same only when its batch is replayed.
                    let when = message.created_at.clone().unwrap_or_else(|| format!("{name} {place}"));
                    let sender = message.from_branch.as_deref();
                    let facts =
                        [&mailbox.key.to_string(), &when, sender.unwrap_or_default(), &message.message];
                    let hash = format!("native:{}", &digest(&facts.map(str::as_bytes))[..32]);
                    let ts = timestamp(&when);
                    let draft = Draft {
                        mailbox: mailbox.key,
                        hash: Some(&hash),
                        ts: ts.unwrap_or(self.env.now),
                        sender,
                        is_native: true,
                        body: Some(&message.message),
                        ..Draft::default()
                    };
                    if store.message_with_hash(&hash)?.is_some()
                        || ts.is_some() && store.has_native(&draft)?
                    {
                        pulled.duplicate += 1;
                    } else {
                        store.append(&draft)?;
                        pulled.imported += 1;
                    }
                }
                Ok(pulled)
            })?;
        }
        if is_whole && (mailbox.is_some() || messages.is_empty()) {
            fs::remove_file(path)?;
        } else {
            fs::rename(path, path.with_extension(UNPARSED))?;
        }
        Ok(pulled)
    }
}
