//! The task list, and the checks that watch over it.

use serde_json::json;

use crate::home::Home;
use crate::transcript::{Transcript, prompt, stop};

fn guard_in(home: &Home, history: impl Fn(&Transcript)) -> String {
    let session = Transcript::new(home);
    history(&session);
    session.send("task-guard", stop("That is all.")).block().unwrap_or_default()
}

/// What task-guard says, with room for two agents.
fn guard(history: impl Fn(&Transcript)) -> String {
    guard_in(&Home::new().with("ANTIHALL_MAX_PARALLEL_DISPATCH", "2"), history)
}

macro_rules! cases {
    ($($name:ident: $expected:expr, |$session:ident| $history:expr;)*) => {$(
        #[test]
        fn $name() {
            let said = guard(|$session| { $history; });
            assert!(said.contains($expected) && said.is_empty() == $expected.is_empty(), "{said}");
        }
    )*};
}

cases! {
    a_ready_task: "IDLE NEGLECT: ready, with nobody on it: #1 \"Fix\"", |it| it.task(1, "Fix");
    a_task_in_progress: "still open: #1", |it| it.task(1, "Fix").status(1, "in_progress");
    a_finished_list: "", |it| it.task(1, "Fix").status(1, "completed").task(2, "Drop").status(2, "deleted");
    a_low_priority_is_open_but_not_neglected: "still open", |it| it.created(1, &json!({"subject": "Later", "metadata": {"priority": "low"}}));
    the_owner_marker: "", |it| it.task(1, "Owner: pick a name").created(2, &json!({"subject": "Key", "metadata": {"blockedOn": "User"}}));
    waiting_on_an_open_task: "", |it| it.task(1, "OWNER DECISION").task(2, "Then").updated(2, json!({"addBlockedBy": ["1"]}));
    a_deleted_blocker_is_finished: "IDLE NEGLECT", |it| it.task(1, "A").task(2, "B").updated(1, json!({"addBlocks": [2]})).status(1, "deleted");
    a_cycle_is_no_excuse: "still open: #1 \"A\", #2", |it| it.task(1, "A").task(2, "B").updated(1, json!({"blockedBy": ["2"]})).updated(2, json!({"blockedBy": ["1"]}));
    an_unlabelled_agent_covers_the_task_in_progress: "it: #5 \"B\".", |it| it.task(4, "A").status(4, "in_progress").task(5, "B").launched("a1", "Work");
    an_agent_covers_the_tasks_that_it_names: "", |it| it.task(4, "A").task(5, "B").launched("a1", "Do #4 and #5");
    a_full_house_asks_for_nothing: "", |it| it.task(1, "A").task(2, "B").task(3, "C").launched("a1", "#1").launched("a2", "#2");
    an_agent_that_has_ended_covers_nothing: "IDLE NEGLECT", |it| it.task(1, "A").launched("a1", "#1").notified("a1", "failed");
    the_numbering_restarts: "", |it| it.task(1, "A").task(2, "B").task(1, "C").status(1, "completed");
    the_list_is_gone: "", |it| it.task(1, "A").call("TaskList", &json!({}), "No tasks found", &json!({}));
    one_task_is_gone: "it: #2 \"B\".", |it| it.task(1, "A").task(2, "B").call("TaskGet", &json!({"taskId": "1"}), "Task not found", &json!("Error"));
    a_shell_cannot_speak_for_the_task_tool: "#1", |it| it.task(1, "A").ran("echo No tasks found > /dev/null; make", 0, "No tasks found");
    a_plan_is_replaced_whole: "still open: #2 \"B\".", |it| it
        .call("TodoWrite", &json!({"todos": [{"content": "Old", "status": "pending"}]}), "", &json!({}))
        .call("TodoWrite", &json!({"todos": [{"content": "A", "status": "completed"}, {"content": "B", "status": "pending"}]}), "", &json!({}));
    a_hostile_subject_is_one_plain_line: "#1 \"a [2J b c\"", |it| it.task(1, "a\n\u{1b}[2J b\u{202e}c");
}

#[test]
fn the_settings_move_the_rules() {
    let busy =
        |it: &Transcript| _ = it.task(4, "A").status(4, "in_progress").task(5, "B").launched("a1", "Work");
    let roomy = || Home::new().with("ANTIHALL_MAX_PARALLEL_DISPATCH", "2");
    assert_eq!(guard_in(&Home::new().with("ANTIHALL_MAX_PARALLEL_DISPATCH", "1"), busy), "");
    assert_eq!(guard_in(&roomy().with("ANTIHALL_DISPATCH_DEMAND", "off"), busy), "");
    assert_eq!(guard_in(&roomy().with("ANTIHALL_IDLE_NEGLECT_MIN_PRIORITY", "p0"), busy), "");
    assert!(
        guard_in(&roomy().with("ANTIHALL_TASK_GUARD_OWNER_BLOCKED_MARKER", "off"), |it| _ =
            it.task(1, "OWNER: x"))
        .contains("#1")
    );
}

#[test]
fn codex_plans_are_known_from_payloads() {
    let home = Home::new();
    let plan = json!({"plan": [{"step": "Reproduce", "status": "in_progress"}]});
    home.hook(json!({"hook_event_name": "PostToolUse", "turn_id": "t", "tool_name": "update_plan", "tool_input": plan})).ok();
    assert!(home.hook(stop("That is all.")).block().unwrap().contains("still open: #1 \"Reproduce\""));
}

