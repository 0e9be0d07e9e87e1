//! Triage, and the gate that reads its answers.

use super::*;
use crate::mesh::swarm::{Swarm, bodies};

fn swarm(server: &StandIn, modes: &[(&str, &str)], mail: &[&str]) -> Swarm {
    let swarm = Swarm { home: Home::new().asking(server, modes) };
    let (_, child) = (swarm.primary(), swarm.child("kid"));
    for body in mail {
        child.ok(&format!("send --to-primary --message '{body}'"));
    }
    swarm
}

#[test]
fn triage_adds_labels_and_nothing_else() {
    for (mode, is_allowed, calls) in
        [("off", "on", 0), ("on", "off", 0), ("shadow", "on", 2), ("on", "on", 2)]
    {
        let server = StandIn::answering(0.99);
        let swarm = swarm(&server, &[("triage", mode)], &["first", "second"]);
        swarm.home.set("jev.triage", is_allowed);
        let primary = swarm.primary();
        let labels = json!({"kind": "question-needs-answer", "urgency": "urgent"});
        let is_on = mode == "on" && calls > 0;
        for _ in 0..2 {
            let shown = primary.ok("inbox peek-primary");
            assert!(bodies(&shown) == ["first", "second"] && shown["unreadCount"] == 2, "{shown}");
            assert_eq!(shown["messages"][1].get("triage"), is_on.then_some(&labels));
            assert_eq!(shown["messages"][1]["urgency"], "normal");
            await_that(|| swarm.home.rows_of("../.anti-hall/logs/jev-triage.ndjson").len() == calls);
        }
        let text = primary.run("inbox peek-primary --format text").stdout;
        assert_eq!(text.contains("\ntriage: question-needs-answer, urgent\nfirst\n"), is_on, "{text}");
        assert_eq!(server.requests().len(), calls, "{mode}");
    }
}

#[test]
fn urgent_needs_more_confidence_and_the_judge_fills_gaps_only_if_it_is_on() {
    let server = StandIn::new(|request| match (request.line.as_str(), request.text()) {
        ("POST /anthropic", _) => Response::message(r#"{"kind":"fyi","urgency":"normal"}"#),
        (_, "vague") => request.answer(0.3),
        _ => request.answer(0.87),
    });
    let labels = |has_judge: &str| {
        let swarm = swarm(&server, &[("triage", "on")], &["clear", "vague"]);
        swarm.home.set("jev.semanticJudge", has_judge);
        let shown = swarm.primary().ok("inbox peek-primary");
        assert_eq!(swarm.primary().ok("inbox peek-primary")["messages"], shown["messages"]);
        json!([shown["messages"][0]["triage"], shown["messages"][1]["triage"]])
    };
    assert_eq!(labels("off"), json!([{"kind": "question-needs-answer"}, null]));
    assert_eq!(server.requests().len(), 2, "an empty result is cached too");
    let filled =
        json!([{"kind": "question-needs-answer", "urgency": "normal"}, {"kind": "fyi", "urgency": "normal"}]);
    assert_eq!(labels("on"), filled);
    assert_eq!(server.requests().iter().filter(|it| it.body["max_tokens"] == 64).count(), 2);
}

#[test]
fn each_label_needs_the_confidence_that_its_setting_asks_for() {
    let server = StandIn::answering(0.87);
    let swarm = swarm(&server, &[("triage", "on")], &["hello"]);
    swarm.home.set("jev.confidenceThreshold", "0.9");
    swarm.home.set("jev.triageUrgentThreshold", "0.8");
    assert_eq!(
        swarm.primary().ok("inbox peek-primary")["messages"][0]["triage"],
        json!({"urgency": "urgent"})
    );
}

#[test]
fn mail_is_shown_though_the_vendor_hangs() {
    let server = StandIn::new(|_| Response::Hang);
    let mail = ["1", "2", "3", "4", "5", "6"];
    let swarm = swarm(&server, &[("triage", "on")], &mail);
    assert_eq!(swarm.primary().unread(), mail);
    assert!(server.requests().len() <= 4, "the display's time was up before a second round");
}

#[test]
fn parent_gate_question_adds_a_block_from_the_cache() {
    for mode in ["off", "shadow", "on"] {
        let server = StandIn::answering(0.99);
        let swarm = swarm(&server, &[("triage", "on"), ("parentGateQuestion", mode)], &["which port?"]);
        let primary = swarm.primary().in_app("primary");
        primary.ok("inbox read-primary");
        let gate = || primary.check("devswarm-parent-gate", stop("Done.")).block();
        let block = gate();
        assert_eq!(
            block.as_ref().is_some_and(|it| it.contains("awaiting an answer")),
            mode == "on",
            "{block:?}"
        );
        assert_eq!(block.is_some(), mode == "on");
        let rows = swarm.home.decisions();
        assert_eq!(rows.get(1).map(|row| &row["wouldChange"]), (mode != "off").then_some(&json!("added")));
        primary.obey(&block.unwrap_or_default());
        assert_eq!((gate(), server.requests().len()), (None, 1));
    }
}
