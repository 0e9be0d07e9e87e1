//! A vendor that hangs, errs or talks nonsense.

use std::sync::{Mutex, mpsc};

use super::*;
use crate::transcript::prompt;

fn reason_for(response: Response) -> String {
    let is_slow = matches!(response, Response::Hang | Response::Drip);
    let server = StandIn::new(move |_| response.clone());
    let home = speculating(&server);
    if is_slow {
        home.set("jev.timeoutMs", "300");
    }
    assert!(!home.invents(), "the rule's verdict stands");
    assert!(server.requests().len() <= 1);
    let row = home.decisions().remove(0);
    assert!(row["backend"] == "baseline-only" && row["final"] == false && row["costUsd"].is_null(), "{row}");
    row["reason"].as_str().unwrap().to_owned()
}

#[test]
fn every_failure_leaves_the_rules_verdict() {
    let answers = |answer: Value| Response::json(200, &json!({"answers": {"decision": answer}}));
    let huge = json!({"answers": {"decision": {"noul": 1}}, "padding": " ".repeat(2 << 20)});
    for (response, reason) in [
        (Response::Hang, "timeout"),
        (Response::Drip, "timeout"),
        (Response::Redirect("/elsewhere"), "http-302"),
        (Response::Status(200, "<html>".into()), "parse-error"),
        (Response::Status(200, String::new()), "parse-error"),
        (Response::Status(200, "[".repeat(100_000)), "bad-response"),
        (Response::json(200, &huge), "bad-response"),
        (Response::json(200, &json!({"answers": {}})), "bad-response"),
        (answers(json!({"noul": 7})), "bad-response"),
        (answers(json!({"noul": "yes"})), "bad-response"),
    ] {
        assert_eq!(reason_for(response), reason);
    }
    for code in [401, 402, 403, 422, 429, 500, 529] {
        let error = json!({"detail": {"error_type": "authentication_error", "message": VERCEL_KEY}});
        assert_eq!(reason_for(Response::json(code, &error)), format!("http-{code}"));
    }
}

fn with_fallback(first: Response) -> (StandIn, Home) {
    let server =
        StandIn::new(move |it| if it.line == "POST /vercel" { first.clone() } else { it.answer(0.99) });
    let home = speculating(&server);
    home.set("jev.fallbackTransport", "typesafe");
    (server, home)
}

#[test]
fn the_fallback_gets_one_retry_after_an_outage_with_its_own_key() {
    let status = |code, message: &str| Response::json(code, &json!({"message": message}));
    for (first, falls_back) in [
        (Response::Hang, true),
        (status(503, ""), true),
        (status(402, ""), true),
        (status(429, ""), true),
        (status(403, "Your Credit has run out"), true),
        (status(400, "billing is not set up"), true),
        (status(403, "no such key"), false),
        (status(401, "quota"), false),
        (status(422, ""), false),
        (status(200, ""), false),
    ] {
        let (server, home) = with_fallback(first);
        assert_eq!(home.invents(), falls_back);
        assert_eq!(home.decisions()[0]["fellBack"], falls_back);
        let sent = |it: &Request| {
            format!("{} {} {}", it.line, it.body["model"], it.header("authorization").unwrap())
        };
        let wanted = [
            format!("POST /vercel \"typesafe-ai/jev\" Bearer {VERCEL_KEY}"),
            format!("POST /typesafe \"jev-latest\" Bearer {TYPESAFE_KEY}"),
        ];
        assert_eq!(
            server.requests().iter().map(sent).collect::<Vec<_>>(),
            wanted[..=usize::from(falls_back)]
        );
    }
}

#[test]
fn three_outages_in_a_row_rest_a_vendor_for_five_minutes() {
    let (server, home) = with_fallback(Response::Status(500, String::new()));
    let calls = || server.lines().iter().filter(|line| *line == "POST /vercel").count();
    assert!((0..5).all(|_| home.invents()));
    assert_eq!(calls(), 3);

    home.set("jev.fallbackTransport", "none");
    assert!(!home.invents());
    assert_eq!(home.decisions().pop().unwrap()["reason"], "breaker-open");
    let long_ago = chrono::Utc::now().timestamp_millis() - 301_000;
    home.write(
        "../.anti-hall/cache/jev-breaker-vercel.json",
        json!({"version": 1, "at": long_ago, "value": 3}).to_string(),
    );
    assert!(!home.invents() && !home.invents());
    assert_eq!(calls(), 4);
}

/// A stand-in that answers only once it is told to.
fn held() -> (StandIn, mpsc::Sender<()>) {
    let (release, gate) = mpsc::channel();
    let gate = Mutex::new(gate);
    let respond = move |request: &Request| {
        gate.lock().unwrap().recv().ok();
        request.answer(0.99)
    };
    (StandIn::new(respond), release)
}

#[test]
fn a_hook_does_not_wait_for_a_call_in_shadow() {
    let (server, release) = held();
    let home = Home::bare().asking(&server, &[("speculation", "shadow")]);
    assert!(!home.invents());
    assert_eq!(home.decisions(), [Value::Null; 0]);
    drop(release);
    assert_eq!(home.await_decisions(1)[0]["wouldChange"], "added");
}

#[test]
fn the_sessions_other_hooks_go_on_during_a_call_and_lose_nothing() {
    let (server, release) = held();
    let home = speculating(&server);
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| home.check("speculation-guard", stop(INVENTION)));
        await_that(|| !server.requests().is_empty());
        home.check("speculation-guard", prompt("Go on.")).ok();
        drop(release);
        assert!(waiting.join().unwrap().block().is_some(), "the prompt's hook had to wait for the timeout");
    });
    let state: Value = serde_json::from_str(&home.read("../.anti-hall/sessions/session-1.json")).unwrap();
    assert_eq!(state["state"]["turn"]["number"], 1);
}

#[test]
fn https_goes_through_the_proxy_and_plain_text_never_does() {
    let (server, proxy) = (StandIn::answering(0.99), StandIn::new(|_| Response::Status(403, String::new())));
    let home = speculating(&server).with("HTTPS_PROXY", &format!("http://{}", proxy.address));
    assert!(home.invents());
    assert_eq!(proxy.lines(), [""; 0]);

    let home = home.with("ANTIHALL_JEV_TEST_ENDPOINT_VERCEL", &format!("https://{}/", server.address));
    assert!(!home.invents());
    assert_eq!(proxy.lines(), [format!("CONNECT {}", server.address)]);
    assert_eq!(proxy.requests()[0].header("authorization"), None);
    assert_eq!(home.decisions()[1]["reason"], "network-error");
}

#[test]
fn the_cache_keeps_the_latest_500_and_a_damaged_one_costs_nothing() {
    const CACHE: &str = "../.anti-hall/cache/jev-answers.json";
    let server = StandIn::answering(0.99);
    let home = speculating(&server);
    let kept =
        || serde_json::from_str::<Value>(&home.read(CACHE)).unwrap()["value"].as_array().unwrap().clone();
    home.write(CACHE, "{\"version\":1,\"at\":");
    assert!(home.invents() && kept().len() == 1);

    let old: Vec<_> = (0..500).map(|number| json!([number.to_string(), [null]])).collect();
    home.write(CACHE, json!({"version": 1, "at": 0, "value": old}).to_string());
    assert!(home.invents());
    assert_eq!((kept().len(), &kept()[0][0]), (500, &json!("1")));
}
