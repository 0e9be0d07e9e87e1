//! The workflow scripts under node, with scripted agents.

use serde_json::{Value, json};

use super::deadly_loop::{self, finding};
use super::{ROOT, run, ship_it};
use crate::home::{Home, Run};

const SHA: &str = "0123456789abcdef";

fn play(workflow: &str, args: &Value, answers: &Value) -> Value {
    let home = Home::bare();
    let mut node = home.command("node");
    node.arg(format!("{ROOT}/tests/cli/skills/run_workflow.mjs"))
        .arg(format!("{ROOT}/workflows/{workflow}.js"));
    Run::of(&mut node, json!({"args": args, "answers": answers}).to_string().as_bytes()).ok().json()
}

/// The models of the calls whose name starts with `name`.
fn models(outcome: &Value, name: &str) -> String {
    let calls = outcome["calls"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["name"].as_str().unwrap().starts_with(name));
    calls.map(|call| call["model"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn review(args: &Value, mut answers: Value) -> Value {
    answers["Audit"] = json!([{"sha": SHA, "findings": []}]);
    answers["Debate"] = json!([{"votes": []}]);
    play("deadly-loop-round", args, &answers)
}

#[test]
fn both_start_with_their_meta_and_use_no_clock_chance_or_files() {
    for (path, source) in anti_hall::skills::CLAUDE_FILES.iter().filter(|it| it.0.starts_with("workflows/")) {
        assert!(source.starts_with("export const meta = {"), "{path}");
        for word in ["Date", "Math.random", "require(", "import ", "process."] {
            assert!(!source.contains(word), "{path} uses {word}");
        }
    }
}

#[test]
fn a_round_seats_what_is_available_and_takes_its_arguments_as_text_too() {
    let plain = review(&json!(json!({"targetSHA": &SHA[..7]}).to_string()), json!({}));
    assert_eq!(plain["result"]["verdictSummary"]["go"], true);
    assert_eq!(
        (models(&plain, "Audit"), models(&plain, "Debate")),
        ("sonnet opus opus".into(), String::new())
    );

    let mut args =
        json!({"targetSHA": SHA, "codexAvailable": true, "fableAvailable": true, "author": "opus"});
    assert_eq!(models(&review(&args, json!({})), "Audit"), "fable fable codex:codex-rescue");
    args["multiplier"] = 4.into();
    let calls = review(&args, json!({}))["calls"].as_array().unwrap().clone();
    let briefs: std::collections::BTreeSet<_> = calls[1..]
        .iter()
        .map(|call| call["prompt"].as_str().unwrap().split_once("Change nothing.").unwrap().1)
        .collect();
    assert_eq!((calls.len(), briefs.len()), (13, 12));

    args["multiplier"] = 50.into();
    assert_eq!(review(&args, json!({}))["calls"], json!([]));
    assert!(review(&Value::Null, json!({}))["error"].as_str().unwrap().contains("targetSHA"));
}

#[test]
fn a_seat_gets_one_retry_and_a_dead_one_prevents_a_pass() {
    let args = json!({"targetSHA": SHA, "codexAvailable": true});
    let (right, wrong) = (json!({"sha": SHA, "findings": []}), json!({"sha": "fffffff", "findings": []}));
    let revived = review(&args, json!({"Audit reviewer": [wrong, right], "Audit critic": ["throw", right]}));
    assert_eq!(revived["result"]["verdictSummary"]["go"], true);
    assert_eq!(models(&revived, "Audit critic"), "codex:codex-rescue opus");

    let minor = json!({"sha": SHA, "findings": [finding("P2", "a.rs", 1)]});
    let deaths =
        [json!({"Audit auditor": [wrong]}), json!({"Audit reviewer": [minor], "Debate auditor": [null]})];
    for answers in deaths {
        let outcome = review(&args, answers);
        assert_eq!(
            outcome["result"]["verdictSummary"],
            json!({"go": false, "degraded": true, "deadSeats": ["auditor"]})
        );
        assert!(outcome["result"]["seatReports"].as_array().unwrap().contains(&Value::Null));
    }
}

#[test]
fn the_debate_decides_what_stands_and_the_verb_agrees() {
    let home = Home::new();
    let sha = home.sh("git rev-parse HEAD");
    let report = |findings: &[Value]| json!([{"sha": sha, "findings": findings}]);
    let cases = [
        ("P1", None, ("", ""), "residue", false),
        ("P1", None, ("refute", "a.rs:3 checks it"), "contested", true),
        ("P1", None, ("refute", ""), "residue", false),
        ("P1", Some(finding("P2", "./a.rs", 25)), ("refute", "a.rs:3 checks it"), "confirmed", false),
        ("P2", None, ("corroborate", "a.rs:9"), "confirmed", true),
        ("P2", None, ("escalate", "a.rs:9"), "confirmed", false),
    ];
    for (severity, second, (stance, evidence), list, go) in cases {
        let answers = json!({
            "Audit": report(&[]), "Debate": [{"votes": []}],
            "Audit reviewer": report(&[finding(severity, "a.rs", 10)]),
            "Audit auditor": report(second.as_slice()),
            "Debate critic": [{"votes": [{"id": 1, "stance": stance, "evidence": evidence}]}],
        });
        let result = &play("deadly-loop-round", &json!({"targetSHA": sha}), &answers)["result"];
        assert_eq!(result[list].as_array().unwrap().len(), 1, "{result}");
        assert_eq!(result["verdictSummary"]["go"], go, "{result}");
        assert_eq!(deadly_loop::round(&home, result, &["--json"]).json()["go"], go, "{result}");
    }
}

fn ship(args: &Value, mut answers: Value) -> Value {
    answers["Build"] = json!([{"isDone": true, "evidence": "3 passed"}]);
    answers["Audit"] = json!([{"findings": []}]);
    play("ship-it", args, &answers)
}

#[test]
fn ship_it_refuses_the_overlaps_that_the_verb_does() {
    for (first, second, clashes) in ship_it::OVERLAPS {
        let group = [first, second].map(|file| json!({"label": file, "prompt": "Build.", "files": [file]}));
        let outcome = ship(&json!({"parallelGroups": [group]}), json!({}));
        assert_eq!(outcome["error"].to_string().contains("both write"), clashes, "{first} {second}");
        assert_eq!(outcome["calls"] == json!([]), clashes);
    }
    assert!(ship(&json!({}), json!({}))["error"].to_string().contains("parallelGroups"));
}

#[test]
fn ship_it_builds_a_checked_plan_and_stops_at_a_group_that_does_not_converge() {
    let home = Home::bare();
    home.write("PLAN.md", ship_it::plan());
    let mut args = run(&home, "ship-it check --json").ok().json();
    let whole = ship(&json!(args.to_string()), json!({}));
    assert_eq!(
        whole["result"]["phases"][2]["gate"],
        json!({"newP0": 0, "newP1": 0, "degraded": false, "converged": true})
    );
    assert_eq!(
        (models(&whole, "Build Phase 3"), models(&whole, "Audit Phase 3")),
        ("sonnet".into(), "opus opus opus".into())
    );

    args["codexAvailable"] = true.into();
    let faulty = ship(
        &args,
        json!({
            "Audit Phase 1: Part 1 reviewer": [{"findings": [finding("P1", "a.rs", 5), finding("P1", "b.rs", 5)]}],
            "Audit Phase 1: Part 1 critic": [{"findings": [finding("P0", "a.rs", 9)]}],
            "Build Phase 2: Part 2": ["throw", {"isDone": true, "evidence": "ok"}],
            "Audit Phase 2: Part 2 auditor": [null],
        }),
    );
    let phases = &faulty["result"]["phases"];
    assert_eq!(phases[0]["gate"], json!({"newP0": 1, "newP1": 1, "degraded": false, "converged": false}));
    assert_eq!(phases[1]["gate"], json!({"newP0": 0, "newP1": 0, "degraded": true, "converged": false}));
    assert_eq!(faulty["result"]["notStarted"], json!(["Phase 3: Part 3"]));
    assert_eq!(models(&faulty, "Audit Phase 1"), "sonnet opus opus");
    assert_eq!(models(&faulty, "Audit Phase 2: Part 2 critic"), "codex:codex-rescue");

    let failed = ship(&args, json!({"Build Phase 1: Part 1": [{"isDone": false, "evidence": "1 failed"}]}));
    assert_eq!(
        (&failed["result"]["phases"][0]["status"], models(&failed, "Audit Phase 1")),
        (&json!("failed"), String::new())
    );
}
