//! Importing the Node plugin's state.

use std::fs;
use std::path::{Path, PathBuf};

use anti_hall::devswarm::Worktree;
use anti_hall::devswarm::identity::mesh_id;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::swarm::{Swarm, bodies, column};
use crate::home::Home;

const TABLES: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE messages (id INTEGER PRIMARY KEY, workspace_id, ts DEFAULT 1000, hash, body, sender, recipient, mtype,
        urgency, is_heartbeat, needs_reply, orig_hash, seq);
    CREATE TABLE registry (id, worktree_path, session_id, inbox_path, cursor_path, nudge_command, updated_at);
    CREATE TABLE reader_cursors (partition, ns, reader, value);
    CREATE TABLE cursors (workspace_id, value);
    CREATE TABLE broadcast_cursors (workspace_id, value);
    CREATE TABLE gates (id INTEGER PRIMARY KEY, workspace_id, gate_name, value, set_at, set_by);";

/// The Node plugin's folder.
struct Old<'a>(&'a Swarm);

impl Old<'_> {
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.0.home.write(format!("../.anti-hall/devswarm/{name}"), content)
    }

    fn own_store(&self) -> String {
        format!("store/{}", Worktree::around(&self.0.home.project).unwrap().repo_key)
    }

    fn database(&self, folder: &str, sql: &str) -> Connection {
        let db = Connection::open(self.write(&format!("{folder}/devswarm.db"), "")).unwrap();
        db.execute_batch(sql).unwrap();
        db
    }

    fn describe(&self, folder: &str, id: &str, worktree: &Path) {
        self.write(
            &format!("{folder}/{id}.json"),
            json!({"id": id, "worktreePath": worktree, "sessionId": "unclaimed:x"}).to_string(),
        );
    }

    fn checksums(&self) -> String {
        self.0.home.sh("cd ~/.anti-hall/devswarm && find . -path ./mesh -prune -o -type f -print0 | sort -z | xargs -0 cksum")
    }
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| row.to_string() + "\r\n\r\n").collect()
}

