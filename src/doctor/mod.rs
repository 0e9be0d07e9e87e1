//! Is it working? Doctor only reads, and runs its self-tests in a scratch home.

mod self_test;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self_test::self_tests;

use crate::checks::{self, Class};
use crate::hook::log::{self, Action};
use crate::host::Host;
use crate::install;
use crate::os::{Env, files};
use crate::settings::{Settings, Skips};

const RECENT_MS: i64 = 24 * 3_600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Note,
    Fail,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub subject: String,
    pub text: String,
}

impl Finding {
    fn new(level: Level, subject: &str, text: impl Into<String>) -> Self {
        Self { level, subject: subject.to_owned(), text: text.into() }
    }
}

/// `own_binary` is tested when no client is wired.
pub fn examine(env: &Env, own_binary: &Path) -> Vec<Finding> {
    let mut findings = Vec::new();
    let hosts = install::hosts_found(env);
    if hosts.is_empty() {
        findings.push(Finding::new(
            Level::Note,
            "clients",
            "neither Claude Code nor Codex is on this machine",
        ));
    }
    let is_any_wired = hosts.iter().any(|&host| matches!(installed_binary(env, host), Ok(Some(_))));
    let mut binaries: Vec<_> =
        hosts.iter().filter_map(|&host| wiring(env, host, is_any_wired, &mut findings)).collect();
    binaries.dedup();
    if binaries.is_empty() {
        binaries.push(own_binary.to_owned());
    }
    let obstacle = install::statusline::obstacle(env, &std::env::current_dir().unwrap_or_default());
    findings.extend(obstacle.map(|text| Finding::new(Level::Note, "statusline", text)));
    findings.extend(switches(env));
    findings.extend(home(env));
    findings.extend(crate::devswarm::checkup::run(env).into_iter().map(|it| {
        let level = match it.level {
            crate::devswarm::log::Level::Error => Level::Fail,
            crate::devswarm::log::Level::Warn => Level::Note,
            _ => Level::Ok,
        };
        Finding::new(level, "DevSwarm", it.text)
    }));
    findings.extend(binaries.iter().flat_map(|binary| self_tests(env, binary)));
    findings
}

fn installed_binary(env: &Env, host: Host) -> anyhow::Result<Option<PathBuf>> {
    match host {
        Host::Claude => install::claude::installed_binary(env),
        Host::Codex => install::codex::installed_binary(env),
    }
}

/// Reports on one client's wiring, and returns the binary that it calls.
fn wiring(env: &Env, host: Host, is_any_wired: bool, findings: &mut Vec<Finding>) -> Option<PathBuf> {
    let mut report = |level, text: String| findings.push(Finding::new(level, host.title(), text));
    let remedy = format!("run `anti-hall install --{}`", host.program());
    match installed_binary(env, host) {
        Err(error) => report(Level::Fail, format!("{error:#}")),
        // Wiring only one of two clients is a choice.
        Ok(None) => {
            report(if is_any_wired { Level::Note } else { Level::Fail }, format!("not wired; {remedy}"));
        }
        Ok(Some(binary)) if !files::is_executable(&binary) => {
            report(
                Level::Fail,
                format!("its hooks call {}, which cannot be run; {remedy}", binary.display()),
            );
        }
        Ok(Some(binary)) => {
            report(Level::Ok, format!("its hooks call {}", binary.display()));
            if install::install(env, host, &binary).is_ok_and(|plan| !plan.steps.is_empty()) {
                report(Level::Note, format!("the installed files differ from this version's; {remedy}"));
            }
            let obstacles =
                if host == Host::Claude { install::claude::obstacles } else { install::codex::obstacles };
            for text in obstacles(env) {
                report(Level::Fail, text);
            }
            return Some(binary);
        }
    }
    None
}

/// A settings file that is ignored, and guards that are silent on purpose.
fn switches(env: &Env) -> Vec<Finding> {
    let (settings, skips) = (Settings::load(env), Skips::load(env));
    let problem = settings.problem.iter().map(|cause| Finding::new(Level::Fail, "settings", cause));
    let silent = checks::all().filter_map(|check| match check.switch.filter(|it| !settings.is_on(it)) {
        Some(switch) if check.class == Class::Safety => {
            let source = settings.resolve(switch).1.label();
            Some(Finding::new(
                Level::Note,
                check.name,
                format!("turned off by {} (source: {source})", switch.name),
            ))
        }
        _ => check.is_paused(&skips).then(|| Finding::new(Level::Note, check.name, "paused by a skip")),
    });
    problem.chain(silent).collect()
}

/// Whether state can be kept, and whether the hook has failed lately.
fn home(env: &Env) -> Vec<Finding> {
    let mut findings = Vec::new();
    let dir = env.data_dir();
    let nearest = dir.ancestors().find(|path| path.exists()).unwrap_or(&dir);
    if !nearest.is_dir() || rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK).is_err() {
        let text = format!("{} cannot be written, so only the checks without state work", dir.display());
        findings.push(Finding::new(Level::Fail, "state", text));
    }
    let decisions = log::read(env).unwrap_or_default();
    let recent: Vec<_> =
        decisions.iter().filter(|it| it.action == Action::Failed && env.now - it.at < RECENT_MS).collect();
    if let Some(last) = recent.last() {
        let text = format!("{} in the last day, most recently: {}", recent.len(), last.summary);
        findings.push(Finding::new(Level::Note, "hook errors", text));
    }
    findings
}
