//! `update` and version-alert, with real cargo and git on a tiny crate of our name.
//!
//! Cargo installs the tiny crate, which makes the record; our binary then takes the place of its binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::*;
use crate::home::BINARY;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// It passes its self-tests, and leaves hooks and the last step to the real binary.
const SOUND: &str = concat!(
    r#"let args: Vec<_> = std::env::args().skip(1).collect();
    if args[0] == "update" || args[0] == "hook" {
        let real = std::process::Command::new(r""#,
    env!("CARGO_BIN_EXE_anti-hall"),
    r#"").args(args).status().unwrap();
        std::process::exit(real.code().unwrap());
    }
    println!("tiny {}", env!("CARGO_PKG_VERSION"));"#
);

/// The folder of cargo and rustc themselves, since rustup's shims need the real home.
static TOOLCHAIN: LazyLock<&Path> = LazyLock::new(|| Path::new(env!("CARGO")).parent().unwrap());

struct Machine {
    home: Home,
    binary: PathBuf,
}

impl Machine {
    fn new() -> Self {
        let path = format!("{}:{}", TOOLCHAIN.display(), std::env::var("PATH").unwrap());
        let home = Home::bare().with("PATH", &path);
        let machine = Self { binary: home.path.join("root/bin/anti-hall"), home };
        machine.home.sh("git init -q --template=");
        machine.release(VERSION, "");
        machine
    }

    fn release(&self, version: &str, main: &str) {
        let package = format!("name = \"anti-hall\"\nversion = \"{version}\"\n");
        self.home.write("Cargo.toml", format!("[package]\n{package}edition = \"2024\"\n[workspace]\n"));
        self.home.write("Cargo.lock", format!("version = 4\n[[package]]\n{package}"));
        self.home.write("src/main.rs", format!("fn main() {{ {main} }}"));
        self.home.sh("git add . && git commit -qm Release");
    }

    fn install(&self, source: &str) {
        self.home
            .sh(&format!("cd; cargo install -q --debug --locked --root root --target-dir built {source}"));
        self.put_ours_in_place();
    }

    fn put_ours_in_place(&self) {
        fs::remove_file(&self.binary).unwrap();
        fs::hard_link(BINARY, &self.binary).unwrap();
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(self.home.command(&self.binary).args(args), b"")
    }

    /// The line of JSON, the text after it, and the exit code.
    fn update(&self, options: &[&str]) -> (Value, String, i32) {
        let run = self.run(&[&["update"], options].concat());
        let (line, text) = run.stdout.split_once('\n').unwrap_or_else(|| panic!("{run:?}"));
        (serde_json::from_str(line).unwrap(), text.to_owned(), run.code)
    }

    #[track_caller]
    fn assert_answers(&self, options: &[&str], action: &str, code: i32) -> String {
        let (line, text, ended) = self.update(options);
        assert_eq!((line["action"].as_str(), ended), (Some(action), code), "{line} {text}");
        text
    }

    fn version(&self) -> String {
        self.run(&["--version"]).ok().stdout.trim().to_owned()
    }
}

#[test]
fn a_git_install_moves_to_a_newer_commit_and_survives_broken_ones() {
    let machine = Machine::new();
    let home = &machine.home;
    machine.install("--git file://$HOME/project --branch main");
    machine.assert_answers(&[], "up-to-date", 0);

    machine.release("9.0.0", "oops");
    assert!(machine.assert_answers(&["--check"], "available", 0).contains("9.0.0 is available"));
    assert!(machine.assert_answers(&[], "failed", 1).contains("does not build: error[E0425]"));
    machine.release("9.0.0", r#"println!("FAIL git-guard"); std::process::exit(1)"#);
    assert!(machine.assert_answers(&[], "failed", 1).contains("fails its self-tests: FAIL git-guard"));
    machine.release("9.0.0", "");
    assert!(machine.assert_answers(&[], "failed", 1).contains("does not block `git push --force"));
    machine.release("9.0.0", r#"if std::env::args().any(|it| it == "hook") { std::process::exit(2) }"#);
    assert!(machine.assert_answers(&[], "failed", 1).contains("does not allow `ls`"));
    home.sh("mv ~/project/.git ~/away");
    machine.assert_answers(&[], "offline", 0);
    home.sh("mv ~/away ~/project/.git");
    assert_eq!(machine.version(), format!("anti-hall {VERSION}"));

    // The new binary refreshes the skills, and leaves Codex's hooks as the user trusted them.
    home.run(&["install", "--no-self-tests", "--codex"]).ok();
    let skill = home.write("../.codex/skills/anti-hall-handover/SKILL.md", "old");
    let tuned = home.read("../.codex/hooks.json").replace("60", "30");
    home.write("../.codex/hooks.json", &tuned);
    machine.release("9.0.1", SOUND);
    let (line, text, code) = machine.update(&[]);
    let notes = ["done: rewrite our files for Codex"];
    let wanted = json!({"installed": VERSION, "latest": "9.0.1", "updated": true, "action": "updated", "notes": notes});
    assert_eq!((line, code), (wanted, 0), "{text}");
    assert!(
        text.contains("/reload-plugins")
            && home.read(skill) != "old"
            && home.read("../.codex/hooks.json") == tuned
    );
    assert_eq!(machine.version(), "tiny 9.0.1");
    let listed = home.sh("cargo install --list --root ~/root; ls -A ~/root");
    assert!(listed.contains("v9.0.1") && listed.contains(&home.sh("git rev-parse --short HEAD")), "{listed}");
    assert!(!exists(home, "root/.anti-hall-update"));
}

#[test]
fn the_alert_comes_once_a_session_for_a_release_and_not_for_a_commit() {
    let machine = Machine::new();
    let home = &machine.home;
    machine.install("--git file://$HOME/project");
    let alert = |session: &str| {
        let event = json!({"hook_event_name": "SessionStart", "source": "startup", "session_id": session, "cwd": "/"});
        Run::of(home.command(&machine.binary).arg("version-alert"), event.to_string().as_bytes()).notice()
    };
    let look = || {
        home.sh("rm -rf ~/.anti-hall/cache");
        assert_eq!(alert("a"), None);
        eventually(|| exists(home, ".anti-hall/cache/latest-release.json"));
    };
    machine.release(VERSION, SOUND);
    look();
    assert_eq!(alert("a"), None);
    assert!(machine.assert_answers(&["--check"], "available", 0).starts_with("Newer code"));
    machine.release("0.0.1", SOUND);
    machine.assert_answers(&[], "up-to-date", 0);

    machine.release("9.0.0", SOUND);
    look();
    let wanted = format!("anti-hall: 9.0.0 is out, and this is {VERSION}. run /anti-hall:update.");
    assert_eq!([alert("a"), alert("a"), alert("b")], [Some(wanted.clone()), None, Some(wanted)]);
    home.set("versionAlerts.antiHall", "off");
    assert_eq!(alert("c"), None);
}

#[test]
fn a_path_source_is_built_as_it_stands_and_left_unchanged() {
    let machine = Machine::new();
    machine.install("--path project");
    machine.release("9.0.0", SOUND);
    machine.home.set("updates.quiet", "on");
    assert_eq!(machine.assert_answers(&[], "updated", 0), "");
    assert_eq!(
        (machine.version(), machine.home.sh("git status --short")),
        ("tiny 9.0.0".into(), String::new())
    );

    machine.put_ours_in_place();
    machine.home.sh("rm Cargo.toml");
    assert!(machine.update(&[]).0["error"].as_str().unwrap().contains("no longer holds anti-hall"));
}

#[test]
fn a_registry_is_asked_through_cargo() {
    let machine = Machine::new();
    let home = &machine.home;
    home.write(
        "../index/config.json",
        json!({"dl": format!("file://{}/{{version}}.crate", home.path.display())}).to_string(),
    );
    let publish = |version: &str| {
        home.sh(&format!(
            "git archive --prefix=anti-hall-{version}/ --format=tgz -o ~/{version}.crate HEAD:"
        ));
        let sum = <sha2::Sha256 as sha2::Digest>::digest(
            fs::read(home.path.join(format!("{version}.crate"))).unwrap(),
        );
        let entry = json!({"name": "anti-hall", "vers": version, "deps": [], "features": {}, "cksum": hex::encode(sum)});
        home.write("../index/an/ti/anti-hall", entry.to_string());
        home.sh("cd ~/index; git init -q --template=; git add .; git commit -qm Publish");
    };
    publish(VERSION);
    machine.install("--index file://$HOME/index anti-hall");
    machine.assert_answers(&["--check"], "up-to-date", 0);
    machine.release("9.0.0", SOUND);
    publish("9.0.0");
    machine.assert_answers(&[], "updated", 0);
    assert_eq!(machine.version(), "tiny 9.0.0");
}

#[test]
fn without_a_record_it_says_how_to_reinstall() {
    let home = Home::bare();
    let run = home.run(&["update", "--json"]);
    assert!(
        run.code == 1 && run.json()["action"] == "no-source" && run.stdout.contains("cargo install"),
        "{run:?}"
    );
    let changes = |old: &str| home.run(&["update", "--finish", old, "--json"]).json()["changes"].to_string();
    assert!(changes("0.0.1").contains(&format!("## {VERSION}")) && !changes(VERSION).contains(VERSION));
}

#[test]
fn the_statusline_stars_a_newer_minor_or_major_release() {
    let home = Home::bare().with("COLUMNS", "200");
    let own: semver::Version = VERSION.parse().unwrap();
    let star = |latest: String| {
        home.write(
            "../.anti-hall/cache/latest-release.json",
            json!({"version": 1, "at": 0, "value": latest}).to_string(),
        );
        let line = Run::of(home.command(BINARY).arg("statusline"), b"{}").ok().stdout;
        ["\x1b[33m ★", "\x1b[31m ★"].iter().position(|star| line.contains(star))
    };
    let (major, minor) = (own.major, own.minor);
    let releases = [format!("{major}.{minor}.99"), format!("{major}.99.0"), "99.0.0".to_owned()];
    assert_eq!(releases.map(star), [None, Some(0), Some(1)]);
    home.set("versionAlerts.antiHall", "off");
    assert_eq!(star("99.0.0".into()), None);
}

#[test]
fn a_shared_target_or_build_directory_does_not_pass_off_an_old_build_as_the_new_commit() {
    for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        let mut machine = Machine::new();
        let shared = machine.home.path.join("built").display().to_string();
        machine.home = machine.home.with(variable, &shared);
        machine.install("--git file://$HOME/project --branch main");

        machine.release(VERSION, "oops");
        assert!(machine.assert_answers(&[], "failed", 1).contains("does not build"), "{variable}");
    }
}
