//! The notes that depend on which agents are running.

use serde_json::{Value, json};

use super::{Said, on_codex, said, with};
use crate::home::{Home, before};

fn after(tool: &str, input: &Value, response: &Value) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": input, "tool_response": response})
}

fn launch(home: &Home, id: &str, input: &Value) {
    home.hook(after("Agent", input, &json!({"isAsync": true, "agentId": id}))).ok();
}

fn report(home: &Home, id: &str) {
    home.hook(json!({"hook_event_name": "SubagentStop", "agent_id": id, "agent_type": "general-purpose"}))
        .ok();
}

fn writer() -> Value {
    json!({"description": "Fix the parser", "prompt": "Fix it.", "model": "sonnet"})
}

fn tree_note(home: &Home, input: &Value) -> Option<String> {
    home.check("swarm-guard", before("Agent", input)).advice()
}

#[test]
fn a_second_writer_in_one_tree_is_noted() {
    let home = Home::new();
    assert_eq!(tree_note(&home, &writer()), None);
    launch(&home, "a1", &writer());
    let note = tree_note(&home, &writer()).unwrap();
    assert!(note.contains("Fix the parser") && note.contains("isolation"), "{note}");
    assert!(home.check("swarm-guard", with(before("Agent", &writer()), "agent_id", "a1")).is_silent());

    home.write("CLAUDE.md", "- Never use git worktrees here.\n");
    assert!(!tree_note(&home, &writer()).unwrap().contains("isolation"));
    home.set("guards.sharedTreeAgentNote", "off");
    assert_eq!(tree_note(&home, &writer()), None);
    home.set("guards.sharedTreeAgentNote", "on");
    report(&home, "a1");
    assert_eq!(tree_note(&home, &writer()), None);
}

#[test]
fn agents_that_cannot_write_here_are_left_out_on_either_side() {
    let home = Home::new();
    home.write(
        ".claude/agents/reader.md",
        "---\r\nname: reader\r\ntools: Read, Grep\r\n---\r\nEdit nothing.",
    );
    home.write("../.claude/agents/judge.md", "---\ndisallowedTools:\n  - Edit\n  - Write\n---\n");
    let harmless = [
        ("subagent_type", "Explore"),
        ("subagent_type", "reader"),
        ("subagent_type", "judge"),
        ("isolation", "worktree"),
        ("prompt", "Work in a scratch clone under /tmp/try."),
    ]
    .map(|(key, value)| with(writer(), key, value));
    for (number, input) in harmless.iter().enumerate() {
        launch(&home, &format!("h{number}"), input);
        assert_eq!(tree_note(&home, &writer()), None, "{input}");
    }
    launch(&home, "a1", &writer());
    for input in &harmless {
        assert_eq!(tree_note(&home, input), None, "{input}");
    }
    assert!(
        tree_note(&home, &with(writer(), "prompt", "Rewrite it from scratch, not in a scratch clone."))
            .is_some()
    );
}

#[test]
fn codex_is_not_offered_an_isolation_that_it_lacks() {
    let home = Home::new();
    home.hook(on_codex(&home, "cli", json!({"hook_event_name": "SubagentStart", "agent_id": "a1"}))).ok();
    let second = on_codex(&home, "cli", before("spawn_agent", &json!({"message": "Fix it."})));
    let note = home.check("swarm-guard", second).advice().unwrap();
    assert!(note.contains("take turns") && !note.contains("isolation"), "{note}");
}

fn ask(header: &str, question: &str) -> Value {
    before(
        "AskUserQuestion",
        &json!({"questions": [{"header": header, "question": question}, {"question": "More?"}]}),
    )
}

#[test]
fn only_a_marked_question_may_stop_the_work() {
    let home = Home::bare();
    assert!(home.hook(ask("", "Which colour?")).is_silent());
    home.set("guards.noBlockingQuestions", "advise");
    assert!(home.hook(ask("", "Which colour?")).advice().unwrap().contains("recommended option"));

    home.set("guards.noBlockingQuestions", "block");
    assert!(home.hook(ask("", "Which colour?")).block().unwrap().contains("`DESTRUCTIVE:`"));
    for (header, question, expected) in [
        ("", "CREDENTIAL: API key?", Said::Nothing),
        ("DESTRUCTIVE:", "Drop the table?", Said::Nothing),
        ("", "credential: key?", Said::Block),
        ("Destructive", "Delete the production database?", Said::Block),
        ("", "Is this DESTRUCTIVE: or not?", Said::Block),
    ] {
        assert_eq!(said(&home.hook(ask(header, question))), expected, "{question}");
    }
    assert_eq!(home.read("../.anti-hall/logs/ask-guard.ndjson").lines().count(), 2);
}

#[test]
fn a_question_names_up_to_five_running_agents() {
    let home = Home::bare();
    for number in 1..=7 {
        launch(&home, &format!("a{number}"), &json!({"description": format!("job {number}")}));
    }
    report(&home, "a1");
    let note = home.hook(ask("", "Which colour?")).advice().unwrap();
    assert!(
        note.contains("6 agents") && note.contains("`job 6` and 1 more") && !note.contains("job 1"),
        "{note}"
    );
    home.set("guards.questionAgentsNote", "off");
    assert!(home.hook(ask("", "Which colour?")).is_silent());
}

fn stop(id: &str) -> Value {
    before("TaskStop", &json!({"task_id": id}))
}

#[test]
fn stopping_an_agent_is_noted_only_if_it_was_messaged_after_its_report() {
    let home = Home::bare();
    let message = || home.hook(after("SendMessage", &json!({"to": "fixer"}), &json!({"success": true}))).ok();
    launch(&home, "a1", &with(writer(), "name", "fixer"));
    message();
    assert!(home.hook(stop("a1")).is_silent());
    report(&home, "a1");
    assert!(home.hook(stop("a1")).is_silent());
    message();
    for id in ["a1", "fixer"] {
        assert!(home.hook(stop(id)).advice().unwrap().contains("may be working"));
    }
    assert!(home.hook(stop("a2")).is_silent());
    report(&home, "a1");
    assert!(home.hook(stop("a1")).is_silent());
}

#[test]
fn a_report_that_arrives_late_counts_from_when_it_was_sent() {
    let home = Home::bare().with("TZ", "UTC");
    let line = |second: u32, kind: &str, content: Value| json!({"type": kind, "timestamp": format!("2026-01-01T10:00:{second:02}Z"), "message": {"role": kind, "content": content}});
    let call = |second, id: &str, name: &str, input: Value| {
        line(second, "assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]))
    };
    let result = |second, id: &str, detail: Value| {
        with(
            line(second, "user", json!([{"type": "tool_result", "tool_use_id": id, "content": "ok"}])),
            "toolUseResult",
            detail,
        )
    };
    let notification =
        "<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n</task-notification>";
    let lines = [
        call(1, "t1", "Agent", writer()),
        result(2, "t1", json!({"isAsync": true, "agentId": "a1"})),
        json!({"type": "queue-operation", "operation": "enqueue", "timestamp": "2026-01-01T10:00:10Z", "content": notification}),
        call(20, "t2", "SendMessage", json!({"to": "a1"})),
        result(20, "t2", json!({"success": true})),
        line(30, "user", notification.into()),
    ];
    let transcript = home.write("../session.jsonl", lines.map(|line| line.to_string() + "\n").concat());
    let note = home.hook(with(stop("a1"), "transcript_path", transcript.to_str())).advice().unwrap();
    assert!(note.contains("10:00:10") && note.contains("10:00:20"), "{note}");
}
