use serde_json::json;

use super::Said::{Advice, Block, Nothing};
use super::{Said, expect_each, on_codex, said, spawn};
use crate::home::{Home, before};

const CHECK: &str = "model-routing-guard";

#[track_caller]
fn expect(home: &Home, model: Option<&str>, expected: Said, prompts: &str) {
    expect_each(home, CHECK, expected, |prompt| spawn(prompt, model), prompts);
}

#[test]
fn mechanical_work_needs_a_cheap_model() {
    let home = Home::bare();
    let mechanical = "download the logs\nRun all the tests.\nCHECK STATUS of CI\nList the open PRs";
    for model in [None, Some("inherit"), Some("opus"), Some("claude-fable-5")] {
        expect(&home, model, Block, mechanical);
    }
    for model in ["haiku", "sonnet", "some-new-model"] {
        expect(&home, Some(model), Nothing, mechanical);
    }
    expect(
        &home,
        None,
        Nothing,
        "Fix the list view
        Listen on port 80
        Download the logs and analyse them
        Rename `list` and ``build`` in src/export/list.rs",
    );
    let late = format!("{} download", "word ".repeat(30_000));
    assert!(home.check(CHECK, spawn(&late, None)).is_silent());
}

#[test]
fn a_doubtful_case_is_only_advised() {
    let home = Home::bare();
    let typed = |description: &str, kind: &str, model: Option<&str>| {
        let input = json!({"description": description, "prompt": "grep the logs", "subagent_type": kind, "model": model});
        said(&home.check(CHECK, before("Task", &input)))
    };
    assert_eq!(typed("Round 1 reviewer", "general-purpose", Some("opus")), Advice);
    assert_eq!(typed("deadly-loop seat", "general-purpose", Some("opus")), Advice);
    assert_eq!(typed("Logs", "general-purpose", Some("opus")), Block);
    assert_eq!(typed("Logs", "log-reader", Some("opus")), Advice);
    assert_eq!(typed("Logs", "log-reader", None), Nothing);
    expect(&home, Some("opus"), Advice, "Investigate the crash and grep the logs");
    expect(&home, Some("opus"), Block, "Find the makefile and build it");
}

#[test]
fn sensitive_work_has_a_floor() {
    let home = Home::bare();
    let sensitive = "Deploy the API\nrotate the API keys\nexport the production secrets";
    expect(&home, Some("haiku"), Advice, sensitive);
    expect(&home, None, Advice, sensitive);
    expect(&home, Some("sonnet"), Nothing, sensitive);
    expect(&home, Some("opus"), Nothing, sensitive);
    expect(&home, Some("haiku"), Nothing, "export the production logs");
    home.set("guards.modelRoutingDeployFloor", "opus");
    assert!(home.check(CHECK, spawn("Deploy the API", Some("sonnet"))).advice().unwrap().contains("opus"));
    home.set("guards.modelRoutingDeployFloor", "off");
    expect(&home, Some("haiku"), Nothing, "Deploy the API");
    expect(&home, Some("opus"), Block, "Deploy the API");
}

#[test]
fn haiku_is_questioned_only_when_it_is_asked_to_think() {
    let home = Home::bare();
    let thinking =
        "Design the cache\nRead it and plan the rewrite\nReview this diff\nFind the root cause of the crash";
    expect(&home, Some("haiku"), Advice, thinking);
    expect(
        &home,
        Some("haiku"),
        Nothing,
        "Run the tests named in the plan
        Download the logs and the plan file for my review
        Plan: copy the files
        Print the design doc, do not review the code",
    );
}

#[test]
fn pure_research_is_pointed_to_explore() {
    let home = Home::bare();
    let advice =
        home.check(CHECK, spawn("Locate the parser. Do not edit anything.", Some("sonnet"))).advice();
    assert!(advice.unwrap().contains("Explore"));
    expect(&home, Some("sonnet"), Nothing, "Locate the parser and rename it");
}

#[test]
fn the_mode_softens_everything_but_an_update() {
    let home = Home::bare();
    let updates =
        "Run `anti-hall update` and report\nInvoke /anti-hall:update\nUpdate anti-hall to the latest version";
    let others = "Do not run anti-hall update\nRun anti-hall update --check\nUpdate anti-hall docs\nFix why anti-hall update fails";
    home.set("guards.modelRouting", "advisory");
    expect(&home, None, Advice, "download the logs");
    home.set("guards.modelRouting", "off");
    expect(&home, None, Nothing, "download the logs");
    expect(&home, Some("sonnet"), Block, updates);
    expect(&home, Some("sonnet"), Nothing, others);
    home.set("guards.updateInSession", "off");
    expect(&home, Some("sonnet"), Nothing, updates);
}

#[test]
fn delegating_a_handover_is_questioned_once() {
    let home = Home::bare();
    expect(&home, Some("sonnet"), Nothing, "Read the handover and fix the parser");
    expect(&home, Some("sonnet"), Advice, "Write the session handover");
    expect(&home, Some("sonnet"), Nothing, "Write the session handover");
}

#[test]
fn codex_is_advised_without_claudes_model_names() {
    let home = Home::bare();
    let run = |input| home.check(CHECK, on_codex(&home, "cli", before("spawn_agent", &input)));
    assert!(!run(json!({"message": "Run tests."})).advice().unwrap().contains("haiku"));
    assert!(run(json!({"message": "Run tests.", "model": "gpt-mini"})).is_silent());
}
