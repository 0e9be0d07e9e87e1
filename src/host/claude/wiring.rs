//! The plugin folder that makes Claude Code call us.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::os::Env;
use crate::os::json::Object;
use crate::settings::{Kind, keys};

pub const PLUGIN_ID: &str = "anti-hall@skills-dir";
pub const HOOKS_FILE: &str = "hooks/hooks.json";
pub const MANIFEST_FILE: &str = ".claude-plugin/plugin.json";

const EVENTS: &str = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure SubagentStart \
                      SubagentStop Stop TaskCreated TaskCompleted PreCompact PostCompact SessionEnd";

/// Claude Code loads a plugin from its skills folder with no marketplace and no settings entry.
pub fn plugin_dir(env: &Env) -> PathBuf {
    env.claude_dir().join("skills/anti-hall")
}

pub fn settings_file(env: &Env) -> PathBuf {
    env.claude_dir().join("settings.json")
}

/// One hook for each event, in the form that runs without a shell.
pub fn hooks(binary: &str) -> Value {
    let group = |event: &str| {
        let timeout = crate::host::timeout_of(event);
        let handler = json!({"type": "command", "command": binary, "args": ["hook", "--host", "claude"], "timeout": timeout});
        (event.to_owned(), json!([{"hooks": [handler]}]))
    };
    json!({"hooks": EVENTS.split_ascii_whitespace().map(group).collect::<Object>()})
}

/// The program that the installed hooks call.
pub fn installed_binary(hooks: &Object) -> Option<&Path> {
    hooks.get("hooks")?.pointer("/PreToolUse/0/hooks/0/command")?.as_str().map(Path::new)
}

pub fn manifest() -> Value {
    let options = keys::all().into_iter().filter(|spec| spec.is_plugin_option).map(|spec| {
        let kind = match spec.kind {
            Kind::Flag { .. } => "boolean",
            Kind::Count { .. } | Kind::Number { .. } => "number",
            _ => "string",
        };
        let row = json!({"type": kind, "title": spec.name, "description": spec.about, "default": spec.default_value()});
        (spec.option_name(), row)
    });
    let secrets = keys::SECRET_OPTIONS.map(|(name, about)| {
        (name.to_owned(), json!({"type": "string", "title": name, "description": about, "sensitive": true}))
    });
    json!({
        "name": "anti-hall",
        "version": env!("CARGO_PKG_VERSION"),
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "author": {"name": "The anti-hall project"},
        "userConfig": options.chain(secrets).collect::<Object>(),
    })
}
