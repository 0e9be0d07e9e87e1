//! Crowds, kills, full disks and damage.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::swarm::{Swarm, Terminal, ack, bodies, column};
use crate::home::{BINARY, Run};

/// Sends `count` messages, one process each, killing about one in eight. Returns those that reported success.
fn send_and_kill(terminal: &Terminal, sender: u64, count: u64) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(sender);
    let mut usual = Duration::from_millis(10);
    let mut send = |body: &String| {
        let started = std::time::Instant::now();
        let mut process = terminal
            .command(&format!("send --to-primary --message {body}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let is_doomed = random.u8(..8) == 0;
        if is_doomed {
            thread::sleep(usual.mul_f64(random.f64()));
            process.kill().unwrap();
        }
        let output = process.wait_with_output().unwrap();
        usual = if is_doomed { usual } else { started.elapsed() };
        let answer = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.code().is_none_or(|code| code == 0), "{answer}");
        answer.starts_with("{\"ok\":true")
    };
    (0..count).map(|n| format!("{sender}-{n}")).filter(&mut send).collect()
}

fn crowd(senders: u64, each: u64) {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    let is_over = AtomicBool::new(false);
    let (reported, read) = thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let mut read: HashMap<String, u32> = HashMap::new();
            loop {
                let was_over = is_over.load(Ordering::SeqCst);
                let batch = primary.ok("inbox read-primary --limit 500");
                for body in bodies(&batch) {
                    *read.entry(body).or_default() += 1;
                }
                match batch["count"] == 0 {
                    true if was_over => return read,
                    true => thread::sleep(Duration::from_millis(20)),
                    false => drop(primary.ok(&ack(&batch))),
                }
            }
        });
        let child = &child;
        let threads: Vec<_> =
            (0..senders).map(|sender| scope.spawn(move || send_and_kill(child, sender, each))).collect();
        let reported: Vec<_> = threads.into_iter().map(thread::ScopedJoinHandle::join).collect();
        is_over.store(true, Ordering::SeqCst);
        (reported.into_iter().flat_map(Result::unwrap).collect::<Vec<_>>(), reader.join().unwrap())
    });
    println!("{} sends, {} reported success, {} were read", senders * each, reported.len(), read.len());
    assert!(reported.iter().all(|body| read.contains_key(body)) && read.values().all(|&times| times == 1));
    assert!(reported.len() as u64 > senders * each / 2);
    assert_eq!(
        swarm.store().query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
        "ok"
    );
}

#[test]
fn every_send_that_reported_success_is_read_exactly_once() {
    crowd(8, 12);
}

#[test]
#[ignore = "it takes minutes"]
fn every_send_of_thirty_two_processes_is_read_exactly_once() {
    crowd(32, 625);
}

fn at_once(count: usize, job: impl Fn(usize) -> Run + Sync) -> Vec<Run> {
    let job = &job;
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|n| scope.spawn(move || job(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn identical_sends_that_race_to_make_the_store_all_land() {
    let swarm = Swarm::new();
    let runs = at_once(12, |_| swarm.at("").run("send --broadcast --message same").ok());
    let hashes: HashSet<_> = runs.iter().map(|run| run.json()["hash"].to_string()).collect();
    let history = swarm.at("").ok("mesh history");
    assert_eq!(
        (hashes.len(), column(&history["messages"], "index")),
        (12, (1..=12).map(|n| n.to_string()).collect())
    );
}

#[test]
fn archiving_during_sends_strands_nothing() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    child.sh("GIT_COMMITTER_DATE='2020-01-01 00:00Z' git commit -q --allow-empty -m Old");
    swarm.sql("UPDATE workspaces SET verdict = '\"stale\"'");
    let runs = at_once(4, |n| match n {
        0 => primary.run("reap-stale --yes").ok(),
        _ => Run::of(
            primary.program("sh").args([
                "-c",
                "while \"$0\" devswarm send --to kid --message hi; do :; done",
                BINARY,
            ]),
            b"",
        ),
    });
    assert!(runs[1..].iter().all(|run| run.stdout.lines().last().unwrap().contains("kid is archived")));
    let sent: usize = runs[1..].iter().map(|run| run.stdout.lines().count() - 1).sum();
    assert_eq!(
        (child.unread().len(), &primary.ok("roster --json")["workspaces"][1]["directUnread"]),
        (sent, &json!(sent))
    );
}

#[test]
fn a_damaged_or_newer_store_never_reads_as_no_mail() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    child.ok("send --to-primary --message hi");
    swarm.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let good = fs::read(swarm.store_path()).unwrap();
    let newer = [&good[..60], &99_u32.to_be_bytes(), &good[64..]].concat();
    let scrambled = [&good[..4096], &vec![0xAB; good.len() - 4096]].concat();
    let cases = [
        (vec![], "store-corrupt"),
        (b"junk".repeat(2000), "store-corrupt"),
        (scrambled, "store-corrupt"),
        (good[..8192].to_vec(), "store-corrupt"),
        (newer, "store-too-new"),
    ];
    for (bytes, reason) in cases {
        fs::write(swarm.store_path(), &bytes).unwrap();
        let count = primary.run("inbox count").json();
        assert_eq!(
            (&count["reason"], &count["known"], &count["unreadTotal"]),
            (&json!(reason), &json!(false), &json!(null))
        );
        for line in
            ["inbox read-primary", "send --to kid --message hi", "inbox wait", "roster", "register-primary"]
        {
            assert_eq!(primary.refused(line), reason, "{line}");
        }
        assert!(primary.run("inbox tick --quiet").stdout.contains("unread unknown, known false"));
        assert_eq!(primary.run("healthcheck --json").json()["status"], "store-unavailable");
        assert!(fs::read(swarm.store_path()).unwrap() == bytes);
    }
}

#[test]
fn a_send_that_cannot_be_written_fails_and_costs_no_other_message() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    child.ok("send --to-primary --message before");
    // A limit on the size of files stands in for a full disk.
    let script = "trap '' XFSZ; ulimit -f 400; exec \"$0\" devswarm send --to-primary --message-stdin";
    let run = Run::of(child.program("bash").args(["-c", script, BINARY]), &vec![b'x'; 1 << 20]);
    assert!(run.code == 2 && run.json()["error"].as_str().unwrap().contains("full"), "{run:?}");
    child.ok("send --to-primary --message after");
    assert_eq!(primary.unread(), ["before", "after"]);
}

#[test]
fn the_log_stays_short_and_the_store_private() {
    use std::os::unix::fs::PermissionsExt;
    let swarm = Swarm::new();
    for _ in 0..20 {
        swarm.at("").ok("send --broadcast --message hi");
    }
    for entry in fs::read_dir(swarm.mesh_dir()).unwrap().flatten() {
        let meta = entry.metadata().unwrap();
        assert!(meta.len() <= 128 << 10 && meta.permissions().mode() & 0o777 == 0o600, "{entry:?}");
    }
}
