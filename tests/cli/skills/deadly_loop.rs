use serde_json::{Value, json};

use super::{assert_fails, run};
use crate::home::{BINARY, Home, Run};

pub fn finding(severity: &str, file: &str, line: u32) -> Value {
    json!({"severity": severity, "file": file, "line": line, "category": "logic", "text": "off by one"})
}

fn trio(home: &Home, findings: &[&[Value]; 3]) -> Value {
    let sha = home.sh("git rev-parse --short HEAD");
    let seats = ["reviewer", "auditor", "critic"].into_iter().zip(findings);
    seats.map(|(seat, findings)| json!({"seat": seat, "sha": sha, "findings": findings})).collect()
}

pub fn round(home: &Home, reports: &Value, options: &[&str]) -> Run {
    Run::of(home.command(BINARY).args(["deadly-loop", "round"]).args(options), reports.to_string().as_bytes())
}

#[test]
fn a_seat_learns_that_the_commit_the_branch_or_a_file_has_moved() {
    assert_fails(&run(&Home::bare(), "deadly-loop target"), "not a git repository");
    let home = Home::new();
    let sha = home.sh("git rev-parse HEAD");
    home.write("notes.txt", "untracked");
    let target = run(&home, "deadly-loop target --json").ok().json();
    assert_eq!(target, json!({"ok": true, "round": 1, "targetSHA": sha, "branch": "main"}));

    let verify = format!("deadly-loop verify {} --branch main", &sha[..8]);
    run(&home, &verify).ok();
    assert_fails(&run(&home, &format!("deadly-loop verify {}", &sha[..3])), "at least 7");
    home.sh("git checkout -qb other");
    assert_fails(&run(&home, &verify), "the branch is other");
    home.sh("git checkout -q main && echo x >> README.md");
    assert_fails(&run(&home, &verify), "README.md");
    assert_fails(&run(&home, "deadly-loop target"), "commit first");
    home.sh("git commit -qam More");
    assert_fails(&run(&home, &verify), "HEAD is");
}

#[test]
fn duplicates_merge_at_their_worst_grade() {
    let home = Home::new();
    let mut other_kind = finding("easy", "a.rs", 20);
    other_kind["category"] = "docs".into();
    let reports = trio(
        &home,
        &[
            &[finding("P2", "a.rs", 19), finding("P2", "a.rs", 39), finding("P2", "a.rs", 40)],
            &[finding("p0", "./a.rs", 21), other_kind],
            &[finding("P1", home.project.join("b.rs").to_str().unwrap(), 19)],
        ],
    );
    let answer = round(&home, &reports, &["--json", "--dry-run"]).json();
    let summary = |it: &Value| {
        format!("{} {}:{} {}", it["severity"], it["file"], it["line"], it["standing"]).replace('"', "")
    };
    let groups: Vec<_> = answer["groups"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(groups, ["P0 a.rs:19 confirmed", "P1 b.rs:19 lone", "P2 a.rs:39 lone", "easy a.rs:20 lone"]);
    assert!(!home.project.join(".anti-hall").exists());
}

#[test]
fn go_needs_three_live_seats_and_no_serious_finding_that_stands() {
    let home = Home::new();
    let judge = |reports: &Value| round(&home, reports, &["--dry-run"]);
    let clean = trio(&home, &[&[finding("P2", "a.rs", 1)], &[], &[]]);
    assert!(judge(&clean).ok().stdout.contains("round 1: GO"));
    let changed = |pointer: &str, value: Value| {
        let mut reports = clean.clone();
        *reports.pointer_mut(pointer).unwrap() = value;
        judge(&reports)
    };
    assert_fails(&changed("/2", Value::Null), "a seat died");
    assert_fails(&changed("/2/sha", "0123456789".into()), "which is not HEAD");
    assert_fails(&changed("/2/seat", "Reviewer".into()), "2 of 3 seats");
    assert_fails(&changed("/0/findings/0/severity", "high".into()), "unknown variant `high`");

    let with = |key: &str, value: Value| {
        let mut serious = finding("P1", "a.rs", 2);
        serious[key] = value;
        changed("/1/findings", json!([serious]))
    };
    assert_fails(&with("rediscovered", true.into()), "HOLD: 1 serious finding");
    assert_fails(&with("refuted", " ".into()), "HOLD");
    with("refuted", "a.rs:1 checks the bound".into()).ok();
    assert!(!with("text", "\u{1b}[2Jgone".into()).stdout.contains('\u{1b}'));
}

#[test]
fn only_a_go_for_this_commit_is_recorded() {
    let home = Home::new();
    assert_fails(&run(&home, "deadly-loop record"), "no round is logged");
    let reports = trio(&home, &[&[finding("P0", "a.rs", 1)], &[finding("P1", "b.rs", 1)], &[]]);
    home.write(".git/reports.json", format!("\u{feff}{reports:#}"));
    assert_fails(&run(&home, "deadly-loop round --file .git/reports.json"), "2 serious findings");
    assert_fails(&run(&home, "deadly-loop record"), "was no GO");
    round(&home, &trio(&home, &[&[], &[], &[]]), &[]).ok();
    home.sh("git commit -q --allow-empty -m Later");
    assert_fails(&run(&home, "deadly-loop record"), "HEAD has moved");
    round(&home, &trio(&home, &[&[], &[], &[]]), &[]).ok();
    run(&home, "deadly-loop record").ok();

    let sha = home.sh("git rev-parse HEAD");
    let record: Value =
        serde_json::from_str(&home.read(format!("../.anti-hall/approvals/project@{sha}.json"))).unwrap();
    assert_eq!(
        json!([record["roundTrend"], record["proof"], record["seatVerdicts"]["critic"]]),
        json!([[2, 0, 0], false, "GO"])
    );
    assert_eq!(run(&home, "deadly-loop target --json").json()["round"], 1);
    assert_eq!(home.sh("git status --porcelain"), "");
}

#[test]
fn the_loop_asks_at_ten_rounds_and_stops_at_fifteen() {
    let home = Home::new();
    for number in 1..=15 {
        let text = round(&home, &json!([]), &[]).stdout;
        assert_eq!(
            (text.contains("Ask the user"), text.contains("last round")),
            (number == 10, number == 15)
        );
    }
    assert_fails(&run(&home, "deadly-loop target"), "has had its 15 rounds");
    assert!(run(&home, "deadly-loop target --restart").ok().stdout.starts_with("round 1:"));
}

#[test]
fn an_old_record_goes_only_once_its_own_clone_has_moved_on() {
    let home = Home::new();
    let approve = |step: &str| {
        home.sh(&format!("{step}; git commit -q --allow-empty -m '{step}'"));
        round(&home, &trio(&home, &[&[], &[], &[]]), &[]).ok();
        let record = run(&home, "deadly-loop record --json").ok().json();
        std::path::PathBuf::from(record["path"].as_str().unwrap())
    };
    let (passed, tip) = (approve("true"), approve(":"));
    let foreign =
        home.write("../.anti-hall/approvals/project@0.json", r#"{"version":1,"sha":"0","clone":"0"}"#);
    home.sh("touch -t 202001010000 ~/.anti-hall/approvals/*");
    let (recent, last) = (approve("git checkout -qb next"), approve("true"));
    assert!(!passed.exists());
    assert!([tip, foreign, recent, last].iter().all(|path| path.exists()));
}
