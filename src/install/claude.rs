//! Claude Code: a plugin folder, and one entry in the user's settings.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Plan;
use crate::host::Host;
use crate::host::claude::wiring::{self, HOOKS_FILE, MANIFEST_FILE, PLUGIN_ID};
use crate::os::Env;
use crate::os::json::{self, Object};
use crate::settings::{Settings, keys};
use crate::skills;

const VERSION: u32 = 1;

/// Marks the folder as ours, and records what `uninstall` has to undo.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Receipt {
    version: u32,
    /// Settings that were unset until we set them, with our values.
    added_settings: Object,
}

fn receipt_file(env: &Env) -> PathBuf {
    wiring::plugin_dir(env).join(".anti-hall-install.json")
}

fn read_receipt(env: &Env) -> Result<Receipt> {
    let receipt: Receipt = json::read(&receipt_file(env))?;
    ensure!(receipt.version <= VERSION, "a newer anti-hall made this install; use that one");
    Ok(receipt)
}

pub(super) fn install(env: &Env, binary: &str) -> Result<Plan> {
    let dir = wiring::plugin_dir(env);
    let is_free = dir.read_dir().map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        is_free || receipt_file(env).exists(),
        "{} is not ours; move it away and try again",
        dir.display()
    );
    let mut receipt = Receipt { version: VERSION, ..read_receipt(env)? };
    let mut settings_plan = Plan::default();
    if let Err(error) = stop_attribution(env, &mut receipt, &mut settings_plan) {
        settings_plan.notes.push(format!("{error:#}; it was left alone"));
    }

    let mut plan = Plan::default();
    plan.write(receipt_file(env), format!("{:#}\n", json!(receipt)));
    plan.write(dir.join(MANIFEST_FILE), format!("{:#}\n", wiring::manifest()));
    plan.write(dir.join(HOOKS_FILE), format!("{:#}\n", wiring::hooks(binary)));
    plan.link(dir.join("bin/anti-hall"), binary.as_ref())?;
    for skill in skills::ALL {
        plan.write(
            dir.join("skills").join(skill.folder(Host::Claude)).join("SKILL.md"),
            skill.render(Host::Claude),
        );
    }
    plan.steps.append(&mut settings_plan.steps);
    plan.notes = [settings_plan.notes, obstacles(env)].concat();
    Ok(plan)
}

/// By default the client tells the model to write the very trailer that git-guard blocks.
fn stop_attribution(env: &Env, receipt: &mut Receipt, plan: &mut Plan) -> Result<()> {
    let path = wiring::settings_file(env);
    let mut settings: Object = json::read(&path)?;
    let has_chosen = ["attribution", "includeCoAuthoredBy"].iter().any(|key| settings.contains_key(*key));
    if !has_chosen && Settings::load(env).get(&keys::SELF_CREDIT) {
        let empty = json!({"commit": "", "pr": ""});
        settings.insert("attribution".to_owned(), empty.clone());
        receipt.added_settings.insert("attribution".to_owned(), empty);
        plan.back_up(&path);
        plan.write(path, json::pretty(&settings));
    }
    Ok(())
}

pub(super) fn uninstall(env: &Env) -> Result<Plan> {
    let mut plan = Plan::default();
    if !receipt_file(env).exists() {
        return Ok(plan);
    }
    let added = read_receipt(env)?.added_settings;
    let path = wiring::settings_file(env);
    match json::read::<Object>(&path) {
        Ok(mut settings) => {
            let count = settings.len();
            settings.retain(|key, value| added.get(key) != Some(value));
            if settings.len() < count {
                plan.restore(path, &settings, settings.is_empty());
            }
        }
        Err(error) => {
            plan.notes.push(format!("{error:#}; it was left alone, with any `attribution` that we set"));
        }
    }
    plan.remove(wiring::plugin_dir(env));
    Ok(plan)
}

/// The program that the installed hooks call.
pub fn installed_binary(env: &Env) -> Result<Option<PathBuf>> {
    let hooks = json::read(&wiring::plugin_dir(env).join(HOOKS_FILE))?;
    Ok(wiring::installed_binary(&hooks).map(Into::into))
}

/// What would keep the installed hooks from running, each with its remedy.
pub fn obstacles(env: &Env) -> Vec<String> {
    let read = |path: PathBuf| Value::from(json::read::<Object>(&path).unwrap_or_default());
    let (settings, installed) =
        (read(wiring::settings_file(env)), read(env.claude_dir().join("plugins/installed_plugins.json")));
    let rivals = installed["plugins"].as_object().into_iter().flat_map(Object::keys);
    let mut found: Vec<_> = rivals
        .filter(|id| id.starts_with("anti-hall@") && *id != PLUGIN_ID)
        .map(|id| {
            format!(
                "the Node plugin is installed and stops ours from loading; run `claude plugin uninstall {id}`"
            )
        })
        .collect();
    if settings["disableAllHooks"] == true {
        found.push(format!(
            "hooks are off; remove `disableAllHooks` from {}",
            wiring::settings_file(env).display()
        ));
    }
    if settings["enabledPlugins"][PLUGIN_ID] == false {
        found.push(format!("the plugin is disabled; run `claude plugin enable {PLUGIN_ID}`"));
    }
    found
}
