//! Importing the Node plugin's state. It is only ever read, and a second import adds only what is new.

mod mail;
mod people;
mod source;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::identity::{digest, is_hex, is_id};
use super::store::{Durability, Gate, Store};
use super::{Mesh, Worktree, refuse};
use crate::os::{Env, json};
use crate::settings::keys;
use mail::{Mail, Position};
use people::People;
use source::{BROADCASTS, OldCursor, OldGate, OldWorkspace, Source};

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub workspaces: usize,
    pub imported: usize,
    pub duplicate: usize,
    /// Damage that cost no more than the line or the descriptor that is named.
    pub warnings: Vec<String>,
    /// Mail of this project that could not be read.
    pub errors: Vec<String>,
}

/// Which stores to look in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The project's own, and those from before there was one for each project.
    Own,
    /// Other projects' too, for workspaces that were filed under the wrong one.
    Everywhere,
}

struct Folder {
    /// The project that it is for, unless it is from before there was one for each.
    project: Option<String>,
    forms: Vec<Source>,
    registered: Vec<String>,
}

/// What the Node plugin has for one project.
#[derive(Default)]
struct Legacy {
    people: People,
    /// Each name of each of the project's workspaces, with its canonical id.
    names: BTreeMap<String, String>,
    mail: Mail,
    gates: Vec<OldGate>,
    /// The floor of each inbox file.
    inbox_floors: HashMap<String, i64>,
    report: Report,
}

impl Mesh<'_> {
    /// Imports whatever can be read.
    pub fn import(&self, scope: Scope, marks_read: bool) -> Result<Report> {
        let mut legacy = Legacy::gather(self, scope);
        match Store::open(self.env, &self.here.repo_key)? {
            Some(store) => store.write(Durability::Synced, || legacy.apply(self.env, &store, marks_read))?,
            // Even an empty store ends the import on first use, which would keep failing on the same damage.
            None if legacy.is_empty() && legacy.report.errors.is_empty() => {}
            None => drop(Store::create(self.env, &self.here.repo_key, |store| {
                legacy.apply(self.env, store, marks_read)
            })?),
        }
        Ok(legacy.report)
    }

    /// Makes the project's store from the Node plugin's state, if it left any.
    pub(super) fn import_on_first_use(&self) -> Result<Option<Store>> {
        let dir = super::dir(self.env);
        if !["store", "workspaces", "archived"].iter().any(|name| dir.join(name).exists()) {
            return Ok(None);
        }
        let mut legacy = Legacy::gather(self, Scope::Own);
        if let Some(error) = legacy.report.errors.first() {
            refuse!(
                "import-failed",
                "the Node plugin's mail cannot be imported: {error}; `anti-hall devswarm migrate` goes on without it"
            );
        }
        let marks_read = self.settings.get(&keys::MIGRATE_MARK_READ);
        let is_needed = !legacy.is_empty();
        is_needed
            .then(|| {
                Store::create(self.env, &self.here.repo_key, |store| {
                    legacy.apply(self.env, store, marks_read)
                })
            })
            .transpose()
    }
}

/// A worktree of each project that the Node plugin knew.
pub fn projects(env: &Env) -> Vec<Worktree> {
    worktrees(env, |_| true)
}

/// A worktree of each project that has a workspace filed under another.
pub fn misfiled(env: &Env) -> Vec<Worktree> {
    worktrees(env, |it| it.filed_under.is_some() && it.filed_under.as_deref() != it.project())
}

fn worktrees(env: &Env, is_wanted: fn(&people::Person) -> bool) -> Vec<Worktree> {
    let (people, _) = survey(env, None, &mut Report::default());
    people
        .by_id
        .into_values()
        .filter(is_wanted)
        .filter_map(|person| person.worktree)
        .map(|it| (it.repo_key.clone(), it))
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect()
}

