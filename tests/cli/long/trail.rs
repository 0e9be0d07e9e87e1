//! tasklist-guard, and the progress and history files.

use serde_json::json;

use super::{age, start};
use crate::home::{Home, SESSION};
use crate::transcript::{Transcript, stop};

fn file(book: &str) -> String {
    format!(".anti-hall/{book}/{}/{SESSION}.md", chrono::Utc::now().date_naive())
}

fn worked(home: &Home) -> Transcript<'_> {
    let session = Transcript::new(home);
    session.edited("src/app.py").ran("npm install left-pad", 0, "").ran("git commit -am x", 0, "");
    session
}

fn guard(session: &Transcript) -> Option<String> {
    session.send("tasklist-guard", stop("That is all.")).block()
}

#[test]
fn real_work_needs_a_progress_file_which_never_dirties_the_tree() {
    let home = Home::new();
    let session = worked(&home);
    let reason = guard(&session).unwrap();
    assert!(
        reason.contains(&file("progress"))
            && reason.contains(&file("history"))
            && reason.contains("<!-- session: session-1 |")
    );
    assert!(!reason.contains("task list"), "it has no task tool: {reason}");

    home.write(file("progress"), "Done.");
    assert_eq!(guard(&session), None);
    assert_eq!(guard(&session), None);
    assert_eq!(home.read(".anti-hall/progress/INDEX.md").lines().count(), 1);
    assert_eq!(home.sh("git status --porcelain"), "");

    age(&home, &file("progress"), 1);
    assert!(guard(&session).unwrap().contains("older than the last work"));
}

#[test]
fn where_the_work_has_no_times_the_progress_file_must_be_recent() {
    let home = Home::new();
    let session = worked(&home);
    let times = regex::Regex::new(r#","timestamp":"[^"]*""#).unwrap();
    home.write(&session.path, &*times.replace_all(&home.read(&session.path), ""));
    age(&home, &file("progress"), 1);
    home.set("guards.progressFreshMs", "7200000");
    assert_eq!(guard(&session), None);
    home.set("guards.progressFreshMs", "1800000");
    assert!(guard(&session).unwrap().contains("the progress file is older"));
}

#[test]
fn what_is_not_work() {
    let home = Home::new().with("ANTIHALL_TASKLIST_WORK_THRESHOLD", "1");
    let session = Transcript::new(&home);
    session.ran("ls > /dev/null 2>&1", 0, "").ran("echo 'rm x > y'", 0, "").ran("rm gone", 1, "").ran(
        "git stash list",
        0,
        "",
    );
    session
        .ran("mkdir -p .anti-hall/x && touch /tmp/claude-0/p/s/scratchpad/a", 0, "")
        .edited(".anti-hall/notes.md");
    assert_eq!(guard(&session), None);
    assert!(guard(session.ran("touch a", 0, "")).is_some());
}

#[test]
fn tasks_are_asked_for_where_there_is_a_tool() {
    let home = Home::new().with("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    let session = worked(&home);
    home.write(file("progress"), "Done.");
    assert!(guard(&session).unwrap().contains("no task list"));
    session.task(1, "A").task(2, "B").status(1, "in_progress").status(2, "in_progress");
    assert!(guard(&session).unwrap().contains("in progress with no agent running: #1"));
}

#[test]
fn it_is_quiet_in_plan_mode_while_agents_run_and_when_outdated() {
    let home = Home::new();
    let session = worked(&home);
    let mut planning = stop("That is all.");
    planning["permission_mode"] = "plan".into();
    assert!(session.send("tasklist-guard", planning).is_silent());
    assert_eq!(guard(session.launched("a1", "Work")), None);

    home.write("../.claude/skills/anti-hall/.claude-plugin/plugin.json", r#"{"version":"99.0.0"}"#);
    assert_eq!(guard(session.notified("a1", "completed")), None);
    home.set("guards.stopHookVersionDowngrade", "off");
    assert!(guard(&session).is_some());
}

#[test]
fn an_acknowledged_cause_stays_quiet() {
    let home = Home::new();
    let session = worked(&home);
    let reason = guard(&session).unwrap();
    let words: Vec<_> =
        reason.split_once("`anti-hall ").unwrap().1.trim_end_matches([')', '`']).split(' ').collect();
    assert_eq!(home.run(&["ack", "tasklist-guard", "123"]).code, 1);
    home.run(&words).ok();

    // Another cause comes between, so that only the acknowledgement can keep the first one quiet.
    age(&home, &file("progress"), 1);
    assert!(guard(&session).is_some());
    home.sh(&format!("rm {}", file("progress")));
    assert_eq!(guard(&session), None);
    home.set("guards.stopAck", "off");
    assert!(guard(&session).unwrap().contains("anti-hall skip"));
}

#[test]
fn tasks_are_logged_one_line_each() {
    let home = Home::new();
    for event in [
        json!({"task_id": "7", "task_subject": "Fix\nit", "teammate_name": "b"}),
        json!({"task_subject": "No id"}),
    ] {
        let mut event = event;
        event["hook_event_name"] = "TaskCompleted".into();
        assert!(home.hook(event).is_silent());
    }
    let history = home.read(file("history"));
    assert!(
        history.ends_with("Z · TaskCompleted · task_id=7 · teammate=b · Fix it\n")
            && history.lines().count() == 1,
        "{history}"
    );
    assert!(home.read(".anti-hall/history/INDEX.md").contains("· session-1 · [history]("));
}

#[test]
fn a_link_in_a_cloned_project_is_not_followed() {
    let home = Home::new();
    home.sh("mkdir .anti-hall ~/private && ln -s ~/private .anti-hall/history");
    let run = home.hook(json!({"hook_event_name": "TaskCreated", "task_id": "1"}));
    assert!(run.code == 1 && run.stderr.contains("link to somewhere else"), "{run:?}");
    assert_eq!(home.sh("ls ~/private"), "");
}

#[test]
fn old_progress_moves_into_history_and_recent_progress_stays() {
    let home = Home::new();
    for name in ["2020-01-01/old.md", "2020-01-01/touched.md", "legacy/kept.md"] {
        home.write(format!(".anti-hall/progress/{name}"), "one\r\ntwo\n");
    }
    for path in [".anti-hall/progress/2020-01-01/old.md", ".anti-hall/progress/legacy/kept.md"] {
        age(&home, path, 7);
    }
    home.check("progress-prune", start("startup")).ok();

    assert!(home.read(".anti-hall/history/2020-01-01/old.md").ends_with(")\n\n> one\n> two\n"));
    assert_eq!(home.sh("cd .anti-hall/progress && ls */*"), "2020-01-01/touched.md\nlegacy/kept.md");
}
