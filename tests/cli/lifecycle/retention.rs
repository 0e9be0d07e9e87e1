use std::fmt::Write as _;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::yard::{DAY_MINUTES, Yard, killed_at, text};
use crate::mesh::swarm::{Swarm, Terminal, column};

/// 2020-01-31T23:59:50Z.
const LONG_AGO: i64 = 1_580_515_190_000;
const PRIMARY: i64 = 1;
const WORKER: i64 = 2;

/// Adds messages a second apart, so that the tenth begins February.
fn fill(swarm: &Swarm, mailbox: i64, count: usize, body: &str) {
    swarm.sql(&format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
        INSERT INTO messages SELECT NULL, {mailbox}, n, 'h{mailbox}-' || n, {LONG_AGO} + n * 1000, 'sender', {PRIMARY}, 1, 0, 0, 0, 0,
            length(CAST({body} AS BLOB)), {body} FROM numbers"
    ));
}

fn bodies(swarm: &Swarm) -> Vec<Option<String>> {
    let store = swarm.store();
    let mut query = store.prepare("SELECT body FROM messages ORDER BY seq").unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn kept(swarm: &Swarm) -> Vec<usize> {
    bodies(swarm).iter().zip(1..).filter_map(|(body, seq)| body.as_ref().map(|_| seq)).collect()
}

/// A Primary and a worker, and a shell in which no message is kept for being among the newest.
fn project(swarm: &Swarm) -> Terminal<'_> {
    let shell = swarm.primary().with("ANTIHALL_DEVSWARM_RETENTION_KEEP_PER_PARTITION", "0");
    swarm.child("worker");
    shell
}

fn restore(shell: &Terminal) {
    let status = &shell.ok("retention status")["stores"][0];
    for month in status["archiveMonths"].as_array().unwrap() {
        shell.ok(&format!("retention restore --store {} --month {}", text(&status["store"]), text(month)));
    }
}

