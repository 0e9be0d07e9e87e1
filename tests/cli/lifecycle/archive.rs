use serde_json::json;

use super::yard::{Yard, sweep, text};
use crate::mesh::stand_in::uuid;
use crate::transcript::prompt;

#[test]
fn archiving_keeps_the_mail_and_nothing_but_unarchive_revives() {
    let yard = Yard::new();
    let (child, primary) = (yard.child(1), yard.primary());
    primary.ok(&format!("send --to {} --message read", child.id));
    child.ok("inbox ack");
    primary.ok(&format!("archive-request {} --reason merged", child.id));
    let _running = child.claude(&child.session);
    let answer = primary.ok("archive 00000001");
    assert_eq!((&answer["id"], &answer["appArchive"]), (&json!(child.id), &json!({"attempted": false})));
    assert!(text(&answer["warnings"][0]).contains("still running") && answer["unread"] == 1);

    child.ok("heartbeat");
    assert_eq!(child.refused("register"), "workspace-archived");
    child.in_app(&child.id).check("hook", prompt("relaunched"));
    yard.pass(60);
    assert_eq!(yard.sweep()["appSync"]["openButMarkedArchived"], json!([child.id]));
    assert!(primary.run("roster").stdout.contains("1 archived with 1 unread"));

    primary.ok(&format!("unarchive {}", child.id));
    assert_eq!(yard.entry(&child.id)["source"], "store");
    assert!(child.unread().len() == 1 && child.unread()[0].starts_with("[[ANTIHALL_ARCHIVE_REQUEST]]"));
    assert!(yard.app.calls("workspace").is_empty());
}

#[test]
fn hivecontrol_gets_only_a_childs_whole_id() {
    let yard = Yard::new();
    let (first, second, primary) = (yard.child(1), yard.child(2), yard.primary());
    let ambiguous = primary.run("archive 0000000 --app").json();
    assert_eq!(ambiguous["candidates"], json!([first.id, second.id]));
    for (name, reason) in
        [("''", "invalid-id"), (&primary.id(), "primary-checkout"), (&uuid(0), "primary-checkout")]
    {
        assert_eq!(primary.refused(&format!("archive {name} --app")), reason);
    }
    yard.swarm.child("unknown-to-the-app");
    yard.app.sql("UPDATE builders SET builderType = NULL WHERE id = ?", [&second.id]);
    for id in ["unknown-to-the-app", &second.id] {
        assert_eq!(primary.refused(&format!("archive {id} --app")), "app-archive-unverified");
    }
    assert!(yard.calls("archive").is_empty());

    let alias = text(&yard.entry(&first.id)["meshId"]);
    assert_eq!(first.in_app(&first.id).ok(&format!("archive {alias} --app"))["appArchive"]["verified"], true);
    let call = &yard.app.calls("archive")[0];
    assert_eq!((&call["argv"][2], &call["cwd"]), (&json!(first.id), &json!(primary.dir)));
    assert!(call["env"]["DEVSWARM_BUILDER_ID"].is_null());
}

#[test]
fn only_the_database_verifies_and_only_one_error_is_retried() {
    let yard = Yard::new();
    let line = format!("archive {} --app", yard.child(1).id);
    yard.app.spoil("archive", &["nothing", "fail", "unconfirmed", "unconfirmed", "unconfirmed"]);
    for (calls, ok) in [(1, true), (2, false), (4, false)] {
        let run = yard.primary().run(&line);
        let answer = run.json();
        assert_eq!(
            (run.code, &answer["partial"], &answer["appArchive"]["ok"]),
            (2, &json!(true), &json!(ok))
        );
        assert_eq!(
            answer["appArchive"]["manualCommand"],
            format!("hivecontrol workspace archive {}", uuid(1))
        );
        assert_eq!(yard.calls("archive").len(), calls);
    }
    assert_eq!(yard.primary().ok(&line)["appArchive"]["verified"], true);
}

