//! The app's database, through a fixture of it.

use std::fs;
use std::path::Path;

use anti_hall::devswarm::app::SCHEMA;
use serde_json::{Value, json};

use super::stand_in::{App, REPOSITORY, uuid};
use super::swarm::{Swarm, Terminal, column};
use crate::home::Run;

/// A Primary, and registered children with these titles.
fn titled<'a>(swarm: &'a Swarm, app: &App, titles: &[&str]) -> Terminal<'a> {
    for (title, n) in titles.iter().zip(1..) {
        app.add_builder(&uuid(n), &uuid(n), &swarm.child(&uuid(n)).dir);
        app.sql("UPDATE builders SET label = ? WHERE id = ?", [title, &uuid(n)[..]]);
    }
    swarm.primary()
}

#[test]
fn bodies_briefs_and_credentials_are_never_read_and_nothing_is_written() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let primary = titled(&swarm, &app, &["One"]);
    app.post("main", &uuid(1), "SECRET");
    app.sql(
        "INSERT INTO builder_terminals (id, builderId, initialPrompt) VALUES ('t', ?, 'SECRET')",
        [uuid(1)],
    );
    // From here on, reading a message's body or any credential is an error.
    let traps = "ALTER TABLE workspace_messages RENAME TO hidden; DROP TABLE credentials;
        CREATE VIEW credentials AS SELECT json('{') AS token;
        CREATE VIEW workspace_messages AS SELECT id AS rowid, repositoryId, toBranch, createdAt, json('{' || message) AS message FROM hidden;";
    app.db.execute_batch(traps).unwrap();
    assert!(app.db.query_row("SELECT * FROM workspace_messages", [], |_| Ok(())).is_err());
    let checksum = || swarm.home.sh("cksum ~/app/devswarm.db ~/app/devswarm.db-wal");
    let before = checksum();
    for line in ["app-state --json", "app-sync"] {
        let answer = primary.ok(line);
        assert!(answer["messageGaps"]["history"] == 1 && !answer.to_string().contains("SECRET"), "{answer}");
    }
    assert_eq!(checksum(), before);

    let columns: Vec<_> = SCHEMA.iter().flat_map(|(_, columns)| columns.split_whitespace()).collect();
    assert!(
        ["message", "status", "initialPrompt", "title", "*"].iter().all(|column| !columns.contains(column))
    );
    assert_eq!(primary.ok("app-state --json")["missing"], json!([]));
}

#[test]
fn no_code_of_the_mesh_can_reach_the_apps_http_api() {
    let pattern = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/**/*.rs");
    let files: Vec<_> = glob::glob(pattern.to_str().unwrap()).unwrap().flatten().collect();
    let ours: Vec<_> = files.iter().filter(|file| file.iter().any(|part| part == "devswarm")).collect();
    assert!(ours.len() > 20);
    for file in ours {
        let code = fs::read_to_string(file).unwrap();
        for word in ["47836", "ureq", "std::net", "UnixStream", "http://", "ws://", "\"curl\""] {
            assert!(!code.contains(word), "{} has {word}", file.display());
        }
    }
}

#[test]
fn a_changed_schema_costs_only_what_it_lacks() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let primary = titled(&swarm, &app, &["One"]);
    app.archive(&uuid(1));
    app.db.execute_batch("ALTER TABLE builders DROP isHidden; DROP TABLE pull_requests").unwrap();
    assert_eq!(primary.ok("app-state --json")["missing"], json!(["pull_requests", "builders.isHidden"]));
    assert_eq!(primary.ok("app-sync")["archived"], json!([]));

    app.db.execute_batch("ALTER TABLE builders DROP isActive").unwrap();
    let junk = swarm.home.write("../junk.db", "junk".repeat(500));
    for shell in [primary.clone(), primary.with("ANTIHALL_DEVSWARM_APP_DB", junk.to_str().unwrap())] {
        assert_eq!(shell.ok("app-sync")["appDb"], false);
        assert_eq!(shell.ok("workspaces list")["count"], 2);
    }
}

