//! DevSwarm's own queue, through the stand-in for `hivecontrol`.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::stand_in::{App, uuid};
use super::swarm::{Swarm, Terminal};

fn child<'a>(swarm: &'a Swarm, app: &App) -> Terminal<'a> {
    let child = swarm.worktree("feature").in_app(&uuid(1));
    app.add_builder(&uuid(1), "feature", &child.dir);
    child
}

#[test]
fn pull_stores_each_message_once_whether_or_not_reading_consumes() {
    for (version, duplicates) in [("2.5.2", 0), ("2.5.7", 1)] {
        let (swarm, app) = Swarm::with_app(version);
        let child = child(&swarm, &app);
        assert_eq!(
            child.ok("inbox pull"),
            json!({"ok": true, "action": "pull", "id": uuid(1), "imported": 0, "duplicate": 0})
        );
        assert!(app.calls("read-messages").is_empty());
        app.post("main", "feature", "one");
        child.ok("inbox pull");
        app.post("main", "feature", "two");
        assert_eq!(child.ok(&format!("inbox pull {}", uuid(1)))["duplicate"], duplicates);
        assert_eq!(child.unread(), ["one", "two"]);
        assert_eq!((app.calls("--help").len(), app.calls("--version").len()), (1, 1));
    }
}

#[test]
fn pull_succeeds_without_hivecontrol() {
    assert_eq!(Swarm::new().worktree("kid").ok("inbox pull kid")["imported"], 0);
}

#[test]
fn what_a_failing_read_printed_is_kept() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let child = child(&swarm, &app);
    app.spoil("read-messages", &["fail-after", "half-batch"]);
    for batch in [&["one"][..], &["two", "cut off"]] {
        for body in batch {
            app.post("main", "feature", body);
        }
        assert_eq!(child.refused("inbox pull"), "hivecontrol-failed");
    }
    assert_eq!(child.unread(), ["one", "two"]);
    let kept: Vec<_> = fs::read_dir(swarm.store_path().with_extension("native")).unwrap().flatten().collect();
    assert!(kept.len() == 1 && kept[0].path().extension().unwrap() == "unparsed");

    for (fault, reason) in [
        ("no-node", "hivecontrol-unavailable"),
        ("coloured", "hivecontrol-failed"),
        ("garbage", "hivecontrol-shape-unrecognized"),
    ] {
        app.spoil("message-count", &[fault, fault]);
        assert_eq!(child.refused("inbox pull"), reason);
        assert_eq!(child.ok("inbox tick --child")["unreadTotal"], 2);
    }
}

#[test]
fn a_batch_outlives_the_process_that_asked_for_it() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let child = child(&swarm, &app);
    child.ok("register");
    app.post("main", "feature", "precious");
    app.spoil("read-messages", &["hang-after"]);
    let mut pull = child.command("inbox pull").stdout(Stdio::null()).spawn().unwrap();
    let spool = swarm.store_path().with_extension("native");
    let batch = || fs::read_dir(&spool).ok()?.flatten().find(|it| it.metadata().is_ok_and(|it| it.len() > 0));
    while batch().is_none() {
        assert!(pull.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    pull.kill().unwrap();
    pull.wait().unwrap();
    assert_eq!(child.ok("inbox pull")["imported"], 0, "hivecontrol may still be writing");

    // The stand-in stops hanging when its folder goes.
    fs::remove_dir_all(&app.dir).unwrap();
    fs::File::open(batch().unwrap().path()).unwrap().lock().unwrap();
    assert_eq!(child.ok("inbox pull")["imported"], 1);
    assert_eq!(child.unread(), ["precious"]);
}

#[test]
fn acting_for_another_worktree_runs_there_without_inherited_variables() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let child = child(&swarm, &app);
    child.ok("inbox pull");
    swarm.primary().in_app(&uuid(0)).ok(&format!("inbox pull {} --ack-as-owner", uuid(1)));
    let calls = app.calls("message-count");
    assert_eq!(
        (&calls[0]["env"]["DEVSWARM_BUILDER_ID"], &calls[1]["cwd"]),
        (&json!(uuid(1)), &json!(child.dir))
    );
    assert!(!calls[1]["env"].to_string().contains("\"DEVSWARM_"));

    app.archive(&uuid(1));
    assert_eq!(child.ok("inbox tick")["watcherArmed"], "archived-skip");
}
