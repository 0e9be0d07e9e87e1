use serde_json::json;

use super::yard::{Child, Yard, sweep};
use crate::mesh::swarm::{Terminal, column};

fn blockers(primary: &Terminal, child: &Child) -> Vec<String> {
    let plan = primary.ok("auto-archive");
    column(
        &plan["candidates"].as_array().unwrap().iter().find(|it| it["id"] == child.id).unwrap()["blockers"],
        "gate",
    )
}

#[test]
fn each_condition_broken_alone_prevents_the_archive() {
    let yard = Yard::new();
    let primary = yard.primary();
    let children = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].map(|n| yard.finished(n));
    let [
        whole,
        undone,
        unmerged,
        dirty,
        mailed,
        mailing,
        typed,
        viewed,
        active,
        calling,
        committed,
        brought_back,
    ] = &children;
    let in_app = |change: &str, child: &Child| {
        yard.app.sql(&format!("UPDATE builders SET {change} WHERE id = ?"), [&child.id]);
    };

    primary.ok(&format!("gate {} --clear done", undone.id));
    unmerged.commit("more");
    unmerged.ok("done");
    committed.sh("git pull -q origin main; GIT_COMMITTER_DATE= git commit -q --allow-empty -m Now; git push -q origin HEAD:main");
    committed.ok("done");
    primary.ok("inbox ack");
    dirty.sh("git config status.showUntrackedFiles no; touch notes");
    primary.ok(&format!("send --to {} --message hello", mailed.id));
    mailing.ok("send --to-primary --message hello");
    primary.ok("send --broadcast --message 'this does not count'");
    in_app("builderType = 'primary'", typed);
    in_app("lastSelectedAt = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-9 minutes')", viewed);
    active.ran(29, "cargo test");
    calling.began(80, "sleep 9999");
    let _running = calling.claude(&calling.session);
    for verb in ["archive", "unarchive"] {
        primary.ok(&format!("{verb} {}", brought_back.id));
    }
    yard.pass(60);

    let plan = primary.ok("auto-archive");
    let found: Vec<_> = plan["candidates"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| column(&it["blockers"], "gate").join(" "))
        .collect();
    let expected = [
        "",
        "a-done",
        "b-merged",
        "c-clean",
        "d-unread",
        "d-unread",
        "e-primary",
        "f-viewed",
        "g-idle",
        "g-idle",
        "g-idle",
        "h-repeat",
    ];
    assert_eq!(found, expected);
    assert!(plan["toArchive"] == json!([whole.id]) && yard.calls("archive").is_empty());
    yard.sweep();
    assert_eq!(yard.calls("archive"), [&*whole.id]);
}

#[test]
fn pings_are_no_work_and_what_cannot_be_read_is_not_idle() {
    let yard = Yard::new();
    let (child, primary) = (yard.finished(1), yard.primary());
    yard.pass(60);
    child.ran(1, "anti-hall devswarm inbox tick --child --quiet | tail -1");
    child.ok("heartbeat");
    assert_eq!(blockers(&primary, &child), [""; 0]);
    assert_eq!(
        blockers(&primary.with("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_IGNORE_PINGS", "0"), &child),
        ["g-idle"]
    );
    assert_eq!(blockers(&primary.with("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_IDLE_MIN", "120"), &child), ["g-idle"]);
    child.ran(1, "anti-hall devswarm inbox count && cargo build");
    assert_eq!(blockers(&primary, &child), ["g-idle"]);

    child.sh(&format!("rm '{}'", child.transcript.display()));
    yard.pass(60);
    assert_eq!(blockers(&primary, &child), [""; 0], "its session has ended");
    let running = child.claude(&child.session);
    assert_eq!(blockers(&primary, &child), ["g-idle"]);
    drop(running);
    primary.ok(&format!("send --to {} --message hello", child.id));
    child.ok("inbox ack");
    assert_eq!(blockers(&primary, &child), ["g-idle"]);
    assert_eq!(primary.with("ANTIHALL_DEVSWARM_APP_DB", "off").refused("auto-archive"), "app-db-unavailable");
}

#[test]
fn later_commits_an_old_pull_request_and_a_local_main_prove_nothing() {
    let yard = Yard::new();
    let (child, primary) = (yard.finished(1), yard.primary());
    primary.ok(&format!("gate {} --set merged,tests_passed", child.id));
    let request = "INSERT INTO pull_requests (id, repositoryId, branchName, state, lastSyncedAt) VALUES (1, ?, 'w1', 'Merged', '2999-01-01T00:00:00.000Z')";
    yard.app.sql(request, [crate::mesh::stand_in::REPOSITORY]);
    let settled = || {
        primary.ok("inbox ack");
        yard.pass(60);
        blockers(&primary, &child)
    };
    primary.sh("git remote set-head origin -d");
    assert_eq!(settled(), [""; 0], "the recorded proof holds at its commit");
    child.commit("more");
    assert_eq!(settled(), ["a-done", "b-merged"]);
    child.ok("done");
    assert_eq!(settled(), ["b-merged"], "the default branch is unknown");
    primary.sh("git remote set-head origin main; git merge -q w1");
    assert_eq!(settled(), ["b-merged"]);
    primary.sh("git update-ref -d refs/remotes/origin/main");
    assert_eq!(settled(), [""; 0], "where git cannot tell, a merged pull request and `done` can");
}

#[test]
fn a_sweep_keeps_to_its_mode_and_limit_and_an_unarchiving_sticks() {
    let yard = Yard::new();
    let (first, second) = (yard.finished(1), yard.finished(2));
    let in_mode = |mode| {
        sweep(
            &yard
                .primary()
                .with("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_MODE", mode)
                .with("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_MAX_PER_SWEEP", "1"),
        )["autoArchived"]
            .clone()
    };
    yard.pass(60);
    assert_eq!((in_mode("off"), in_mode("dry-run")), (json!([]), json!([first.id])));
    assert!(yard.calls("archive").is_empty());
    yard.app.spoil("archive", &["nothing"]);
    assert_eq!(
        [in_mode("on"), in_mode("on"), in_mode("on")],
        [json!([]), json!([first.id]), json!([second.id])]
    );
    assert_eq!(
        column(&yard.primary().ok("logs")["entries"], "op").iter().filter(|op| *op == "auto-archive").count(),
        2
    );

    yard.app.sql("UPDATE builders SET isActive = 1, isHidden = 0", []);
    yard.pass(60);
    assert_eq!(sweep(&yard.primary().with("ANTIHALL_DEVSWARM_APP_SYNC", "0"))["appSync"], json!(null));
    assert_eq!(yard.sweep()["appSync"]["restored"], json!([first.id, second.id]));
    assert_eq!(yard.sweep()["autoArchived"], json!([]));
    assert_eq!(blockers(&yard.primary(), &first), ["h-repeat"]);
}

#[test]
fn the_required_gates_make_a_workspace_ready_and_stand_for_done() {
    let yard = Yard::new();
    let (child, usual) = (yard.child(1), yard.primary());
    let own = usual.with("ANTIHALL_DEVSWARM_REQUIRED_GATES", "reviewed, shipped");
    for (primary, is_ready) in [(&usual, false), (&own, true)] {
        assert_eq!(
            primary.ok(&format!("gate {} --set reviewed,shipped", child.id))["archive_ready"],
            is_ready
        );
        assert_eq!(primary.ok("roster --json")["workspaces"][1]["state"] == "archive-ready", is_ready);
        assert_eq!(blockers(primary, &child).contains(&"a-done".to_owned()), !is_ready);
    }
}
