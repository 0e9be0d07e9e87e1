//! Running anti-hall: doctor, update, migrations, the reaper and the small tools.

mod debt;
mod defects;
mod doctor;
mod doctor_mesh;
mod inventory;
mod jobs;
mod migrations;
#[cfg(target_os = "linux")]
mod reaper;
mod settings;
mod update;

use serde_json::{Value, json};

use crate::home::{Home, Run};

/// It keeps the started units in `~/started`, and refuses to start any while `~/no-bus` exists.
const SYSTEMCTL: &str = r#"for unit; do :; done
case $2 in
    restart) test -e ~/no-bus && { echo 'Failed to connect to bus' >&2; exit 1; }
        mkdir -p ~/started; test -e ~/ignore-starts || touch ~/started/"$unit" ;;
    disable) rm -f ~/started/"$unit" ;;
    is-active) test -e ~/started/"$unit" ;;
esac"#;
const LAUNCHCTL: &str = r#"for unit; do :; done
unit=$(basename "$unit" .plist)
case $1 in
    load) mkdir -p ~/started; touch ~/started/"$unit" ;;
    unload) rm -f ~/started/"$unit" ;;
    list) test -e ~/started/"$unit" ;;
esac"#;
const CRONTAB: &str = r#"if [ "$1" = -l ]; then cat ~/crontab; else cat > ~/crontab; fi"#;

/// Puts a shell script in `~/bin`.
fn stand_in(home: &Home, name: &str, script: &str) {
    // Written by another process: a file that a sibling test's child inherits open cannot be executed.
    let write = format!("mkdir -p ~/bin; cat > ~/bin/{name}; chmod +x ~/bin/{name}");
    Run::of(home.command("sh").args(["-c", &write]), format!("#!/bin/sh\n{script}\n").as_bytes()).ok();
}

/// Leaves on `PATH` only `~/bin`, with a few tools and no client or scheduler, and hides this machine's own orphans.
fn isolated(home: Home) -> Home {
    home.sh(r#"mkdir -p ~/bin; for tool in git sh bash cat mkdir touch rm basename chmod find sort xargs cksum ln mv \
        sleep cp unshare env mkfifo; do ! path=$(type -P $tool) || ln -s "$path" ~/bin/; done"#);
    let path = format!("{0}/bin:{0}/app", home.path.display());
    home.with("PATH", &path).with("ANTIHALL_REAPER_EXCLUDE", ".").with("ANTIHALL_REAPER_CODEX_BROKER", "0")
}

/// Keeps the machine's `PATH`, and hides its scheduler.
pub fn with_stand_in_scheduler(home: Home) -> Home {
    stand_in(&home, "launchctl", LAUNCHCTL);
    let path = format!("{}/bin:{}", home.path.display(), std::env::var("PATH").unwrap());
    home.with("PATH", &path)
}

fn with_systemd() -> Home {
    let home = isolated(Home::new());
    stand_in(&home, "systemctl", SYSTEMCTL);
    home
}

/// Every file in the home with its checksum. SQLite's shared memory changes under any reader, and
/// `~/app` is the stand-in for DevSwarm.
fn snapshot(home: &Home) -> String {
    home.sh("cd; find . -path ./app -prune -o -print | sort; find . -path ./app -prune -o -type f ! -name '*-shm' -print0 | sort -z | xargs -0 cksum")
}

fn exists(home: &Home, path: &str) -> bool {
    home.path.join(path).symlink_metadata().is_ok()
}

fn session_start() -> Value {
    json!({"hook_event_name": "SessionStart", "source": "startup"})
}

/// Waits for a detached process to have done something.
#[track_caller]
fn eventually(is_done: impl Fn() -> bool) {
    let is_done_soon = || {
        is_done() || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            false
        }
    };
    assert!((0..2400).any(|_| is_done_soon()), "it never happened");
}

fn doctor(home: &Home, options: &[&str]) -> Value {
    let run = home.run(&[&["doctor", "--no-self-tests", "--json"], options].concat());
    let report = run.json();
    assert_eq!(run.code, i32::from(report["ok"] != true), "{report:#}");
    report
}

/// The findings, each as `level subject: text`.
fn findings(report: &Value) -> Vec<String> {
    let line = |it: &Value| ["level", "subject", "text"].map(|field| it[field].as_str().unwrap().to_owned());
    let lines = report["findings"].as_array().unwrap().iter().map(line);
    lines.map(|[level, subject, text]| format!("{level} {subject}: {text}")).collect()
}

/// Each of `wanted` is a finding, with `…` for any text.
#[track_caller]
pub fn assert_finds(report: &Value, wanted: &[&str]) {
    let found = findings(report);
    for pattern in wanted {
        let matches = |line: &String| {
            pattern.split('…').try_fold(&line[..], |rest, part| Some(rest.split_once(part)?.1)).is_some()
        };
        assert!(found.iter().any(matches), "no {pattern:?} in {found:#?}");
    }
}

#[track_caller]
fn assert_clean(report: &Value) {
    let found = findings(report);
    assert!(found.iter().all(|it| it.starts_with("ok") || it.starts_with("note")), "{found:#?}");
}

fn repairs(report: &Value, outcome: &str) -> usize {
    report["repairs"].as_array().unwrap().iter().filter(|it| it["outcome"] == outcome).count()
}

/// Doctor reports `faults` and writes nothing; `--repair` mends them in `count` repairs; a second changes nothing.
#[track_caller]
fn assert_repairs(home: &Home, faults: &[&str], count: usize) {
    let before = snapshot(home);
    assert_finds(&doctor(home, &[]), faults);
    assert!(repairs(&doctor(home, &["--dry-run"]), "would-fix") > 0);
    assert_eq!(repairs(&doctor(home, &["--repair", "--check"]), "fixed"), 0);
    assert_eq!(snapshot(home), before);

    let report = doctor(home, &["--repair"]);
    assert_eq!((repairs(&report, "fixed"), repairs(&report, "failed")), (count, 0), "{report:#}");
    let after = snapshot(home);
    assert_eq!(doctor(home, &["--fix"])["repairs"], json!([]));
    assert_eq!(snapshot(home), after);
}

/// Doctor reports `faults`, and even `--repair` leaves everything as it is.
#[track_caller]
fn assert_only_reports(home: &Home, faults: &[&str]) -> Value {
    let before = snapshot(home);
    let report = doctor(home, &["--repair"]);
    assert_finds(&report, faults);
    assert_eq!(snapshot(home), before);
    report
}
