//! Writing a handover, the snapshot, and resuming from either.

use serde_json::json;

use super::start;
use crate::home::{Home, SESSION};
use crate::transcript::{Transcript, stop};

fn skeleton(home: &Home) -> String {
    home.run(&["handover", "new", "--session", SESSION, "--json"]).ok().json()["path"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// Fills in a skeleton as an agent would, and returns its path.
pub fn write_handover(home: &Home) -> String {
    let path = skeleton(home);
    let fill = |line: &str| match line {
        _ if line.starts_with("<fill in: each rule") => "- Never touch vendor/.\n".to_owned(),
        _ if line.starts_with("<fill in: where") => "Login is half done.\n".to_owned(),
        _ if line.starts_with("<fill in:") => "none\n".to_owned(),
        _ => format!("{line}\n"),
    };
    home.write(&path, home.read(&path).lines().map(fill).collect::<String>());
    path
}

fn resume(home: &Home, session: &str, source: &str) -> String {
    let mut event = start(source);
    event["session_id"] = session.into();
    home.check("handover-resume", event).advice().unwrap_or_default()
}

#[test]
fn the_skeleton_holds_the_facts_and_check_names_what_is_left() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.task(1, "Fix a|b").ran("pytest", 0, "41 passed in 1.0s").send("hook", stop("Paused.")).ok();
    home.write("src/app.py", "changed");

    // With no id given, it finds the project's latest session.
    let path = home.run(&["handover", "new"]).ok().stdout.lines().next().unwrap().to_owned();
    let text = home.read(&path);
    assert!(
        text.starts_with("# Handover — session-1 · seq 1 · ") && text.contains("- `pytest`: 41 passed at "),
        "{text}"
    );
    let state = home.read(path.replace("HANDOVER", "state"));
    assert!(state.contains("| 1 | Fix a\\|b | pending | P1 |") && state.contains(" M src/app.py"), "{state}");
    assert_eq!(home.sh("git status --porcelain"), " M src/app.py");
    let unfinished = home.run(&["handover", "check"]);
    assert!(
        unfinished.code == 1 && unfinished.stdout.contains("`## Next action` still has a gap"),
        "{unfinished:?}"
    );
    assert_eq!(resume(&home, "next", "startup"), "");

    assert_eq!(write_handover(&home), path);
    let clean = home.read(&path);
    home.write(&path, clean.replace('\n', "\r"));
    home.run(&["handover", "check", "--subsystems", "auth"]).ok();
    home.write(&path, clean);
    home.write(
        &path,
        format!(
            "\u{feff}{}",
            home.read(&path).replace('\n', "\r\n").replace("## Open items", "## Open Items")
        ),
    );
    for _ in 0..2 {
        home.run(&["handover", "check", "--subsystems", "auth"]).ok();
    }
    let index = home.read(".anti-hall/handovers/INDEX.md");
    assert!(
        index.lines().count() == 1
            && index.contains("· session-1 · seq 1 · Login is half done. · [auth] · [main]("),
        "{index}"
    );

    let second = skeleton(&home);
    assert!(
        second.ends_with("HANDOVER-2.md")
            && home.read(second).contains("- Never touch vendor/. (carried from ")
    );
}

#[test]
fn a_session_is_pointed_at_the_handover_and_inherits_its_runs() {
    let home = Home::new();
    Transcript::new(&home).ran("pytest", 0, "41 passed in 1.0s").send("hook", stop("Paused.")).ok();
    let path = write_handover(&home);
    home.run(&["handover", "check"]).ok();

    let own = resume(&home, SESSION, "compact");
    assert!(
        own.contains(&path)
            && own.contains("Login is half done.")
            && own.contains("0 dirty files, 0 commits since"),
        "{own}"
    );
    assert!(!own.contains("vendor"));
    assert!(resume(&home, "busy", "compact").contains("no handover"));
    assert!(resume(&home, "cleared", "clear").contains("run its checklist"));
    assert!(resume(&home, "new", "startup").contains("only if the user wants"));

    let claim = |session: &str| {
        let mut event = stop("All tests pass.");
        event["session_id"] = session.into();
        home.check("claim-guard", event)
    };
    assert!(claim("cleared").notice().unwrap().contains("41 passed"));
    assert!(claim("new").block().is_some());
    home.hook(json!({"hook_event_name": "PostToolUse", "session_id": "new", "tool_name": "Read", "tool_input": {"file_path": path}})).ok();
    assert!(claim("new").notice().unwrap().contains("41 passed"));

    super::age(&home, &path, 8 * 24);
    assert_eq!(resume(&home, "late", "startup"), "");
}

#[test]
fn a_resumed_handover_must_be_verified_once_work_begins() {
    for is_verified in [false, true] {
        let home = Home::new().with("ANTIHALL_TASKLIST_WORK_THRESHOLD", "1");
        let path = write_handover(&home);
        resume(&home, SESSION, "compact");
        if is_verified {
            home.write(
                &path,
                format!("{}resume-verified: {} -- fine\n", home.read(&path), chrono::Utc::now().to_rfc3339()),
            );
        }
        let reason = Transcript::new(&home)
            .edited("src/app.py")
            .send("tasklist-guard", stop("Done."))
            .block()
            .unwrap();
        assert_eq!(reason.contains("never verified"), !is_verified, "{reason}");
    }
}

#[test]
fn the_snapshot_keeps_the_users_words_but_not_their_secrets() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let words = "Keep  this\n```\n## exactly </b> ünïcode";
    (0..9).fold(&session, |it, n| it.prompt(&format!("Message {n}"))).notified("a1", "completed");
    session.prompt(&format!("{words} ghp_{}", "a1".repeat(18))).task(1, "Fix it");
    let event = json!({"hook_event_name": "PreCompact", "trigger": "manual", "custom_instructions": "Focus on login."});
    for _ in 0..2 {
        assert!(session.send("hook", event.clone()).is_silent());
    }

    let text = home.sh("cat .anti-hall/handovers/*/session-1/PRECOMPACT-2.md");
    for kept in [words, "Message 0", "Focus on login.", "| 1 | Fix it |", "branch main", "trigger: manual"] {
        assert!(text.contains(kept), "{kept} is not in {text}");
    }
    assert!(["ghp_", "Please fix it.", "task-notification"].iter().all(|it| !text.contains(it)), "{text}");
    assert!(resume(&home, SESSION, "compact").contains("PRECOMPACT-2.md, and no handover was written"));
}

#[test]
fn a_heading_is_known_whatever_its_case_and_spaces() {
    let home = Home::new();
    let path = write_handover(&home);
    home.write(&path, home.read(&path).replace("## Next action", "##\u{a0}NEXT \u{a0}Action"));
    home.run(&["handover", "check", "--session", SESSION]).ok();
}
