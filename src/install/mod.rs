//! Wiring the binary into each client, and taking it out again. Everything is planned before anything is written.

pub mod activation;
pub mod claude;
mod client_settings;
pub mod codex;
pub mod jobs;
mod plan;
mod preset;
mod receipt;
pub mod statusline;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use plan::{Plan, Step};
pub use preset::Preset;

use crate::checks;
use crate::host::Host;
use crate::os::Env;

/// The clients that are on this machine.
pub fn hosts_found(env: &Env) -> Vec<Host> {
    let has_home = |host| if host == Host::Claude { env.claude_dir() } else { env.codex_dir() }.is_dir();
    Host::ALL.into_iter().filter(|&host| has_home(host) || env.which(host.program()).is_some()).collect()
}

/// Wires a client, and leaves its task tools as they are.
pub fn install(env: &Env, host: Host, binary: &Path) -> Result<Plan> {
    install_with(env, host, binary, None)
}

pub fn install_with(env: &Env, host: Host, binary: &Path, preset: Option<Preset>) -> Result<Plan> {
    let binary =
        binary.to_str().with_context(|| format!("{} is not UTF-8; move the binary", binary.display()))?;
    match host {
        Host::Claude => claude::install(env, binary, preset),
        Host::Codex => codex::install(env, binary, preset),
    }
}

pub fn uninstall(env: &Env, host: Host) -> Result<Plan> {
    match host {
        Host::Claude => claude::uninstall(env),
        Host::Codex => codex::uninstall(env),
    }
}

/// The program that a client's installed hooks call.
pub fn installed_binary(env: &Env, host: Host) -> Result<Option<PathBuf>> {
    match host {
        Host::Claude => claude::installed_binary(env),
        Host::Codex => codex::installed_binary(env),
    }
}

/// What would keep a client's installed hooks from running, each with its remedy.
pub fn obstacles(env: &Env, host: Host) -> Vec<String> {
    match host {
        Host::Claude => claude::obstacles(env),
        Host::Codex => codex::obstacles(env),
    }
}

/// Links in `dir` that run one check, or `doctor`, by their name.
pub fn links(dir: &Path, binary: &Path) -> Result<Plan> {
    let mut plan = Plan::default();
    for name in link_names() {
        match plan.link(dir.join(&name), binary) {
            // A bare name may well be another program's.
            Err(error) if !name.starts_with("anti-hall-") => {
                plan.notes.push(format!("{error}; it was left alone"));
            }
            outcome => outcome?,
        }
    }
    Ok(plan)
}

pub fn remove_links(dir: &Path, binary: &Path) -> Plan {
    let mut plan = Plan::default();
    link_names().for_each(|name| plan.unlink(dir.join(name), binary));
    plan
}

fn link_names() -> impl Iterator<Item = String> {
    let of_checks = checks::all().flat_map(|check| [format!("anti-hall-{}", check.name), check.name.into()]);
    of_checks.chain(["anti-hall-doctor".into()])
}