#[test]
fn a_lagging_transcript_does_not_undo_a_change() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let earlier = chrono::Utc::now().to_rfc3339();
    session.task(1, "Fix").row(json!({"type": "noise"})).row(json!({"type": "noise"}));
    let input = json!({"taskId": "1", "status": "completed"});
    session
        .send(
            "hook",
            json!({"hook_event_name": "PostToolUse", "tool_name": "TaskUpdate", "tool_input": input}),
        )
        .ok();
    let call = json!({"type": "tool_use", "id": "late", "name": "TaskUpdate", "input": {"taskId": "1", "status": "in_progress"}});
    session.row(json!({"type": "assistant", "timestamp": earlier, "message": {"content": [call]}}));
    session.row(json!({"type": "user", "timestamp": earlier, "message": {"content": [{"type": "tool_result", "tool_use_id": "late"}]}}));
    assert!(session.send("task-guard", stop("That is all.")).is_silent());
}

#[test]
fn an_omc_loop_decides_for_itself() {
    let looping = |home: Home, session: &str| {
        home.write("../.claude/settings.json", r#"{"enabledPlugins":{"oh-my-claudecode@omc":true}}"#);
        let state =
            json!({"active": true, "updated_at": chrono::Utc::now().to_rfc3339(), "session_id": session});
        home.write(".omc/state/ralph-state.json", state.to_string());
        guard_in(&home, |it| _ = it.task(1, "Fix")).is_empty()
    };
    assert!(looping(Home::new(), "session-1"));
    assert!(!looping(Home::new(), "another"));
    assert!(!looping(Home::new().with("OMC_SKIP_HOOKS", "x, persistent-mode"), "session-1"));
}

#[test]
fn advice_to_prune_waits_for_the_next_prompt() {
    let home = Home::new().with("ANTIHALL_PRUNE_COMPLETED_TASKS_AFTER", "1");
    let session = Transcript::new(&home);
    session.task(1, "A").status(1, "completed").task(2, "B").status(2, "completed");
    assert!(session.send("hook", stop("That is all.")).is_silent());
    assert!(session.send("hook", prompt("Next.")).advice().unwrap().contains("2 finished tasks"));
}

#[test]
fn the_tracker_speaks_only_where_there_is_a_task_tool() {
    let first = |home: &Home, event| home.check("task-tracker", event).advice();
    assert_eq!(first(&Home::new(), prompt("Fix it.")), None);

    let home = Home::new();
    home.write("../.codex/config.toml", "[tools.update_plan]\nenabled = true\n");
    assert!(
        first(&home, json!({"hook_event_name": "UserPromptSubmit", "turn_id": "t"}))
            .unwrap()
            .contains("make it a task")
    );

    let home = Home::new().with("ANTIHALL_MAX_PARALLEL_DISPATCH", "3");
    let session = Transcript::new(&home);
    session.task(1, "A").status(1, "in_progress").task(2, "B");
    let advice = session.send("task-tracker", prompt("More.")).advice().unwrap();
    assert!(
        advice.ends_with(
            "2 open tasks, oldest in progress #1 \"A\". DISPATCH NOW: #2 \"B\" (0 of 3 agents running)."
        ),
        "{advice}"
    );
}

#[test]
fn a_silent_agent_is_named_once_unless_its_transcript_moves() {
    let launched_long_ago = |home| {
        let session = Transcript { home, path: home.write("../.claude/projects/project/s.jsonl", "") };
        let at = (chrono::Utc::now() - chrono::Duration::minutes(30)).to_rfc3339();
        let call =
            json!({"type": "tool_use", "id": "c", "name": "Agent", "input": {"description": "Build\nit"}});
        let result = json!({"type": "tool_result", "tool_use_id": "c", "content": "Async agent launched successfully.\nagentId: a1 (use it)"});
        session.row(json!({"type": "assistant", "timestamp": at, "message": {"content": [call]}}));
        session.row(json!({"type": "user", "timestamp": at, "message": {"content": [result]}}));
        session
    };
    let nudge = |session: &Transcript| session.send("silent-agent-nudge", stop("Waiting.")).block();
    let (quiet, busy, patient) =
        (Home::new(), Home::new(), Home::new().with("ANTIHALL_SILENT_AGENT_NUDGE_MIN", "45"));

    let session = launched_long_ago(&quiet);
    assert!(nudge(&session).unwrap().contains("a1 \"Build it\" (30 min)"));
    assert_eq!(nudge(&session), None);
    let session = launched_long_ago(&busy);
    session.subagent("a1").say("Still here.");
    assert_eq!(nudge(&session), None);
    assert_eq!(nudge(&launched_long_ago(&patient)), None);
}

#[test]
fn a_review_is_suggested_only_where_codex_is_there_and_unused() {
    let advice = |has_codex: bool, has_used_it: bool, edits_needed: &str| {
        let home = Home::new().with("ANTIHALL_CODEX_NUDGE_MIN", edits_needed);
        home.sh(&format!("mkdir ~/bin && ln -s /bin/sh ~/bin/{}", if has_codex { "codex" } else { "other" }));
        let path = home.path.join("bin").display().to_string();
        let home = home.with("PATH", &path);
        let session = Transcript::new(&home);
        session.edited("src/app.py").edited("README.md").edited("src/b.py").edited("src/app.py");
        if has_used_it {
            session.call("Skill", &json!({"skill": "codex:review"}), "", &json!({}));
        }
        assert!(session.send("codex-nudge", stop("That is all.")).is_silent());
        session.send("codex-nudge", prompt("Next.")).advice()
    };
    assert!(advice(true, false, "3").unwrap().contains("src/app.py, src/b.py changed"));
    assert_eq!(
        [advice(false, false, "3"), advice(true, true, "3"), advice(true, false, "4")],
        [None, None, None]
    );
}
