//! launchd agents.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::step::words;
use super::{Installed, Job, Rhythm, Step, Unit};
use crate::os::Env;

pub const PREFIX: &str = "com.anti-hall.";
/// The ampersand comes first, since the others bring one.
const ENTITIES: [(&str, &str); 5] =
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;")];

fn dir(env: &Env) -> PathBuf {
    env.home.join("Library/LaunchAgents")
}

fn path(env: &Env, unit: &Unit) -> PathBuf {
    dir(env).join(format!("{}.plist", unit.label()))
}

fn unload(path: &Path) -> Step {
    Step::Try { argv: words(&["launchctl", "unload", &path.to_string_lossy()]) }
}

pub fn install(env: &Env, job: &Job) -> Vec<Step> {
    let path = path(env, &job.unit);
    let mut steps = Vec::from_iter(path.exists().then(|| unload(&path)));
    let load = words(&["launchctl", "load", "-w", &path.to_string_lossy()]);
    // `load` exits with 0 even when it fails, so launchd is then asked.
    steps.extend([
        Step::Write { path, text: plist(job) },
        Step::Run { argv: load },
        Step::Run { argv: question(&job.unit) },
    ]);
    steps
}

pub fn uninstall(env: &Env, unit: &Unit) -> Vec<Step> {
    let path = path(env, unit);
    if path.exists() { vec![unload(&path), Step::Remove { path }] } else { Vec::new() }
}

pub fn question(unit: &Unit) -> Vec<String> {
    words(&["launchctl", "list", &unit.label()])
}

fn string(text: &str) -> String {
    let escaped = ENTITIES.iter().fold(text.to_owned(), |text, (plain, entity)| text.replace(plain, entity));
    format!("<string>{escaped}</string>")
}

pub fn plist(job: &Job) -> String {
    let arguments: Vec<_> = job.argv.iter().map(|word| string(word)).collect();
    let variables: Vec<_> =
        job.vars.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    let rhythm = match job.rhythm {
        Rhythm::Every(seconds) => format!("<key>StartInterval</key><integer>{seconds}</integer>"),
        Rhythm::Always => "<key>KeepAlive</key><true/>".to_owned(),
    };
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>{label}
  <key>ProgramArguments</key>
  <array>
    {arguments}
  </array>
  <key>WorkingDirectory</key>{dir}
  <key>EnvironmentVariables</key>
  <dict>
    {variables}
  </dict>
  <key>StandardOutPath</key>{log}
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  {rhythm}
</dict>
</plist>
"#,
        label = string(&job.unit.label()),
        arguments = arguments.join("\n    "),
        dir = string(&job.dir.to_string_lossy()),
        variables = variables.join("\n    "),
        log = string(&job.log.to_string_lossy()),
    )
}

pub fn installed(env: &Env) -> Result<Vec<Installed>> {
    super::read_units(&dir(env), (PREFIX, ".plist"), |text| {
        (strings(text, "ProgramArguments"), strings(text, "WorkingDirectory").pop().map(PathBuf::from))
    })
}

/// The strings between `key` and the next key.
fn strings(plist: &str, key: &str) -> Vec<String> {
    let value = plist.split("<key>").find_map(|part| part.strip_prefix(key)?.strip_prefix("</key>"));
    let escaped = value.unwrap_or_default().split("<string>").filter_map(|part| part.split_once("</string>"));
    let plain = |text: &str| {
        ENTITIES.iter().rfold(text.to_owned(), |text, (plain, entity)| text.replace(entity, plain))
    };
    escaped.map(|(text, _)| plain(text)).collect()
}
