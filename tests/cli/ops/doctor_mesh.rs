//! Doctor in a project that uses DevSwarm.

use std::process::Stdio;

use super::*;
use crate::mesh::stand_in::{App, REPOSITORY, uuid};
use crate::mesh::swarm::Swarm;

/// A DevSwarm session in the main checkout.
pub fn in_session() -> (Swarm, App) {
    let (Swarm { home }, app) = Swarm::with_app("2.5.3");
    let home = isolated(home).with("DEVSWARM_REPO_ID", REPOSITORY).with("DEVSWARM_BUILDER_ID", &uuid(0));
    stand_in(&home, "systemctl", SYSTEMCTL);
    let swarm = Swarm { home };
    swarm.primary();
    (swarm, app)
}

#[test]
fn mail_stranded_in_the_apps_queue_is_fetched() {
    let (swarm, app) = in_session();
    app.post("feature", "main", "stranded");
    assert_repairs(
        &swarm.home,
        &["warn …waits in DevSwarm's own queue; run `anti-hall devswarm reconcile`"],
        1,
    );
    assert_eq!(swarm.primary().unread(), ["stranded"]);
}

#[test]
fn processes_in_closed_workspaces_and_rival_monitors_are_named_and_left_running() {
    let swarm = Swarm { home: isolated(Home::new()) };
    let (primary, [old, gone, open]) = (swarm.primary(), ["old", "gone", "open"].map(|id| swarm.child(id)));
    stand_in(&swarm.home, "hivecontrol", "test $2 != monitor || read line");
    // Each ends when its stdin is dropped.
    let mut commands =
        [old.program("cat"), gone.program("cat"), open.program("cat"), open.program("hivecontrol")];
    commands[3].args(["workspace", "monitor"]);
    let mut running = commands.map(|mut command| command.stdin(Stdio::piped()).spawn().unwrap());
    swarm.sql(r#"UPDATE workspaces SET archived = '{"at":1,"by":"anti-hall"}' WHERE id = 'old'"#);
    std::fs::remove_dir_all(&gone.dir).unwrap();
    primary.unread();

    let [old, gone, open, monitor] = running.each_ref().map(std::process::Child::id);
    let (archived, rival) = (
        format!("warn processes: …{old} (cat)…[archived]…`kill PID`"),
        format!("workspace monitor…{monitor}"),
    );
    let faults =
        [&archived, &format!("{gone} (cat)…[gone]"), &rival, "warn …gone: the worktree is gone; `archive`"];
    let report = assert_only_reports(&swarm.home, &faults);

    assert!(!report.to_string().contains(&format!("{open} (cat)")));
    for child in &mut running {
        assert!(child.try_wait().unwrap().is_none());
        child.wait().unwrap();
    }
}

#[test]
fn a_damaged_store_is_a_failure_and_is_left_alone() {
    let swarm = Swarm { home: isolated(Home::new()) };
    swarm.home.write(swarm.store_path(), "not a database, but long enough to be taken for the start of one");
    assert_eq!(assert_only_reports(&swarm.home, &["fail mesh: …"])["ok"], false);
}

#[test]
fn companions_are_healed_only_once_they_are_installed() {
    let (swarm, _app) = in_session();
    let home = &swarm.home;
    assert_only_reports(
        home,
        &["note …`anti-hall devswarm supervisor install`", "note …`anti-hall devswarm ingest install`"],
    );

    home.run(&["devswarm", "supervisor", "install"]).ok();
    home.run(&["devswarm", "ingest", "install"]).ok();
    home.sh("rm -r ~/started");
    assert_repairs(
        home,
        &[
            "warn anti-hall-devswarm-supervisor: installed, but not running",
            "warn anti-hall-devswarm-ingest…not running",
        ],
        2,
    );

    let unit = "../.config/systemd/user/anti-hall-devswarm-supervisor.service";
    let node_unit = "[Service]\nExecStart=/bin/sh /gone/supervisor.js\n";
    home.write(unit, node_unit);
    assert_repairs(home, &["warn anti-hall-devswarm-supervisor: it runs another program"], 1);
    home.write(unit, node_unit);
    home.run(&["update", "--finish", "0.0.1"]).ok();
    assert_clean(&doctor(home, &[]));
}

#[test]
fn an_ingest_daemon_is_reinstalled_if_hivecontrol_cannot_start_and_not_if_it_is_slow() {
    let (swarm, _app) = in_session();
    let home = &swarm.home;
    home.run(&["devswarm", "ingest", "install"]).ok();
    // This test stands in for the daemon, by holding its lock and writing its record.
    let store = swarm.store_path();
    let lock = std::fs::File::create(store.with_extension("ingest.lock")).unwrap();
    lock.lock().unwrap();
    let record = |is_config_fault: bool| {
        let polls =
            json!({"consecutiveFailures": 3, "lastError": "the cause", "isConfigFault": is_config_fault});
        let path = format!("../.anti-hall/cache/ingest/{}.json", store.file_stem().unwrap().display());
        home.write(path, json!({"version": 1, "at": 0, "value": polls}).to_string());
    };
    record(false);
    assert_only_reports(home, &["warn …hivecontrol does not answer (the cause); check the DevSwarm app"]);
    record(true);
    assert_repairs(home, &["fail …cannot start hivecontrol (the cause)"], 1);
}

#[test]
fn a_large_archive_and_unparsed_mail_are_named() {
    let swarm = Swarm { home: isolated(Home::new()) };
    swarm.primary();
    swarm.home.write(swarm.store_path().with_extension("native").join("1.unparsed"), "half");
    let month = swarm.home.write("../.anti-hall/devswarm/archive/shop/2020-01.ndjson.gz", "");
    std::fs::File::create(month).unwrap().set_len(600_000_000).unwrap();
    let faults =
        ["warn archive: old mail takes 600 MB; devswarm.retention.archiveMaxMB", "warn mesh: …1.unparsed"];
    assert_finds(&doctor(&swarm.home, &[]), &faults);
}
