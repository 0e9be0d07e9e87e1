//! The Node plugin's workspaces: which of them are this project's, and which are twins of one another.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::source::OldWorkspace;
use crate::devswarm::identity::{is_id, is_mesh_id, is_uuid, mesh_id};
use crate::devswarm::store::{Archived, ArchivedBy, Key, Store};
use crate::devswarm::{Mesh, Worktree, modified_at};
use crate::os::{Millis, json, paths};

/// Aliases can form a ring.
const MAX_HOPS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Person {
    pub old: OldWorkspace,
    pub root: Option<PathBuf>,
    /// The worktree that it still has.
    pub worktree: Option<Worktree>,
    /// The project under which the Node plugin kept it.
    pub filed_under: Option<String>,
    archived: Option<Archived>,
}

impl Person {
    /// Its worktree decides, while it has one.
    pub fn project(&self) -> Option<&str> {
        self.worktree.as_ref().map(|it| it.repo_key.as_str()).or(self.filed_under.as_deref())
    }
}

#[derive(Default)]
pub struct People {
    pub by_id: BTreeMap<String, Person>,
    aliases: HashMap<String, String>,
    /// The root of the Primary checkout.
    primary: PathBuf,
}

impl People {
    /// Adds what one registry row or descriptor says. Later ones know better.
    pub fn add(&mut self, mut old: OldWorkspace, filed_under: Option<&str>) {
        if !is_id(&old.id) {
            return;
        }
        if old.operation.as_deref() == Some("remove") {
            self.by_id.remove(&old.id);
            return;
        }
        let earlier = self.by_id.remove(&old.id).unwrap_or_default();
        old.session_id = old
            .session_id
            .filter(|id| !id.is_empty() && !id.starts_with("unclaimed:"))
            .or(earlier.old.session_id);
        old.worktree_path = old.worktree_path.or(earlier.old.worktree_path);
        old.inbox_path = old.inbox_path.or(earlier.old.inbox_path);
        old.cursor_path = old.cursor_path.or(earlier.old.cursor_path);
        old.updated_at = old.updated_at.max(earlier.old.updated_at);
        if old.nudge_command.is_empty() {
            old.nudge_command = earlier.old.nudge_command;
        }
        let worktree = old.worktree_path.as_deref().and_then(Worktree::around);
        let root = worktree
            .as_ref()
            .map(|it| it.root().to_owned())
            .or(old.worktree_path.as_deref().map(paths::real));
        let keys = [
            filed_under.map(str::to_owned),
            earlier.filed_under,
            old.owner_key.clone(),
            old.repo_key.clone(),
        ];
        let filed_under = keys.into_iter().flatten().next();
        self.by_id.insert(old.id.clone(), Person { old, root, worktree, filed_under, archived: None });
    }

