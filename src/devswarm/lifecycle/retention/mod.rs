//! Keeping a store small by moving old, read bodies to gzip archives, from which they can be restored.

mod months;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::budget::Budget;
use crate::devswarm::identity::check_id;
use crate::devswarm::log::Level;
use crate::devswarm::store::lifecycle::{Keep, Removable};
use crate::devswarm::store::{Durability, EVERYONE, Store};
use crate::devswarm::{self, Mesh, ago, refuse};
use crate::os::{DAY, Env, HOUR, Lock, Millis, json};
use crate::settings::{Settings, keys};

const VISIT_EVERY: Millis = 6 * HOUR;
const RESTORED_FOR: Millis = 7 * DAY;
/// As many as the roster shows.
const RECENT_BROADCASTS: i64 = 50;
const BATCH_ROWS: usize = 1000;
const BATCH_BYTES: i64 = 8 << 20;
const MB: u64 = 1 << 20;
const VISITED: &str = "retention-at";
/// The month and former length of an archive whose last batch still has its bodies in the store.
const UNFINISHED: &str = "retention-unfinished";

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Retained {
    pub store: String,
    pub dry_run: bool,
    /// The bodies that may go.
    pub eligible: usize,
    pub tombstoned: usize,
    pub bytes_before: i64,
    pub bytes_after: i64,
    pub dropped_archives: Vec<PathBuf>,
    pub unfinished: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub store: String,
    pub bytes: i64,
    pub messages: i64,
    pub tombstoned: i64,
    pub eligible: usize,
    pub last_run_at: Option<Millis>,
    pub archive_months: Vec<String>,
    pub archive_bytes: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Restored {
    pub restored: usize,
    /// Part of the archive could not be read.
    pub damaged: bool,
}

/// The size of all projects' archives.
pub fn archive_bytes(env: &Env) -> u64 {
    months::list(env, "*").iter().map(|(.., bytes)| bytes).sum()
}

/// The sweep's part. Its first visit to a store only reports.
pub(super) fn visit(mesh: &Mesh, budget: Budget) -> Result<Option<Retained>> {
    let (store, now) = (mesh.store()?, mesh.env.now);
    let visited_at: Option<Millis> = store.note(EVERYONE, VISITED)?;
    if mesh.settings.get(&keys::RETENTION_DAYS) == 0
        || visited_at.is_some_and(|at| (now - VISIT_EVERY..=now).contains(&at))
    {
        return Ok(None);
    }
    let done = Retention::open(mesh.env, mesh.settings, &mesh.here.repo_key)?
        .run_within(visited_at.is_none(), budget);
    if !done.as_ref().is_ok_and(|it| it.unfinished) {
        store.write(Durability::Lazy, || store.set_note(EVERYONE, VISITED, &now, now))?;
    }
    let done = done?;
    if done.eligible > 0 {
        mesh.record(
            Level::Info,
            "retention",
            format!("removed {} of the {} bodies that may go", done.tombstoned, done.eligible),
        );
    }
    Ok(Some(done))
}

/// One store, whose project need not be on this machine any more.
pub struct Retention<'a> {
    env: &'a Env,
    settings: &'a Settings<'a>,
    repo_key: String,
    store: Store,
}

impl<'a> Retention<'a> {
    pub fn open(env: &'a Env, settings: &'a Settings<'a>, repo_key: &str) -> Result<Self> {
        check_id(repo_key)?;
        match Store::open(env, repo_key)? {
            Some(store) => Ok(Self { env, settings, repo_key: repo_key.to_owned(), store }),
            None => refuse!("unknown-store", "there is no store {repo_key}; `retention status` lists them"),
        }
    }

    /// One lock serves every store, since the archives' limit is for all of them.
    fn lock(&self) -> Result<Lock> {
        Lock::acquire(&devswarm::dir(self.env).join("retention"), self.env.patience(Duration::from_secs(10)))
    }

    /// The bodies that are to go, oldest first.
    fn due(&self) -> Result<Vec<Removable>> {
        let days = self.settings.get(&keys::RETENTION_DAYS);
        if days == 0 {
            return Ok(Vec::new());
        }
        let mut due = self.store.removable(Keep {
            per_mailbox: i64::try_from(self.settings.get(&keys::RETENTION_KEEP_PER_PARTITION))
                .unwrap_or(i64::MAX),
            broadcasts: RECENT_BROADCASTS,
            restored_since: self.env.now - RESTORED_FOR,
        })?;
        let limit = i64::try_from(self.settings.get(&keys::RETENTION_MAX_STORE_MB).saturating_mul(MB))
            .ok()
            .filter(|&it| it > 0);
        let (mut excess, before) = (self.store.size()? - limit.unwrap_or(i64::MAX), ago(self.env, days, DAY));
        due.retain(|it| {
            let is_due = it.ts < before || excess > 0;
            excess = excess.saturating_sub(it.bytes);
            is_due
        });
        Ok(due)
    }

