//! The migrations, as doctor, `update` and repair-on-reload run them.

use anti_hall::devswarm::{Worktree, store};
use anti_hall::os::Env;

use super::*;

const STAMPS: &str = "../.anti-hall/migrations.json";

/// A project that only the Node plugin knows. Returns whether it has been imported.
fn node_project(home: &Home, name: &str) -> impl Fn() -> bool + use<> {
    let root = home.path.join(name);
    home.sh(&format!("git init -q --template= ~/{name}"));
    let descriptor = json!({"id": name, "worktreePath": root, "sessionId": "s"});
    home.write(format!("../.anti-hall/devswarm/workspaces/{name}.json"), descriptor.to_string());
    let path = store::path(&Env::bare(&home.path, 0), &Worktree::around(&root).unwrap().repo_key);
    move || path.exists()
}

#[test]
fn doctor_runs_them_once_and_keeps_their_sources() {
    let home = isolated(Home::new());
    let is_imported = node_project(&home, "shop");
    // The Node plugin's own stamps are of higher versions, and say nothing of ours.
    home.write("../.anti-hall/update-sweep-state.json", r#"{"devswarm-stores":"0.117.0"}"#);
    assert_repairs(&home, &["warn devswarm-stores: still to import…shop"], 1);
    assert!(is_imported() && exists(&home, ".anti-hall/devswarm/workspaces/shop.json"));

    home.sh("mkdir ~/.claude");
    home.write("../.anti-hall/jev.json", "{");
    let report = doctor(&home, &["--repair", "--migrations-only"]);
    assert_finds(&report, &["warn jev-settings: …jev.json is not valid"]);
    assert!(findings(&report).len() == 1 && !exists(&home, ".claude/skills"));
}

#[test]
fn a_reload_runs_them_in_the_background_at_most_hourly() {
    let home = Home::bare().with("ANTIHALL_UPDATE_SWEEP_BUDGET_MS", "1");
    let prompt = || {
        assert!(
            home.check("repair-on-reload", json!({"hook_event_name": "UserPromptSubmit", "prompt": "hi"}))
                .is_silent()
        );
    };
    let starts = || home.run(&["log", "--json"]).stdout.matches("started the pending").count();
    prompt();
    assert!(!exists(&home, ".anti-hall/cache"));

    let is_imported = node_project(&home, "shop");
    home.set("maintenance.repairOnReload", "off");
    prompt();
    home.set("maintenance.repairOnReload", "on");
    for stamps in [r#"{"version":2}"#, r#"{"version":1,"done":{"devswarm-stores":"99.0.0"}}"#] {
        home.write(STAMPS, stamps);
        prompt();
    }
    assert_eq!(starts(), 0);

    home.write(STAMPS, r#"{"version":1,"done":{"devswarm-stores":"0.0.1"}}"#);
    prompt();
    eventually(|| {
        !anti_hall::os::files::matching(&home.path, ".anti-hall/cache/migrations/*.json").is_empty()
    });
    assert!(is_imported() && home.read(STAMPS).contains(env!("CARGO_PKG_VERSION")));
    home.write(STAMPS, "");
    prompt();
    assert_eq!(starts(), 1);
}

#[test]
fn what_an_update_has_no_time_for_is_done_by_the_next() {
    for variable in ["ANTIHALL_UPDATE_SWEEP_BUDGET_MS", "ANTIHALL_UPDATE_POSTPULL_BUDGET_MS"] {
        let home = isolated(Home::new()).with(variable, "1");
        let projects = ["a", "b"].map(|name| node_project(&home, name));
        let finish = || home.run(&["update", "--finish", "0.0.1", "--json"]).ok().json()["notes"].to_string();
        assert!(finish().contains("left for next time") && !exists(&home, ".anti-hall/migrations.json"));
        assert!(finish().contains("done: import") && projects.iter().all(|is_imported| is_imported()));
    }
}

#[test]
fn an_update_in_a_devswarm_session_fetches_stranded_mail() {
    let (swarm, app) = super::doctor_mesh::in_session();
    app.post("feature", "main", "stranded");
    swarm.home.run(&["update", "--finish", "0.0.1"]).ok();
    assert_eq!(swarm.primary().unread(), ["stranded"]);
}

#[test]
fn jev_json_is_copied_forward_and_overrides_nothing() {
    let home = isolated(Home::new()).with("ANTIHALL_JEV", "0");
    let legacy = "\u{feff}{\"enabled\":true,\"timeoutMs\":900,\"budget\":{\"mode\":\"watch\"},\"integrations\":{\"triage\":\"off\"}}\r\n";
    home.write("../.anti-hall/jev.json", legacy);
    home.write("../.anti-hall/settings.json", "{");
    assert_only_reports(&home, &["warn jev-settings: …settings.json must be mended first"]);
    home.write("../.anti-hall/settings.json", r#"{"jev":{"timeoutMs":700}}"#);

    assert_repairs(&home, &["warn jev-settings: still to copy jev.json"], 1);

    let wanted = json!({"jev": {"timeoutMs": 700, "enabled": true, "budget.mode": "watch"}, "jevIntegrations": {"triage": "off"}});
    assert_eq!(serde_json::from_str::<Value>(&home.read("../.anti-hall/settings.json")).unwrap(), wanted);
    assert_eq!(home.read("../.anti-hall/jev.json"), legacy);
}