    /// Adds the descriptors and the aliases in the Node plugin's folder.
    pub fn add_files(&mut self, dir: &Path, warnings: &mut Vec<String>) {
        #[derive(Default, Deserialize)]
        struct Pointer {
            #[serde(alias = "retiredTo")]
            to: String,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Aliases {
            aliases: HashMap<String, Pointer>,
        }
        let mut described = HashMap::new();
        for (id, _, old) in folder::<OldWorkspace>(&dir.join("workspaces"), warnings) {
            described.insert(id.clone(), old.worktree_path.clone());
            self.add(OldWorkspace { id, ..old }, None);
        }
        for (id, at, old) in folder::<OldWorkspace>(&dir.join("archived"), warnings) {
            // An id that lives on in another worktree was given out again.
            if described
                .get(&id)
                .is_some_and(|path| old.worktree_path.is_some() && *path != old.worktree_path)
            {
                continue;
            }
            let by = old.archived_by.as_deref().and_then(|by| serde_json::from_value(by.into()).ok());
            self.add(OldWorkspace { id: id.clone(), ..old }, None);
            if let Some(person) = self.by_id.get_mut(&id) {
                person.archived = Some(Archived { at, by: by.unwrap_or(ArchivedBy::Verb) });
            }
        }
        match json::read::<Aliases>(&dir.join("sender-aliases.json")) {
            Ok(file) => {
                self.aliases.extend(file.aliases.into_iter().map(|(name, pointer)| (name, pointer.to)));
            }
            Err(error) => warnings.push(format!("{error:#}")),
        }
        let retired = folder::<Pointer>(&dir.join("retired"), warnings);
        self.aliases.extend(retired.into_iter().map(|(name, _, pointer)| (name, pointer.to)));
    }

    pub fn find_primary(&mut self, mesh: &Mesh) {
        let worktrees = self.by_id.values().filter_map(|person| person.worktree.as_ref()).chain([&mesh.here]);
        let mut ours = worktrees.filter(|worktree| worktree.repo_key == mesh.here.repo_key);
        let primary = ours.find(|worktree| mesh.is_primary_checkout(worktree));
        self.primary = primary.map_or(mesh.here.main_root(), Worktree::root).to_owned();
    }

    /// The id of the one workspace that `name` stands for.
    pub fn canonical(&self, name: &str) -> String {
        let primary = mesh_id(&self.primary);
        let hop = |name: &&str| {
            self.aliases.get(*name).filter(|to| **name != primary && is_id(to)).map(String::as_str)
        };
        let name = std::iter::successors(Some(name), hop).take(MAX_HOPS).last().unwrap_or(name);
        let root = self.by_id.get(name).and_then(|person| person.root.as_ref());
        if name == primary || root == Some(&self.primary) && (is_uuid(name) || is_mesh_id(name)) {
            return primary;
        }
        let is_twin = |person: &&Person| {
            let is_there =
                |theirs: &PathBuf| root.map_or_else(|| mesh_id(theirs) == name, |root| root == theirs);
            is_mesh_id(name) && !is_mesh_id(&person.old.id) && person.root.as_ref().is_some_and(is_there)
        };
        let twins = self.by_id.values().filter(is_twin);
        let best = twins.max_by_key(|it| {
            (!self.aliases.contains_key(&it.old.id), it.archived.is_none(), it.old.updated_at)
        });
        best.map_or(name, |person| &person.old.id).to_owned()
    }

    /// The project of the workspace with this canonical id, if that is known.
    pub fn project_of<'a>(&'a self, id: &str, here: &'a Worktree) -> Option<&'a str> {
        if id == mesh_id(&self.primary) { Some(&here.repo_key) } else { self.by_id.get(id)?.project() }
    }

    /// Every name that is known, with the id that it stands for.
    pub fn names(&self) -> BTreeMap<&str, String> {
        self.by_id
            .keys()
            .chain(self.aliases.keys())
            .map(|name| (name.as_str(), self.canonical(name)))
            .collect()
    }

    /// The row of the workspace with this canonical id, and whether it is new. One that we have stays as it is.
    pub fn enrol(&self, store: &Store, id: &str, now: Millis) -> Result<(Key, bool)> {
        let is_primary = id == mesh_id(&self.primary);
        let on_primary = || self.by_id.values().find(|it| is_primary && self.canonical(&it.old.id) == id);
        let person = self.by_id.get(id).or_else(on_primary).cloned().unwrap_or_default();
        let root = if is_primary { Some(self.primary.clone()) } else { person.root };
        let neighbours = root.as_deref().map(|root| store.on_worktree(&mesh_id(root))).transpose()?;
        let twin = neighbours
            .into_iter()
            .flatten()
            .find(|row| row.is_unnamed() || is_mesh_id(id) && row.is_primary == is_primary);
        let key = match store.named(id)?.or(twin) {
            Some(row) if row.registered_at.is_some() => {
                return store.add_alias(id, row.key).map(|()| (row.key, false));
            }
            Some(row) => row.key,
            None => store.add_workspace(id)?,
        };
        let is_known = root.is_some();
        store.update(key, |row| {
            if is_known {
                (row.id, row.worktree, row.is_primary) = (id.to_owned(), root, is_primary);
                row.registered_at = Some(Some(person.old.updated_at).filter(|&at| at > 0).unwrap_or(now));
                (row.seen_at, row.session) = (row.registered_at, person.old.session_id);
                (row.nudge, row.escalate) = (person.old.nudge_command, person.old.escalate_command);
                row.archived = person.archived.filter(|_| !is_primary);
            }
        })?;
        Ok((key, is_known))
    }
}

/// Each `<id>.json` in a folder, with its id and when it was written.
fn folder<T: serde::de::DeserializeOwned + Default>(
    dir: &Path,
    warnings: &mut Vec<String>,
) -> Vec<(String, Millis, T)> {
    let read = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.strip_suffix(".json")?.to_owned();
        let value =
            json::read(&entry.path()).inspect_err(|error| warnings.push(format!("{error:#}"))).ok()?;
        Some((id, modified_at(&entry.metadata().ok()?), value))
    };
    fs::read_dir(dir).into_iter().flatten().flatten().filter_map(read).collect()
}
