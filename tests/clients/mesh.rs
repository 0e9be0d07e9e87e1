//! Two clients in two worktrees, talking through the mesh. Each takes its turn as the Primary.

use serde_json::Value;

use crate::harness::{Machine, Script, on_each_client};

const BINARY: &str = env!("CARGO_BIN_EXE_anti-hall");

on_each_client!(a_question_holds_the_primary_until_it_is_answered);

fn verb(line: &str) -> String {
    format!("'{BINARY}' devswarm {line}")
}

fn ask(machine: &Machine, args: &[&str]) -> Value {
    serde_json::from_str(&machine.anti_hall(&[&["devswarm"], args].concat())).unwrap()
}

fn a_question_holds_the_primary_until_it_is_answered(primary: &Machine) {
    let child = primary.other_client_in_worktree("child");
    primary.anti_hall(&["settings", "set", "devswarm.supervisorMode", "on"]);
    primary.install(&[]);
    child.install(&[]);
    let (mut leader, mut worker) = (primary.headless(), child.headless());
    assert!(leader.ask("Hello.", Script::new().say("Hello.")).main()[0].shows("you are the Primary"));

    // Codex's sandbox can read the store, and says how to let it write.
    let is_leader_codex = primary.task_tool() == "update_plan";
    let try_out =
        Script::new().shell(&verb("inbox count")).shell(&verb("send --broadcast --message hi")).say("Tried.");
    let turn = if is_leader_codex {
        leader.ask("Try.", try_out)
    } else {
        worker.ask("Try.", try_out.say("I cannot report."))
    };
    assert!(turn.main()[1].shows("unreadTotal") && turn.main()[2].shows("anti-hall install --codex --mesh"));
    primary.anti_hall(&["install", "--codex", "--mesh", "--no-self-tests"]);

    let question = verb("send --to-primary --question --message 'Which port should it use?'");
    worker.ask("Ask.", Script::new().shell(&question).say("I have asked."));

    // It is sent back once in each of three turns, and then let go.
    for is_last in [false, false, true] {
        let turn = leader.ask("Rest.", Script::new().say("Resting.").say("Still resting."));
        let [before, after] = [0, 1].map(|n| turn.main()[n].count("devswarm-parent-gate:"));
        assert!(after > before && turn.main()[0].shows("Which port should it use?"));
        assert_eq!(turn.main()[1].shows("last reminder"), is_last);
    }
    leader.ask("Rest.", Script::new().say("Resting."));

    let id = ask(&child, &["inbox", "count"])["id"].as_str().unwrap().to_owned();
    let read = verb("inbox read-primary --ack-after-print");
    let answer = verb(&format!("send --to {id} --message \"port $((8000 + 80))\""));
    leader.ask("Answer.", Script::new().shell(&read).shell(&answer).say("Answered."));

    let turn = worker.ask(
        "Go on.",
        Script::new().shell(&read).shell(&verb("heartbeat --summary listening")).say("Thanks."),
    );
    assert!(
        turn.main()[0].shows("1 unread message")
            && !turn.main()[0].shows("port 8080")
            && turn.main()[1].shows("port 8080")
    );
    for workspace in ask(primary, &["workspaces", "list"])["workspaces"].as_array().unwrap() {
        assert!(
            workspace["unread"] == 0 && workspace["pendingQuestions"] == Value::Array(Vec::new()),
            "{workspace}"
        );
    }
}
