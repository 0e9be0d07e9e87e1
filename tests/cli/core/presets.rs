//! `install --preset`. The question on a terminal is tested with the real clients, which have one.

use serde_json::json;

use super::*;
use crate::home::before;

const TASK_TOOLS: &str = "CLAUDE_CODE_ENABLE_TODO_TOOLS";

fn is_told_to_delegate(home: &Home) -> bool {
    home.hook(session_start()).advice().unwrap().contains("ORCHESTRATION")
}

fn plan_tool(home: &Home) -> Option<bool> {
    let config: toml::Table = home.read(CODEX_CONFIG).parse().unwrap();
    config.get("tools")?.get("update_plan")?.get("enabled")?.as_bool()
}

#[test]
fn without_a_preset_a_script_is_told_what_team_means_and_the_settings_stay() {
    let home = with_clients();
    let output = install(&home, &[]).ok().stdout;

    assert_says(&output, "Its own edits, builds and tests are refused");
    assert_says(&output, "Your settings stay as they are: team");
    assert!(!exists(&home, OUR_SETTINGS) && !home.read(CLAUDE_SETTINGS).contains(TASK_TOOLS));
}

#[test]
fn solo_drops_delegation_and_keeps_the_guards_until_team_is_chosen() {
    let home = with_clients();
    home.set("guards.stashGuard", "on");

    assert_says(&install(&home, &["--preset", "solo"]).ok().stdout, "The main thread only reads");
    assert!(!is_told_to_delegate(&home) && stops_force_push(&home));
    assert_says(&install(&home, &[]).ok().stdout, "Your settings stay as they are: solo");
    assert!(!is_told_to_delegate(&home));

    install(&home, &["--preset", "team"]).ok();
    assert!(is_told_to_delegate(&home));
    assert_eq!(read_json(&home, OUR_SETTINGS), json!({"guards": {"stashGuard": true}}));
}

#[test]
fn a_solo_main_thread_may_build_edit_and_spawn_as_it_likes() {
    let home = Home::new().with("CLAUDE_CODE_ENTRYPOINT", "cli");
    let calls = [
        bash("cargo build"),
        before("Write", &json!({"file_path": home.project.join("src/app.txt"), "content": ""})),
        before("Agent", &json!({"description": "Run tests", "prompt": "Run tests."})),
    ];
    for (preset, is_refused) in [("solo", false), ("team", true)] {
        install(&home, &["--claude", "--preset", preset]).ok();
        for call in &calls {
            assert_eq!(home.hook(call.clone()).block().is_some(), is_refused, "{preset}: {call}");
        }
    }
}

#[test]
fn a_mix_of_the_users_own_is_called_one_and_a_variable_that_overrides_a_preset_is_named() {
    let home = with_clients().with("ANTIHALL_CODEX_NUDGE", "1");
    assert_says(&install(&home, &["--preset", "solo"]).ok().stdout, "ANTIHALL_CODEX_NUDGE overrides");
    assert_says(&install(&home, &[]).ok().stdout, "a mix of the two");
}

#[test]
fn team_turns_the_task_tools_on_and_solo_takes_that_back() {
    let home = with_clients();
    install(&home, &["--preset", "team"]).ok();
    install(&home, &[]).ok();
    assert_eq!(read_json(&home, CLAUDE_SETTINGS)["env"], json!({TASK_TOOLS: "1"}));
    assert_eq!(home.read(CODEX_CONFIG), "[tools.update_plan]\nenabled = true\n");

    install(&home, &["--preset", "solo"]).ok();
    assert_eq!(read_json(&home, CLAUDE_SETTINGS).get("env"), None);
    assert!(!exists(&home, CODEX_CONFIG));
}

#[test]
fn task_tools_that_the_user_has_set_are_never_changed() {
    for (variable, flag) in [("0", false), ("1", true)] {
        let home = with_clients();
        home.write(CLAUDE_SETTINGS, json!({"env": {TASK_TOOLS: variable}}).to_string());
        home.write(CODEX_CONFIG, format!("tools.update_plan.enabled = {flag}\n"));
        install(&home, &["--preset", "team"]).ok();
        assert_eq!(plan_tool(&home), Some(flag));
        home.run(&["uninstall"]).ok();
        assert_eq!(read_json(&home, CLAUDE_SETTINGS), json!({"env": {TASK_TOOLS: variable}}));
        assert_eq!(plan_tool(&home), Some(flag));
    }
    let home = with_clients().with(TASK_TOOLS, "0");
    install(&home, &["--preset", "team"]).ok();
    assert!(!home.read(CLAUDE_SETTINGS).contains(TASK_TOOLS));
}

#[test]
fn the_plan_tool_joins_a_table_in_any_of_its_forms() {
    let forms = [
        "tools = { web_search = true }\n",
        "tools.web_search = true\nmodel = 'o'\n",
        "[tools]\nweb_search = true\n\n[other]\nkey = 1\n",
        "[tools]\n",
        "# Later.\n[tools.update_plan]\n",
        "[tools.other]\nkey = 1\n",
        "# Nothing yet.\n",
    ];
    for config in forms {
        let home = with_clients();
        home.write(CODEX_CONFIG, config);
        install(&home, &["--codex", "--preset", "team"]).ok();
        assert_eq!(plan_tool(&home), Some(true), "{config}");

        // As Codex does when the user approves the hooks.
        let record = "\n[hooks.state.one]\ntrusted_hash = 'x'\n";
        home.write(CODEX_CONFIG, home.read(CODEX_CONFIG) + record);
        home.run(&["uninstall"]).ok();
        let meaning = |text: &str| text.parse::<toml::Table>().unwrap();
        assert_eq!(meaning(&home.read(CODEX_CONFIG)), meaning(&format!("{config}{record}")));
        assert_eq!(home.read(CODEX_CONFIG).contains('#'), config.contains('#'), "{config}");
    }
}
