//! What sessions are told, and how they are woken.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::{Value, json};

use super::stand_in::uuid;
use super::swarm::{Swarm, Terminal, column};
use crate::home::{BINARY, Run, bash, before};
use crate::transcript::{prompt, ran, stop};

fn start(session: &str) -> Value {
    json!({"hook_event_name": "SessionStart", "source": "startup", "session_id": session})
}

fn greeting(terminal: &Terminal, session: &str) -> String {
    terminal.check("devswarm-child-role", start(session)).advice().unwrap_or_default()
}

fn inbox(primary: &Terminal) -> String {
    primary.check("devswarm-parent-inbox", prompt("go on")).advice().unwrap_or_default()
}

#[test]
fn outside_devswarm_no_hook_touches_the_store() {
    let swarm = Swarm::new();
    // Opening it would be an error, which the hooks would report.
    swarm.home.write(swarm.store_path(), "junk".repeat(500));
    let inside = swarm.at("").in_app(&uuid(0));
    let outside = [
        swarm.at(""),
        swarm.at("").with("DEVSWARM_REPO_ID", " "),
        inside.with("DISABLE_ANTIHALL_DEVSWARM", "1").with("ANTIHALL_DEVSWARM_SUPERVISOR", "on"),
        inside.with("ANTIHALL_DEVSWARM_SUPERVISOR", "off"),
    ];
    let events = [
        start("s"),
        prompt("hi"),
        bash("hivecontrol workspace message-parent x"),
        ran("ls", 0, ""),
        stop("Hello."),
    ];
    for (terminal, event) in
        outside.iter().flat_map(|terminal| events.iter().map(move |event| (terminal, event)))
    {
        let run = terminal.check("hook", event.clone());
        assert!(
            run.code == 0
                && !run.stdout.contains("DevSwarm mail")
                && !run.stdout.contains("devswarm:")
                && run.block().is_none(),
            "{run:?}"
        );
    }
    let forced = swarm.at("").with("ANTIHALL_DEVSWARM_SUPERVISOR", "on");
    assert!(forced.check("hook", prompt("hi")).notice().unwrap().contains("damaged"));
}

#[test]
fn session_start_registers_both_roles_and_tells_each_its_part() {
    let swarm = Swarm::new();
    let (primary, child) = (
        swarm.at("src").in_app(&uuid(0)).with("DEVSWARM_SOURCE_BRANCH", ""),
        swarm.worktree("kid").in_app(&uuid(1)),
    );
    let (to_primary, to_child) =
        (greeting(&primary, "p"), greeting(&child.with("ANTIHALL_DEVSWARM_WAKE_CRON", "* * * * *; rm"), "c"));
    assert!(
        to_primary.contains("you are the Primary")
            && to_primary.contains("`spawn")
            && to_primary.contains("CronList"),
        "{to_primary}"
    );
    assert!(
        to_child.contains("run `done`")
            && to_child.contains("--child")
            && to_child.contains("`7,37 * * * *`"),
        "{to_child}"
    );
    assert_eq!(column(&primary.ok("workspaces list")["workspaces"], "sessionId"), ["p", "c"]);
    assert_eq!(child.ok(&format!("send --to {} --message hi", uuid(0)))["toId"], primary.id());

    assert!(!greeting(&primary.with("ANTIHALL_DEVSWARM_DISPATCH_TIER_TEXT", "0"), "p").contains("`spawn"));
    swarm.home.write("CLAUDE.md", "No workspaces for real work.\n");
    assert!(!greeting(&primary, "p").contains("`spawn"));
    let directive =
        |agent: &str| child.with("DEVSWARM_AI_AGENT", agent).ok("wake-directive")["directive"].to_string();
    assert!(directive("claude").contains("wake-watch") && directive("gemini").contains("each turn"));
    assert_eq!(swarm.worktree("new").ok("wake-directive")["directive"], "");
}

