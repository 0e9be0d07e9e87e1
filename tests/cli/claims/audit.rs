//! `audit`.

use serde_json::json;

use super::codex::{item, rollout};
use super::{CLAIM, GREEN, RED};
use crate::home::Home;
use crate::transcript::Transcript;

#[test]
fn it_finds_this_projects_sessions_and_writes_nothing() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.ran("pytest | tail", 0, RED).say(CLAIM).prompt("Really?");
    session.launched("a1", "Test").subagent("a1").ran("pytest", 0, GREEN).ran("git push -f", 0, "");
    session.notified("a1", "completed").say(CLAIM).prompt("Why did it fail?").say("It's probably DNS.");
    item(
        &rollout(&home, "main"),
        &json!({"type": "AgentMessage", "content": [{"text": "I pushed the fix."}]}),
    );
    let other = Transcript { home: &home, path: home.write("../.claude/projects/other/1.jsonl", "") };
    other.row(json!({"type": "assistant", "cwd": "/elsewhere", "message": {"content": CLAIM}}));

    let audit = home.run(&["audit", "--json"]).ok().json();

    let checks: Vec<_> = audit["incidents"].as_array().unwrap().iter().map(|it| &it["check"]).collect();
    assert_eq!(checks, ["claim-guard", "git-guard", "speculation-guard", "claim-guard"]);
    assert_eq!([&audit["sessions"], &audit["turns"], &audit["backedClaims"]], [2, 4, 1]);
    assert!(home.run(&["audit"]).stdout.contains("2 unsupported claims"));
    assert!(!home.path.join(".anti-hall").exists());
}

#[test]
fn since_leaves_out_older_turns_and_bad_input_is_named() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.row(
        json!({"type": "assistant", "timestamp": "2020-01-01T00:00:00Z", "message": {"content": CLAIM}}),
    );
    let turns = |args: &[&str]| {
        home.run(&[&["audit", "--json", session.path.to_str().unwrap()], args].concat()).json()["turns"]
            .clone()
    };
    assert_eq!([turns(&[]), turns(&["--since", "30d"])], [1, 0]);

    assert!(home.run(&["audit", "--since", "soon"]).stderr.contains("such as 30d"));
    let wrong = home.run(&["audit", "README.md"]);
    assert!(wrong.code == 1 && wrong.stderr.contains("README.md is no transcript"), "{wrong:?}");
}

#[test]
fn a_codex_subagent_is_audited_as_part_of_its_session() {
    for spawn in [
        json!({"type": "SubAgentActivity", "id": "c1", "kind": "started", "agent_thread_id": "t2"}),
        json!({"type": "CollabAgentToolCall", "id": "c1", "tool": "spawn_agent", "receiver_thread_ids": ["t2"]}),
    ] {
        let home = Home::new();
        let main = rollout(&home, "main");
        item(&main, &spawn);
        let path = home.write("../.codex/sessions/2027/01/03/rollout-later-t2.jsonl", "");
        let child = Transcript { home: &home, path };
        child.row(
            json!({"type": "session_meta", "payload": {"cwd": home.project, "source": {"subagent": {}}}}),
        );
        item(
            &child,
            &json!({"type": "CommandExecution", "id": "c2", "command": ["git push -f"], "exit_code": 0}),
        );
        item(&main, &json!({"type": "AgentMessage", "content": [{"text": CLAIM}]}));

        let audit = home.run(&["audit", "--json"]).ok().json();

        assert_eq!(audit["sessions"], 1);
        assert_eq!(audit["incidents"][0]["check"], "git-guard");
        assert_eq!(audit["incidents"][1]["evidence"], "this session has no test run");
    }
}
