//! Claude Code: a plugin folder, and at most three entries in the user's settings.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::receipt::{self, Receipt};
use super::{Plan, Preset, client_settings, statusline};
use crate::host::Host;
use crate::host::claude::wiring::{self, HOOKS_FILE, MANIFEST_FILE, PLUGIN_ID};
use crate::os::json::{self, Object};
use crate::os::{Env, files};
use crate::settings::{Settings, keys};
use crate::skills;

/// The default models are offered no task tools without this variable.
const TASK_TOOLS: &str = "env.CLAUDE_CODE_ENABLE_TODO_TOOLS";

/// It also marks the folder as ours.
fn receipt_file(env: &Env) -> PathBuf {
    wiring::plugin_dir(env).join(receipt::FILE_NAME)
}

fn read_receipt(env: &Env) -> Result<Receipt> {
    Receipt::read::<Object>(&receipt_file(env), &wiring::settings_file(env))
}

pub(super) fn install(env: &Env, binary: &str, preset: Option<Preset>) -> Result<Plan> {
    let dir = wiring::plugin_dir(env);
    let is_free =
        dir.read_dir().map_or(true, |mut entries| entries.all(|it| it.is_ok_and(|it| files::is_staged(&it))));
    ensure!(
        is_free || receipt_file(env).exists(),
        "{} is not ours; move it away and try again",
        dir.display()
    );
    let earlier = read_receipt(env)?;
    let (mut receipt, mut settings_plan) = (earlier.clone(), Plan::default());
    let edited = edit_settings(env, binary, preset, &mut receipt, &mut settings_plan);

    // The user's file comes last, so that the guards are in place even if it cannot be written.
    let mut plan = Plan::default();
    plan.write(receipt_file(env), earlier.on_the_way_to(&receipt).text());
    plan.write(dir.join(MANIFEST_FILE), format!("{:#}\n", wiring::manifest()));
    plan.write(dir.join(HOOKS_FILE), format!("{:#}\n", wiring::hooks(binary)));
    plan.link(dir.join("bin/anti-hall"), binary.as_ref())?;
    for skill in skills::of(Host::Claude) {
        plan.write(
            dir.join("skills").join(skill.folder(Host::Claude)).join("SKILL.md"),
            skill.render(Host::Claude),
        );
    }
    for (path, text) in skills::CLAUDE_FILES {
        plan.write(dir.join(path), *text);
    }
    plan.steps.append(&mut settings_plan.steps);
    plan.write(receipt_file(env), receipt.text());
    plan.notes.extend(edited.err().map(|error| format!("{error:#}; it was left alone")));
    plan.notes.extend(obstacles(env));
    Ok(plan)
}

fn edit_settings(
    env: &Env,
    binary: &str,
    preset: Option<Preset>,
    receipt: &mut Receipt,
    plan: &mut Plan,
) -> Result<()> {
    let path = wiring::settings_file(env);
    let chosen: Object = json::read(&path)?;
    let mut wanted = Vec::new();
    // By default the client tells the model to write the very trailer that git-guard blocks.
    let has_chosen_credit = chosen.contains_key("includeCoAuthoredBy");
    if !has_chosen_credit && Settings::load(env).get(&keys::SELF_CREDIT) {
        wanted.push(("attribution", json!({"commit": "", "pr": ""})));
    }
    if preset == Some(Preset::Team) && env.var(TASK_TOOLS.trim_start_matches("env.")).is_none() {
        wanted.push((TASK_TOOLS, json!("1")));
    }
    // One that we set and the user took out stays out.
    if chosen.contains_key(statusline::KEY) || !receipt.added_settings.contains_key(statusline::KEY) {
        wanted.push((statusline::KEY, statusline::entry(binary)?));
    }
    let unwanted = (preset == Some(Preset::Solo)).then_some(TASK_TOOLS);
    client_settings::edit::<Object>(plan, path, receipt, &wanted, unwanted.as_slice())
}

pub(super) fn uninstall(env: &Env) -> Result<Plan> {
    let mut plan = Plan::default();
    if receipt_file(env).exists() {
        client_settings::undo::<Object>(&mut plan, wiring::settings_file(env), &read_receipt(env)?);
        plan.remove(wiring::plugin_dir(env));
    }
    plan.drop_idle_backup(&wiring::settings_file(env));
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
