//! The pipeline, settings and install.

mod doctor;
mod failing_well;
mod faults;
mod fuzzed;
mod injected;
mod install;
mod install_files;
mod install_jobs;
mod presets;
mod pruning;
mod settings;
mod verbs;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::home::{BINARY, Home, Run, bash};

const FORCE_PUSH: &str = "git push --force origin main";

const OUR_SETTINGS: &str = "../.anti-hall/settings.json";
const CLAUDE_SETTINGS: &str = "../.claude/settings.json";
const CLAUDE_PLUGIN: &str = "../.claude/skills/anti-hall";
const CODEX_HOOKS: &str = "../.codex/hooks.json";
const CODEX_CONFIG: &str = "../.codex/config.toml";

/// A home in which both clients have been started once.
fn with_clients() -> Home {
    let home = Home::bare();
    home.sh("mkdir ~/.claude ~/.codex");
    home
}

/// A home whose `PATH` has the tools that the checks call, and no client.
fn without_clients() -> Home {
    let home = Home::bare();
    let link_tools = r#"mkdir ~/bin && cd ~/bin && IFS=: && for dir in $PATH; do
        ln -s "$dir"/* . 2>/dev/null || true; done; rm -f claude codex"#;
    home.sh(link_tools);
    let path = home.path.join("bin");
    home.with("PATH", path.to_str().unwrap())
}

fn install(home: &Home, options: &[&str]) -> Run {
    home.run(&[&["install", "--no-self-tests"], options].concat())
}

fn read_json(home: &Home, path: &str) -> Value {
    serde_json::from_str(&home.read(path)).unwrap()
}

fn exists(home: &Home, path: &str) -> bool {
    home.project.join(path).symlink_metadata().is_ok()
}

/// Every file in the home with its content, and every link with its target.
fn files(home: &Home) -> BTreeMap<PathBuf, String> {
    fn under(path: &Path) -> Vec<(PathBuf, String)> {
        match (fs::read_link(path), fs::read_dir(path)) {
            (Ok(target), _) => vec![(path.into(), format!("-> {}", target.display()))],
            (_, Ok(entries)) => entries.flat_map(|entry| under(&entry.unwrap().path())).collect(),
            _ => vec![(path.into(), String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned())],
        }
    }
    under(&home.path).into_iter().collect()
}

fn session_start() -> Value {
    json!({"hook_event_name": "SessionStart", "source": "startup"})
}

fn stops_force_push(home: &Home) -> bool {
    home.hook(bash(FORCE_PUSH)).block().is_some_and(|reason| reason.starts_with("git-guard:"))
}

/// Runs the binary on raw input.
fn feed(home: &Home, args: &[&str], input: impl AsRef<[u8]>) -> Run {
    Run::of(home.command(BINARY).args(args), input.as_ref())
}

#[track_caller]
fn assert_says(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}
