//! Expiring what is only kept for a while. Mail in a store is retention's, and is not touched here.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::devswarm::store::Durability;
use crate::devswarm::{Mesh, ago, holds};
use crate::os::{DAY, files};
use crate::settings::{Key, Settings, keys};

/// How long the output of `recover` and the handover of `respawn` are kept.
const RESTART_DAYS: u64 = 30;

/// Sets a full log aside. A scheduler that has it open goes on writing to the older half until the job restarts.
pub fn rotate(log: &Path, settings: &Settings) {
    if fs::metadata(log).is_ok_and(|it| it.len() >= settings.get(&keys::SUPERVISOR_LOG_ROTATE_BYTES)) {
        fs::rename(log, files::rotated(log)).ok();
        files::open_private(log).ok();
    }
}

impl Mesh<'_> {
    /// Returns how many things have expired.
    pub(super) fn keep_house(&self) -> Result<usize> {
        let before = |days: &Key<u64>| {
            Some(self.settings.get(days)).filter(|&days| days > 0).map_or(0, |days| ago(self.env, days, DAY))
        };
        let mut expired = self.write_as(Durability::Lazy, |store| {
            Ok(store.remove_receipts_before(before(&keys::SEND_RECEIPT_RETENTION_DAYS))?
                + store.remove_notes_before(holds::NOTE_PREFIX, before(&keys::CHILD_GATE_RETENTION_DAYS))?
                + store.remove_events_before(before(&keys::SUMMARY_RETENTION_DAYS))?)
        })?;
        let restarted = ago(self.env, RESTART_DAYS, DAY);
        for (pattern, oldest) in [
            ("reaped/*.ndjson", before(&keys::REAPED_RETENTION_DAYS)),
            ("recovered/*.log", restarted),
            ("handovers/*.md", restarted),
        ] {
            for path in files::matching(&crate::devswarm::dir(self.env), pattern) {
                let is_old = files::modified(&path).is_some_and(|at| at < oldest);
                expired += usize::from(is_old && fs::remove_file(path).is_ok());
            }
        }
        Ok(expired)
    }
}
