//! The health and repair verbs.

use std::fs;

use serde_json::json;

use super::stand_in::uuid;
use super::swarm::{Swarm, column};

#[test]
fn healthcheck_passes_only_without_faults() {
    let swarm = Swarm::new();
    let (primary, shared, gone) = (swarm.primary(), swarm.child("a"), swarm.child("gone"));
    assert!(primary.run("healthcheck").ok().stdout.starts_with("ok: 3 workspaces"));
    shared.ok("register b");
    fs::remove_dir_all(&gone.dir).unwrap();
    let run = primary.run("healthcheck --json");
    let counts = json!({"deadSplits": 1, "orphans": 0, "splits": 0, "staleRegistryPartitions": 1});
    assert_eq!((run.code, &run.json()["status"], &run.json()["counts"]), (2, &json!("degraded"), &counts));
    shared.ok("register a --session s1");
    shared.ok("register b --session s2");
    assert_eq!(primary.ok("diagnose --json")["splits"].as_array().unwrap().len(), 1);
    assert!(primary.run("diagnose").ok().stdout.contains("gone: the worktree is gone"));
    assert_eq!(primary.ok("roster --json")["workspaces"][2]["hints"], json!(["worktree-gone"]));
}

#[test]
fn reconcile_pulls_each_worktree_and_visits_the_deferred_first() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let (primary, child) = (swarm.primary(), swarm.child(&uuid(1)));
    app.add_builder(&uuid(1), "feature", &child.dir);
    app.post("main", "feature", "hello");
    assert_eq!(primary.ok("reconcile --budget-ms 1")["deferred"], json!([uuid(1)]));
    assert_eq!(column(&primary.ok("reconcile --budget-ms 1")["results"], "imported"), ["1"]);
    app.spoil("message-count", &["not-found"]);
    assert_eq!(column(&primary.run("reconcile").json()["results"], "ok"), ["false", "true"]);
    assert_eq!(child.unread(), ["hello"]);
}

#[test]
fn reconcile_registry_reports_drift() {
    assert_eq!(Swarm::new().at("").refused("reconcile-registry"), "hivecontrol-unavailable");
    let (swarm, app) = Swarm::with_app("2.5.7");
    let (primary, stranger) = (swarm.primary(), swarm.worktree("stranger"));
    swarm.child("ours");
    swarm.child(&uuid(1));
    app.add_builder(&uuid(1), "moved", &swarm.home.path.join("moved"));
    app.add_builder(&uuid(2), "stranger", &stranger.dir);
    let drift = primary.ok("reconcile-registry");
    let ids = ["registryWithoutWorkspace", "worktreePathMismatch", "workspaceWithoutRegistry"]
        .map(|list| column(&drift[list], "id").join(" "));
    assert_eq!((ids, &drift["driftCount"]), (["ours".to_owned(), uuid(1), uuid(2)], &json!(3)));
    for shell in [primary.clone(), primary.with("ANTIHALL_DEVSWARM_APP_DB", "off")] {
        assert_eq!(
            column(&shell.ok("roster --json")["workspaces"], "source"),
            ["store", "store", "store", "native"].map(str::to_owned)
        );
    }
    app.spoil("list", &["nothing"]);
    assert_eq!(primary.refused("reconcile-registry"), "hivecontrol-shape-unrecognized");
}

#[test]
fn reconcile_active_archives_only_what_the_app_has_archived() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let primary = swarm.primary();
    for n in 1..=3 {
        app.add_builder(&uuid(n), &uuid(n), &swarm.child(&uuid(n)).dir);
    }
    app.archive(&uuid(1));
    app.archive(&uuid(2));
    app.sql("UPDATE builders SET isActive = 0 WHERE id = ?", [uuid(3)]);
    assert_eq!(primary.refused("reconcile-active --yes"), "empty-active-list");
    assert_eq!(primary.ok("reconcile-active --allow-empty")["archived"], json!([]));
    let done = primary.ok("reconcile-active --active 00000001 --yes");
    assert_eq!(
        (column(&done["archived"], "id"), column(&done["keptNotArchivedInApp"], "id")),
        (vec![uuid(2)], vec![uuid(3)])
    );
    assert_eq!(primary.ok("workspaces list")["count"], 3);
}

