use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::yard::{Child, DAY_MINUTES, Started, Yard, install_script, sweep, text, until};
use crate::mesh::swarm::{Swarm, Terminal, column};

/// A child with unread mail, whose transcript is 20 minutes old.
fn neglectful(yard: &Yard, n: usize) -> Child<'_> {
    let child = yard.child(n);
    yard.primary().ok(&format!("send --to {} --message hello", child.id));
    child.ran(20, "ls");
    child
}

fn verdicts(yard: &Yard) -> String {
    column(&yard.sweep()["verdicts"], "verdict").join(" ")
}

#[test]
fn a_child_is_stale_only_when_everything_is_known_to_be_old() {
    let yard = Yard::new();
    let [stale, read, writing, committing, untranscribed, beating] =
        [1, 2, 3, 4, 5, 6].map(|n| neglectful(&yard, n));
    read.ok("inbox ack");
    writing.ran(14, "ls");
    committing.sh("GIT_COMMITTER_DATE= git commit -q --allow-empty -m Now");
    fs::remove_file(&untranscribed.transcript).unwrap();
    assert_eq!(verdicts(&yard), "", "they are all new");
    yard.pass(20);
    beating.ok("heartbeat");
    assert_eq!(column(&yard.sweep()["verdicts"], "id"), [&*stale.id]);
}

#[test]
fn an_escalation_reaches_the_primary_and_a_later_episode_has_all_its_pokes() {
    let yard = Yard::new();
    let (child, home) = (neglectful(&yard, 1), &yard.swarm.home);
    let poke = install_script(home, "poke", "#!/bin/sh\necho \"$1 $ANTIHALL_CALLER\" >> ~/pokes\n");
    child.ok(&format!("register {} --nudge '{}' --nudge '$(no shell)'", child.id, poke.display()));
    yard.swarm.sql(&format!("UPDATE workspaces SET escalate = json_array('{}', 'escalate')", poke.display()));
    yard.swarm.sql("DELETE FROM aliases; UPDATE workspaces SET registered_at = NULL WHERE is_primary");
    home.set("devswarm.nudgeCooldownSec", "300");
    home.set("devswarm.cooldownSec", "3600");
    let after = |minutes| {
        yard.pass(minutes);
        verdicts(&yard)
    };
    assert_eq!([3, 1, 3, 2, 4, 4].map(after), ["nudged", "", "stale", "nudged", "escalated", ""]);
    assert_eq!(yard.primary().unread().len(), 1);

    child.ok("heartbeat");
    assert_eq!([1, 15, 6, 4, 40].map(after), ["", "nudged", "nudged", "stale", "escalated"]);
    assert_eq!(yard.primary().unread().len(), 2);
    until(|| home.sh("cat ~/pokes").lines().count() == 6);
    assert_eq!(home.sh("sort -u ~/pokes"), "$(no shell) supervisor\nescalate supervisor");
}

#[test]
fn each_rung_of_the_ladder_follows_its_setting() {
    let yard = Yard::new();
    let child = neglectful(&yard, 1);
    child.ok(&format!("register {} --nudge true", child.id));
    let verdicts_with = |name: &str, value: &str| {
        column(&sweep(&yard.primary().with(name, value))["verdicts"], "verdict").join(" ")
    };
    yard.pass(4);
    assert_eq!(verdicts_with("ANTIHALL_DEVSWARM_POST_SPAWN_GRACE_SEC", "1800"), "");
    assert_eq!(verdicts_with("ANTIHALL_DEVSWARM_IDLE_SEC", "3600"), "");
    assert_eq!(verdicts(&yard), "nudged");
    yard.pass(4);
    assert_eq!(verdicts_with("ANTIHALL_DEVSWARM_NUDGE_WINDOW_SEC", "1800"), "");
    assert_eq!(verdicts(&yard), "nudged");
    yard.pass(4);
    assert_eq!(verdicts_with("ANTIHALL_DEVSWARM_NUDGE_MAX_ATTEMPTS", "3"), "nudged");
}

