//! Sending, reading and acknowledging.

use std::process::Stdio;

use serde_json::json;

use super::swarm::{Swarm, ack, bodies, column};
use crate::home::Run;

const AWKWARD: &str =
    "\u{feff}-x \"q\" 'q' $(id) `id` \\n\r\n\t\0 \x1b[2J\x1b]0;t\x07 \u{9b}31m \u{202e} é 日本 😀\n\n";

#[test]
fn a_message_is_read_then_acknowledged_by_the_command_that_came_with_it() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    let sent = primary.ok("send --to kid --message 'héllo' --urgency high");
    let read = child.ok("inbox read-primary");
    let expected = json!({
        "seq": 1, "index": 1, "hash": sent["hash"], "ts": read["messages"][0]["ts"], "from": primary.id(),
        "sender": primary.id(), "text": "héllo", "body": "héllo", "bodyLength": 6, "kind": "direct",
        "urgency": "high", "needsReply": false,
    });
    assert_eq!(
        (&read["messages"][0], &read["totalBodyBytes"], &sent["bytes"]),
        (&expected, &json!(6), &json!(6))
    );
    assert_eq!(child.ok("inbox count kid")["unreadTotal"], 1);
    for _ in 0..2 {
        child.sh(read["ackCommand"].as_str().unwrap());
        assert_eq!(primary.ok("inbox count kid")["unreadTotal"], 0);
    }
    assert!(child.ok("inbox read-primary")["ackCommand"].is_null());
}

#[test]
fn bodies_come_back_exactly_in_json_and_harmless_in_text() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    let file = swarm.home.write("../body", AWKWARD);
    child.ok(&format!("send --to-primary --message-file {}", file.display()));
    Run::of(&mut child.command("send --to-primary --message-stdin"), AWKWARD.as_bytes()).ok();
    let as_argument = &AWKWARD[3..].replace('\0', "");
    Run::of(child.command("send --to-primary --message").arg(as_argument), b"").ok();
    Run::of(child.command("heartbeat --summary").arg(as_argument), b"").ok();
    assert_eq!(primary.unread(), [AWKWARD, AWKWARD, as_argument]);

    for line in ["inbox read-primary --format text", "inbox messages --format text", "roster"] {
        let text = primary.run(line).ok().stdout;
        assert!(
            !text.contains(|c: char| c.is_control() && !"\n\t".contains(c) || c == '\u{202e}'),
            "{text:?}"
        );
        assert!(text.contains("$(id)"), "{text}");
    }
}

#[test]
fn a_body_must_be_text_of_one_byte_to_one_mebibyte() {
    let swarm = Swarm::new();
    let send =
        |body: &[u8]| Run::of(&mut swarm.at("").command("send --broadcast --message-stdin"), body).json();
    assert_eq!(send(&vec![b'x'; (1 << 20) + 1])["reason"], "body-too-large");
    assert_eq!(send(b"")["reason"], "empty-body");
    assert_eq!(send(b"\xff\xfeh\0")["reason"], "invalid-body");
    assert!(!swarm.store_path().exists());
    assert_eq!(send(&vec![b'x'; 1 << 20])["bytes"], 1 << 20);
}

#[test]
fn reading_help_and_refusals_make_no_store() {
    let swarm = Swarm::new();
    let (main, linked) = (swarm.at(""), swarm.worktree("linked"));
    for line in [
        "inbox count",
        "inbox read",
        "inbox messages",
        "mesh read",
        "mesh history",
        "roster --json",
        "workspaces list",
    ] {
        linked.ok(line);
    }
    let refusals = [
        ("send --to nobody --message hi", "unregistered-recipient"),
        ("send --to-primary --message hi", "primary-unregistered"),
        ("send --broadcast --to-primary --message hi", "usage"),
        ("send --broadcast --question --message hi", "usage"),
        ("send --broadcast --message hi --message-stdin", "usage"),
        ("send --broadcast --message hi --nonsense", "usage"),
        ("send --broadcast --message hi --urgency soon", "usage"),
        ("inbox read-primary --since 1", "usage"),
        ("inbox count nobody", "unregistered-workspace"),
        ("inbox ack", "caller-not-registered"),
        ("heartbeat --summary hi", "caller-not-registered"),
    ];
    for (line, reason) in refusals {
        assert_eq!(linked.refused(line), reason, "{line}");
    }
    assert_eq!(main.refused("send --to-primary --message hi"), "self-send");
    assert!(main.run("send --broadcast --message hi --help").ok().stdout.contains("--message-file"));
    assert!(main.run("help inbox").ok().stdout.contains("read-primary"));
    assert!(!swarm.mesh_dir().exists());

    // Sending needs no registration, and makes none.
    linked.ok("send --broadcast --message hi");
    assert_eq!(main.ok("workspaces list")["count"], 0);
    assert_eq!(bodies(&main.ok("mesh read")), ["hi"]);
}

