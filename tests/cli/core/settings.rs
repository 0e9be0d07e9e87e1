//! `settings`, and where a value comes from.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use super::*;

const GUARD: &str = "safety.gitGuard";
const HARMLESS: &str = "context.verifyFirstSession";

fn resolved(home: &Home, key: &str) -> (Value, Value) {
    let got = home.run(&["settings", "get", key, "--json"]).ok().json();
    (got["value"].clone(), got["source"].clone())
}

#[test]
fn each_source_outranks_the_one_before_and_the_hook_obeys_it() {
    let expect = |home: &Home, is_on: bool, source: &str| {
        assert_eq!(resolved(home, GUARD), (is_on.into(), source.into()));
        assert_eq!(stops_force_push(home), is_on, "{source}");
    };
    let home = Home::bare();
    expect(&home, true, "default");
    let saved = json!({"pluginConfigs": {"anti-hall@anti-hall": {"options": {"safety_git_guard": false}}}});
    home.write(CLAUDE_SETTINGS, saved.to_string());
    expect(&home, false, "plugin-option");
    let home = home.with("CLAUDE_PLUGIN_OPTION_SAFETY_GIT_GUARD", "true");
    expect(&home, true, "plugin-option");
    home.set(GUARD, "off");
    expect(&home, false, "file");
    expect(&home.with("ANTIHALL_GIT_GUARD", " YES "), true, "env");
}

#[test]
fn a_value_that_makes_no_sense_falls_through() {
    for nonsense in ["", " ", "maybe", "2"] {
        let home = Home::bare().with("ANTIHALL_GIT_GUARD", nonsense);
        home.write(OUR_SETTINGS, json!({"safety": {"gitGuard": nonsense}}).to_string());
        assert_eq!(resolved(&home, GUARD), (true.into(), "default".into()), "{nonsense:?}");
    }
}

#[test]
fn a_node_users_file_works_however_it_was_saved_and_keeps_its_other_keys() {
    let home = Home::bare();
    let text = "{\n  \"later\": {\"a\": [1]},\n  \"safety\": {\"gitGuard\": \"Off\", \"unknown\": 3}\n}\n";
    for saved in [text.to_owned(), format!("\u{feff}{text}"), text.replace('\n', "\r\n")] {
        home.write(OUR_SETTINGS, saved);
        assert!(!stops_force_push(&home));
        home.run(&["settings", "reset", GUARD]).ok();
        assert_eq!(read_json(&home, OUR_SETTINGS), json!({"later": {"a": [1]}, "safety": {"unknown": 3}}));
    }
}

#[test]
fn get_set_and_reset_answer_in_text_and_in_json() {
    let home = Home::bare();
    let text = |args: &[&str]| home.run(&[&["settings"], args].concat()).ok().stdout;
    let parsed = |args: &[&str]| home.run(&[&["settings", "--json"], args].concat()).ok().json();
    let (section, key) = HARMLESS.split_once('.').unwrap();

    assert_eq!(text(&["set", HARMLESS, "NO"]), format!("{HARMLESS} = false\n"));
    assert_eq!(text(&["get", HARMLESS]), format!("{HARMLESS} = false (source: file, default: true)\n"));
    assert_eq!(
        parsed(&["get", HARMLESS]),
        json!({"section": section, "key": key, "value": false, "source": "file", "default": true})
    );
    assert_eq!(read_json(&home, OUR_SETTINGS), json!({section: {key: false}}));
    assert_eq!(text(&["reset", HARMLESS]), format!("{HARMLESS} reset -> true\n"));
    assert_eq!(
        parsed(&["set", HARMLESS, "on"]),
        json!({"ok": true, "section": section, "key": key, "value": true})
    );
    let mode = |path: &str| fs::metadata(home.project.join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("../.anti-hall"), mode(OUR_SETTINGS)), (0o700, 0o600));
}