#[test]
fn a_quiet_child_without_a_session_is_dormant_after_a_while() {
    let yard = Yard::new();
    yard.child(1).ran(40, "ls");
    yard.pass(40);
    let state = |terminal: Terminal| text(&terminal.ok("roster --json")["workspaces"][1]["state"]);
    assert_eq!(state(yard.primary()), "dormant");
    assert_eq!(state(yard.primary().with("ANTIHALL_DEVSWARM_DORMANT_MS", "7200000")), "active");
}

#[test]
fn urgent_mail_is_reported_at_once_and_activity_ends_the_episode() {
    let yard = Yard::new();
    let (child, primary) = (neglectful(&yard, 1), yard.primary());
    child.ok(&format!("register {} --nudge no-such-program", child.id));
    primary.ok(&format!("send --to {} --urgency high --message stop", child.id));
    yard.pass(3);
    assert_eq!([verdicts(&yard), verdicts(&yard)], ["nudged", ""]);
    assert!(primary.unread().len() == 1 && primary.unread()[0].contains("urgent mail"));
    child.ran(0, "ls");
    assert_eq!(verdicts(&yard), "alive");
    let nudge = || text(&primary.ok(&format!("nudge {}", child.id))["verdict"]);
    assert_eq!([nudge(), nudge(), nudge(), nudge()], ["nudged", "nudged", "escalated", "escalated"]);
    assert_eq!(primary.unread().iter().filter(|body| body.contains("is stuck")).count(), 1);
}

#[test]
fn no_sweep_runs_when_it_is_off_or_another_is_running() {
    let swarm = Swarm::new();
    let shell = swarm.at("");
    for (name, value) in [("DISABLE_ANTIHALL_DEVSWARM", "1"), ("ANTIHALL_DEVSWARM_SUPERVISOR", "off")] {
        assert_eq!(shell.with(name, value).ok("supervisor run")["skipped"], "disabled");
    }
    assert!(shell.run("supervisor run --quiet").is_silent());
    let lock = File::open(swarm.home.path.join(".anti-hall/devswarm/supervisor.lock")).unwrap();
    swarm.home.write("../.anti-hall/settings.json", "{");
    assert_eq!(shell.ok("supervisor run")["skipped"], "settings-invalid");
    swarm.home.write("../.anti-hall/settings.json", "{}");
    lock.lock().unwrap();
    assert_eq!(shell.ok("supervisor run")["skipped"], "already-running");
}

#[test]
fn sweeps_without_time_get_through_everything_by_turns() {
    let yard = Yard::new();
    let children = [1, 2, 3].map(|n| neglectful(&yard, n));
    yard.pass(3);
    let hurried = yard.primary().with("ANTIHALL_SUPERVISOR_SWEEP_BUDGET_MS", "1");
    let judged: Vec<_> = (0..4).flat_map(|_| column(&sweep(&hurried)["verdicts"], "id")).collect();
    assert_eq!(judged, children.map(|child| child.id));
}

#[test]
fn a_damaged_store_costs_no_other_project_its_sweep() {
    let yard = Yard::new();
    neglectful(&yard, 1);
    yard.pass(3);
    yard.swarm.home.write(yard.swarm.mesh_dir().join("a-000000.db"), "junk".repeat(500));
    let answer = yard.primary().run("supervisor run").json();
    assert_eq!(
        (&answer["reason"], &answer["projects"][1]["verdicts"][0]["verdict"]),
        (&json!("sweep-incomplete"), &json!("escalated"))
    );
}

#[test]
fn a_changed_terminal_of_a_stuck_child_is_only_logged() {
    let yard = Yard::new();
    let (first, _second) = (neglectful(&yard, 1), neglectful(&yard, 2));
    let sampler = yard
        .primary()
        .with("ANTIHALL_DEVSWARM_RECONCILE_SWEEP", "auto")
        .with("ANTIHALL_DEVSWARM_PAUSED_PROBE_MAX", "1");
    for (minutes, calls) in [(3, 1), (1, 1), (15, 2), (16, 3)] {
        yard.app.sql("UPDATE builders SET terminalId = ?", [minutes]);
        yard.pass(minutes);
        sweep(&sampler);
        assert_eq!(yard.calls("info").len(), calls);
    }
    let logged = column(&sampler.ok("logs")["entries"], "msg");
    assert_eq!(
        logged.iter().filter(|it| it.contains("terminalId")).collect::<Vec<_>>(),
        [&format!("{}: terminalId \"16\", startup null", first.id)]
    );

    yard.pass(6);
    sweep(&sampler);
    assert_eq!(yard.calls("info").len(), 3);
    sweep(&sampler.with("ANTIHALL_DEVSWARM_RECONCILE_SWEEP_SEC", "300"));
    assert_eq!(yard.calls("info").len(), 4);
    yard.pass(16);
    sweep(&sampler.with("ANTIHALL_DEVSWARM_STARTUP_SAMPLING", "0"));
    assert_eq!(yard.calls("info").len(), 4);
}

