//! Our entries in Codex's `hooks.json`, and whether the user has trusted them.
//!
//! Codex trusts a hook by its definition and its position, so neither ours nor anyone else's may move.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item};

use crate::os::json::{self, Object};
use crate::os::{Env, paths};

const ARGUMENTS: &str = " hook --host codex";
const EVENTS: &str = "SessionStart UserPromptSubmit PreToolUse PostToolUse SubagentStart SubagentStop Stop \
                      PreCompact PostCompact SessionEnd";

pub fn hooks_file(env: &Env) -> PathBuf {
    env.codex_dir().join("hooks.json")
}

pub fn config_file(env: &Env) -> PathBuf {
    env.codex_dir().join("config.toml")
}

fn command_of(handler: &Value) -> &str {
    handler["command"].as_str().unwrap_or_default()
}

fn is_ours(handler: &Value) -> bool {
    command_of(handler).ends_with(ARGUMENTS) && command_of(handler).contains("anti-hall")
}

/// Every handler in the file, with its event and the indexes of its group and of itself.
fn handlers(file: &Object) -> impl Iterator<Item = (&str, usize, usize, &Value)> {
    let events = file.get("hooks").and_then(Value::as_object).into_iter().flatten();
    events.flat_map(|(event, groups)| {
        groups.as_array().into_iter().flatten().enumerate().flat_map(move |(group, entry)| {
            let listed = entry["hooks"].as_array().into_iter().flatten().enumerate();
            listed.map(move |(index, handler)| (event.as_str(), group, index, handler))
        })
    })
}

/// Adds our hook to each event, or updates it where it stands.
pub fn add(file: &mut Object, binary: &str) -> Result<()> {
    ensure!(binary.contains("anti-hall"), "our hooks are known by the name anti-hall; rename {binary}");
    let command = format!("'{}'{ARGUMENTS}", binary.replace('\'', r"'\''"));
    for event in EVENTS.split_ascii_whitespace() {
        let handler =
            json!({"type": "command", "command": command, "timeout": crate::host::timeout_of(event)});
        let found = handlers(file).find(|it| it.0 == event && is_ours(it.3)).map(|it| (it.1, it.2));
        let events =
            file.entry("hooks").or_insert(json!({})).as_object_mut().context("\"hooks\" is not an object")?;
        let groups = events.entry(event).or_insert(json!([])).as_array_mut();
        let groups = groups.with_context(|| format!("\"{event}\" is not a list"))?;
        match found {
            Some((group, index)) => groups[group]["hooks"][index] = handler,
            None => groups.push(json!({"hooks": [handler]})),
        }
    }
    Ok(())
}

/// Takes our hooks out. A group that others follow stays, empty, so that they keep their places.
pub fn remove(file: &mut Object) {
    let ours: Vec<_> = handlers(file).filter(|it| is_ours(it.3)).map(|it| (it.0.to_owned(), it.1)).collect();
    for (event, group) in ours.into_iter().rev() {
        let events = json::child(file, "hooks");
        let Some(Value::Array(groups)) = events.get_mut(&event) else { continue };
        let Some(listed) = groups.get_mut(group).and_then(|it| it["hooks"].as_array_mut()) else { continue };
        listed.retain(|handler| !is_ours(handler));
        if listed.is_empty() && group + 1 == groups.len() {
            groups.pop();
        }
        if groups.is_empty() {
            events.shift_remove(&event);
        }
        if events.is_empty() {
            file.shift_remove("hooks");
        }
    }
}

/// The program that the installed hooks call.
pub fn installed_binary(file: &Object) -> Option<PathBuf> {
    let (.., handler) = handlers(file).find(|it| it.0 == "PreToolUse" && is_ours(it.3))?;
    Some(shlex::split(command_of(handler))?.into_iter().next()?.into())
}

/// Whether the file also runs scripts of the Node plugin.
pub fn has_node_hooks(file: &Object) -> bool {
    handlers(file)
        .any(|(.., it)| !is_ours(it) && ["anti-hall", ".js"].iter().all(|mark| command_of(it).contains(mark)))
}

/// Whether the user has approved each of our hooks as it stands, and has disabled none.
pub fn is_trusted(env: &Env, config: &DocumentMut, file: &Object) -> bool {
    // Codex resolves symlinks in `CODEX_HOME`, but not in the `~/.codex` that it uses without one.
    let source = env.path("CODEX_HOME").map_or_else(|| env.codex_dir(), paths::real).join("hooks.json");
    let is_approved = |event: &str, group: usize, index: usize, handler: &Value| {
        let matcher = file["hooks"][event][group]["matcher"].as_str();
        let event = crate::text::snake_case(event);
        let record = config.get("hooks")?.get("state")?.get(record_key(&source, &event, group, index))?;
        let is_enabled = record.get("enabled").and_then(Item::as_bool) != Some(false);
        Some(is_enabled && record.get("trusted_hash")?.as_str()? == definition_hash(&event, matcher, handler))
    };
    handlers(file).filter(|it| is_ours(it.3)).all(|it| is_approved(it.0, it.1, it.2, it.3) == Some(true))
}

fn record_key(source: &Path, event: &str, group: usize, index: usize) -> String {
    format!("{}:{event}:{group}:{index}", source.display())
}

/// As Codex computes it: of compact JSON with sorted keys.
fn definition_hash(event: &str, matcher: Option<&str>, handler: &Value) -> String {
    let handler = json!({"async": false, "command": handler["command"], "timeout": handler["timeout"], "type": "command"});
    let mut definition = json!({"event_name": event, "hooks": [handler]});
    // We write no matcher, but the user may add one. Codex ignores it where there is nothing to match.
    if let Some(matcher) = matcher.filter(|_| !matches!(event, "stop" | "user_prompt_submit")) {
        definition["matcher"] = matcher.into();
    }
    format!("sha256:{}", hex::encode(Sha256::digest(definition.to_string())))
}
