//! The faults that doctor finds without its self-tests, and their repairs.

use std::process::Stdio;

use super::*;
use crate::home::BINARY;

const PLUGIN: &str = "../.claude/skills/anti-hall";
const CLAUDE_SETTINGS: &str = "../.claude/settings.json";

fn installed(client: &str) -> Home {
    let home = isolated(Home::new());
    home.run(&["install", "--no-self-tests", client]).ok();
    home
}

#[test]
fn without_a_client_all_is_well_and_repair_changes_nothing() {
    let home = isolated(Home::new());
    assert_clean(&assert_only_reports(&home, &["note clients: neither"]));
    assert_eq!(
        home.run(&["doctor", "--no-self-tests", "--quiet"]).ok().stdout,
        "anti-hall OK: 1 check passed\n"
    );
}

#[test]
fn a_client_is_wired_only_if_none_is() {
    let home = isolated(Home::new());
    home.sh("mkdir ~/.claude");
    let verdict = home.run(&["doctor", "--no-self-tests", "--quiet"]);
    assert!(
        verdict.code == 1 && verdict.stdout.starts_with("anti-hall FAILING: 1 failure (Claude Code)"),
        "{verdict:?}"
    );
    assert_repairs(&home, &["fail Claude Code: not wired; run `anti-hall install --claude`"], 1);
    home.sh("mkdir ~/.codex");
    assert_clean(&assert_only_reports(&home, &["note Codex: not wired", "ok statusline: ours"]));
}

#[test]
fn a_moved_binary_and_damaged_files_are_repaired() {
    let home = installed("--claude");
    let hooks = format!("{PLUGIN}/hooks/hooks.json");
    for path in [&hooks, CLAUDE_SETTINGS] {
        home.write(path, home.read(path).replace(BINARY, "/gone/anti-hall"));
    }
    assert_repairs(
        &home,
        &["fail Claude Code: …/gone/anti-hall, which cannot be run", "warn statusline: …cannot be run"],
        2,
    );
    home.write(&hooks, home.read(&hooks).replace("\"Stop\"", "\"Halt\""));
    assert_repairs(&home, &["warn Claude Code: …hooks.json is not as `install` writes it"], 1);
    home.sh(&format!("rm -r {PLUGIN}/skills/handover"));
    home.write(CLAUDE_SETTINGS, "{}");
    assert_repairs(&home, &["warn Claude Code: 1 file missing", "note statusline: none is set"], 2);
    assert!(!home.read(CLAUDE_SETTINGS).contains("attribution"));
    assert_clean(&doctor(&home, &[]));
}