#[test]
fn housekeeping_expires_what_is_old_and_rotates_the_log() {
    let yard = Yard::new();
    let (child, home) = (neglectful(&yard, 1), &yard.swarm.home);
    child.ok("inbox read-primary");
    child.ok("plan set --steps '1. a 2. b'");
    child.ok("scope add --glob a --note b");
    // So that it never goes stale, which would add a warning to what can expire.
    fs::remove_file(&child.transcript).unwrap();
    assert!(
        child
            .in_app(&child.id)
            .check("devswarm-child-gate", crate::transcript::stop("Done."))
            .block()
            .is_some()
    );
    home.sh("cd ~/.anti-hall; mkdir devswarm/reaped; touch devswarm/reaped/new.ndjson; touch -t 202001010000 devswarm/reaped/old.ndjson; echo full > devswarm-supervisor.log");
    let off = yard
        .primary()
        .with("ANTIHALL_DEVSWARM_HOUSEKEEPING_SWEEP", "off")
        .with("ANTIHALL_DEVSWARM_SUPERVISOR_LOG_ROTATE_BYTES", "5");
    assert_eq!(sweep(&off)["expired"], 0);
    assert_eq!(home.read("../.anti-hall/devswarm-supervisor.log.1"), "full\n");
    let eager = yard.primary().with("ANTIHALL_DEVSWARM_HOUSEKEEPING_SWEEP_SEC", "300");
    for (days, kept_for) in [
        (0, "ANTIHALL_DEVSWARM_REAPED_RETENTION_DAYS"),
        (8, "ANTIHALL_DEVSWARM_SEND_RECEIPT_RETENTION_DAYS"),
        (7, "ANTIHALL_DEVSWARM_CHILD_GATE_RETENTION_DAYS"),
        (16, "ANTIHALL_DEVSWARM_SUMMARY_RETENTION_DAYS"),
    ] {
        yard.pass(days * DAY_MINUTES);
        assert_eq!(sweep(&yard.primary().with(kept_for, "36500"))["expired"], 0, "{kept_for}");
        yard.pass(6);
        assert_eq!(yard.sweep()["expired"], 0, "the next round is not due");
        assert_eq!(sweep(&eager)["expired"], 1, "{kept_for}");
    }
    home.sh("cd ~/.anti-hall/devswarm; mkdir recovered handovers; touch recovered/new.log handovers/new.md
        touch -t 202001010000 recovered/old.log handovers/old.md");
    yard.pass(6);
    assert_eq!(sweep(&eager)["expired"], 2);
    assert_eq!(child.unread(), ["hello"]);
}

#[test]
fn a_watched_roster_is_drawn_again_when_it_changes() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("worker"));
    let mut watch = Started(primary.command("roster --watch").stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(watch.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "2 live, 0 archived"));
    child.ok("heartbeat --summary 'half \x1b[2Jway'");
    assert!(lines.any(|line| line.contains("worker") && line.ends_with("half [2Jway")));
    drop(lines);
    child.ok("heartbeat --summary unseen");
    until(|| !watch.is_running());
}

#[test]
fn a_new_series_of_devswarm_is_told_once() {
    for (version, is_told) in [("2.5.7", false), ("2.6.0", true)] {
        let (swarm, _app) = Swarm::with_app(version);
        let notice =
            || swarm.home.check("devswarm-version", json!({"hook_event_name": "SessionStart"})).notice();
        assert_eq!(notice(), None);
        until(|| swarm.home.path.join(".anti-hall/cache/devswarm-version.json").exists());
        assert_eq!((notice().is_some_and(|it| it.contains(version)), notice()), (is_told, None));
    }
}
