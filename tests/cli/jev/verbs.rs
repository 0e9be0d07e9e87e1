//! Turning Jev on and off, and `dedup`.

use super::*;
use crate::home::bash;
use crate::transcript::{prompt, ran};

#[test]
fn by_default_nothing_is_sent_or_written_even_with_a_key() {
    let server = StandIn::answering(0.99);
    let home = Home::new().pointed_at(&server).with("CLAUDE_PLUGIN_OPTION_JEV_API_KEY", VERCEL_KEY);
    for event in
        [prompt("Fix it."), bash("git commit -m Fix"), ran("pytest", 0, "1 passed in 1s"), stop(INVENTION)]
    {
        home.hook(event).ok();
    }
    assert!(home.jev("test").stderr.contains("Jev is off"));
    assert_eq!(home.jev("status --json").json()["enabled"], false);
    assert!(home.run(&["settings", "show"]).stdout.contains("Jev's modes in force: all off."));
    assert_eq!(server.lines(), [""; 0]);
    assert_eq!(home.sh("find ~/.anti-hall -name '*jev*'"), "");
}

#[test]
fn enable_says_what_is_sent_and_to_whom() {
    let server = StandIn::answering(0.99);
    let home = Home::bare().pointed_at(&server);
    home.jev("mode NewRequest off").ok();
    let run = home.jev("enable --transport typesafe --fallback vercel").ok();
    for said in ["api.typesafe.ai, or failing that to ai-gateway.vercel.sh", "the output of every test run"] {
        assert!(run.stdout.contains(said), "{run:?}");
    }
    assert!(
        !run.stdout.contains("every prompt") && run.stderr.contains("set-key --transport typesafe"),
        "{run:?}"
    );
    assert!(
        home.run(&["settings", "show", "--section", "jev"])
            .stdout
            .contains("in force: speculation, dispatchTier")
    );

    home.set("jev.timeoutMs", PATIENT);
    home.jev_with("set-key", TYPESAFE_KEY).ok();
    let test = home.jev("test --json");
    let results = &test.json()["results"];
    assert!(
        test.code == 1 && results[0]["confidence"] == 0.98 && results[1]["reason"] == "no-key",
        "{test:?}"
    );
    assert!(home.invents());
    let status = home.jev("status --json").json();
    assert!(
        status["calls24h"] == 1 && status["keys"]["typesafe"] == true && status["keys"]["vercel"] == false
    );

    assert_eq!((home.jev("mode speculation loud").code, home.jev("mode guessing on").code), (1, 1));
    home.jev("disable").ok();
    assert!(!home.invents() && server.requests().len() == 2);
}

#[test]
fn the_node_plugins_file_is_honoured_and_a_variable_can_only_turn_off() {
    let server = StandIn::answering(0.99);
    let home = Home::bare()
        .pointed_at(&server)
        .with("ANTIHALL_JEV_NEW_REQUEST", "on")
        .with("ANTIHALL_JEV_TRIAGE", "0");
    home.write("../.anti-hall/jev.json", r#"{"enabled": true, "integrations": {"modelRouting": "on"}}"#);
    let modes = &home.jev("status --json").json()["modes"];
    assert_eq!([&modes["modelRouting"], &modes["newRequest"], &modes["triage"]], ["on", "shadow", "off"]);
}

fn finding(id: &str, file: &str, line: u32, round: u32, text: &str) -> Value {
    json!({"id": id, "severity": "P1", "file": file, "line": line, "round": round, "text": text})
}

#[test]
fn dedup_asks_about_neighbours_and_repeats_and_joins_their_chains() {
    let server =
        StandIn::new(|it| it.answer(if it.text().matches("leak").count() == 2 { 0.99 } else { 0.01 }));
    let home = Home::bare().asking(&server, &[("findingDedup", "on")]);
    let findings = json!([
        finding("a", "x.rs", 10, 1, "a leak"),
        finding("b", "x.rs", 50, 1, "the leak"),
        finding("c", "x.rs", 90, 1, "that leak"),
        finding("d", "x.rs", 131, 1, "a far leak"),
        finding("e", "y.rs", 10, 1, "another leak"),
        finding("e", "z.rs", 900, 2, "a typo"),
    ]);
    home.write("findings.json", format!("\u{feff}{findings}"));
    let pairs = json!([{"a": "a", "b": "b", "confidence": 0.98}, {"a": "b", "b": "c", "confidence": 0.98}]);
    assert_eq!(
        home.jev("dedup --file findings.json").ok().json(),
        json!({"groups": [{"ids": ["a", "b", "c"], "pairs": pairs}]})
    );
    assert_eq!(server.requests().len(), 3);
    let refused = home.jev_with("dedup", r#"[{"id": 1}]"#);
    assert!(refused.code == 1 && refused.stderr.contains("missing field `text`"), "{refused:?}");
}

#[test]
fn dedup_stops_at_200_pairs_and_says_what_it_could_not_ask() {
    let server = StandIn::new(|_| Response::Status(401, String::new()));
    let home = Home::bare().asking(&server, &[("findingDedup", "on")]);
    let findings: Vec<_> =
        (0..25).map(|line| finding(&line.to_string(), "x.rs", line, 1, "a leak")).collect();
    let run = home.jev_with("dedup", &json!(findings).to_string()).ok();
    assert!(
        run.stderr.contains("first 200 pairs") && run.stderr.contains("200 pairs got no answer"),
        "{run:?}"
    );
    assert_eq!((run.json(), server.requests().len()), (json!({"groups": []}), 200));
}