#[test]
fn an_ack_passes_only_what_its_read_returned() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    let send = |body: &str| primary.ok(&format!("send --to kid --message {body}"));
    for body in ["a", "b", "c"] {
        send(body);
    }
    let (short, long) = (child.ok("inbox read-primary --limit 1"), child.ok("inbox read-primary"));
    assert_eq!(
        (&short["truncated"], &short["unreadCount"], &long["truncated"]),
        (&json!(true), &json!(3), &json!(false))
    );
    send("d");
    child.ok("inbox messages --tail 1");
    child.ok(&ack(&short));
    assert_eq!(child.unread(), ["b", "c", "d"]);
    child.ok(&ack(&long));
    child.ok(&ack(&short));
    child.ok("inbox ack --to 0");
    assert_eq!(child.unread(), ["d"]);

    assert_eq!(child.ok("inbox ack --to 99")["cursor"], 4);
    send("e");
    assert_eq!(primary.refused(&ack(&long)), "receipt-unknown");
    swarm.sql("UPDATE receipts SET at = at - 86400001");
    assert_eq!(child.refused(&ack(&long)), "receipt-expired");

    // Mail that could not be printed stays unread.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    child.command("inbox read-primary --ack-after-print").stdout(writer).status().unwrap();
    assert_eq!(bodies(&child.ok("inbox read-primary --ack-after-print")), ["e"]);
    assert!(child.unread().is_empty());
}

#[test]
fn a_question_closes_only_when_its_recipient_writes_to_its_asker() {
    let (swarm, elsewhere) = (Swarm::new(), crate::home::Home::new());
    let (primary, a, b) = (swarm.primary(), swarm.child("a"), swarm.child("b"));
    let open = || column(&primary.ok("workspaces list")["workspaces"][0]["pendingQuestions"], "from");
    a.ok("send --to-primary --question --message which");
    primary.ok("inbox ack");
    primary.ok("send --to b --message unrelated");
    primary.ok("send --broadcast --message unrelated");
    b.ok("send --to a --message unrelated");
    let other_project = swarm.at(&elsewhere.project);
    other_project.ok("register-primary");
    assert_eq!(other_project.refused("send --to a --message hi"), "project-context-mismatch");
    primary.ok("send --to a --question --message why");
    assert_eq!(open(), ["a"]);
    primary.ok("send --to a --question --answers --message 'this, and why?'");
    assert!(open().is_empty());

    // Asking makes the asker reachable.
    let stranger = swarm.worktree("stranger");
    let from = stranger.ok("send --to-primary --question --message how")["from"].clone();
    primary.ok(&format!("send --to {from} --message so"));
    assert_eq!((open().len(), stranger.unread()), (0, vec!["so".to_owned()]));
}

#[test]
fn several_recipients_copies_and_quiet_lines() {
    let swarm = Swarm::new();
    let (primary, a, b) = (swarm.primary(), swarm.child("a"), swarm.child("b"));
    let run = primary.run("send --to a,ghost --to b --to a --message all");
    assert_eq!((run.code, &run.json()["sent"], &run.json()["failed"]), (2, &json!(2), &json!(1)));
    assert_eq!(column(&run.json()["recipients"], "ok"), ["true", "false", "true"]);
    assert_eq!(a.ok("send --to b --cc-primary --message cc")["ccPrimary"]["ok"], true);
    assert_eq!(a.refused("send --to b,a --cc-primary --message cc"), "usage");
    assert_eq!((primary.unread().len(), b.unread().len()), (1, 2));

    assert_eq!(a.run("send --to b --quiet --message hi").stdout, "sent seq 5 -> b, 2 bytes, ok\n");
    assert!(a.run("send --to a --quiet --message hi").stdout.starts_with("ok:false self-send"));
    let single = primary.with("ANTIHALL_DEVSWARM_SEND_MULTI_RECIPIENT", "0");
    assert_eq!(single.ok("send --to a --to b --message last")["toId"], "b");
}

