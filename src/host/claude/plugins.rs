//! The plugins that Claude Code has installed, and what they hook.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::wiring::{self, HOOKS_FILE, MANIFEST_FILE};
use crate::os::{Env, files, json};

pub struct Plugin {
    /// `NAME@SOURCE`.
    pub id: String,
    pub dir: PathBuf,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Hook {
    pub event: String,
    pub matcher: String,
    /// Only the file's name, since a whole command can hold private paths and secrets.
    pub script: String,
}

fn read(path: &Path) -> Value {
    json::read(path).unwrap_or_default()
}

/// A list's items, or anything else as a list of one.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Those in the client's own index.
pub fn registered(env: &Env) -> anyhow::Result<Vec<Plugin>> {
    let index: Value = json::read(&env.claude_dir().join("plugins/installed_plugins.json"))?;
    let entries = index["plugins"].as_object().into_iter().flatten();
    let installs =
        entries.flat_map(|(id, installs)| items(installs).iter().map(move |install| (id, install)));
    Ok(installs
        .filter_map(|(id, it)| Some(Plugin { id: id.clone(), dir: it["installPath"].as_str()?.into() }))
        .collect())
}

/// The settings that a session in the project at `root` reads. The first that has a value wins.
pub fn settings_files(env: &Env, root: &Path) -> [PathBuf; 3] {
    [root.join(".claude/settings.local.json"), root.join(".claude/settings.json"), wiring::settings_file(env)]
}

/// Those that a session in the project at `root` loads.
pub fn enabled(env: &Env, root: &Path) -> Vec<Plugin> {
    let layers = settings_files(env, root).map(|path| read(&path));
    let choice = |id: &str| layers.iter().find_map(|layer| layer["enabledPlugins"][id].as_bool());
    let mut found = registered(env).unwrap_or_default();
    found.retain(|plugin| choice(&plugin.id) == Some(true));
    found.dedup_by(|a, b| a.id == b.id);
    for dir in files::matching(&env.claude_dir(), "skills/*")
        .into_iter()
        .filter(|dir| dir.join(MANIFEST_FILE).exists())
    {
        let id = format!("{}@skills-dir", dir.file_name().unwrap_or_default().display());
        found.extend((choice(&id) != Some(false)).then_some(Plugin { id, dir }));
    }
    found
}

impl Plugin {
    pub fn name(&self) -> &str {
        self.id.split('@').next().unwrap_or_default()
    }

    pub fn skills(&self) -> Vec<String> {
        let pages = files::matching(&self.dir, "skills/*/SKILL.md");
        pages.iter().filter_map(|page| Some(page.parent()?.file_name()?.to_str()?.to_owned())).collect()
    }

    pub fn hooks(&self) -> BTreeSet<Hook> {
        let manifest = read(&self.dir.join(MANIFEST_FILE));
        let load =
            |entry: &Value| entry.as_str().map_or_else(|| entry.clone(), |path| read(&self.dir.join(path)));
        let mut hooks = BTreeSet::new();
        for table in items(&manifest["hooks"]).iter().map(load).chain([read(&self.dir.join(HOOKS_FILE))]) {
            for (event, groups) in table.get("hooks").unwrap_or(&table).as_object().into_iter().flatten() {
                for group in items(groups) {
                    let matcher = group["matcher"].as_str().unwrap_or_default();
                    let hook = |it| Hook {
                        event: event.clone(),
                        matcher: matcher.to_owned(),
                        script: script_of(it),
                    };
                    hooks.extend(group["hooks"].as_array().into_iter().flatten().map(hook));
                }
            }
        }
        hooks
    }
}

impl Hook {
    pub fn matches(&self, tool: &str) -> bool {
        let is_plain = self.matcher.chars().all(|c| c.is_alphanumeric() || "_|, ".contains(c));
        match self.matcher.as_str() {
            "" | "*" => true,
            names if is_plain => names.split(['|', ',']).any(|name| name.trim() == tool),
            pattern => regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(tool)),
        }
    }
}

/// The last script that a handler names, or else its program.
fn script_of(handler: &Value) -> String {
    let command = handler["command"].as_str().unwrap_or_default();
    let words = match handler["args"].as_array() {
        Some(args) => {
            [command].into_iter().chain(args.iter().filter_map(Value::as_str)).map(str::to_owned).collect()
        }
        None => shlex::split(command).unwrap_or_default(),
    };
    let names: Vec<_> =
        words.iter().filter(|it| !it.contains('=')).filter_map(|it| it.rsplit('/').next()).collect();
    let is_script = |name: &&&str| {
        name.rsplit_once('.').is_some_and(|(_, kind)| crate::text::is_one_of(kind, "js mjs cjs ts py sh rb"))
    };
    names.iter().rfind(is_script).or(names.first()).map_or("a hook", |name| name).to_owned()
}
