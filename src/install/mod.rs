//! Wiring the binary into each client, and taking it out again. Everything is planned before anything is written.

pub mod claude;
pub mod codex;
mod plan;

use std::path::Path;

use anyhow::{Context, Result};

pub use plan::{Plan, Step};

use crate::checks;
use crate::host::Host;
use crate::os::Env;

/// The clients that are on this machine.
pub fn hosts_found(env: &Env) -> Vec<Host> {
    let has_home = |host| if host == Host::Claude { env.claude_dir() } else { env.codex_dir() }.is_dir();
    Host::ALL.into_iter().filter(|&host| has_home(host) || env.which(host.program()).is_some()).collect()
}

pub fn install(env: &Env, host: Host, binary: &Path) -> Result<Plan> {
    let binary =
        binary.to_str().with_context(|| format!("{} is not UTF-8; move the binary", binary.display()))?;
    match host {
        Host::Claude => claude::install(env, binary),
        Host::Codex => codex::install(env, binary),
    }
}

pub fn uninstall(env: &Env, host: Host) -> Result<Plan> {
    match host {
        Host::Claude => claude::uninstall(env),
        Host::Codex => codex::uninstall(env),
    }
}

/// Links in `dir` that run one check, or `doctor`, by their name.
pub fn links(dir: &Path, binary: &Path) -> Result<Plan> {
    let mut plan = Plan::default();
    for name in checks::all().map(|check| check.name).chain(["doctor"]) {
        plan.link(dir.join(format!("anti-hall-{name}")), binary)?;
        // A bare name may well be another program's.
        if checks::find(name).is_some() && plan.link(dir.join(name), binary).is_err() {
            plan.notes.push(format!("{} is another program's, and was left alone", dir.join(name).display()));
        }
    }
    Ok(plan)
}