#[test]
fn reap_stale_spares_a_fresh_heartbeat_or_commit_and_archiving_sticks() {
    let swarm = Swarm::new();
    let (primary, dead, beating) = (swarm.primary(), swarm.child("dead"), swarm.child("beating"));
    swarm.child("committing");
    beating.ok("heartbeat");
    dead.sh("GIT_COMMITTER_DATE='2020-01-01 00:00Z' git commit -q --allow-empty -m Old");
    primary.ok("send --to dead --message waiting");
    swarm.sql("UPDATE workspaces SET verdict = '\"stale\"'");
    assert_eq!(primary.ok("reap-stale")["archived"], json!([]));
    let reaped = primary.ok("reap-stale --yes");
    assert_eq!(
        (column(&reaped["archived"], "id"), column(&reaped["skipped"], "reason").join(" ")),
        (vec!["dead".to_owned()], "fresh-heartbeat recent-commit".to_owned())
    );

    dead.ok("heartbeat");
    assert_eq!(
        (dead.refused("register dead"), dead.refused("ensure")),
        ("workspace-archived".to_owned(), "workspace-archived".to_owned())
    );
    assert_eq!(dead.unread(), ["waiting"]);
    let table = primary.run("roster").stdout;
    assert!(!table.contains("dead") && table.ends_with("3 live, 1 archived with 1 unread\n"), "{table}");
    assert!(primary.run("roster --all").stdout.contains("dead"));
}

#[test]
fn failed_verbs_are_logged_without_their_bodies() {
    let swarm = Swarm::new();
    let shell = swarm.at("");
    swarm.home.write(
        "../.anti-hall/logs/devswarm.jsonl",
        "{\"ts\":\"2020-01-01T00:00:00Z\",\"level\":\"warn\",\"component\":\"ingest\"}\ntorn\n",
    );
    shell.refused("send --to nobody --message private");
    let all = shell.ok("logs");
    assert_eq!(
        (&all["byLevel"], &all["entries"][1]["reason"]),
        (&json!({"warn": 1, "error": 1}), &json!("unregistered-recipient"))
    );
    assert!(!all.to_string().contains("private"));
    for filter in [
        "--since 30m",
        "--min-level error",
        "--component ingest",
        "--limit 1",
        &format!("--repo {}", all["entries"][1]["repoKey"]),
    ] {
        assert_eq!(shell.ok(&format!("logs {filter}"))["count"], 1, "{filter}");
    }
}

#[test]
fn notices_need_the_setting_and_the_checkout_and_are_limited() {
    let swarm = Swarm::new();
    let shell = swarm.at("");
    assert_eq!(shell.refused("notice --post hi"), "notice-disabled");
    swarm.home.set("devswarm.maintainerNotice.post", "true");
    assert_eq!(shell.refused("notice --post hi"), "not-anti-hall-checkout");
    swarm.home.write("Cargo.toml", "[package]\nname = \"anti-hall\"\n");
    assert_eq!(shell.refused(&format!("notice --post {}", "x".repeat(2049))), "invalid-notice");
    for flags in ["one", "expired --ttl 0", "three"] {
        shell.ok(&format!("notice --post {flags}"));
    }
    assert_eq!(shell.refused("notice --post four"), "rate-limited");
    assert_eq!(column(&shell.ok("notice --list")["notices"], "text"), ["one", "three"]);
}

#[test]
fn skip_pauses_a_guard() {
    let swarm = Swarm::new();
    let until = swarm.at("").ok("skip git-guard --ttl 1")["expiresAt"].clone();
    assert!(swarm.home.read("../.anti-hall/skip.json").contains(&format!("\"git-guard\": {until}")));
    for line in ["skip git-guard --ttl 0", "skip git-guard --ttl inf", "skip nonsense"] {
        assert_eq!(swarm.at("").refused(line), "skip-refused");
    }
}

#[test]
fn doctor_names_what_is_amiss_and_is_silent_without_devswarm() {
    use anti_hall::devswarm::checkup;
    let (swarm, app) = Swarm::with_app("2.5.2");
    let env = anti_hall::os::Env::bare(&swarm.home.path, 0).with("PATH", &app.dir);
    let env = env.with("ANTIHALL_DEVSWARM_APP_DB", app.dir.join("devswarm.db"));
    assert!(checkup::run(&env).is_empty());
    swarm.home.write(swarm.store_path(), "junk".repeat(500));
    app.sql("ALTER TABLE builders DROP rank", []);
    let said: Vec<_> = checkup::run(&env).into_iter().map(|remark| remark.text).collect();
    let expected =
        ["is damaged", "hivecontrol has no archive, delete", "DevSwarm app schema changed: builders.rank"];
    assert!(said.len() == 3 && said.iter().zip(expected).all(|(text, part)| text.contains(part)), "{said:?}");
}
