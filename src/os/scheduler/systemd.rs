//! systemd user units.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::step::words;
use super::{Installed, Job, Rhythm, Step, Unit};
use crate::os::Env;

pub const PREFIX: &str = "anti-hall-";
/// systemd refuses a program whose path has a quote or a backslash, but takes that path as an argument.
const LAUNCHER: [&str; 4] = ["/bin/sh", "-c", r#"exec "$@""#, "sh"];

fn dir(env: &Env) -> PathBuf {
    env.path("XDG_CONFIG_HOME").map_or_else(|| env.home.join(".config"), Path::to_owned).join("systemd/user")
}

/// Its service and its timer.
fn names(unit: &Unit) -> [String; 2] {
    ["service", "timer"].map(|kind| format!("{}.{kind}", unit.name()))
}

fn systemctl(args: &[&str]) -> Vec<String> {
    words(&[&["systemctl", "--user"], args].concat())
}

pub fn install(env: &Env, job: &Job) -> Vec<Step> {
    let [service_name, timer_name] = names(&job.unit);
    let mut steps = vec![Step::Write { path: dir(env).join(&service_name), text: service(job) }];
    let started = match job.rhythm {
        Rhythm::Every(seconds) => {
            steps.push(Step::Write { path: dir(env).join(&timer_name), text: timer(job, seconds) });
            timer_name
        }
        Rhythm::Always => service_name,
    };
    let commands = [&["daemon-reload"][..], &["enable", &started], &["restart", &started]];
    steps.extend(commands.map(|args| Step::Run { argv: systemctl(args) }));
    steps
}

pub fn uninstall(env: &Env, unit: &Unit) -> Vec<Step> {
    let mut steps = Vec::new();
    for name in names(unit).iter().rev().filter(|name| dir(env).join(name).exists()) {
        steps.push(Step::Try { argv: systemctl(&["disable", "--now", name]) });
        steps.push(Step::Remove { path: dir(env).join(name) });
    }
    if !steps.is_empty() {
        steps.push(Step::Try { argv: systemctl(&["daemon-reload"]) });
    }
    steps
}

pub fn question(env: &Env, unit: &Unit) -> Vec<String> {
    let [service, timer] = names(unit);
    systemctl(&["is-active", "--quiet", if dir(env).join(&timer).exists() { &timer } else { &service }])
}

/// For a setting that takes the rest of its line.
fn bare(path: &Path) -> String {
    path.to_string_lossy().replace('%', "%%")
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

pub fn service(job: &Job) -> String {
    let launcher = if job.argv[0].contains(['"', '\'', '\\', '$']) { &LAUNCHER[..] } else { &[] };
    let argv = launcher.iter().copied().chain(job.argv.iter().map(String::as_str));
    let command: Vec<_> = argv.map(|word| quoted(&word.replace('$', "$$"))).collect();
    let variables: Vec<_> = job.vars.iter().map(|(name, value)| quoted(&format!("{name}={value}"))).collect();
    let rhythm = match job.rhythm {
        Rhythm::Every(_) => "Type=oneshot\n",
        Rhythm::Always => "Restart=always\nRestartSec=10\n\n[Install]\nWantedBy=default.target\n",
    };
    // The slash keeps a last space or backslash of the directory. `KillMode` lets what the job started finish.
    format!(
        "[Unit]\nDescription={}\n\n[Service]\nExecStart={}\nWorkingDirectory={}/\nEnvironment={}\n\
         StandardOutput=append:{}\nStandardError=inherit\nKillMode=process\n{rhythm}",
        job.description,
        command.join(" "),
        bare(&job.dir),
        variables.join(" "),
        bare(&job.log),
    )
}

pub fn timer(job: &Job, seconds: u64) -> String {
    format!(
        "[Unit]\nDescription={}\n\n[Timer]\nOnActiveSec={seconds}\nOnUnitActiveSec={seconds}\nAccuracySec=5\n\n\
         [Install]\nWantedBy=timers.target\n",
        job.description
    )
}

pub fn installed(env: &Env) -> Result<Vec<Installed>> {
    super::read_units(&dir(env), (PREFIX, ".service"), |text| {
        let setting = |name: &str| {
            let value = text.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix('='));
            value.map(|value| value.replace("%%", "%"))
        };
        let command = setting("ExecStart").and_then(|line| shlex::split(&line.replace("$$", "$")));
        let mut argv = command.unwrap_or_default();
        if argv.starts_with(&words(&LAUNCHER)) {
            argv.drain(..LAUNCHER.len());
        }
        let dir = setting("WorkingDirectory");
        (argv, dir.map(|dir| Path::new(dir.trim_matches('"')).components().collect()))
    })
}