/// As gzip itself reads them.
fn archived(shell: &Terminal) -> Vec<Value> {
    shell
        .sh("gzip -dc ~/.anti-hall/devswarm/archive/*/*.gz")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn retention_changes_no_count_and_restore_gives_every_body_back() {
    let swarm = Swarm::new();
    let shell = project(&swarm).with("ANTIHALL_DEVSWARM_RETENTION_KEEP_PER_PARTITION", "2");
    fill(&swarm, WORKER, 20, "'é😀\"\\' || char(10, 27, 0) || hex(randomblob(3000))");
    swarm.sql(
        "UPDATE workspaces SET floor = 19 WHERE key = 2; UPDATE messages SET needs_reply = 1 WHERE seq = 3",
    );
    let (before, counts) = (bodies(&swarm), shell.ok("workspaces list"));
    assert_eq!(
        shell.with("ANTIHALL_DEVSWARM_RETENTION_DAYS", "0").ok("retention run")["stores"][0]["eligible"],
        0
    );
    assert_eq!(shell.ok("retention run --dry-run")["stores"][0]["eligible"], 17);
    assert_eq!(bodies(&swarm), before);

    let done = &shell.ok("retention run")["stores"][0];
    assert!(done["tombstoned"] == 17 && done["bytesAfter"].as_i64() < done["bytesBefore"].as_i64(), "{done}");
    assert_eq!((kept(&swarm), shell.ok("workspaces list")), (vec![3, 19, 20], counts));
    assert_eq!(shell.ok("retention status")["stores"][0]["archiveMonths"], json!(["2020-01", "2020-02"]));
    let row = &archived(&shell)[0];
    assert!(
        row["workspace_id"] == "worker" && row["mtype"] == "direct" && row["archivedAt"].is_i64(),
        "{row}"
    );

    restore(&shell);
    assert_eq!(bodies(&swarm), before);
    assert_eq!(shell.ok("retention run")["stores"][0]["tombstoned"], 0, "they were only just restored");
    let store = text(&done["store"]);
    assert_eq!(shell.refused(&format!("retention restore --store {store} --month ../x")), "unknown-archive");
    assert_eq!(shell.refused("retention run --store nothing"), "unknown-store");
}

#[test]
fn a_broadcast_stays_until_every_open_workspace_has_passed_it() {
    let swarm = Swarm::new();
    let shell = project(&swarm);
    fill(&swarm, 0, 58, "'news'");
    swarm.sql("UPDATE messages SET is_heartbeat = 1 WHERE seq IN (2, 5, 6); UPDATE workspaces SET broadcast_seen = 3 WHERE key = 2");
    shell.ok("retention run");
    assert_eq!(kept(&swarm)[..4], [4, 6, 7, 8]);
    shell.ok("archive worker");
    shell.ok("retention run");
    assert_eq!(kept(&swarm), [6].into_iter().chain(9..=58).collect::<Vec<_>>());
}

#[test]
fn size_waives_only_age_and_the_archive_can_be_limited_or_left_out() {
    let swarm = Swarm::new();
    let shell = project(&swarm).with("ANTIHALL_DEVSWARM_RETENTION_DAYS", "99999");
    fill(&swarm, WORKER, 14, "hex(randomblob(125000))");
    swarm.sql("UPDATE workspaces SET floor = 13 WHERE key = 2");
    let run = |name: &str, value| shell.with(name, value).ok("retention run")["stores"][0].clone();
    assert_eq!(run("ANTIHALL_DEVSWARM_RETENTION_MAX_STORE_MB", "0")["tombstoned"], 0);
    assert!(run("ANTIHALL_DEVSWARM_RETENTION_MAX_STORE_MB", "1")["bytesAfter"].as_i64() <= Some(1 << 20));
    assert_eq!(kept(&swarm), [12, 13, 14]);
    assert!(
        text(&run("ANTIHALL_DEVSWARM_RETENTION_ARCHIVE_MAX_MB", "1")["droppedArchives"][0])
            .ends_with("2020-01.ndjson.gz")
    );
    shell
        .with("ANTIHALL_DEVSWARM_RETENTION_DAYS", "1")
        .with("ANTIHALL_DEVSWARM_RETENTION_ARCHIVE", "0")
        .ok("retention run");
    assert_eq!((kept(&swarm), archived(&shell).len()), (vec![14], 2));
}

#[test]
fn the_sweep_first_only_reports_and_then_waits_six_hours() {
    let yard = Yard::new();
    fill(&yard.swarm, PRIMARY, 201, "'old'");
    yard.primary().ok("inbox ack");
    for (minutes, tombstoned) in [(0, json!(0)), (300, json!(null)), (61, json!(1)), (DAY_MINUTES, json!(0))]
    {
        yard.pass(minutes);
        assert_eq!(yard.sweep()["retention"]["tombstoned"], tombstoned);
    }
}

#[test]
fn the_node_plugins_archive_restores_around_a_torn_member() {
    let swarm = Swarm::new();
    let shell = project(&swarm);
    fill(&swarm, WORKER, 3, "coalesce(NULL, '')");
    swarm.sql(
        "UPDATE messages SET body = NULL WHERE seq < 3; UPDATE messages SET hash = 'h2-2@2' WHERE seq = 2",
    );
    let store = text(&shell.ok("retention status")["stores"][0]["store"]);
    shell.sh(&format!(
        r#"mkdir -p ~/.anti-hall/devswarm/archive/{store}; row() {{ printf '{{"id":1,"workspace_id":"w","hash":"h2-%s","body":"%s"}}\r\n' "$@" | gzip; }}
        {{ row 1 one; row 9 torn | head -c 30; row 2 'two \ud83d'; row 3 other; }} > ~/.anti-hall/devswarm/archive/{store}/2020-01.ndjson.gz"#
    ));
    assert_eq!(
        shell.refused(&format!("retention restore --store {store} --month 2020-01")),
        "archive-damaged"
    );
    assert_eq!(bodies(&swarm), ["one", "two \u{fffd}", ""].map(|body| Some(body.to_owned())));
}

#[test]
#[ignore = "needs strace"]
fn a_run_killed_at_any_step_loses_nothing_and_a_rerun_adds_nothing() {
    let swarm = Swarm::new();
    let shell = project(&swarm);
    fill(&swarm, WORKER, 12, "hex(randomblob(300))");
    swarm.sql("UPDATE workspaces SET floor = 12 WHERE key = 2");
    let (before, mut kills) = (bodies(&swarm), 0);
    shell.sh("cp -a ~/.anti-hall ~/saved");
    for (syscall, stride) in [("write", 1), ("fsync", 1), ("ftruncate", 1), ("pwrite64", 9)] {
        for n in (1..).step_by(stride) {
            shell.sh("rm -r ~/.anti-hall; cp -a ~/saved ~/.anti-hall");
            if !killed_at(&shell, "retention run", syscall, n) {
                break;
            }
            kills += 1;
            shell.ok("retention run");
            assert_eq!(
                column(&archived(&shell).into(), "seq"),
                (1..=12).map(|n| n.to_string()).collect::<Vec<_>>(),
                "{syscall} {n}"
            );
            restore(&shell);
            assert_eq!(bodies(&swarm), before, "{syscall} {n}");
        }
    }
    assert!(kills > 15, "{kills}");
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]
    #[test]
    fn exactly_the_old_read_plain_bodies_go(mail in prop::collection::vec((any::<bool>(), any::<bool>(), "\\PC{1,20}"), 1..30), floor in 0..30_usize, keep in 0..5_usize) {
        let swarm = Swarm::new();
        let shell = project(&swarm).with("ANTIHALL_DEVSWARM_RETENTION_KEEP_PER_PARTITION", &keep.to_string());
        fill(&swarm, WORKER, mail.len(), "''");
        let mut sql = format!("UPDATE workspaces SET floor = min({floor}, {}) WHERE key = 2;", mail.len());
        for ((is_new, asks, body), seq) in mail.iter().zip(1..) {
            let body = body.replace('\'', "''");
            write!(sql, "UPDATE messages SET ts = iif({is_new}, unixepoch() * 1000, ts), needs_reply = {asks}, body = '{body}' WHERE seq = {seq};")?;
        }
        swarm.sql(&sql);
        let before = bodies(&swarm);
        shell.ok("retention run");
        let stays = |&seq: &usize| mail[seq - 1].0 || mail[seq - 1].1 || seq > floor || seq + keep > mail.len();
        prop_assert_eq!(kept(&swarm), (1..=mail.len()).filter(stays).collect::<Vec<_>>());
        restore(&shell);
        prop_assert_eq!(bodies(&swarm), before);
    }
}