#[test]
fn what_only_the_user_can_mend_in_claude_code_is_named() {
    let home = installed("--claude");
    let theirs = json!({"type": "command", "command": "my-line"});
    let settings = json!({"disableAllHooks": true, "enabledPlugins": {"anti-hall@skills-dir": false}, "statusLine": theirs});
    home.write(CLAUDE_SETTINGS, settings.to_string());
    home.write("../.claude/plugins/installed_plugins.json", r#"{"plugins":{"anti-hall@anti-hall":[]}}"#);
    stand_in(&home, "anti-hall", "echo anti-hall 0.0.1");
    let hooks = format!("{PLUGIN}/hooks/hooks.json");
    home.write(&hooks, home.read(&hooks).replace(BINARY, home.path.join("bin/anti-hall").to_str().unwrap()));
    let faults = [
        "fail Claude Code: …remove `disableAllHooks`",
        "fail Claude Code: …claude plugin enable",
        "fail Claude Code: …claude plugin uninstall anti-hall@anti-hall",
        "warn Claude Code: …which is 0.0.1 while this is",
        "note statusline: …sets another",
    ];
    assert_only_reports(&home, &faults);
    home.write(CLAUDE_SETTINGS, "{");
    assert_only_reports(&home, &["fail Claude Code: …settings.json is not valid"]);
    home.write(&hooks, "{");
    assert_only_reports(&home, &["fail Claude Code: …hooks.json is not valid…mend or remove that file"]);
}

#[test]
fn a_project_can_shadow_the_statusline_and_turn_the_hooks_off() {
    let home = installed("--claude");
    home.write(
        ".claude/settings.local.json",
        r#"{"statusLine":{"command":"theirs"},"disableAllHooks":true}"#,
    );
    assert_only_reports(
        &home,
        &[
            "warn statusline: …shadows ours",
            "fail Claude Code: hooks are off in this project…settings.local.json",
        ],
    );
}

#[test]
fn codex_must_trust_its_hooks_and_have_them_on() {
    let home = installed("--codex");
    home.write("../.codex/config.toml", "features.hooks = false\n");
    assert_only_reports(&home, &["fail Codex: …approve the hooks", "fail Codex: …remove `features.hooks`"]);
}

#[test]
fn silent_guards_errors_and_an_unusable_home_are_named() {
    let home = isolated(Home::new()).with("ANTIHALL_GIT_GUARD", "off").with("ANTIHALL_REAPER_MATCH", "(");
    home.set("safety.swarmGuard", "off");
    home.run(&["skip", "data-guard"]).ok();
    Run::of(home.command(BINARY).arg("hook"), b"{");
    let faults = [
        "warn git-guard: turned off by the variable ANTIHALL_GIT_GUARD",
        "note swarm-guard: …settings set safety.swarmGuard on",
        "note data-guard: paused",
        "warn hook errors: 1 in the last day",
        "warn reaper: guards.reaperMatch is not a valid regex",
    ];
    assert_eq!(assert_only_reports(&home, &faults)["ok"], true);
    home.write("../.anti-hall/settings.json", "{");
    assert_only_reports(&home, &["fail settings: …is not valid"]);
    home.sh("rm -r ~/.anti-hall ~/bin/git; touch ~/.anti-hall");
    assert_only_reports(&home, &["fail state: …cannot be written", "fail git: …install it"]);
}

#[test]
fn a_projects_notes_and_allow_files_are_looked_at() {
    let home = isolated(Home::new());
    home.write(".anti-hall/command-allow.json", r#"{"patterns":["^.*$"]}"#);
    home.write(".anti-hall/handovers/HANDOVER.md", "");
    home.write("HANDOVER-2.md", "");
    home.sh("git add HANDOVER-2.md");
    assert_repairs(&home, &["warn .anti-hall/: git does not ignore it"], 1);
    assert_eq!(home.sh("git status --short"), "A  HANDOVER-2.md");
    let faults = [
        "warn allow files: …trust-command-allow",
        "warn allow files: …`^.*$` is ignored",
        "warn handovers: git tracks HANDOVER-2.md; `git rm --cached`",
        "warn handovers: …find .anti-hall/handovers/HANDOVER.md; move it to .anti-hall/handovers/20",
    ];
    assert_only_reports(&home, &faults);
}

#[test]
fn other_enabled_plugins_are_named_without_their_commands() {
    let home = installed("--claude");
    let group = |matcher: &str, command: &str| json!([{"matcher": matcher, "hooks": [{"command": command}]}]);
    let mut index = json!({});
    for (name, hooks) in [
        (
            "guard",
            json!({"PreToolUse": group("Ba.h", "KEY=private node '/Users/private dir/judge.js' --key private")}),
        ),
        (
            "loop",
            json!({"Stop": group("", "/private/bin/again"), "SessionStart": group("", "sh /private/hello.sh")}),
        ),
        ("edits", json!({"PreToolUse": group("Write|BashOutput", "lint")})),
        ("off", json!({"Stop": group("", "never")})),
    ] {
        home.write(format!("../plugins/{name}/hooks/hooks.json"), json!({"hooks": hooks}).to_string());
        index[format!("{name}@m")] = json!([{"installPath": home.path.join("plugins").join(name)}]);
    }
    home.write("../plugins/edits/skills/handover/SKILL.md", "");
    home.write("../.claude/plugins/installed_plugins.json", json!({"plugins": index}).to_string());
    home.write(
        ".claude/settings.json",
        r#"{"enabledPlugins":{"guard@m":true,"loop@m":true,"edits@m":true,"off@m":false}}"#,
    );

    let faults = [
        "warn guard: judge.js…PreToolUse, Ba.h…claude plugin disable guard@m",
        "warn loop: again…Stop",
        "note loop: hello.sh…SessionStart",
        "warn edits: …skill called handover",
    ];
    let report = assert_only_reports(&home, &faults);

    let ours: Vec<_> =
        report["findings"].as_array().unwrap().iter().filter(|it| it["section"] == "Other plugins").collect();
    assert!(
        report["ok"] == true && ours.len() == 4 && !json!(ours).to_string().contains("private"),
        "{ours:#?}"
    );
}

#[test]
fn the_cache_is_pruned_only_when_confirmed_and_only_of_what_is_old_and_unused() {
    let home = isolated(Home::new());
    let root = home.path.join(".claude/plugins/cache/anti-hall/anti-hall");
    let kept = ["0.10.0", "0.11.0", "0.12.0", "0.4.0", "0.5.0", "0.6.0", "notes"];
    for name in kept.iter().filter(|name| **name != "0.6.0").chain(&["0.0.3", "0.0.9"]) {
        home.write(root.join(name).join("file"), "12345");
    }
    std::os::unix::fs::symlink(&home.project, root.join("0.6.0")).unwrap();
    let index = json!({"plugins": {"anti-hall@anti-hall": [{"installPath": root.join("0.4.0")}]}});
    let index = home.write("../.claude/plugins/installed_plugins.json", index.to_string());
    // It ends when its stdin is dropped.
    let mut user = home.command("cat").current_dir(root.join("0.5.0")).stdin(Stdio::piped()).spawn().unwrap();
    let prune =
        |options: &[&str]| home.run(&[&["doctor", "--prune-cache", "--json"], options].concat()).json();

    let before = snapshot(&home);
    assert_eq!([prune(&[]), prune(&["--confirmed", "--dry-run"])].map(|it| it["bytes"].clone()), [10, 10]);
    doctor(&home, &["--check"]);
    assert_eq!(snapshot(&home), before);
    assert_eq!(prune(&["--confirmed"])["removed"], true);
    assert_eq!(home.sh("cd ~/.claude/plugins/cache/anti-hall/anti-hall; echo *"), kept.join(" "));
    assert_eq!(home.read("../.anti-hall/logs/cache-prune.ndjson").lines().count(), 2);

    home.write(index, "{");
    assert!(prune(&["--confirmed"])["error"].as_str().unwrap().contains("is not valid"));
    home.set("updates.allowCachePrune", "off");
    assert!(prune(&[])["error"].as_str().unwrap().contains("updates.allowCachePrune is off"));
    user.wait().unwrap();
}

#[test]
fn a_jev_integration_that_is_due_for_review_is_named() {
    let home = isolated(Home::new());
    let row = r#"{"ts":"2020-01-01T00:00:00Z","id":"newRequest","h":"0","mode":"shadow","jev":true,"backend":"jev"}"#;
    home.write("../.anti-hall/logs/jev-assist.ndjson", format!("{row}\n").repeat(30));
    assert!(!doctor(&home, &[]).to_string().contains("newRequest"));
    home.set("jev.enabled", "on");
    assert_only_reports(&home, &["note Jev: …newRequest; run `anti-hall jev report`"]);
}
