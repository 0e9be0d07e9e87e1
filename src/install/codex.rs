//! Codex: entries in the user's `hooks.json`, and a folder for each skill. Trust is the user's to give.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::Plan;
use crate::host::Host;
use crate::host::codex::wiring;
use crate::os::json::{self, Object};
use crate::os::{Env, files};
use crate::skills::{self, Skill};

fn skill_dir(env: &Env, skill: &Skill) -> PathBuf {
    env.codex_dir().join("skills").join(skill.folder(Host::Codex))
}

pub(super) fn install(env: &Env, binary: &str) -> Result<Plan> {
    let path = wiring::hooks_file(env);
    let before: Object = json::read(&path)?;
    let mut file = before.clone();
    wiring::add(&mut file, binary).with_context(|| format!("cannot add to {}", path.display()))?;

    let mut plan = Plan::default();
    if file != before {
        if wiring::installed_binary(&before).is_none() {
            plan.back_up(&path);
        }
        plan.write(path, json::pretty(&file));
    }
    for skill in skills::ALL {
        plan.write(skill_dir(env, skill).join("SKILL.md"), skill.render(Host::Codex));
    }
    plan.notes = obstacles_in(env, &file);
    Ok(plan)
}

pub(super) fn uninstall(env: &Env) -> Result<Plan> {
    let path = wiring::hooks_file(env);
    let before: Object = json::read(&path)?;
    let mut file = before.clone();
    wiring::remove(&mut file);

    let mut plan = Plan::default();
    if file != before {
        plan.restore(path, &file, file.len() == 1 && file["hooks"] == json!({}));
    }
    skills::ALL.iter().for_each(|skill| plan.remove(skill_dir(env, skill)));
    Ok(plan)
}

/// The program that the installed hooks call.
pub fn installed_binary(env: &Env) -> Result<Option<PathBuf>> {
    Ok(wiring::installed_binary(&json::read(&wiring::hooks_file(env))?))
}

/// What would keep the installed hooks from running once and only once, each with its remedy.
pub fn obstacles(env: &Env) -> Vec<String> {
    obstacles_in(env, &json::read(&wiring::hooks_file(env)).unwrap_or_default())
}

fn obstacles_in(env: &Env, file: &Object) -> Vec<String> {
    let path = wiring::hooks_file(env);
    let mut found = Vec::new();
    match wiring::untrusted_events(env, file) {
        Ok(events) if events.is_empty() => {}
        Ok(_) => found.push(
            "one step is left: open `codex` and approve the hooks, or it skips them in silence".to_owned(),
        ),
        Err(error) => found.push(format!("{error:#}")),
    }
    if let Some(key) = file.keys().find(|key| !matches!(key.as_str(), "hooks" | "description")) {
        found.push(format!("Codex ignores {} because of its key {key:?}; remove that key", path.display()));
    }
    if wiring::has_node_hooks(file) {
        found.push(format!(
            "the Node plugin would fire too; remove its `.js` entries from {}",
            path.display()
        ));
    }
    let config = files::read_text(&env.codex_dir().join("config.toml")).ok().flatten().unwrap_or_default();
    if let Some(id) =
        config.lines().find_map(|line| line.strip_prefix("[plugins.\"anti-hall@")?.split('"').next())
    {
        found.push(format!("the Node plugin would fire too; run `codex plugin remove anti-hall@{id}`"));
    }
    found
}
