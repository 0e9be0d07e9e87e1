//! Codex: entries in the user's `hooks.json`, and a folder for each skill. Trust is the user's to give.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use super::client_settings::{self, Document};
use super::receipt::{self, Receipt};
use super::{Plan, Preset};
use crate::host::Host;
use crate::host::codex::wiring;
use crate::os::Env;
use crate::os::json::{self, Object};
use crate::skills::{self, Skill};

/// Without it, a model is offered no plan tool.
const PLAN_TOOL: &str = "tools.update_plan.enabled";

fn receipt_file(env: &Env) -> PathBuf {
    env.codex_dir().join(receipt::FILE_NAME)
}

fn read_receipt(env: &Env) -> Result<Receipt> {
    Receipt::read::<DocumentMut>(&receipt_file(env), &wiring::config_file(env))
}

fn skill_dir(env: &Env, skill: &Skill) -> PathBuf {
    env.codex_dir().join("skills").join(skill.folder(Host::Codex))
}

pub(super) fn install(env: &Env, binary: &str, preset: Option<Preset>) -> Result<Plan> {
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
    for skill in skills::of(Host::Codex) {
        plan.write(skill_dir(env, skill).join("SKILL.md"), skill.render(Host::Codex));
    }
    if let Some(preset) = preset {
        switch_plan_tool(env, preset, &mut plan)?;
    }
    plan.notes.extend(obstacles_in(env, &file));
    Ok(plan)
}

fn switch_plan_tool(env: &Env, preset: Preset, plan: &mut Plan) -> Result<()> {
    let wanted = (preset == Preset::Team).then_some((PLAN_TOOL, json!(true)));
    let unwanted = (preset == Preset::Solo).then_some(PLAN_TOOL);
    if edit_config(env, &read_receipt(env)?, wanted.as_slice(), unwanted.as_slice(), plan).is_err() {
        // The obstacles give the cause.
        plan.notes.push(format!("{PLAN_TOOL} was left alone"));
    }
    Ok(())
}

fn edit_config(
    env: &Env,
    earlier: &Receipt,
    wanted: &[(&str, Value)],
    unwanted: &[&str],
    plan: &mut Plan,
) -> Result<()> {
    let (mut receipt, mut edit) = (earlier.clone(), Plan::default());
    client_settings::edit::<DocumentMut>(
        &mut edit,
        wiring::config_file(env),
        &mut receipt,
        wanted,
        unwanted,
    )?;
    if receipt.is_empty() {
        plan.steps.append(&mut edit.steps);
        plan.drop_idle_backup(&wiring::config_file(env));
        plan.remove(receipt_file(env));
    } else {
        plan.write(receipt_file(env), earlier.on_the_way_to(&receipt).text());
        plan.steps.append(&mut edit.steps);
        plan.write(receipt_file(env), receipt.text());
    }
    Ok(())
}

/// Lets sandboxed commands write the mesh's folder, and nothing else of ours.
pub fn open_mesh(env: &Env) -> Result<Plan> {
    let dir = crate::devswarm::store::dir(env);
    let wanted = [("sandbox_workspace_write.writable_roots", json!(dir.to_string_lossy()))];
    let mut plan = Plan::default();
    // The sandbox can open only a folder that exists.
    plan.write(dir.join("README"), "Mail between agents. Read it with `anti-hall devswarm inbox`.\n");
    edit_config(env, &read_receipt(env)?, &wanted, &[], &mut plan)?;
    Ok(plan)
}

pub(super) fn uninstall(env: &Env) -> Result<Plan> {
    let path = wiring::hooks_file(env);
    let before: Object = json::read(&path)?;
    let mut file = before.clone();
    wiring::remove(&mut file);

    let mut plan = Plan::default();
    if file != before {
        plan.restore(path, &file);
    }
    client_settings::undo::<DocumentMut>(&mut plan, wiring::config_file(env), &read_receipt(env)?);
    plan.remove(receipt_file(env));
    plan.drop_idle_backup(&wiring::hooks_file(env));
    plan.drop_idle_backup(&wiring::config_file(env));
    for skill in skills::of(Host::Codex) {
        plan.remove(skill_dir(env, skill));
    }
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
    match DocumentMut::read(&wiring::config_file(env)) {
        Ok(config) => found.extend(obstacles_in_config(env, &config, file)),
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
    found
}

fn obstacles_in_config(env: &Env, config: &DocumentMut, file: &Object) -> Vec<String> {
    let is_off = |table: &Item, key: &str| table.get(key).and_then(Item::as_bool) == Some(false);
    let mut found = Vec::new();
    if !wiring::is_trusted(env, config, file) {
        found
            .push("one step is left: open `codex` and approve the hooks, or it skips them in silence".into());
    }
    if config.get("features").is_some_and(|features| is_off(features, "hooks")) {
        found.push(format!(
            "hooks are off; remove `features.hooks` from {}",
            wiring::config_file(env).display()
        ));
    }
    let plugins = config.get("plugins").and_then(Item::as_table_like).into_iter().flat_map(|it| it.iter());
    let rivals = plugins.filter(|(id, plugin)| id.starts_with("anti-hall@") && !is_off(plugin, "enabled"));
    found.extend(
        rivals.map(|(id, _)| format!("the Node plugin would fire too; run `codex plugin remove {id}`")),
    );
    found
}