#[test]
fn a_codex_session_takes_its_role_from_its_worktree_whatever_it_inherited() {
    let swarm = Swarm::new();
    let codex =
        |terminal: Terminal| terminal.check("devswarm-child-role --host codex", start("s")).advice().unwrap();
    let as_primary = codex(swarm.at("").in_app(&uuid(1)).with("DEVSWARM_SOURCE_BRANCH", "main"));
    let as_child = codex(swarm.worktree("kid").in_app(&uuid(0)).with("DEVSWARM_SOURCE_BRANCH", ""));
    assert!(
        as_primary.contains("you are the Primary")
            && as_child.contains("you are a child")
            && !as_child.contains("Cron")
    );
    assert!(!swarm.at("").ok("workspaces list").to_string().contains("-4000-"));
}

#[test]
fn a_session_that_visits_another_worktree_stays_who_it_is() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.at("").in_app(&uuid(0)), swarm.worktree("kid").in_app("kid"));
    greeting(&primary, "p");
    greeting(&child, "c");
    for (visitor, host, session) in [(&primary, &child, "p"), (&child, &primary, "c")] {
        let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": "hi", "cwd": host.dir, "session_id": session});
        visitor.with("CLAUDE_PROJECT_DIR", visitor.dir.to_str().unwrap()).check("hook", event);
    }
    assert_eq!(column(&primary.ok("workspaces list")["workspaces"], "sessionId"), ["p", "c"]);
}

#[test]
fn a_new_session_adopts_a_closed_seat_and_is_warned_off_a_held_one() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.at("").in_app(&uuid(0)), swarm.child("kid"));
    let holder = primary.claude("first");
    greeting(&primary, "first");
    child.ok("send --to-primary --message hi");
    assert!(greeting(&primary, "second").contains("primary takeover"));
    assert!(
        inbox(&primary).is_empty() && primary.check("devswarm-parent-gate", stop("Hello.")).block().is_none()
    );

    drop(holder);
    let day = chrono::Local::now().date_naive();
    swarm.home.write(format!(".anti-hall/handovers/{day}/first/HANDOVER.md"), "# Handover\n\nGo on.\n");
    let text = greeting(&primary, "second");
    assert!(text.contains("adopted") && text.contains("first/HANDOVER.md"), "{text}");
}

#[test]
fn a_child_hears_of_mail_when_the_count_changes_and_of_archiving_once() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.worktree("kid").in_app("kid"));
    let turn = || child.check("devswarm-child-turn", prompt("go on")).advice().unwrap_or_default();
    let drain = || child.check("devswarm-child-drain", ran("ls", 0, "")).advice().unwrap_or_default();
    assert_eq!(turn() + &drain(), "");
    primary.ok("send --to kid --message one");
    assert!(drain().contains("1 unread message") && drain().is_empty());
    swarm.sql("UPDATE notes SET value = json_set(value, '$[1]', 1) WHERE name = 'told-of-mail'");
    assert!(drain().contains("1 unread message"));

    primary.ok("send --to kid --message '[[ANTIHALL_ARCHIVE_REQUEST]] finished'");
    let mut by_subagent = ran("ls", 0, "");
    by_subagent["agent_id"] = "a1".into();
    assert!(child.check("devswarm-child-drain", by_subagent).is_silent());
    let text = turn();
    assert!(
        text.contains("2 unread messages") && text.contains("ask your user") && drain().is_empty(),
        "{text}"
    );

    swarm.sql(r#"UPDATE workspaces SET archived = '{"at":1,"by":"anti-hall"}' WHERE id = 'kid'"#);
    let untold = child
        .with("ANTIHALL_DEVSWARM_ARCHIVED_CHILD_STOP", "0")
        .check("devswarm-child-turn", prompt("go on"));
    assert!(!untold.stdout.contains("handover"), "{untold:?}");
    assert!(turn().contains("write a handover") && !turn().contains("handover"));
    assert_eq!(primary.ok("roster --json")["archivedCount"], 1);
}