#[test]
fn first_use_imports_mail_positions_twins_and_gates_and_a_second_adds_nothing() {
    let swarm = Swarm::new();
    let (old, primary, child, gone) =
        (Old(&swarm), swarm.at(""), swarm.worktree("kid"), swarm.worktree("gone"));
    let (boss, label, main, path) =
        (mesh_id(&primary.dir), mesh_id(&child.dir), primary.dir.display(), child.dir.display());
    // Kept open, so that the rows are still in its log.
    let db = old.database(&old.own_store(), &format!("{TABLES}
        INSERT INTO registry (id, worktree_path, session_id, nudge_command) VALUES
            ('{boss}', '{main}', 's0', NULL), ('kid', '{path}', 'unclaimed:kid', '[\"poke\"]'), ('{label}', '{path}', NULL, NULL);
        INSERT INTO messages (workspace_id, hash, body, sender, needs_reply, orig_hash) VALUES
            ('{label}', 't1', 'to the twin', '{boss}', 0, NULL),
            ('kid', 'k1', NULL, '{boss}', 0, NULL), ('kid', 'k2', 'read', '{boss}', 0, NULL),
            ('kid', 'k3', 'to the twin', '{boss}', 0, 't1'), ('kid', NULL, 'same', NULL, 0, NULL), ('kid', NULL, 'same', NULL, 0, NULL),
            ('{boss}', 'p1', 'old question', '{label}', 1, NULL), ('{boss}', 'p2', 'new question', 'former', 1, NULL),
            ('lost', 'o1', 'for nobody', 'kid', 0, NULL), ('gone', 'g1', 'too late', 'kid', 0, NULL);
        INSERT INTO messages (workspace_id, hash, body, sender, mtype, is_heartbeat, seq) VALUES
            ('*mesh-broadcast*', 'b1', 'seen', '{boss}', 'broadcast', 0, 40), ('*mesh-broadcast*', 'b2', 'busy', 'kid', 'broadcast', 1, 41),
            ('*mesh-broadcast*', 'b3', 'unseen', '{boss}', 'broadcast', 0, 42);
        INSERT INTO reader_cursors VALUES ('kid', 'store', '#floor', 3), ('kid', 'store', 'h:1:1', 5);
        INSERT INTO cursors VALUES ('{boss}', 2), ('kid', 5);
        INSERT INTO broadcast_cursors VALUES ('kid', 40);
        INSERT INTO gates VALUES (1, 'kid', 'done', 1, 5, 'devswarm-done@abc'), (2, 'kid', 'merged', 1, 5, NULL), (3, 'kid', 'merged', 0, 6, NULL);"));
    old.write(&format!("cursors/{boss}.json"), "\u{feff}{\"line\": 1}\r\n");
    old.write("sender-aliases.json", r#"{"aliases":{"former":{"to":"kid"}}}"#);
    old.write(
        "inbox/kid.ndjson",
        lines(&[
            json!({"_h": "k2", "message": "read"}),
            json!({"_h": "n1", "message": "native", "createdAt": "2026-01-01T00:00:00.000Z"}),
        ]),
    );
    old.write("cursors/kid.cursor", "1");
    old.describe("workspaces", "gone", &gone.dir);
    old.describe("archived", "gone", &gone.dir);
    let before = old.checksums();

    assert_eq!(child.unread(), ["to the twin", "same", "same", "native"]);
    assert_eq!(bodies(&child.ok("inbox messages --limit 2")), ["null", "read"]);
    assert_eq!(
        (primary.unread(), bodies(&child.ok("mesh read"))),
        (vec!["new question".to_owned()], vec!["unseen".to_owned()])
    );
    let list = primary.ok("workspaces list")["workspaces"].clone();
    assert_eq!(
        (column(&list, "id"), column(&list, "sessionId")),
        (vec![boss, "kid".to_owned()], vec!["s0".to_owned(), "null".to_owned()])
    );
    assert_eq!(
        (column(&list[0]["pendingQuestions"], "from"), &list[1]["gates"]),
        (vec!["kid".to_owned()], &json!({"done": true, "merged": false}))
    );
    assert_eq!(primary.ok("send --to former --message hi")["toId"], "kid");
    assert_eq!(primary.ok("inbox count gone")["unreadTotal"], 1);
    assert_eq!(column(&primary.ok("diagnose --json")["orphans"], "id"), ["lost"]);

    child.ok("inbox ack");
    swarm.sql(r#"UPDATE workspaces SET archived = '{"at":1,"by":"anti-hall"}' WHERE id = 'kid'"#);
    let again = primary.ok("migrate");
    assert_eq!(
        (&again["imported"], &again["workspaces"], &again["duplicate"]),
        (&json!(0), &json!(0), &json!(13))
    );
    assert_eq!((child.unread().len(), &primary.ok("roster --json")["archivedCount"]), (0, &json!(2)));
    assert_eq!(old.checksums(), before);

    db.execute("INSERT INTO messages (workspace_id, hash, body) VALUES ('kid', 'k9', 'late')", []).unwrap();
    assert_eq!(
        (primary.ok("migrate")["imported"].clone(), child.unread()),
        (json!(1), vec!["late".to_owned()])
    );
}

#[test]
fn the_form_in_use_gives_the_positions_and_the_other_only_its_extra_messages() {
    let swarm = Swarm::new();
    let (old, child) = (Old(&swarm), swarm.worktree("kid"));
    let (store, message) = (
        old.own_store(),
        |hash: &str| json!({"workspaceId": "kid", "ts": 5, "hash": hash, "body": hash, "needsReply": false}),
    );
    old.write(&format!("{store}/BACKEND"), "journal\n");
    old.write(
        &format!("{store}/journal/messages.ndjson"),
        lines(&[message("a"), message("a"), message("b"), message("c")]) + "{\"workspaceId\":\"ki",
    );
    old.write(
        &format!("{store}/journal/cursors.ndjson"),
        lines(&[json!({"workspaceId": "kid", "value": 1}), json!({"workspaceId": "kid", "value": 2})]),
    );
    let row = |id: &str, op: &str| json!({"_op": op, "id": id, "worktreePath": child.dir});
    old.write(
        &format!("{store}/journal/registry.ndjson"),
        lines(&[row("kid", "upsert"), row("left", "upsert"), row("left", "remove")]),
    );
    old.database(&store, &format!("{TABLES} INSERT INTO cursors VALUES ('kid', 3);
        INSERT INTO messages (workspace_id, hash, body) VALUES ('kid', 'a', 'a'), ('kid', 'c', 'c'), ('kid', 'x', 'x');"));
    let before = old.checksums();
    let report = child.ok("migrate");
    assert_eq!(
        (&report["imported"], &report["workspaces"], report["warnings"].as_array().unwrap().len()),
        (&json!(4), &json!(1), 1)
    );
    assert_eq!((child.unread(), old.checksums()), (vec!["c".to_owned(), "x".to_owned()], before));
}

#[test]
fn older_and_misfiled_rows_are_placed_by_their_worktree() {
    let (swarm, other) = (Swarm::new(), Home::new());
    let (old, child, abroad) = (Old(&swarm), swarm.worktree("kid"), swarm.at(&other.project));
    let early = |id: &str, path: &Path| {
        format!(
        "CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, workspace_id, ts, body); CREATE TABLE IF NOT EXISTS registry (id, worktree_path);
        INSERT INTO registry VALUES ('{id}', '{}'); INSERT INTO messages VALUES (NULL, '{id}', 1, 'for {id}');", path.display())
    };
    old.database("store", &(early("kid", &child.dir) + &early("far", &other.project)));
    old.database("store/0a1b2c3d", &early("kid", &child.dir).replace("for kid", "hashed"));
    old.database(&old.own_store(), &early("stray", &other.project));

    assert_eq!(child.with("ANTIHALL_DEVSWARM_MIGRATE_MARK_READ", "1").ok("inbox count")["cursor"], 2);
    assert_eq!(column(&child.ok("workspaces list")["workspaces"], "id"), ["kid"]);
    assert_eq!(column(&abroad.ok("workspaces list")["workspaces"], "id"), ["far"]);
    assert_eq!(child.ok("migrate-owner-keys")["projects"][0]["imported"], 1);
    assert_eq!(bodies(&abroad.ok("inbox read stray")), ["for stray"]);
}

#[test]
fn a_damaged_source_is_an_error_until_migrate_passes_it_over() {
    let swarm = Swarm::new();
    let (old, shell) = (Old(&swarm), swarm.at(""));
    old.write("store/elsewhere-000000/devswarm.db", "not a database".repeat(100));
    shell.ok("inbox count");
    assert!(!swarm.mesh_dir().exists());

    let damaged = old.write(&format!("{}/devswarm.db", old.own_store()), "not a database".repeat(100));
    assert_eq!(
        (shell.refused("inbox count"), shell.refused("migrate")),
        ("import-failed".to_owned(), "import-failed".to_owned())
    );
    shell.ok("inbox count");
    assert_eq!(fs::metadata(damaged).unwrap().len(), 1400);
}

#[test]
fn orphans_are_reaped_only_by_a_person_and_only_after_they_are_saved() {
    let swarm = Swarm::new();
    let (old, shell) = (Old(&swarm), swarm.at("").with("ANTIHALL_DEVSWARM_HELD_PARTITIONS", "held"));
    old.database(&old.own_store(), &format!("{TABLES} INSERT INTO messages (workspace_id, body) VALUES ('a', 'one'), ('../b', 'two'), ('held', 'three'), ('later', 'four');"));
    let later = swarm.child("later");
    assert_eq!((later.unread(), &shell.ok("reap-orphans")["count"]), (vec!["four".to_owned()], &json!(2)));
    assert_eq!(shell.refused("reap-orphans --apply --i-am-a-human"), "max-required");
    assert_eq!(shell.refused("reap-orphans --apply --max 1"), "human-required");
    let apply = "reap-orphans --apply --max 1 --i-am-a-human";
    assert_eq!(shell.with("ANTIHALL_DEVSWARM_AUTOMATION", "1").refused(apply), "automation-refused");

    let blocker = old.write("reaped", "");
    assert_eq!((shell.run(apply).code, &shell.ok("reap-orphans")["count"]), (2, &json!(2)));
    fs::remove_file(blocker).unwrap();
    assert_eq!(column(&shell.ok(apply)["reaped"], "id"), ["a"]);
    assert!(swarm.home.read("../.anti-hall/devswarm/reaped/a.ndjson").contains("\"body\":\"one\""));
    assert_eq!(shell.ok("reap-orphans")["count"], 1);
}
