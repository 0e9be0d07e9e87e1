//! What `hivecontrol` can tell the sweep, where the app's database does not.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::devswarm::hivecontrol::{Call, Hivecontrol, Listed, Place};
use crate::devswarm::identity::is_uuid;
use crate::devswarm::log::Level;
use crate::devswarm::store::Workspace;
use crate::devswarm::store::{ArchivedBy, Durability, EVERYONE, Liveness};
use crate::devswarm::{Mesh, ago};
use crate::os::{Millis, paths};
use crate::settings::keys;

const LISTING: &str = "listing";
const SAMPLE: &str = "terminal-sample";

/// The worktrees that DevSwarm last listed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    at: Millis,
    roots: Vec<PathBuf>,
    /// It is neither empty nor much shorter than the one before, as a list from a starting app may be.
    is_plausible: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Sample {
    at: Millis,
    terminal: Option<String>,
}

impl Mesh<'_> {
    /// Archives what the list calls archived, and keeps the list.
    pub(super) fn take_listing(&self, hive: &Hivecontrol) -> Result<()> {
        let listed = hive.list(Call::ListAll, Place::Other(self.here.root()))?;
        let root = |it: &Listed| it.worktree_path.as_deref().map(paths::real);
        let roots: Vec<_> = listed.iter().filter_map(root).collect();
        self.write(|store| {
            for row in store.workspaces()?.iter().filter(|row| !row.is_primary) {
                let mut own = listed
                    .iter()
                    .filter(|it| it.id == row.id || !is_uuid(&row.id) && root(it) == row.worktree)
                    .peekable();
                if own.peek().is_some() && own.all(|it| it.is_archived == Some(true)) {
                    store.archive(row.key, ArchivedBy::App, self.env.now)?;
                }
            }
            let before = store.note::<Listing>(EVERYONE, LISTING)?.roots.len() as u64;
            let is_plausible = !roots.is_empty()
                && roots.len() as u64 * 100 >= before * self.settings.get(&keys::ACTIVE_FLOOR_PCT);
            store.set_note(
                EVERYONE,
                LISTING,
                &Listing { at: self.env.now, roots: roots.clone(), is_plausible },
                self.env.now,
            )
        })
    }

    pub(super) fn trusted_listing(&self) -> Result<Option<Listing>> {
        let usual = self.settings.get(&keys::RECONCILE_SWEEP_SEC).saturating_mul(2000);
        let since = ago(self.env, self.settings.get(&keys::ARCHIVED_CACHE_MAX_AGE_MS).unwrap_or(usual), 1);
        let listing: Listing = self.store()?.note(EVERYONE, LISTING)?;
        Ok(Some(listing).filter(|it| it.is_plausible && it.at > since && self.app().is_none()))
    }

    /// Whether the app seems to have let go of `row`. That silences warnings, and never archives.
    pub(super) fn is_unlisted(&self, listing: &Listing, row: &Workspace) -> bool {
        let is_the_apps =
            |root: &PathBuf| root.starts_with(paths::real(&self.env.home.join(".devswarm/repos")));
        let age = row.registered_at.and_then(|at| u64::try_from(listing.at - at).ok());
        age >= Some(self.settings.get(&keys::ARCHIVED_GRACE_MS))
            && row.worktree.as_ref().is_some_and(|root| !listing.roots.contains(root) && is_the_apps(root))
    }

    /// Logs what the app says of stuck children's terminals, longest unasked first. Nothing acts on it.
    pub(super) fn sample_terminals(&self, hive: &Hivecontrol) -> Result<()> {
        let mut stuck = Vec::new();
        for row in
            self.open_children()?.into_iter().filter(|row| row.verdict != Liveness::Alive && is_uuid(&row.id))
        {
            stuck.push((self.store()?.note::<Sample>(row.key, SAMPLE)?, row));
        }
        stuck.sort_by_key(|(last, _)| last.at);
        for (last, row) in
            stuck.into_iter().take(usize::try_from(self.settings.get(&keys::PAUSED_PROBE_MAX))?)
        {
            let info = hive
                .run(Call::Info(&row.id), Place::Other(self.here.root()))
                .and_then(|reply| reply.success()?.terminal());
            let (terminal, startup) = info.unwrap_or((last.terminal.clone(), None));
            if startup.is_some() || last.at > 0 && terminal != last.terminal {
                let [terminal, startup] = [&terminal, &startup].map(|it| it.as_deref().unwrap_or("null"));
                self.record(
                    Level::Info,
                    "startup-sample",
                    format!("{}: terminalId {terminal}, startup {startup}", row.id),
                );
            }
            let sample = Sample { at: self.env.now, terminal };
            self.write_as(Durability::Lazy, |store| store.set_note(row.key, SAMPLE, &sample, self.env.now))?;
        }
        Ok(())
    }
}
