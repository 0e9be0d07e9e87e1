//! `statusline install` and `uninstall`, and what `install` does about the statusline.

use serde_json::{Value, json};

use super::{draw, payload};
use crate::home::{BINARY, Home, Run};

const USER: &str = "../.claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const BASE: &str = "../.anti-hall/base-statusline.json";
const OWN: &str =
    "{\n    \"statusLine\": {\"type\": \"command\", \"command\": \"echo mine\"},\n    \"theme\": \"dark\"\n}";
const INSTALL: &[&str] = &["install", "--claude", "--no-self-tests"];

fn statusline(home: &Home, args: &[&str]) -> String {
    home.run(&[&["statusline"], args].concat()).ok().stdout
}

fn entry(home: &Home, file: &str) -> Value {
    serde_json::from_str::<Value>(&home.read(file)).unwrap()["statusLine"].take()
}

fn ours() -> Value {
    let command = format!("{} statusline", shlex::try_quote(BINARY).unwrap());
    json!({"type": "command", "command": command, "padding": 0, "refreshInterval": 1})
}

#[test]
fn an_existing_statusline_becomes_line_one_and_comes_back_byte_for_byte() {
    let home = Home::bare();
    home.write(USER, OWN);
    assert!(statusline(&home, &["install", "--dry-run"]).contains("sets statusLine"));
    assert!(home.read(USER) == OWN && !home.project.join(BASE).exists());

    assert!(statusline(&home, &["install"]).contains("restart"));
    assert_eq!(entry(&home, USER), ours());
    assert_eq!(home.read(format!("{USER}.bak-antihall")), OWN);
    assert_eq!(draw(&home, &payload(&home, 12_100))[0], "mine");
    assert!(statusline(&home, &["install", "--user"]).contains("nothing to change"));

    statusline(&home, &["uninstall"]);
    assert!(home.read(USER) == OWN && home.project.join(BASE).exists());
    assert!(statusline(&home, &["uninstall"]).contains("nothing to change"));
    statusline(&home, &["uninstall", "--purge-base"]);
    assert!(!home.project.join(BASE).exists());
}

#[test]
fn consolidating_adds_our_version_and_an_existing_base_is_never_overwritten() {
    let home = Home::bare();
    home.write(USER, OWN);
    statusline(&home, &["install", "--consolidate"]);
    assert!(draw(&home, &json!({}))[0].starts_with("mine │ AH: V"));

    home.write(USER, OWN.replace("mine", "later"));
    assert!(statusline(&home, &["install"]).contains("is set already"));
    assert!(draw(&home, &json!({}))[0].starts_with("mine"));
    statusline(&home, &["uninstall"]);
    assert_eq!(entry(&home, USER)["command"], "echo later");
}

#[test]
fn neither_the_node_plugin_nor_an_older_path_of_ours_is_wrapped() {
    let home = Home::bare();
    let node =
        json!({"type": "command", "command": "node \"/x/plugins/anti-hall/statusline/statusline.js\""});
    home.write(USER, json!({"statusLine": node}).to_string());
    statusline(&home, &["install"]);

    let moved = json!({"type": "command", "command": "'/old place/anti-hall' statusline", "padding": 2});
    home.write(USER, json!({"statusLine": moved}).to_string());
    statusline(&home, &["install"]);
    assert_eq!(entry(&home, USER), json!({"type": "command", "command": ours()["command"], "padding": 2}));
    assert!(!home.project.join(BASE).exists());
    statusline(&home, &["uninstall"]);
    assert_eq!(entry(&home, USER), node);
}

#[test]
fn a_project_shadows_the_user_until_it_has_ours_too() {
    let home = Home::new();
    home.write(".claude/settings.json", OWN);
    home.sh("git add . && git commit -qm Settings");
    assert!(
        statusline(&home, &["install"])
            .contains("project/.claude/settings.json sets a statusline that shadows")
    );

    statusline(&home, &["install", "--project"]);
    assert_eq!(entry(&home, LOCAL), ours());
    assert_eq!(home.sh("git status --porcelain"), "");
    assert!(!home.project.join(BASE).exists(), "a repository's command would run in every project");
    assert!(!statusline(&home, &["install"]).contains("shadows"));

    statusline(&home, &["uninstall", "--project"]);
    assert!(!home.project.join(LOCAL).exists());
    assert_eq!(entry(&home, USER), ours());
}

#[test]
fn a_broken_file_and_a_later_choice_are_left_alone() {
    let home = Home::bare();
    home.write(USER, "{\"theme\": ");
    let run = home.run(&["statusline", "install"]);
    assert!(run.code == 1 && run.stderr.contains("settings.json is not valid"), "{run:?}");
    assert_eq!(home.read(USER), "{\"theme\": ");

    home.write(USER, "");
    statusline(&home, &["install"]);
    home.write(USER, OWN);
    statusline(&home, &["uninstall"]);
    assert_eq!(home.read(USER), OWN);
}

#[test]
fn install_sets_it_only_where_none_is_set_and_respects_its_removal() {
    let home = Home::bare();
    home.run(INSTALL).ok();
    assert_eq!(entry(&home, USER), ours());
    statusline(&home, &["uninstall"]);
    home.run(INSTALL).ok();
    assert_eq!(entry(&home, USER), Value::Null);

    let home = Home::bare();
    home.write(USER, OWN);
    home.run(INSTALL).ok();
    assert_eq!(entry(&home, USER)["command"], "echo mine");
}

#[test]
fn uninstall_undoes_every_scope() {
    let home = Home::new();
    home.write(USER, OWN);
    home.run(INSTALL).ok();
    statusline(&home, &["install"]);
    statusline(&home, &["install", "--project"]);
    home.run(&["uninstall"]).ok();
    assert_eq!(home.read(USER), OWN);
    assert!(!home.project.join(LOCAL).exists());
}

#[test]
fn the_command_survives_a_shell_and_follows_a_binary_that_moves() {
    let home = Home::bare();
    let copy = home.path.join("it's $odd/anti-hall");
    std::fs::create_dir(copy.parent().unwrap()).unwrap();
    std::fs::hard_link(BINARY, &copy).unwrap();
    Run::of(home.command(&copy).args(INSTALL), b"").ok();
    assert!(home.sh(entry(&home, USER)["command"].as_str().unwrap()).contains("▊ project"));

    home.run(INSTALL).ok();
    assert_eq!(entry(&home, USER), ours());
    home.run(&["uninstall"]).ok();
    assert!(!home.project.join(USER).exists());
}
