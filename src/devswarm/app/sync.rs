//! Bringing the registry in line with the app. It marks and restores, and never deletes.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Builder, Snapshot};
use crate::devswarm::Mesh;
use crate::devswarm::identity::is_uuid;
use crate::devswarm::store::{ArchivedBy, Durability, EVERYONE, Workspace};
use crate::os::{DAY, HOUR, MINUTE, Millis};

/// The app's database can lag behind an archiving, so only an older mark is taken back.
const RESTORE_AFTER: Millis = 10 * MINUTE;
const GAP_SCAN_EVERY: Millis = 15 * MINUTE;
const GAPS_NOTE: &str = "message-gaps";

/// Workspaces by id.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Differences {
    pub archived: Vec<String>,
    pub deleted: Vec<String>,
    /// We archived them on the app's word, and it shows them open again.
    pub restored: Vec<String>,
    pub titles: BTreeMap<String, String>,
    /// One of our verbs archived them, and the app shows them open. This is only reported.
    pub open_but_marked_archived: Vec<String>,
    /// Open in the app, with no row of ours.
    pub unregistered: Vec<String>,
}

/// The app's messages that the store lacks. Only counts and times are compared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Gaps {
    pub checked_at: Millis,
    pub matched: usize,
    pub to_archived: usize,
    /// From before the first message that the store took from the app.
    pub history: usize,
    /// To an open workspace, since then.
    pub gaps: usize,
    pub by_branch: BTreeMap<String, usize>,
    pub by_age: BTreeMap<String, usize>,
}

impl Gaps {
    fn add(&mut self, branch: &str, age: Millis) {
        let span = [(HOUR, "lastHour"), (DAY, "lastDay")].into_iter().find(|(longest, _)| age < *longest);
        self.gaps += 1;
        *self.by_branch.entry(branch.to_owned()).or_default() += 1;
        *self.by_age.entry(span.map_or("older", |(_, name)| name).to_owned()).or_default() += 1;
    }
}

impl Differences {
    /// Whether applying them changes the registry.
    pub fn has_changes(&self) -> bool {
        self.archived.len() + self.deleted.len() + self.restored.len() + self.titles.len() > 0
    }
}

impl Builder {
    /// The title that should replace `row`'s. The branch's name never replaces a real one.
    pub fn better_title(&self, row: &Workspace) -> Option<&str> {
        let is_better = self.label != row.title && (self.label != self.branch || row.title.is_none());
        self.label.as_deref().filter(|_| is_better)
    }
}

impl Mesh<'_> {
    pub fn differences(&self, app: &Snapshot) -> Result<Differences> {
        let (rows, repository) = (self.store()?.workspaces()?, app.repository_of(&self.here));
        let mut found = Differences::default();
        let mut known = Vec::new();
        for row in &rows {
            let builder = app.builder_of(row);
            known.extend(builder.map(|builder| &builder.id));
            found.titles.extend(
                builder.and_then(|it| it.better_title(row)).map(|title| (row.id.clone(), title.to_owned())),
            );
            let is_vacant = || row.worktree.as_ref().is_none_or(|root| app.builder_at(root).is_none());
            let list = match (builder, row.archived) {
                _ if row.is_primary => continue,
                (Some(builder), None) if builder.is_archived() => &mut found.archived,
                (None, None) if repository.is_some() && is_uuid(&row.id) && is_vacant() => &mut found.deleted,
                // A builder that came to the path later is another workspace.
                (Some(builder), Some(mark)) if builder.id != row.id && builder.created_at > Some(mark.at) => {
                    known.pop();
                    continue;
                }
                (Some(builder), Some(mark)) if builder.is_active && mark.by == ArchivedBy::Verb => {
                    &mut found.open_but_marked_archived
                }
                (Some(builder), Some(mark))
                    if builder.is_active && mark.at < self.env.now - RESTORE_AFTER =>
                {
                    &mut found.restored
                }
                _ => continue,
            };
            list.push(row.id.clone());
        }
        let known: HashSet<_> = known.into_iter().collect();
        let builders = repository.map(|id| app.builders_of(id)).unwrap_or_default();
        let strangers = builders
            .into_iter()
            .filter(|it| it.is_active && it.is_primary != Some(true) && !known.contains(&it.id));
        found.unregistered = strangers.map(|builder| builder.id.clone()).collect();
        Ok(found)
    }

    /// Applies the differences, and now and then looks for gaps. `None` without the app's database.
    pub fn sync_app(&self) -> Result<Option<(Differences, Option<Gaps>)>> {
        let Some(app) = self.app() else { return Ok(None) };
        let found = self.write(|store| {
            let found = self.differences(app)?;
            if !found.has_changes() {
                return Ok(found);
            }
            for row in store.workspaces()? {
                for (ids, by) in
                    [(&found.archived, ArchivedBy::App), (&found.deleted, ArchivedBy::AppDeleted)]
                {
                    ids.contains(&row.id).then(|| store.archive(row.key, by, self.env.now)).transpose()?;
                }
                if found.restored.contains(&row.id) {
                    store.update(row.key, |row| row.archived = None)?;
                }
                if let Some(title) = found.titles.get(&row.id) {
                    store.update(row.key, |row| row.title = Some(title.clone()))?;
                }
            }
            Ok(found)
        })?;
        let last = self.store()?.note::<Option<Gaps>>(EVERYONE, GAPS_NOTE)?;
        if last.as_ref().is_some_and(|last| last.checked_at > self.env.now - GAP_SCAN_EVERY)
            || !self.has_store()?
        {
            return Ok(Some((found, last)));
        }
        let gaps = self.gaps(app)?;
        self.write_as(Durability::Lazy, |store| store.set_note(EVERYONE, GAPS_NOTE, &gaps, self.env.now))?;
        Ok(Some((found, gaps)))
    }

    /// `None` if the app's messages cannot be counted.
    pub fn gaps(&self, app: &Snapshot) -> Result<Option<Gaps>> {
        let Some(repository) = app.repository_of(&self.here) else { return Ok(None) };
        let times = self.store()?.native_times()?;
        let mut stored: HashMap<Millis, usize> = HashMap::new();
        for &time in &times {
            *stored.entry(time).or_default() += 1;
        }
        let builders = app.builders_of(repository);
        let open: HashSet<_> =
            builders.iter().filter(|it| !it.is_archived()).filter_map(|it| it.branch.as_deref()).collect();
        let Some(messages) = super::map_messages(app, repository, |branch, at| (open.get(branch), at)) else {
            return Ok(None);
        };
        let mut gaps = Gaps { checked_at: self.env.now, ..Gaps::default() };
        for (open_branch, at) in messages {
            let is_history = times.first().is_none_or(|&first| at < first);
            if !is_history && let Some(left) = stored.get_mut(&at).filter(|left| **left > 0) {
                *left -= 1;
                gaps.matched += 1;
                continue;
            }
            match open_branch {
                None => gaps.to_archived += 1,
                Some(_) if is_history => gaps.history += 1,
                Some(&branch) => gaps.add(branch, self.env.now - at),
            }
        }
        Ok(Some(gaps))
    }
}
