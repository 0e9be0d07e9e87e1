//! Checking the titles in a screenshot of the app's sidebar against its database and the registry.

use anyhow::Result;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::Builder;
use crate::devswarm::Mesh;
use crate::devswarm::store::{ArchivedBy, Workspace};

/// The sidebar cuts long titles, so a prefix counts once it is this long.
const MIN_PREFIX: usize = 12;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Titled {
    pub id: String,
    pub title: String,
}

#[derive(Debug, Serialize)]
pub struct Ambiguous {
    pub title: String,
    pub candidates: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Conflict {
    pub id: String,
    pub kind: &'static str,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub matched: Vec<Titled>,
    pub ambiguous: Vec<Ambiguous>,
    pub unmatched: Vec<String>,
    /// The app has archived them, and the screenshot does not show them.
    pub to_archive: Vec<Titled>,
    /// The app's whole title, never the screenshot's.
    pub title_updates: Vec<Titled>,
    pub conflicts: Vec<Conflict>,
    /// Their stored title was cut when they were made.
    pub truncated_at_spawn: Vec<String>,
}

fn normal(title: &str) -> String {
    // NFKC spells an ellipsis as three dots.
    let plain = title.nfkc().collect::<String>().to_lowercase();
    plain.trim_end().trim_end_matches("...").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_match(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    !short.is_empty() && long.starts_with(short) && (a == b || short.chars().count() >= MIN_PREFIX)
}

/// Keeps the candidates that pass `test`, unless none does.
fn prefer<T>(candidates: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if candidates.iter().any(&test) {
        candidates.retain(test);
    }
}

impl Mesh<'_> {
    /// What `titles`, from the top of the sidebar down, mean. Without the app's database nothing is archived.
    pub fn plan_sidebar(&self, titles: &[String]) -> Result<Plan> {
        let Some(app) = self.app() else { return Ok(Plan { unmatched: titles.to_vec(), ..Plan::default() }) };
        let mut builders = app.repository_of(&self.here).map(|id| app.builders_of(id)).unwrap_or_default();
        builders.retain(|builder| builder.is_primary != Some(true));
        let visible: Vec<_> =
            builders.iter().filter(|builder| !builder.is_archived()).map(|builder| &builder.id).collect();
        let labels: Vec<_> =
            builders.iter().map(|it| normal(it.label.as_deref().unwrap_or_default())).collect();

        let mut plan = Plan::default();
        let mut shown: Vec<&Builder> = Vec::new();
        for (place, title) in titles.iter().enumerate() {
            let wanted = normal(title);
            let mut found: Vec<_> = builders
                .iter()
                .zip(&labels)
                .filter(|(_, label)| is_match(label, &wanted))
                .map(|(it, _)| *it)
                .collect();
            prefer(&mut found, |builder| !builder.is_archived());
            prefer(&mut found, |builder| visible.get(place) == Some(&&builder.id));
            match found[..] {
                [] => plan.unmatched.push(title.clone()),
                [one] => plan.matched.push(Titled { id: one.id.clone(), title: title.clone() }),
                _ => plan.ambiguous.push(Ambiguous {
                    title: title.clone(),
                    candidates: found.iter().map(|it| it.id.clone()).collect(),
                }),
            }
            shown.extend(found);
        }
        for row in self.store()?.workspaces()?.iter().filter(|row| !row.is_primary) {
            if let Some(builder) = app.builder_of(row) {
                plan.weigh(row, builder, shown.iter().any(|it| it.id == builder.id));
            }
        }
        Ok(plan)
    }

    pub fn apply_sidebar(&self, plan: &Plan, updates_titles: bool) -> Result<()> {
        self.write(|store| {
            for row in store.workspaces()? {
                if plan.to_archive.iter().any(|it| it.id == row.id) {
                    store.archive(row.key, ArchivedBy::App, self.env.now)?;
                }
                if let Some(update) = plan.title_updates.iter().find(|it| updates_titles && it.id == row.id) {
                    store.update(row.key, |row| row.title = Some(update.title.clone()))?;
                }
            }
            Ok(())
        })
    }
}

impl Plan {
    fn weigh(&mut self, row: &Workspace, builder: &Builder, is_shown: bool) {
        let titled = |title: &str| Titled { id: row.id.clone(), title: title.to_owned() };
        let conflict = |kind| Conflict { id: row.id.clone(), kind };
        let label = builder.label.as_deref().unwrap_or_default();
        match (is_shown, builder.is_archived(), row.archived.is_some()) {
            (true, true, _) => self.conflicts.push(conflict("visible-but-app-archived")),
            (true, false, true) => self.conflicts.push(conflict("visible-but-marked-archived")),
            (false, true, false) => self.to_archive.push(titled(label)),
            _ => {}
        }
        if is_shown {
            self.title_updates.extend(builder.better_title(row).map(titled));
            self.truncated_at_spawn.extend(label.ends_with('…').then(|| row.id.clone()));
        }
    }
}
