use serde_json::{Value, json};

use super::{assert_fails, run, stand_in, without_programs};
use crate::home::Home;

/// Planning, coding, lookups, reviewer, auditor and critic.
fn roster(home: &Home, options: &str) -> String {
    let answer = run(home, format!("models --json {options}").trim()).ok().json();
    let models = answer["roles"].as_array().unwrap().iter().map(|role| role["model"].as_str().unwrap());
    models.collect::<Vec<_>>().join(" ")
}

#[test]
fn claude_seats_follow_what_can_answer_now() {
    let home = without_programs();
    assert_eq!(roster(&home, ""), "opus sonnet haiku sonnet opus opus");
    assert_eq!(roster(&home, "--author Opus"), "opus sonnet haiku sonnet sonnet sonnet");
    assert_eq!(roster(&home, "--author sonnet"), "opus sonnet haiku opus opus opus");

    stand_in(&home, "codex", "");
    assert!(run(&home, "models").ok().stdout.contains("lacks the Codex plugin"));
    home.write(
        "../.claude/plugins/installed_plugins.json",
        r#"{"plugins":{"codex@openai-codex":[{"installPath":"/none"}]}}"#,
    );
    home.write("../.claude/settings.json", r#"{"enabledPlugins":{"codex@openai-codex":true}}"#);
    home.write("../.claude.json", r#"{"modelAccessCache":[{"apiName":"claude-fable-5","entitled":true}]}"#);
    assert_eq!(roster(&home, ""), "opus codex haiku fable opus codex");
    assert_eq!(roster(&home, "--author codex"), "opus codex haiku fable opus opus");
    let text = run(&home, "models").ok().stdout;
    assert!(text.contains("codex:codex-rescue") && text.contains("codexAvailable=true fableAvailable=true"));

    home.write(".claude/settings.json", r#"{"enabledPlugins":{"codex@openai-codex":false}}"#);
    assert_eq!(roster(&home, ""), "opus sonnet haiku fable opus opus");
    home.write(
        "../.anti-hall/codex-availability.json",
        r#"{"quota":{"available":false,"until":32503680000000}}"#,
    );
    assert!(run(&home, "models").ok().stdout.contains("out of quota until 3000-01-01"));
}

fn offer(home: &Home, models: &[Value]) {
    stand_in(home, "codex", &format!("[ \"$*\" = 'debug models' ] && echo '{}'", json!({"models": models})));
}

#[test]
fn codex_tiers_come_from_its_catalogue() {
    let home = without_programs();
    assert_fails(&run(&home, "models --host codex"), "not on PATH");
    stand_in(&home, "codex", "echo unknown command >&2; exit 2");
    assert_fails(&run(&home, "models --host codex"), "unknown command");

    let model = |slug: &str, priority: u8, description: &str| {
        let levels = ["low", "medium", "high"].map(|effort| json!({"effort": effort}));
        json!({"slug": slug, "priority": priority, "description": description, "visibility": "list",
               "upgrade": null, "supported_reasoning_levels": levels})
    };
    let best = model("m-9-big", 2, "Most capable.");
    offer(
        &home,
        &[
            model("m-9-wee", 7, "Fast and affordable."),
            model("m-9-daily", 6, "Fast, for everyday work."),
            model("m-8-big", 3, "Previous generation."),
            json!({"slug": "m-secret", "priority": 1, "visibility": "hide"}),
            json!({"slug": "m-7-mini", "priority": 4, "visibility": "list", "upgrade": {"model": "m-9-wee"}}),
            best.clone(),
        ],
    );
    assert_eq!(roster(&home, "--host codex"), "m-9-big m-9-daily m-9-wee m-9-big m-9-big m-9-big");
    assert_eq!(run(&home, "models --host codex --json").json()["roles"][0]["effort"], "high");

    offer(&home, &[best]);
    assert_eq!(roster(&home, "--host codex"), ["m-9-big"; 6].join(" "));
    assert!(run(&home, "models --host codex").stdout.contains("no small model"));
}
