//! `agent-watchdog`.

use serde_json::json;

use super::now;
use crate::home::Home;

#[test]
fn it_lists_the_stale_heartbeats_and_passes_over_other_files() {
    let home = Home::bare();
    assert_eq!(home.run(&["agent-watchdog"]).ok().stdout, "summary: 0/0 stale\n");

    let old = json!({"id": "old", "ts": "2020-01-02T03:04:05Z", "status": "running", "step": "a\nSTALE b"});
    home.write("../.anti-hall/agents/old.json", format!("\u{feff}{old}\r\n"));
    let fresh = json!({"id": 7, "ts": now() - 60_000, "status": "running", "step": 3});
    home.write("../.anti-hall/agents/fresh.json", fresh.to_string());
    home.write("../.anti-hall/agents/marker.json", r#"{"ts": 1}"#);
    home.write("../.anti-hall/agents/broken.json", "{");

    let report = home.run(&["agent-watchdog"]).ok().stdout;
    let lines: Vec<_> = report.lines().collect();
    assert!(lines[0].starts_with("STALE old last=2020-01-02T03:04:05.000Z age="), "{report}");
    assert!(lines[0].ends_with("ms status=running step=a STALE b"), "{report}");
    assert_eq!(lines[1..], ["summary: 1/2 stale"]);

    let strict = home.run(&["agent-watchdog", "1000", "--json"]).ok().json();
    assert_eq!((&strict["stale"][0]["id"], &strict["stale"][1]["id"]), (&json!("7"), &json!("old")));
    assert_eq!(home.run(&["agent-watchdog", "soon"]).code, 1);
}
