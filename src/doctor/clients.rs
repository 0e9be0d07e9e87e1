//! The wiring of each client, and the statusline.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::Level::{Fail, Note, Ok as Fine, Warn};
use super::{Finding, Patient, Repair};
use crate::host::claude::wiring::PLUGIN_ID;
use crate::host::{Host, claude, codex};
use crate::install::{self, Plan, installed_binary, statusline};
use crate::os::json::{self, Object};
use crate::os::{Env, files};
use crate::project::Project;
use crate::settings::Settings;
use crate::text::{counted, excerpt};
use crate::update::VERSION;
use crate::versions;

/// The clients whose hooks call a program that can be run, each with that program.
pub fn wired(env: &Env) -> Vec<(Host, PathBuf)> {
    let binary = |host| installed_binary(env, host).ok()?.filter(|binary| files::is_executable(binary));
    Host::ALL.into_iter().filter_map(|host| Some((host, binary(host)?))).collect()
}

/// What `install` would change, apart from the client's own settings, which are the user's to keep as they are.
pub fn refresh(env: &Env, host: Host, binary: &Path) -> Result<Plan> {
    let mut plan = install::install(env, host, binary)?;
    let is_about_settings = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("settings.json") || name.starts_with(".anti-hall-install")
    };
    plan.steps.retain(|step| !is_about_settings(&step.path));
    Ok(plan)
}

pub fn hooks_file(env: &Env, host: Host) -> PathBuf {
    match host {
        Host::Claude => claude::wiring::plugin_dir(env).join(claude::wiring::HOOKS_FILE),
        Host::Codex => codex::wiring::hooks_file(env),
    }
}

pub fn examine(patient: &Patient, _: &Settings) -> Vec<Finding> {
    let hosts = install::hosts_found(patient.env);
    if hosts.is_empty() {
        return vec![Note.of("clients", "neither Claude Code nor Codex is on this machine")];
    }
    let is_any_wired = hosts.iter().any(|&host| matches!(installed_binary(patient.env, host), Ok(Some(_))));
    let mut findings: Vec<_> = hosts.iter().flat_map(|&host| wiring(patient, host, is_any_wired)).collect();
    if matches!(installed_binary(patient.env, Host::Claude), Ok(Some(_))) {
        findings.extend(project_switches(patient));
        findings.push(status_line(patient));
    }
    findings
}

fn wiring(patient: &Patient, host: Host, is_any_wired: bool) -> Vec<Finding> {
    let (env, title) = (patient.env, host.title());
    let remedy = format!("run `anti-hall install --{}`", host.program());
    let binary = match installed_binary(env, host) {
        Err(error) => {
            return vec![Fail.of(title, format!("{error:#}; mend or remove that file, then {remedy}"))];
        }
        // Wiring only one of two clients is a choice.
        Ok(None) if is_any_wired => return vec![Note.of(title, format!("not wired; {remedy}"))],
        Ok(None) => {
            return vec![Fail.of(title, format!("not wired; {remedy}")).mended_by(Some(Repair::Wire(host)))];
        }
        Ok(Some(binary)) => binary,
    };
    let calls = format!("its hooks call {}", binary.display());
    let mut findings = match (binary != patient.binary).then(|| versions::of(&binary)) {
        Some(None) => {
            let text = format!("{calls}, which cannot be run; {remedy}");
            vec![Fail.of(title, text).mended_by(Some(Repair::Wire(host)))]
        }
        Some(Some(version)) if version != VERSION => {
            vec![Warn.of(
                title,
                format!("{calls}, which is {version} while this is {VERSION}; to switch, {remedy}"),
            )]
        }
        _ => [Fine.of(title, calls)].into_iter().chain(staleness(env, host, &binary, &remedy)).collect(),
    };
    findings.extend(install::obstacles(env, host).into_iter().map(|text| Fail.of(title, text)));
    findings
}

fn staleness(env: &Env, host: Host, binary: &Path, remedy: &str) -> Option<Finding> {
    let steps = match refresh(env, host, binary) {
        Ok(plan) => plan.steps,
        Err(error) => return Some(Warn.of(host.title(), format!("{error:#}"))),
    };
    let text = if steps.iter().any(|step| step.path == hooks_file(env, host)) {
        format!("{} is not as `install` writes it, so checks may not run", hooks_file(env, host).display())
    } else {
        let first = steps.first()?.path.display();
        format!("{} missing or not of this version, such as {first}", counted(steps.len(), "file"))
    };
    let repair = Repair::Refresh(host, binary.to_owned());
    Some(Warn.of(host.title(), format!("{text}; {remedy}")).mended_by(Some(repair)))
}

/// A project's settings can turn us off there, where the user's would not.
fn project_switches(patient: &Patient) -> Option<Finding> {
    let root = Project::around(&patient.cwd, patient.env).root;
    let paths = claude::plugins::settings_files(patient.env, &root);
    let layers = paths.iter().filter(|path| **path != claude::wiring::settings_file(patient.env));
    let layers: Vec<_> = layers.map(|path| (path, json::read::<Value>(path).unwrap_or_default())).collect();
    let switches = [("/disableAllHooks".to_owned(), true), (format!("/enabledPlugins/{PLUGIN_ID}"), false)];
    switches.iter().find_map(|(pointer, off)| {
        let (path, value) = layers.iter().find_map(|(path, layer)| Some((path, layer.pointer(pointer)?)))?;
        let text =
            format!("hooks are off in this project; remove `{}` from {}", &pointer[1..], path.display());
        (value == off).then(|| Fail.of(Host::Claude.title(), text))
    })
}

fn status_line(patient: &Patient) -> Finding {
    const SUBJECT: &str = "statusline";
    let Patient { env, cwd, .. } = patient;
    let (shown, user) = (statusline::in_force(env, cwd), claude::wiring::settings_file(env));
    match (statusline::obstacle(env, cwd), shown) {
        (Some(obstacle), Some((file, Some(_)))) => {
            let scope = if file == user { statusline::Scope::User } else { statusline::Scope::Project };
            Warn.of(SUBJECT, obstacle).mended_by(Some(Repair::Statusline(scope)))
        }
        (Some(obstacle), _) => Warn.of(SUBJECT, obstacle),
        (None, Some((file, Some(_)))) => Fine.of(SUBJECT, format!("ours, set in {}", file.display())),
        (None, Some((file, None))) => Note.of(
            SUBJECT,
            format!("{} sets another; `anti-hall statusline install` keeps it as line 1", file.display()),
        ),
        (None, None) => match json::read::<Object>(&user) {
            Err(error) => {
                Fail.of(Host::Claude.title(), format!("{}; mend it", excerpt(&format!("{error:#}"), 400)))
            }
            Ok(_) => Note
                .of(SUBJECT, "none is set; run `anti-hall statusline install`")
                .mended_by(Some(Repair::Statusline(statusline::Scope::User))),
        },
    }
}
