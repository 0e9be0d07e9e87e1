//! The guards that keep mail in the mesh. None of these commands is run.

use serde_json::json;

use super::stand_in::uuid;
use super::swarm::Swarm;
use crate::home::{bash, before};

#[test]
fn native_mail_and_raw_files_are_refused_in_any_spelling() {
    let swarm = Swarm::new();
    let primary = swarm.at("").in_app(&uuid(0));
    let guard = |command: &str| {
        primary.check("hook", bash(command)).block().map(|text| text.split(':').next().unwrap().to_owned())
    };
    let reads = [
        "hivecontrol workspace monitor -t 5",
        "timeout 9 /Applications/x/devswarm workspace read-messages | jq .",
        "bash -c 'for i in 1 2; do x=$(hivecontrol workspace read-messages); done'",
        "cat ~/.anti-hall/devswarm/inbox/*.ndjson",
        "tail -n5 \"$HOME/.anti-hall/devswarm/inbox/$ID.ndjson\"",
        "cd ~/.anti-hall/devswarm && sqlite3 mesh/demo.db 'select 1'",
        "while read line; do :; done; python3 < ../.anti-hall/devswarm/store/demo/journal/messages.ndjson",
    ];
    for command in reads {
        assert_eq!(guard(command).as_deref(), Some("devswarm-read-guard"), "{command}");
    }
    for command in
        ["hivecontrol workspace message-child a hi", "env X=1 devswarm workspace message-parent hi"]
    {
        assert_eq!(guard(command).as_deref(), Some("devswarm-send-guard"), "{command}");
    }
    let harmless = [
        "hivecontrol workspace monitor --help",
        "hivecontrol workspace message-count",
        "hivecontrol workspace create monitor",
        "echo hivecontrol workspace read-messages",
        "grep -r 'workspace message-parent' docs",
        "ls -l ~/.anti-hall/devswarm/mesh",
        "cat src/devswarm/store/mod.rs",
        "anti-hall devswarm send --broadcast --message 'hivecontrol workspace monitor'",
    ];
    for command in harmless {
        assert_eq!(guard(command), None, "{command}");
    }

    swarm.home.run(&["skip", "all"]).ok();
    assert!(guard(reads[0]).is_some() && guard("hivecontrol workspace message-parent hi").is_none());
    primary.ok("skip devswarm-read-guard");
    assert_eq!(guard(reads[0]), None);
}

#[test]
fn the_read_tool_is_pointed_to_the_verb() {
    let swarm = Swarm::new();
    let primary = swarm.primary().in_app(&uuid(0)).with("ANTIHALL_DEVSWARM_INBOX_CMD", "make mail");
    primary.sh(&format!("ln -s '{}' link", swarm.store_path().display()));
    let read = |path: &str| primary.check("hook", before("Read", &json!({"file_path": path}))).block();
    assert!(
        read(swarm.store_path().to_str().unwrap()).unwrap().contains("`make mail`") && read("link").is_some()
    );
    assert_eq!((read("README.md"), read("../.anti-hall/devswarm/reaped/a.ndjson")), (None, None));
}

#[test]
fn a_subagent_may_look_at_the_mailbox_and_not_consume_it() {
    let swarm = Swarm::new();
    let is_refused = |command: &str| {
        let mut event = bash(command);
        event["agent_id"] = "a1".into();
        swarm.at("").check("devswarm-subagent-mailbox-guard", event).block().is_some()
    };
    let consuming = "inbox pull,inbox read-primary x,--json inbox ack,inbox tick,inbox messages x --ack-as-owner,mesh read,roster --ack,heartbeat,archive x";
    let looking = "inbox count,inbox peek-primary,inbox messages,mesh read --peek,mesh read --seq=3,roster,inbox ack --help,send --to x --message heartbeat";
    for (verbs, expected) in [(consuming, true), (looking, false)] {
        for verb in verbs.split(',') {
            assert_eq!(is_refused(&format!("/opt/anti-hall devswarm {verb}")), expected, "{verb}");
        }
    }
    assert!(is_refused("node ~/plugin/scripts/devswarm.js inbox ack x"));
    swarm.home.set("guards.allowSubagentMailbox", "true");
    assert!(!is_refused("anti-hall devswarm inbox ack"));
}

#[test]
fn send_message_is_refused_only_to_a_workspace() {
    let swarm = Swarm::new();
    let primary = swarm.at("").in_app(&uuid(0));
    let _sessions = (swarm.worktree("kid").claude("worker"), primary.claude("neighbour"));
    let is_refused =
        |to: &str| primary.check("hook", before("SendMessage", &json!({"to": to}))).block().is_some();
    assert_eq!(
        ["worker", "worker [1a2b]", "neighbour", "main", "work", ""].map(is_refused),
        [true, true, false, false, false, false]
    );
}

#[test]
fn other_guards_know_the_roles() {
    let swarm = Swarm::new();
    let primary = swarm.at("").in_app(&uuid(0)).with("CLAUDE_CODE_ENTRYPOINT", "cli");
    let edit = before("Write", &json!({"file_path": "src/app.py", "content": ""}));
    assert!(primary.check("edit-guard", edit).block().unwrap().contains("child workspace"));
    assert_eq!(primary.check("hook", bash("/opt/anti-hall devswarm inbox read-primary")).block(), None);

    swarm.home.set("guards.noBlockingQuestions", "block");
    let ask = before("AskUserQuestion", &json!({"questions": [{"question": "which?"}]}));
    assert!(
        swarm.worktree("kid").in_app("kid").check("ask-guard", ask).block().unwrap().contains("--to-primary")
    );
}

#[test]
fn a_task_that_an_open_child_holds_lets_the_primary_stop() {
    for (owner, is_held) in [("kid", false), ("nobody", true)] {
        let swarm = Swarm::new();
        let primary = swarm.primary().in_app(&uuid(0));
        swarm.child("kid");
        let calls = [
            ("TaskCreate", json!({"subject": "Add exports"})),
            ("TaskUpdate", json!({"taskId": "1", "owner": owner})),
        ];
        for (tool, input) in calls {
            let response = json!({"task": {"id": "1"}});
            primary.check("hook", json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": input, "tool_response": response}));
        }
        assert_eq!(
            primary.check("task-guard", crate::transcript::stop("Waiting.")).block().is_some(),
            is_held
        );
    }
}