#[test]
fn history_is_filtered_and_searched() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    for line in [
        "--to kid --message Alpha",
        "--broadcast --message all",
        "--to kid --message beta",
        "--to kid --message alps",
    ] {
        primary.ok(&format!("send {line}"));
    }
    swarm.sql("UPDATE messages SET ts = 1000 WHERE seq = 1");
    child.ok("inbox ack --to 2");
    let found = |flags: &str| bodies(&primary.ok(&format!("inbox messages kid {flags}"))).join(" ");
    assert_eq!(found(""), "Alpha beta alps");
    assert_eq!(found("--grep '^al'"), "Alpha alps");
    assert_eq!(found("--unread --with-broadcasts"), "all alps");
    assert_eq!(found("--with-broadcasts --tail 3"), "all beta alps");
    assert_eq!(found("--with-broadcasts --limit 2"), "Alpha all");
    for since in ["1", "2001-01-01", "2001-01-01T10:00:00Z", "1h"] {
        assert_eq!(found(&format!("--since {since}")), "beta alps");
    }
    assert_eq!(child.refused("inbox messages --grep '('"), "usage");
}

#[test]
fn broadcasts_are_read_once_by_each_other_workspace() {
    let swarm = Swarm::new();
    let (primary, a, b) = (swarm.primary(), swarm.child("a"), swarm.child("b"));
    a.ok("send --broadcast --message one");
    assert_eq!(a.ok("heartbeat --summary busy --progress 40 --wip x --wip y")["meshBroadcast"]["seq"], 2);
    assert_eq!(
        a.ok("heartbeat --phase test")["heartbeat"],
        json!({"progress": 40.0, "phase": "test", "wip": ["x", "y"], "blockers": []})
    );
    primary.ok("send --broadcast --message two");
    let roster = primary.ok("roster --json");
    assert_eq!(column(&roster["workspaces"], "broadcastUnread"), ["1", "1", "2"]);
    assert_eq!(roster["workspaces"][1]["working_on"], "busy");

    assert_eq!(b.refused("mesh read --last 1"), "filter-requires-peek");
    assert_eq!(bodies(&b.ok("mesh read --peek --last 1")), ["two"]);
    assert_eq!(bodies(&b.ok("roster --ack")), ["one", "two"]);
    assert_eq!(b.ok("mesh read")["broadcasts"], json!([]));
    assert_eq!(bodies(&b.ok("mesh read --seq 1")), ["two"]);
    assert_eq!(bodies(&b.ok("mesh history")), ["one", "busy", "two"]);
}

#[test]
fn relay_forwards_one_received_message_exactly() {
    let swarm = Swarm::new();
    let (primary, a, b) = (swarm.primary(), swarm.child("a"), swarm.child("b"));
    Run::of(&mut a.command("send --to-primary --message-stdin"), AWKWARD.as_bytes()).ok();
    let one = primary.ok("inbox read-primary")["readReceiptId"].clone();
    swarm.home.write("note", "see above");
    assert_eq!(primary.ok(&format!("relay {one} --to b --note-file note"))["sourceBytes"], AWKWARD.len());
    assert_eq!(
        b.unread(),
        [format!("relayed from a, seq 1, {} bytes\n\n{AWKWARD}\n\nsee above", AWKWARD.len())]
    );

    a.ok("send --to-primary --message more");
    let both = primary.ok("inbox read-primary")["readReceiptId"].clone();
    assert_eq!(primary.refused(&format!("relay {both} --to b")), "ambiguous-receipt");
    assert_eq!(primary.refused("relay 2 --to a"), "message-not-found");
    swarm.sql("UPDATE messages SET body = NULL");
    assert_eq!(primary.refused("relay 1 --to b"), "empty-body");
}

#[test]
fn done_is_reported_once_for_each_commit() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    swarm.child("other");
    assert_eq!(primary.refused("done"), "primary-checkout");
    assert_eq!(child.refused("done other"), "not-own-workspace");
    assert_eq!(child.ok("done --summary finished")["messaged"], true);
    assert_eq!(child.ok("done")["duplicate"], true);
    let head = child.sh("git commit -q --allow-empty -m More && git rev-parse HEAD");
    assert_eq!(
        child.with("GIT_DIR", primary.dir.join(".git").to_str().unwrap()).ok("done")["head"],
        head.trim()
    );
    assert!(primary.unread().len() == 2 && primary.unread()[0].starts_with("[[ANTIHALL_DONE]] kid"));
    assert_eq!(primary.ok("workspaces list")["workspaces"][1]["gates"], json!({"done": true}));
}

#[test]
fn wait_returns_when_mail_arrives() {
    let swarm = Swarm::new();
    let child = swarm.worktree("kid");
    assert_eq!(child.refused("inbox wait --timeout 0.01"), "timeout");
    let waiting = child.command("inbox wait --timeout 2m").stdout(Stdio::piped()).spawn().unwrap();
    child.ok("register kid");
    swarm.primary().ok("send --to kid --message hi");
    let output = waiting.wait_with_output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("\"unreadTotal\":1"));
}
