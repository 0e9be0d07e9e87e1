use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{assert_fails, run};
use crate::home::Home;

const STATE: &str = ".anti-hall/ship-it/token-expiry/STATE.json";

fn phase(number: u8, depends_on: &str, group: &str, files: &str) -> String {
    format!(
        "### Phase {number}: Part {number}\n- depends_on: {depends_on}\n- parallel_group: {group}\n- files: {files}\n\
         - read_first: none\n- steps:\n  1. do step {number}\n- edge_cases: none\n- acceptance: `make test` passes\n\n"
    )
}

fn plan_of(phases: &[String]) -> String {
    format!(
        "# Token expiry\n\n## Intent\nExpire tokens.\n\n## Decisions\nNone.\n\n## Blast radius\nLogin.\n\n## Phases\n\n{}\
         ## Goal coverage\n- Old tokens fail: Phase 1\n\n## Progress\n\n## Owner actions\n",
        phases.concat()
    )
}

pub fn plan() -> String {
    plan_of(&[
        phase(3, "Phases 1-2", "none", "src/"),
        phase(1, "none", "A", "src/a.rs"),
        phase(2, "-", "a", "`src/b.rs` (new)"),
    ])
}

fn started() -> Home {
    let home = Home::new();
    home.write("PLAN.md", plan());
    run(&home, "ship-it start").ok();
    home
}

fn lock(home: &Home, phase: u8) -> Value {
    run(home, &format!("ship-it mark {phase} done")).ok();
    run(home, &format!("ship-it mark {phase} locked --json")).ok().json()
}

#[test]
fn a_whole_plan_gives_its_groups_in_order_however_it_was_saved() {
    let home = Home::bare();
    assert_fails(&run(&home, "ship-it check"), "no PLAN.md");
    let fenced =
        plan().replace("  1. do step 1\n", "  1. remove the `TODO`\n```md\n## TBD\n- files: src/b.rs\n```\n");
    let table =
        plan().replace("- Old tokens fail: Phase 1", "| Goal | Phase |\n|---|---|\n| Old tokens fail | 2 |");
    let styled = plan().replace("- files:", "* **Files:**").replace("## Blast radius", "## 3. Blast Radius");
    let (windows, old_mac) =
        (format!("\u{feff}{}", plan().replace('\n', "\r\n")), plan().replace('\n', "\r"));
    for text in [plan(), windows, old_mac, fenced, table, styled] {
        home.write("PLAN.md", text);
        let groups = run(&home, "ship-it check --json").ok().json()["parallelGroups"].clone();
        let files = [&groups[0][0]["files"], &groups[0][1]["files"], &groups[1][0]["files"]];
        assert_eq!(json!(files), json!([["src/a.rs"], ["src/b.rs"], ["src/"]]));
    }
    assert!(!home.project.join(".anti-hall").exists());
}

#[test]
fn each_fault_is_named_and_prevents_the_start() {
    let home = Home::bare();
    let changes = [
        ("## Decisions", "## Thoughts", "`## Decisions` is missing"),
        ("- files: src/a.rs", "- files: none", "phase 1 has no `files`"),
        ("- acceptance: `make test` passes", "- acceptance:", "has no `acceptance`"),
        ("Phase 2:", "Phase 1:", "number of an earlier phase"),
        ("Phase 2:", "Second:", "needs a heading"),
        ("Phases 1-2", "1, 7", "phase 7, which does not exist"),
        ("depends_on: -", "depends_on: 1", "cannot share a parallel_group"),
        ("depends_on: -", "depends_on: 3", "go in a circle"),
        ("Phases 1-2", "3", "go in a circle"),
        ("do step 2", "TBD", "a placeholder is left"),
        ("fail: Phase 1", "fail within 2 minutes", "no phase is named for the goal"),
        ("fail: Phase 1", "fail: Phase 9", "no phase is named for the goal"),
    ];
    for (old, new, fault) in changes {
        home.write("PLAN.md", plan().replace(old, new));
        assert_fails(&run(&home, "ship-it start"), fault);
    }
    home.write("PLAN.md", "x".repeat(2 << 20));
    assert_fails(&run(&home, "ship-it check"), "over 1 MB");
    assert!(!home.project.join(".anti-hall").exists());
}

