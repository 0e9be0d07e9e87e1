//! speculation-judge.

use super::*;
use crate::transcript::Transcript;

const BLOCK: &str = "```json\n{\"decision\":\"block\",\"claim\":\"the cache\\nis \\u001b[2Jthe cause\"}\n```";

fn judging(response: Response) -> (StandIn, Home) {
    let server =
        StandIn::new(move |it| if it.line == "POST /anthropic" { response.clone() } else { it.answer(0.01) });
    let home = speculating(&server).with("ANTIHALL_JEV", "off").with("ANTIHALL_SEMANTIC_JUDGE", "on");
    (server, home)
}

fn judge(home: &Home, reply: &str) -> Option<String> {
    home.check("speculation-judge", stop(reply)).block()
}

#[test]
fn it_sees_the_request_the_evidence_and_the_reply_even_with_jev_off() {
    let (server, home) = judging(Response::message(BLOCK));
    let session = Transcript::new(&home);
    session.ran("cat big.log", 0, &"noise\n".repeat(9000)).ran("make check", 2, "no such target");
    let block = session.send("speculation-judge", stop(INVENTION)).block().unwrap();
    assert!(block.contains("supports \"the cache is [2Jthe cause\""), "{block}");

    let request = server.requests().remove(0);
    assert_eq!((request.header("x-api-key"), request.header("authorization")), (Some(ANTHROPIC_KEY), None));
    assert_eq!(request.header("anthropic-version"), Some("2023-06-01"));
    assert!(request.body["model"] == "claude-haiku-4-5" && request.body["max_tokens"] == 128);
    let case: Value = serde_json::from_str(request.text()).unwrap();
    assert!(case["request"] == "Please fix it." && case["reply"] == INVENTION, "{case}");
    let evidence = case["evidence"].as_str().unwrap();
    assert!(
        evidence.starts_with("$ cat big.log") && evidence.ends_with("no such target\n(exit code 2)"),
        "{evidence}"
    );
    assert!(home.decisions()[0]["costUsd"].is_null(), "Jev's price is not Anthropic's");

    home.set("jev.judgeModel", "judge-2");
    judge(&home, "Another reply.");
    assert_eq!(server.requests()[1].body["model"], "judge-2");
}

#[test]
fn it_runs_once_a_reply_and_only_within_its_budget() {
    let (server, home) = judging(Response::message(BLOCK));
    let replies = ["One.", "One.", "Two.", "One.", "Three.", "Four."];
    assert_eq!(replies.map(|reply| judge(&home, reply).is_some()), [true, false, true, false, true, false]);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn it_leaves_alone_what_the_guard_or_jev_has_in_hand() {
    let (server, home) = judging(Response::message(BLOCK));
    assert_eq!(judge(&home, "The timeout is probably caused by the cache."), None);
    let home = home.with("ANTIHALL_JEV", "on");
    assert_eq!(judge(&home, INVENTION), None);
    let home = home.with("ANTIHALL_JEV", "off").with("ANTIHALL_SEMANTIC_JUDGE", "off");
    assert_eq!(judge(&home, INVENTION), None);
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
fn anything_but_a_block_allows() {
    for response in [
        Response::message(r#"{"decision":"allow"}"#),
        Response::message(r#"{"decision":"maybe"}"#),
        Response::message("I would block this."),
        Response::Status(529, String::new()),
        Response::Status(200, "nonsense".into()),
    ] {
        let (server, home) = judging(response);
        assert!(home.check("speculation-judge", stop(INVENTION)).is_silent());
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn the_usual_variable_needs_its_opt_in() {
    let (server, home) = judging(Response::message(BLOCK));
    let home = home.with("ANTHROPIC_API_KEY", "dummy-from-the-shell");
    home.sh("rm ~/.anti-hall/keys/anthropic");
    assert_eq!(judge(&home, "One."), None);
    home.set("guards.allowAnthropicEnvKey", "on");
    assert!(judge(&home, "Two.").is_some());
    assert_eq!(server.requests()[0].header("x-api-key"), Some("dummy-from-the-shell"));
}