/// Opens the stores, all of them or those that may hold `project`'s mail, and learns who is in them.
fn survey(env: &Env, project: Option<&str>, report: &mut Report) -> (People, Vec<Folder>) {
    let dir = super::dir(env);
    let mut paths: Vec<PathBuf> =
        fs::read_dir(dir.join("store")).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.retain(|path| path.is_dir() && !path.ends_with("journal"));
    let named = paths.into_iter().map(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (Some(name).filter(|name| name.len() != 8 || !is_hex(name)), path)
    });
    let mut candidates: Vec<_> = named.chain([(None, dir.join("store"))]).collect();
    // The older kinds come first, so that the newer have the last word on a workspace.
    candidates.sort();
    candidates.retain(|(key, _)| key.is_none() || project.is_none() || key.as_deref() == project);

    let (mut people, mut folders) = (People::default(), Vec::new());
    for (key, path) in candidates {
        let mut open = || {
            let forms = Source::in_folder(&path)?;
            let rows: Vec<OldWorkspace> = forms
                .first()
                .map(|it| it.rows("registry", &mut report.warnings))
                .transpose()?
                .unwrap_or_default();
            anyhow::Ok((forms, rows))
        };
        match open() {
            Ok((forms, rows)) => {
                let registered = rows.iter().map(|row| row.id.clone()).collect();
                for row in rows {
                    people.add(row, key.as_deref());
                }
                folders.push(Folder { project: key, forms, registered });
            }
            Err(error) if key.is_some() && project.is_some() => report.errors.push(format!("{error:#}")),
            Err(error) => report.warnings.push(format!("{error:#}")),
        }
    }
    people.add_files(&dir, &mut report.warnings);
    (people, folders)
}

impl Legacy {
    fn gather(mesh: &Mesh, scope: Scope) -> Self {
        let (here, dir) = (&mesh.here, super::dir(mesh.env));
        let mut report = Report::default();
        let (mut people, folders) =
            survey(mesh.env, (scope == Scope::Own).then_some(&here.repo_key), &mut report);
        people.find_primary(mesh);
        let ours =
            people.names().into_iter().filter(|(_, id)| people.project_of(id, here) == Some(&here.repo_key));
        let names = ours.map(|(name, id)| (name.to_owned(), id)).collect();
        let mut legacy = Self { people, names, report, ..Self::default() };

        for folder in &folders {
            if let Err(error) = legacy.add_folder(folder, here, &dir) {
                let is_ours = folder.project.as_ref() == Some(&here.repo_key)
                    || folder.registered.iter().any(|id| legacy.names.contains_key(id));
                if is_ours { &mut legacy.report.errors } else { &mut legacy.report.warnings }
                    .push(format!("{error:#}"));
            }
        }
        for (name, id) in &legacy.names {
            let old = legacy.people.by_id.get(name).map(|person| person.old.clone()).unwrap_or_default();
            let cursor = old.cursor_path.unwrap_or_else(|| dir.join(format!("cursors/{name}.cursor")));
            let read = legacy.inbox_floors.get(name).copied().or_else(|| position_in(&cursor)).unwrap_or(0);
            match mail::inbox(
                name,
                &old.inbox_path.unwrap_or_else(|| dir.join(format!("inbox/{name}.ndjson"))),
            ) {
                Ok(lines) => legacy.mail.add(
                    id,
                    lines,
                    Position { read: read.try_into().ok(), is_native: true, broadcasts: None },
                ),
                Err(error) => legacy.report.errors.push(format!("{error:#}")),
            }
        }
        legacy
    }

