//! `phase`, as line 2 shows it.

use serde_json::json;

use super::{draw, draw_with, now, payload};
use crate::home::Home;

/// With the bar's moving head held still.
fn second_line(home: &Home) -> String {
    draw(home, &payload(home, 12_100))[1].replace(['◓', '◑', '◒'], "◐")
}

fn phase(home: &Home, args: &str) {
    home.run(&format!("phase {args}").split(' ').collect::<Vec<_>>()).ok();
}

#[test]
fn a_phase_goes_from_set_to_clear_without_dirtying_the_tree() {
    let home = Home::new();
    for args in ["set P2 api 1 5", "advance", "agents 3", "step run the tests"] {
        phase(&home, args);
    }
    phase(&home, &format!("update started={}", now() - 12 * 60_000));
    assert_eq!(second_line(&home), "[████████◐───────────] 40% | P2 - api 2/5 | 12m 3 agents run the tests");
    assert_eq!(home.sh("git status --porcelain"), "");

    phase(&home, "advance 9");
    assert!(second_line(&home).starts_with("[████████████████████] 100% | P2 - api 5/5"));
    phase(&home, "set P3 docs 0 2");
    assert!(second_line(&home).ends_with('s') && !second_line(&home).contains("agents"));
    phase(&home, "clear");
    phase(&home, "clear");
    assert!(second_line(&home).contains("3% context"));
}

#[test]
fn a_phase_belongs_to_its_project() {
    let home = Home::new();
    home.sh("git init -q --template= ~/other");
    phase(&home, "set P1 here 0 2");
    let mut elsewhere = payload(&home, 12_100);
    elsewhere["workspace"]["current_dir"] = json!(home.path.join("other"));
    assert!(draw(&home, &elsewhere)[1].contains("context"));
    elsewhere["workspace"]["current_dir"] = json!(home.project.join("src"));
    assert!(draw(&home, &elsewhere)[1].contains("P1 - here"));
}

#[test]
fn the_file_in_the_home_directory_is_shown_until_it_is_abandoned() {
    let home = Home::new();
    let state = json!({
        "code": 2, "desc": format!("a\n\x1b[2J{}", "d".repeat(40)), "done": 1, "total": 4,
        "started": now() - 21 * 60_000, "step": "s".repeat(40),
    });
    home.write("../.anti-hall/phase-state.json", state.to_string());
    let expected = format!("25% | 2 - a {}… 1/4 | 21m {}…", "d".repeat(29), "s".repeat(27));
    assert!(second_line(&home).ends_with(&expected), "{}", second_line(&home));
    assert!(draw_with(&home, b"{}", &[]).contains("\x1b[33m21m"));

    for year in ["2001", "2099"] {
        home.sh(&format!("touch -t {year}01010000 ~/.anti-hall/phase-state.json"));
        assert!(second_line(&home).contains("context"));
    }
}

#[test]
fn a_bad_change_is_named_and_loses_nothing() {
    let home = Home::bare();
    let error = |args: &[&str]| {
        let run = home.run(&[&["phase"], args].concat());
        assert_eq!(run.code, 1, "{run:?}");
        run.stderr
    };
    assert!(error(&["advance"]).contains("there is no phase"));
    phase(&home, "set P1 api 1 5");
    assert!(error(&["set", "P2", "docs", "0", "0"]).contains("at least 1"));
    assert!(error(&["update", "done=2", "total=many"]).contains("total takes a whole number"));
    assert!(error(&["update", "colour=red"]).contains("no \"colour\""));
    assert!(second_line(&home).contains("P1 - api 1/5"));

    let newer = r#"{"version":2,"code":[]}"#;
    home.write("../.anti-hall/phase-state.json", newer);
    assert!(error(&["set", "P2", "docs", "0", "1"]).contains("newer") && error(&["clear"]).contains("newer"));
    assert_eq!(home.read("../.anti-hall/phase-state.json"), newer);
}

#[test]
fn parallel_advances_all_count() {
    let home = Home::bare();
    phase(&home, "set P1 api 0 20");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| phase(&home, "advance"));
        }
    });
    assert!(second_line(&home).contains(" 8/20 "));
}