#[test]
fn show_lists_sections_and_hides_what_is_advanced() {
    let home = Home::bare().with("ANTIHALL_GIT_GUARD", "0");
    let text = home.run(&["settings", "show", "--section", "safety"]).ok().stdout;
    assert_says(&text, "| safety.gitGuard | false | true | env |");
    assert!(!text.contains(HARMLESS));

    let rows = |args: &[&str]| home.run(&[&["settings", "show", "--json"], args].concat()).ok().json();
    let row = json!({"value": false, "default": true, "source": "env", "advanced": false, "locked": true});
    assert_eq!(rows(&[])["safety"]["gitGuard"], row);
    for (section, keys) in rows(&["--all"]).as_object().unwrap() {
        let usual = rows(&["--section", section]);
        for (key, row) in keys.as_object().unwrap() {
            assert_eq!(usual[section][key].is_null(), row["advanced"], "{section}.{key}");
        }
    }
}

#[test]
fn a_mistake_names_the_way_out_and_writes_nothing() {
    let home = Home::bare();
    let mistakes = [
        (&["settings", "set", "git-guard", "off"][..], "did you mean safety.gitGuard?"),
        (&["settings", "get", "no.such"], "settings show --all"),
        (&["settings", "set", HARMLESS, "perhaps"], "takes true or false"),
        (&["settings", "show", "--section", "nowhere"], "there is no section"),
    ];
    for (args, remedy) in mistakes {
        let (run, as_json) = (home.run(args), home.run(&[args, &["--json"]].concat()));
        assert_eq!((run.code, as_json.code, &as_json.json()["ok"]), (1, 1, &json!(false)));
        assert_says(&run.stderr, remedy);
        assert_says(as_json.json()["error"].as_str().unwrap(), remedy);
    }
    assert!(!exists(&home, OUR_SETTINGS));
}

#[test]
fn a_risky_change_waits_for_confirmed() {
    let home = Home::bare();
    let refused = home.run(&["settings", "set", GUARD, "off", "--json"]);
    assert_eq!((refused.code, &refused.json()["needsConfirmation"]), (1, &json!(true)));
    assert_says(&home.run(&["settings", "set", GUARD, "off"]).stdout, "able to force-push");
    assert!(!exists(&home, OUR_SETTINGS));

    home.run(&["settings", "set", GUARD, "off", "--confirmed"]).ok();
    assert!(!stops_force_push(&home));
    home.run(&["settings", "set", GUARD, "on"]).ok();

    // Its default is off, so a reset turns it off too.
    home.set("guards.stashGuard", "on");
    assert_eq!(home.run(&["settings", "reset", "guards.stashGuard"]).code, 1);
}

#[test]
fn setting_a_key_that_a_variable_overrides_says_so() {
    let home = Home::bare().with("ANTIHALL_GIT_GUARD", "0");
    assert_says(&home.run(&["settings", "set", GUARD, "on"]).ok().stderr, "ANTIHALL_GIT_GUARD is set");
}

#[test]
fn a_corrupt_file_leaves_the_defaults_is_reported_and_is_kept() {
    let corrupt = "{\"safety\": {\"gitGuard\": false},\n}";
    let home = Home::bare();
    home.write(OUR_SETTINGS, corrupt);

    assert!(stops_force_push(&home));
    assert_says(&home.hook(session_start()).notice().unwrap(), "trailing comma at line 2");
    assert_says(&home.run(&["settings", "show"]).ok().stderr, "settings.json is not valid");

    home.set(HARMLESS, "off");
    assert_eq!(home.sh("cat ~/.anti-hall/settings.json.corrupt-[0-9]*"), corrupt);
    assert_eq!(resolved(&home, HARMLESS).0, false);
}

#[test]
fn changes_made_at_the_same_time_are_all_kept() {
    let home = Home::bare();
    let keys = [GUARD, HARMLESS, "guards.selfCredit", "context.verifyFirstSubagent"];
    let start = |key| {
        let mut command = home.command(BINARY);
        command.args(["settings", "set", key, "off", "--confirmed"]).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in keys.map(start) {
        assert!(child.wait().unwrap().success());
    }
    for key in keys {
        assert_eq!(resolved(&home, key).0, false, "{key}");
    }
}

#[test]
fn jev_is_sent_nothing_while_the_settings_do_not_parse() {
    let home = Home::bare().with("ANTIHALL_JEV", "on");
    let mode = || home.run(&["jev", "status", "--json"]).ok().json()["modes"]["newRequest"].clone();
    assert_eq!(mode(), "shadow");
    home.write(OUR_SETTINGS, r#"{"jevIntegrations": {"newRequest": "off"},}"#);
    assert_eq!(mode(), "off");
}