    fn add_folder(&mut self, folder: &Folder, here: &Worktree, dir: &Path) -> Result<()> {
        let Some(in_use) = folder.forms.first() else { return Ok(()) };
        let warnings = &mut self.report.warnings;
        let is_own = folder.project.as_ref() == Some(&here.repo_key);
        // Mail that names no known workspace belongs to whoever had the store to itself.
        let is_only_ours =
            !folder.registered.is_empty() && folder.registered.iter().all(|id| self.names.contains_key(id));
        let takes_strays = is_own || folder.project.is_none() && is_only_ours;
        let mut owners: HashMap<String, Option<String>> = HashMap::new();
        let mut owner = |name: &str| {
            let find = || {
                let id = self.people.canonical(name);
                let is_ours = self
                    .people
                    .project_of(&id, here)
                    .map_or(takes_strays, |project| project == here.repo_key);
                is_ours.then(|| {
                    if is_id(&id) { id } else { format!("orphan-{}", &digest(&[id.as_bytes()])[..8]) }
                })
            };
            owners.entry(name.to_owned()).or_insert_with(find).clone()
        };

        let mut last = |table: &str, ns: &str| {
            let rows = in_use.rows::<OldCursor>(table, warnings)?.into_iter();
            let wanted = rows.filter(|row| row.ns == ns && (ns.is_empty() || row.reader == "#floor"));
            anyhow::Ok(wanted.map(|row| (row.workspace_id, row.value)).collect::<HashMap<_, _>>())
        };
        let (floors, cursors) = (last("reader_cursors", "store")?, last("cursors", "")?);
        self.inbox_floors.extend(last("reader_cursors", "nd")?);
        let mut seen: HashMap<String, i64> = HashMap::new();
        for (id, seq) in
            last("broadcast_cursors", "")?.into_iter().filter_map(|(name, seq)| Some((owner(&name)?, seq)))
        {
            seen.entry(id).and_modify(|lowest| *lowest = seq.min(*lowest)).or_insert(seq);
        }
        let gates = in_use.rows::<OldGate>("gates", warnings)?.into_iter();
        self.gates.extend(
            gates.filter_map(|gate| Some(OldGate { workspace_id: owner(&gate.workspace_id)?, ..gate })),
        );

        for (rank, form) in folder.forms.iter().enumerate() {
            let mut partitions: BTreeMap<String, Vec<_>> = BTreeMap::new();
            for message in form.messages(warnings)? {
                let is_ours = match (&message.workspace_id[..], &message.sender) {
                    (BROADCASTS, sender) => {
                        takes_strays
                            || folder.project.is_none() && sender.as_deref().and_then(&mut owner).is_some()
                    }
                    (name, _) => owner(name).is_some(),
                };
                if is_ours {
                    partitions.entry(message.workspace_id.clone()).or_default().push(message);
                }
            }
            for (name, messages) in partitions {
                if name == BROADCASTS {
                    self.mail.add(
                        &name,
                        messages,
                        Position { broadcasts: (rank == 0).then_some(&seen), ..Position::default() },
                    );
                } else if let Some(id) = owner(&name) {
                    let in_file =
                        || position_in(&dir.join(format!("cursors/{name}.json"))).filter(|_| is_id(&name));
                    let lower = || cursors.get(&name).copied().into_iter().chain(in_file()).min();
                    let read =
                        floors.get(&name).copied().or_else(lower).and_then(|read| read.try_into().ok());
                    self.mail.add(
                        &id,
                        messages,
                        Position { read: (rank == 0).then_some(read.unwrap_or(0)), ..Position::default() },
                    );
                    self.names.insert(if is_id(&name) { name } else { id.clone() }, id);
                }
            }
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.names.is_empty() && self.mail.is_empty()
    }

    fn apply(&mut self, env: &Env, store: &Store, marks_read: bool) -> Result<()> {
        let mut key_of = HashMap::new();
        for id in self.names.values().map(String::as_str).chain(self.mail.ids()) {
            if !key_of.contains_key(id) {
                let (key, is_new) = self.people.enrol(store, id, env.now)?;
                self.report.workspaces += usize::from(is_new);
                key_of.insert(id.to_owned(), key);
            }
        }
        for (name, id) in &self.names {
            store.add_alias(name, key_of[id])?;
            key_of.insert(name.clone(), key_of[id]);
        }
        // From the last, since that one wins, and a gate that the store has is newer still.
        for old in self.gates.iter().rev() {
            let Some(&key) = key_of.get(&old.workspace_id) else { continue };
            if store.gates(key)?.iter().all(|gate| gate.name != old.name) {
                let head = old
                    .set_by
                    .as_ref()
                    .and_then(|by| Some(by.strip_prefix("devswarm-")?.split_once('@')?.1.to_owned()));
                store.set_gate(
                    key,
                    &Gate {
                        name: old.name.clone(),
                        is_set: old.value != 0,
                        at: old.set_at,
                        set_by: old.set_by.clone(),
                        head,
                    },
                )?;
            }
        }
        self.mail.store(store, &key_of, marks_read, &mut self.report)
    }
}

/// The position in a cursor file: a number, or `{"line": N}`. One that cannot be read has passed nothing.
fn position_in(path: &Path) -> Option<i64> {
    let value: serde_json::Value = json::read(path).unwrap_or_default();
    value.as_i64().or(value["line"].as_i64()).or(path.exists().then_some(0))
}