#[test]
fn another_projects_workspace_must_be_named_twice() {
    let yard = Yard::new();
    let id = yard.child(1).id;
    yard.primary().sh("git init -q ~/elsewhere");
    let elsewhere = yard.swarm.at("../elsewhere");
    assert_eq!(elsewhere.refused(&format!("archive {id}")), "project-context-mismatch");
    assert_eq!(
        elsewhere.refused(&format!("archive {id} --force-cross-project other")),
        "project-context-mismatch"
    );
    elsewhere.ok(&format!("archive {id} --force-cross-project {id}"));
    assert_eq!(yard.entry(&id)["state"], "archived");
}

#[test]
fn a_muted_workspace_is_not_nagged_about() {
    let yard = Yard::new();
    let (child, primary) = (yard.child(1), yard.primary().in_app(&uuid(0)));
    primary.ok(&format!("gate {} --set done,merged,tests_passed", child.id));
    for (verb, is_nagged) in [("archive-ignore", false), ("archive-unignore", true)] {
        primary.ok(&format!("{verb} {}", child.id));
        assert_eq!(
            primary
                .check("devswarm-parent-inbox", prompt("go"))
                .advice()
                .unwrap()
                .contains("ready to archive"),
            is_nagged
        );
    }
}

#[test]
fn absence_from_the_list_only_silences_and_closed_is_not_archived() {
    let yard = Yard::of("2.5.7");
    let [closed, absent, archived] = [1, 2, 3].map(|n| yard.child(n));
    for child in [&closed, &absent] {
        yard.primary().ok(&format!("send --to {} --message hello", child.id));
        child.ran(60, "ls");
    }
    yard.app.sql("UPDATE builders SET isActive = 0 WHERE id = ?", [&closed.id]);
    yard.pass(60);
    assert_eq!(yard.sweep()["appSync"]["archived"], json!([]));

    yard.app.sql("DELETE FROM builders WHERE id = ?", [&absent.id]);
    yard.app.archive(&archived.id);
    let blind = yard.primary().with("ANTIHALL_DEVSWARM_APP_DB", "off");
    sweep(&blind.with("ANTIHALL_DEVSWARM_RECONCILE_SWEEP", "auto"));
    let states = |terminal: &crate::mesh::swarm::Terminal| {
        sweep(terminal);
        crate::mesh::swarm::column(&blind.ok("roster --json")["workspaces"], "state")[1..].to_vec()
    };
    assert_eq!(
        states(&blind.with("ANTIHALL_DEVSWARM_ARCHIVED_GRACE_MS", "9000000")),
        ["escalated", "escalated", "archived"]
    );
    assert_eq!(states(&blind.with("ANTIHALL_DEVSWARM_ARCHIVED_CACHE_MAX_AGE_MS", "0"))[1], "escalated");
    assert_eq!(states(&blind), ["escalated", "not-draining", "archived"]);

    // A list that has shrunk to a third is not believed.
    yard.app.sql("DELETE FROM builders WHERE builderType != 'primary'", []);
    yard.pass(16);
    sweep(&blind.with("ANTIHALL_DEVSWARM_RECONCILE_SWEEP", "auto"));
    assert_eq!(states(&blind)[..2], ["escalated", "escalated"]);

    let relist = || {
        yard.pass(16);
        let lenient = blind.with("ANTIHALL_DEVSWARM_ACTIVE_FLOOR_PCT", "30");
        sweep(&lenient.with("ANTIHALL_DEVSWARM_RECONCILE_SWEEP", "auto"));
    };
    for child in [&closed, &absent] {
        yard.app.add_builder(&child.id, &child.id, &child.dir);
    }
    relist();
    yard.app.sql("DELETE FROM builders WHERE builderType != 'primary'", []);
    relist();
    assert_eq!(states(&blind)[..2], ["not-draining", "not-draining"]);
}
