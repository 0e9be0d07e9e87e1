//! Whether the user has taken the spawn tool away from a client.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::host::Host;
use crate::host::claude::plugins;
use crate::os::{Env, files, json};
use crate::text::is_one_of;

/// No payload lists the client's tools, so this reads its settings for the user and for the project at `root`.
pub fn is_turned_off(host: Host, env: &Env, root: &Path) -> bool {
    match host {
        Host::Claude => {
            plugins::settings_files(env, root).iter().any(|path| is_denied_in(path))
                || claude_arguments(env).is_some_and(|line| is_denied_by(&line))
        }
        Host::Codex => [root.join(".codex"), env.codex_dir()]
            .iter()
            .find_map(|dir| codex_has_agents(&dir.join("config.toml")))
            .is_some_and(|has_agents| !has_agents),
    }
}

/// A rule for one type, like `Agent(Explore)`, leaves the others.
fn names_spawn_tool(rule: &str) -> bool {
    is_one_of(rule.trim().trim_end_matches("(*)"), "Agent Task")
}

fn is_denied_in(settings: &Path) -> bool {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Settings {
        permissions: Permissions,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Permissions {
        deny: Vec<String>,
    }
    json::read(settings)
        .is_ok_and(|it: Settings| it.permissions.deny.iter().any(|rule| names_spawn_tool(rule)))
}

/// The client's command line, with NULs between its arguments. Only Linux shows it without a process.
fn claude_arguments(env: &Env) -> Option<String> {
    fs::read_to_string(format!("/proc/{}/cmdline", env.var("CLAUDE_PID")?.parse::<u32>().ok()?)).ok()
}

fn is_denied_by(command_line: &str) -> bool {
    command_line.split("\0--").skip(1).any(|option| {
        let mut words = option.split(['\0', '=', ',', ' ']);
        match words.next() {
            Some("disallowedTools" | "disallowed-tools") => words.any(names_spawn_tool),
            Some("tools") => !words.any(|tool| tool == "default" || names_spawn_tool(tool)),
            _ => false,
        }
    })
}

fn codex_has_agents(config: &Path) -> Option<bool> {
    let text = files::read_text(config).ok()??;
    // Most files mention neither key, and need no parsing.
    let config: toml::Table = text.contains("agent").then(|| text.parse())?.ok()?;
    let flag = |table: &str, key: &str| config.get(table)?.get(key)?.as_bool();
    // The feature governs only the older models' tool.
    flag("agents", "enabled").or_else(|| flag("features", "multi_agent"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_command_line_can_remove_the_spawn_tool() {
        let denies = |line: &str| super::is_denied_by(&line.replace(' ', "\0"));
        assert!(denies("claude --disallowedTools WebFetch Agent --model opus"));
        assert!(denies("claude --tools=Bash,Edit"));
        assert!(!denies("claude --tools Bash,Task"));
        assert!(!denies("claude --disallowed-tools Agent(Explore) --allowedTools Agent"));
    }
}