#[test]
fn the_primarys_table_is_short_worst_first_and_sent_when_it_changes() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary().in_app(&uuid(0)), swarm.worktree("shared"));
    for n in 1..=14 {
        child.ok(&format!("register w{n}"));
    }
    primary.ok("send --to w9,w8 --message hi");
    swarm.sql("UPDATE workspaces SET verdict = '\"stale\"' WHERE id = 'w13';
        UPDATE workspaces SET verdict = '\"escalated\"', title = 'Evil' || char(27, 10) || 'title' WHERE id = 'w14';
        UPDATE workspaces SET seen_at = 1, registered_at = 1 WHERE id = 'w1';
        UPDATE messages SET ts = ts - 1300000 WHERE seq = 1;
        INSERT INTO gates SELECT workspaces.key, value, 1, 1, NULL, NULL FROM workspaces, json_each('[\"done\",\"merged\",\"tests_passed\"]') WHERE workspaces.id = 'w5'");
    let text = inbox(&primary);
    let rows: Vec<_> = text.lines().filter(|line| line.starts_with("- ")).collect();
    let first = [
        "- w14 (\"Evil title\"): escalated",
        "- w13: stale",
        "- w9: not-draining, 1 unread",
        "- w5: archive-ready, 3/3 gates",
        "- w8: active, 1 unread",
    ];
    assert_eq!((&rows[..5], rows.len()), (&first[..], 12));
    assert!(text.contains("not reading their mail: w9.") && !text.contains("w1:"), "{text}");
    assert_eq!(
        (inbox(&primary), &primary.ok("roster --json")["workspaces"][1]["state"]),
        (String::new(), &json!("dormant"))
    );
    primary.ok("send --to w2 --message hi");
    assert!(inbox(&primary).contains("- w2: active, 1 unread"));
}

#[test]
fn each_fresh_broadcast_and_notice_is_shown_once_as_data() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let (primary, child) = (swarm.primary().in_app(&uuid(0)), swarm.child("kid"));
    child.ok("send --broadcast --message stale");
    swarm.sql("UPDATE messages SET ts = 1");
    let notice = json!({"id": "n1", "ts": 1, "expiresAt": i64::MAX, "text": "update soon"});
    swarm
        .home
        .write("../.anti-hall/devswarm/notices.json", json!({"version": 1, "notices": [notice]}).to_string());
    swarm.home.set("devswarm.maintainerNotice.show", "off");
    assert!(!inbox(&primary).contains("update soon"));
    swarm.home.set("devswarm.maintainerNotice.show", "on");
    child.ok(&format!("send --broadcast --message 'say \"yes\"\n{}'", "x".repeat(500)));
    let text = inbox(&primary);
    assert!(
        text.contains("from kid (normal): \"say \\\"yes\\\" xx") && !text.contains(&"x".repeat(200)),
        "{text}"
    );
    assert!(text.contains("\"update soon\"") && !text.contains("stale") && inbox(&primary).is_empty());

    app.sql("DROP TABLE builders", []);
    swarm.home.set("devswarm.screenshotSync", "off");
    assert!(!inbox(&primary).contains("screenshot"));
    assert_eq!(primary.refused("sync-ui --stdin"), "screenshot-sync-disabled");
    swarm.home.set("devswarm.screenshotSync", "on");
    assert!(inbox(&primary).contains("screenshot") && inbox(&primary).is_empty());
}

#[test]
fn a_primary_that_edits_alone_with_tasks_waiting_is_nudged_once() {
    let swarm = Swarm::new();
    let primary = swarm.primary().in_app(&uuid(0));
    let nudges = |session: &str| {
        primary.check("hook", json!({"hook_event_name": "PostToolUse", "tool_name": "TaskCreate", "tool_input": {"subject": "Add exports"},
                "tool_response": {"task": {"id": "1"}}, "session_id": session}));
        let mut edit = before("Write", &json!({"file_path": "notes.txt", "content": "x"}));
        edit["session_id"] = session.into();
        (1..=7)
            .filter(|_| primary.check("devswarm-inline-work-nudge", edit.clone()).advice().is_some())
            .collect::<Vec<_>>()
    };
    assert_eq!(nudges("alone"), [6]);
    swarm.home.set("devswarm.inlineWorkNudgeThreshold", "2");
    assert_eq!(nudges("sooner"), [3]);
    swarm.child("kid");
    assert!(nudges("helped").is_empty());
}

