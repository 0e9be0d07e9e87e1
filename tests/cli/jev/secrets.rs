//! Secrets that are planted in a session.

use super::*;
use crate::home::bash;
use crate::transcript::{Transcript, prompt, ran};

/// Each with `@@` where the part that must not be found goes.
const PLANTED: [&str; 19] = [
    "-----BEGIN OPENSSH PRIVATE KEY-----\n@@\n-----END OPENSSH PRIVATE KEY-----",
    "postgres://app:@@@db/app",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.@@",
    "Authorization: Bearer @@",
    "Authorization: Basic @@",
    "sk-ant-api03-@@",
    "pk-0123456789@@",
    "sk_live_0123@@",
    "ghp_01234567@@",
    "glpat-012345@@",
    "npm_01234567@@",
    "xoxb-1234-56-@@",
    "AIzaSyA01234@@",
    "AKIA01234567@@",
    "CLIENT_SECRET=@@",
    "db_password: @@",
    "passwd=@@",
    "api_key = @@",
    "q3Zr8LmX0vT5nBc7Yh2KpW9dFs4G@@",
];
const MARK: &str = "Zq7x9Kw2";
/// These count as secrets only once they leave the machine, or are kept beside Jev's answers.
const PRIVATE: &str =
    "write to ann.Pv5t@example.org about 3f786850e387550fdab836ed7e6dc881Pv5t, keyring: Pv5t";

fn holders(home: &Home, below: &str, text: &str) -> String {
    home.sh(&format!("grep -rlF -e '{text}' ~/{below} --exclude-dir=.claude --exclude-dir=keys || true"))
}

#[test]
fn no_secret_reaches_a_vendor_or_a_file() {
    let server = StandIn::new(|request| match request.line.as_str() {
        "POST /anthropic" => Response::message(&format!(r#"{{"decision":"block","claim":"token={MARK}"}}"#)),
        _ => request.answer(0.99),
    });
    let ids = ["newRequest", "gitGuardSelfCredit", "outputVerifyGuard", "speculation"];
    let home =
        Home::new().asking(&server, &ids.map(|id| (id, "shadow"))).with("ANTIHALL_SEMANTIC_JUDGE", "on");
    home.set("jev.audit.snippets", "on");
    let secrets = format!("{PRIVATE}\n{}\nthe end", PLANTED.join("\n").replace("@@", MARK));
    let session = Transcript::new(&home);
    session.prompt(&secrets).ran("pytest", 0, &secrets);

    let commit = bash(&format!("git commit -m '{secrets}'"));
    let runs = [prompt(&secrets), commit, ran("pytest", 0, &secrets), stop(&secrets)]
        .map(|it| session.send("hook", it));
    assert_eq!(home.await_decisions(5).len(), 5);

    for request in server.requests() {
        let (body, text) = (request.body.to_string(), request.text());
        assert!(!body.contains(MARK) && !body.contains("Pv5t") && !body.contains("dummy"), "{body}");
        assert!(text.contains("[REDACTED]") && text.contains("the end"), "{text}");
    }
    assert_eq!(holders(&home, "", MARK) + &holders(&home, "", "Pv5t") + &holders(&home, "", "dummy-"), "");
    assert!(runs.iter().all(|run| !format!("{run:?}").contains("dummy-")));
    assert!(
        holders(&home, ".anti-hall", "write to").ends_with("logs/jev-audit.ndjson"),
        "no other file has text"
    );
    assert_eq!(home.sh("find ~/.anti-hall/logs -type f ! -perm 600"), "");
}

#[test]
fn text_is_redacted_before_it_is_cut() {
    let server = StandIn::answering(0.01);
    let home = speculating(&server);
    let reply =
        format!("{} ghp_{MARK}0123456789abcdef and more{}", "é ".repeat(3994), " word".repeat(50_000));
    home.check("speculation-guard", stop(&reply)).ok();
    let request = server.requests().remove(0);
    assert!(request.text().ends_with("[REDACTED] ") && request.text().chars().count() == 8000);
}

#[test]
fn a_detached_call_has_neither_text_nor_key_in_its_arguments() {
    let server = StandIn::new(|_| Response::Hang);
    let home = Home::bare().asking(&server, &[("newRequest", "shadow")]);
    home.hook(prompt("a prompt like no other")).ok();
    await_that(|| !server.requests().is_empty());
    let arguments = home.sh("ps -A -o args= | grep '^anti-hall jev'");
    assert!(arguments.lines().any(|line| line.trim() == "anti-hall jev ask"), "{arguments}");
    assert!(!arguments.contains("like no other"));
    drop(server);
    home.await_decisions(1);
}