    pub fn status(&self) -> Result<Status> {
        let ((messages, tombstoned), archives) =
            (self.store.body_counts()?, months::list(self.env, &self.repo_key));
        Ok(Status {
            store: self.repo_key.clone(),
            bytes: self.store.size()?,
            messages,
            tombstoned,
            eligible: self.due()?.len(),
            last_run_at: self.store.note(EVERYONE, VISITED)?,
            archive_bytes: archives.iter().map(|(.., bytes)| bytes).sum(),
            archive_months: archives.into_iter().map(|(month, ..)| month).collect(),
        })
    }

    pub fn run(&self, is_dry: bool) -> Result<Retained> {
        self.run_within(is_dry, Budget::default())
    }

    fn run_within(&self, dry_run: bool, budget: Budget) -> Result<Retained> {
        let _lock = (!dry_run).then(|| self.lock()).transpose()?;
        let (due, bytes) = (self.due()?, self.store.size()?);
        let mut done = Retained {
            store: self.repo_key.clone(),
            dry_run,
            eligible: due.len(),
            bytes_before: bytes,
            bytes_after: bytes,
            ..Retained::default()
        };
        if dry_run {
            return Ok(done);
        }
        self.take_back_unfinished()?;
        while let rest @ [first, ..] = &due[done.tombstoned..] {
            if done.tombstoned > 0 && budget.is_spent() {
                done.unfinished = true;
                break;
            }
            let (month, mut bytes) = (months::of(first.ts), 0);
            let fits = |it: &&Removable| {
                let has_room = bytes < BATCH_BYTES;
                bytes += it.bytes;
                has_room && months::of(it.ts) == month
            };
            let batch: Vec<_> = rest.iter().take(BATCH_ROWS).take_while(fits).map(|it| it.seq).collect();
            self.remove(&month, &batch)?;
            done.tombstoned += batch.len();
        }
        if done.tombstoned > 0 {
            self.store.compact()?;
            done.bytes_after = self.store.size()?;
        }
        let limit = self.settings.get(&keys::RETENTION_ARCHIVE_MAX_MB).saturating_mul(MB);
        if limit > 0 && self.settings.get(&keys::RETENTION_DAYS) > 0 {
            done.dropped_archives = months::trim(self.env, limit)?;
        }
        Ok(done)
    }

    fn note_unfinished(&self, archive: Option<(&str, u64)>) -> Result<()> {
        self.store
            .write(Durability::Synced, || self.store.set_note(EVERYONE, UNFINISHED, &archive, self.env.now))
    }

    /// A run that died may have left a batch, or half of one, whose bodies it never removed.
    fn take_back_unfinished(&self) -> Result<()> {
        let Some((month, bytes)) = self.store.note::<Option<(String, u64)>>(EVERYONE, UNFINISHED)? else {
            return Ok(());
        };
        months::cut_back(&months::path(self.env, &self.repo_key, &month), bytes)?;
        self.note_unfinished(None)
    }

    /// The bodies leave the store only once the archive is on the disk.
    fn remove(&self, month: &str, batch: &[i64]) -> Result<()> {
        if self.settings.get(&keys::RETENTION_ARCHIVE) {
            let path = months::path(self.env, &self.repo_key, month);
            let rows = batch
                .iter()
                .map(|&seq| self.store.archived_row(seq, self.env.now))
                .collect::<Result<Vec<_>>>()?;
            self.note_unfinished(Some((month, months::length(&path)?)))?;
            months::append(&path, &rows)?;
        }
        self.store.write(Durability::Synced, || {
            batch.iter().try_for_each(|&seq| self.store.remove_body(seq))?;
            self.note_unfinished(None)
        })
    }

    /// Refills the empty bodies that a month's archive has, by their hashes.
    pub fn restore(&self, month: &str) -> Result<Restored> {
        #[derive(Deserialize)]
        struct Line {
            hash: Option<String>,
            body: Option<String>,
        }
        let _lock = self.lock()?;
        self.take_back_unfinished()?;
        let known = months::list(self.env, &self.repo_key);
        let Some((_, path, _)) = known.iter().find(|(known, ..)| known == month) else {
            let months: Vec<_> = known.iter().map(|(month, ..)| month).collect();
            let there_are =
                if months.is_empty() { "none".to_owned() } else { crate::text::list(&months, 24) };
            refuse!(
                "unknown-archive",
                "{} has no archive for {:?}; it has {there_are}",
                self.repo_key,
                crate::text::excerpt(month, 20)
            );
        };
        let mut done = Restored::default();
        let refill = |lines: &[u8]| {
            for line in json::well_formed(lines).lines().filter(|line| !line.trim().is_empty()) {
                match serde_json::from_str(line) {
                    Ok(Line { hash: Some(hash), body: Some(body) }) => {
                        done.restored += self.store.refill_body(&hash, &body, self.env.now)?;
                    }
                    other => done.damaged |= other.is_err(),
                }
            }
            Ok(())
        };
        let is_damaged = self.store.write(Durability::Synced, || months::read(path, refill))?;
        Ok(Restored { damaged: done.damaged || is_damaged, ..done })
    }
}