#[test]
fn app_state_shows_order_briefs_and_only_current_pull_requests() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let primary = titled(&swarm, &app, &["Merged \x1b[2J", "Moved on", "Ancient"]);
    let sql = format!("UPDATE builders SET rank = 9, isPinned = 1 WHERE id = '{0}';
        INSERT INTO pull_requests (id, repositoryId, branchName, number, state, checkStatus, lastSyncedAt) VALUES
            ('a', '{REPOSITORY}', '{0}', 7, 'Merged', 'Failed', '2999-01-01T00:00:00.000Z'),
            ('b', '{REPOSITORY}', '{1}', 8, 'Merged', NULL, '2020-01-01T00:00:00.000Z');
        INSERT INTO builder_terminals (id, builderId, createdAt, initialPrompt, initialPromptDeliveredAt) VALUES
            ('a', '{0}', '2021-01-01T00:00:00.000Z', NULL, '2021-01-01T00:00:00.000Z'),
            ('b', '{1}', '2022-01-01T00:00:00.000Z', 'brief', '1970-01-01T00:00:00.000Z'),
            ('c', '{2}', '2020-01-01T00:00:00.000Z', 'brief', NULL);", uuid(1), uuid(2), uuid(3));
    app.db.execute_batch(&sql).unwrap();
    swarm.home.write("../app/sentry/session.json", r#"{"release":"DevSwarm@2.5.2"}"#);
    swarm.home.write("../.devswarm/scheduled-for-deletion/.DS_Store", "");
    swarm.home.write("../.devswarm/scheduled-for-deletion/old", "");

    let state = primary.ok("app-state --json");
    assert_eq!(column(&state["workspaces"], "id"), [0, 2, 3, 1].map(uuid));
    assert_eq!(column(&state["workspaces"], "brief"), ["null", "not-delivered", "null", "delivered"]);
    assert_eq!((&state["appVersion"], &state["scheduledForDeletion"]), (&json!("2.5.2"), &json!(["old"])));
    for table in [primary.run("app-state").stdout, primary.run("roster").stdout] {
        assert!(
            table.contains("PR #7 merged, checks failed") && !table.contains("#8") && !table.contains('\x1b'),
            "{table}"
        );
    }
}

#[test]
fn app_sync_marks_restores_and_retitles() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let primary = titled(&swarm, &app, &["Archived", "Deleted", "Closed", "Ours"]);
    app.archive(&uuid(1));
    app.sql("DELETE FROM builders WHERE id = ?", [uuid(2)]);
    app.sql("UPDATE builders SET isActive = 0 WHERE id = ?", [uuid(3)]);
    swarm.sql(&format!(
        r#"UPDATE workspaces SET archived = '{{"at":1,"by":"anti-hall"}}' WHERE id = '{}'"#,
        uuid(4)
    ));
    let lists = |answer: Value| {
        ["archived", "deleted", "restored", "openButMarkedArchived"].map(|list| answer[list].clone())
    };
    let expected = [json!([uuid(1)]), json!([uuid(2)]), json!([]), json!([uuid(4)])];
    assert_eq!(lists(primary.ok("app-sync --dry-run")), expected);
    assert_eq!(lists(primary.ok("app-sync")), expected);

    app.sql("UPDATE builders SET isActive = 1, isHidden = 0, label = branchName WHERE id = ?", [uuid(1)]);
    assert_eq!(primary.ok("app-sync")["restored"], json!([]));
    swarm.sql("UPDATE workspaces SET archived = json_set(archived, '$.at', 1)  WHERE archived NOTNULL");
    assert_eq!(primary.ok("app-sync")["restored"], json!([uuid(1)]));
    assert_eq!(primary.ok("roster --json")["workspaces"][1]["wsName"], "Archived");
}

#[test]
fn gaps_are_messages_to_open_workspaces_since_ingest_began() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let primary = titled(&swarm, &app, &["Open"]);
    app.post("x", &uuid(1), "before");
    app.sql("UPDATE workspace_messages SET createdAt = '2020-01-01T00:00:00.000Z'", []);
    app.post("x", "main", "stored");
    primary.ok("inbox pull");
    app.post("x", &uuid(1), "missed");
    app.post("x", "archived-long-ago", "ignored");
    let gaps = primary.ok("app-sync")["messageGaps"].clone();
    assert_eq!(["matched", "history", "gaps", "toArchived"].map(|key| gaps[key].as_i64()), [Some(1); 4]);
    assert_eq!(gaps["byBranch"], json!({uuid(1): 1}));
}

#[test]
fn a_screenshot_archives_only_what_the_app_has_archived() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let primary = titled(
        &swarm,
        &app,
        &["Fix the login form's layout", "Same title", "Same title", "Off screen", "Archived one"],
    );
    app.archive(&uuid(5));
    let sync = |shell: &Terminal, flags: &str, titles: Value| {
        Run::of(
            &mut shell.command(&format!("sync-ui --stdin {flags}")),
            format!("\u{feff}{titles}\r\n").as_bytes(),
        )
        .json()
    };
    let plan = sync(&primary, "", json!(["ﬁx  the LOGIN f…", "Fix the", "same title", "same title"]));
    assert_eq!(
        (column(&plan["matched"], "id"), &plan["unmatched"]),
        (vec![uuid(1), uuid(3)], &json!(["Fix the"]))
    );
    assert_eq!(
        (&plan["ambiguous"][0]["candidates"], column(&plan["toArchive"], "id")),
        (&json!([uuid(2), uuid(3)]), vec![uuid(5)])
    );
    assert_eq!(plan["titleUpdates"][0]["title"], "Fix the login form's layout");

    assert_eq!(sync(&primary, "--yes", json!(["Archived one"]))["reason"], "conflicts");
    assert_eq!(
        sync(&primary.with("ANTIHALL_DEVSWARM_APP_DB", "off"), "--yes", json!([]))["toArchive"],
        json!([])
    );
    assert_eq!(primary.ok("workspaces list")["count"], 6);
    assert_eq!(sync(&primary, "--yes", json!([]))["applied"], true);
    assert_eq!(primary.ok("workspaces list")["count"], 5);
}