/// The workflow is held to the same answers.
pub const OVERLAPS: [(&str, &str, bool); 10] = [
    ("src/a.rs", "./src/A.rs", true),
    ("src/", "src/x/a.rs", true),
    ("src/*.rs", "src/a.rs", true),
    ("src/a*", "src/*b", true),
    ("**/*.rs", "src/a.rs", true),
    ("Makefile", "Makefile", true),
    ("src/a.rs", "src/a.rs.bak", false),
    ("src/*.rs", "src/*.ts", false),
    ("src/a/", "src/ab/c.rs", false),
    ("app/[id]/a.ts", "app/[slug]/a.ts", false),
];

#[test]
fn parallel_phases_may_not_share_a_file() {
    let home = Home::bare();
    for (first, second, clashes) in OVERLAPS {
        home.write("PLAN.md", plan_of(&[phase(1, "none", "A", first), phase(2, "none", "A", second)]));
        let answer = run(&home, "ship-it check");
        assert_eq!(
            (answer.stdout.contains("both write"), answer.code),
            (clashes, clashes.into()),
            "{first} {second}"
        );
    }
}

#[test]
fn only_a_locked_phase_is_finished() {
    let home = started();
    assert_fails(&run(&home, "ship-it mark 1 locked"), "mark it done first");
    assert_fails(&run(&home, "ship-it mark 9 done"), "no phase");
    run(&home, "ship-it mark 2 done").ok();
    assert_eq!(lock(&home, 1)["next"], json!(["Phase 2: Part 2"]));
    assert_fails(&run(&home, "ship-it mark 3 running"), "phase 2, which is not locked");
    lock(&home, 2);
    assert_eq!(run(&home, "ship-it start --json").ok().json()["next"], json!(["Phase 3: Part 3"]));
    assert_eq!(lock(&home, 3)["next"], json!([]));
    assert_eq!(run(&home, "ship-it mark 3 failed --json").json()["phases"][0]["gate"], "not-run");
    assert_eq!(home.sh("git status --porcelain"), "?? PLAN.md");
    assert_fails(&run(&home, "ship-it status --slug ../other"), "one of token-expiry");
}

#[test]
fn a_changed_plan_reopens_its_changed_phases_and_the_third_needs_the_owner() {
    let home = started();
    lock(&home, 1);
    lock(&home, 2);
    home.write(
        "PLAN.md",
        plan().replace("## Progress\n", "## Progress\n- 1 and 2 are in\n").replace('\n', "\r\n"),
    );
    run(&home, "ship-it status").ok();

    for attempt in ["another way", "a third way"] {
        home.write("PLAN.md", plan().replace("do step 2", attempt));
        assert_fails(&run(&home, "ship-it status"), "ask the owner");
        assert_fails(&run(&home, "ship-it mark 3 running"), "has changed");
        assert_eq!(run(&home, "ship-it replan --json").ok().json()["next"], json!(["Phase 2: Part 2"]));
    }
    home.write("PLAN.md", plan());
    assert_fails(&run(&home, "ship-it replan"), "ask the owner");
    assert_eq!(run(&home, "ship-it replan --confirmed --json").ok().json()["escalations"], 3);
}

#[test]
fn the_node_plugins_state_is_resumed_and_a_newer_or_damaged_one_is_left_alone() {
    let home = started();
    let phases = json!([{"label": "Phase 1", "status": "done", "gate": "locked"}]);
    home.write(
        STATE,
        json!({"plan_hash": hex::encode(Sha256::digest(plan())), "phases": phases}).to_string(),
    );
    assert_eq!(run(&home, "ship-it status --json").ok().json()["next"], json!(["Phase 2: Part 2"]));

    for (content, cause) in [(r#"{"version":2,"phases":7}"#, "newer anti-hall"), ("{\"pha", "not valid")] {
        home.write(STATE, content);
        assert_fails(&run(&home, "ship-it start"), cause);
        assert_eq!(home.read(STATE), content);
    }
}

#[test]
fn a_heading_may_have_any_space_after_its_marks() {
    let home = Home::bare();
    home.write("PLAN.md", plan().replace("# ", "#\u{a0}"));
    run(&home, "ship-it check").ok();
}