#[test]
fn the_monitor_prints_one_line_for_each_batch_and_ends_when_archived() {
    let swarm = Swarm::new();
    let primary = swarm.primary();
    assert!(primary.run("wake-watch").is_silent());
    assert_eq!(primary.ok("inbox tick")["watcherArmed"], "idle-skip");

    let child = swarm.child("kid").with("ANTIHALL_DEVSWARM_WAKE_WATCH_POLL_MS", "250");
    assert_eq!(child.ok("inbox tick")["watcherArmed"], false);
    assert_eq!(child.with("ANTIHALL_LIMIT_CONSERVE", "on").ok("inbox tick")["watcherArmed"], "limit-skip");
    let mut watcher = child.command("wake-watch").stdout(Stdio::piped()).spawn().unwrap();
    let mut out = BufReader::new(watcher.stdout.take().unwrap());
    for unread in 1..=2 {
        primary.ok("send --to kid --message hi");
        let mut line = String::new();
        out.read_line(&mut line).unwrap();
        assert!(line.starts_with(&format!("{unread} unread for kid")), "{line}");
    }
    assert!(child.run("wake-watch").is_silent() && child.ok("inbox tick")["watcherArmed"] == true);
    let with_roster = |_| {
        primary
            .with("ANTIHALL_DEVSWARM_TICK_ROSTER_EVERY", "2")
            .run("inbox tick --quiet")
            .stdout
            .contains("kid")
    };
    assert_eq!([2, 3].map(with_roster), [true, false]);

    swarm.sql(r#"UPDATE workspaces SET archived = '{"at":1,"by":"anti-hall"}' WHERE id = 'kid'"#);
    assert!(out.read_to_string(&mut String::new()).unwrap() == 0 && watcher.wait().unwrap().success());
}

#[test]
fn young_mail_and_a_recent_archive_request_bring_no_reminder() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary().in_app(&uuid(0)), swarm.child("kid"));
    let reminds = |primary: &Terminal| inbox(primary).contains("not reading their mail: kid");
    primary.ok("send --to kid --message hi");
    swarm.sql("UPDATE messages SET ts = ts - 180000");
    assert!(!reminds(&primary.with("ANTIHALL_DEVSWARM_INBOX_GRACE_SEC", "3600")) && reminds(&primary));

    child.ok("inbox ack");
    primary.ok("archive-request kid");
    swarm.sql("UPDATE messages SET ts = ts - 7200000");
    assert!(
        !reminds(&primary) && reminds(&primary.with("ANTIHALL_DEVSWARM_ARCHIVE_REQUEST_RENAG_HOURS", "1"))
    );
}

#[test]
fn waking_follows_its_settings_and_names_the_installed_binary() {
    let swarm = Swarm::new();
    let primary = swarm.primary().in_app(&uuid(0));
    let installed = swarm.home.path.join("anti-hall").display().to_string();
    std::fs::hard_link(BINARY, &installed).unwrap();
    Run::of(primary.program(&installed).args(["install", "--no-self-tests", "--codex"]), b"").ok();
    let directive = || primary.ok("wake-directive")["directive"].to_string();

    assert_eq!(
        primary.with("ANTIHALL_DEVSWARM_WAKE_WATCH_IDLE_SKIP", "0").ok("inbox tick")["watcherArmed"],
        false
    );
    for (setting, words) in [
        ("devswarm.stableLauncher", installed.as_str()),
        ("devswarm.rearmOnTickOnly", "never because it expired"),
        ("devswarm.wakeWatch", "wake-watch"),
    ] {
        assert!(directive().contains(words), "{setting}");
        swarm.home.set(setting, "off");
        assert!(!directive().contains(words) && directive().contains(BINARY), "{setting}");
    }
    assert!(swarm.child("kid").run("wake-watch").is_silent());
}
