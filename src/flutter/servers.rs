//! The MCP servers that a client would start in a project.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::host::Host;
use crate::os::{Env, files, json};

/// Each server as its name and command line, in lower case. People choose the names freely.
pub struct Servers(Vec<String>);

impl Servers {
    /// `dirs` are the places in which the client may have been started.
    pub fn registered(env: &Env, host: Host, dirs: &[&Path]) -> Result<Self> {
        let mut tables = Vec::new();
        if host == Host::Claude {
            let user: Value = json::read(&crate::account::path(env))?;
            tables.push(user["mcpServers"].clone());
            for dir in dirs {
                tables.push(user["projects"][dir.to_string_lossy().as_ref()]["mcpServers"].clone());
                tables.push(json::read::<Value>(&dir.join(".mcp.json"))?["mcpServers"].clone());
            }
        } else {
            for dir in dirs.iter().map(|dir| dir.join(".codex")).chain([env.codex_dir()]) {
                let path = dir.join("config.toml");
                let config: Value = toml::from_str(&files::read_text(&path)?.unwrap_or_default())
                    .map_err(|error| anyhow::anyhow!("{}", error.message()))
                    .with_context(|| format!("{} is not valid", path.display()))?;
                tables.push(config["mcp_servers"].clone());
            }
        }
        let servers = tables.iter().filter_map(Value::as_object).flatten();
        let describe = |(name, server): (&String, &Value)| {
            let program = server["command"].as_str().and_then(|path| path.rsplit('/').next());
            let args = server["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
            [name.as_str()]
                .into_iter()
                .chain(program)
                .chain(args)
                .collect::<Vec<_>>()
                .join(" ")
                .to_lowercase()
        };
        Ok(Self(servers.filter(|(_, server)| server["enabled"] != false).map(describe).collect()))
    }

    /// Whether one of them is called `name`, or runs `command`.
    pub fn has(&self, name: &str, command: &str) -> bool {
        self.0.iter().any(|server| server.split(' ').next() == Some(name) || server.contains(command))
    }
}
