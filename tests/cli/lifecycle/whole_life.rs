//! One workspace from its spawn to its deletion, and the successor that takes over on the way.

use serde_json::json;

use super::yard::{Child, DAY_MINUTES, Yard, sweep, text, until};
use crate::mesh::swarm::column;

#[test]
fn as_2_5_2() {
    live("2.5.2");
}

#[test]
fn as_2_5_3() {
    live("2.5.3");
}

#[test]
fn as_2_5_7() {
    live("2.5.7");
}

fn live(version: &str) {
    let yard = Yard::of(version);
    let primary = yard.primary();
    let prompt = "Add a parser\n1. Write it\n2. Test it\nScope: src/**";
    let first = yard.spawned(&primary.ok(&format!("spawn feature/parser -p '{prompt}'")));
    assert_eq!(yard.entry(&first.id)["wsName"], "Add a parser");
    first.commit("src/parser.py");
    assert_eq!(first.ok("heartbeat --step 1 --status done")["plan"]["progress"], "1/2 steps");

    get_stuck(&yard, &first);
    let second = replace(&yard, &first);

    let head = text(&second.ok("done")["head"]);
    assert_eq!(primary.ok(&format!("ready-check {head} --allow 'src/**'"))["verdict"], "ok");
    assert_eq!(second.ok("merge")["merged"], true);
    primary.ok("inbox ack");
    second.ran(90, "git merge");
    yard.pass(60);
    assert_eq!(yard.sweep()["autoArchived"], json!([]), "main is not pushed yet");
    primary.sh("git push -q origin main");
    assert_eq!(primary.sh("cat src/unfinished.py"), "half\n");

    if version == "2.5.2" {
        assert_eq!(yard.sweep()["autoArchived"], json!([]));
        assert_eq!(primary.ok("auto-archive")["capability"]["ok"], false);
        yard.app.archive(&second.id);
        yard.sweep();
    } else {
        assert_eq!(yard.sweep()["autoArchived"], json!([second.id]));
        assert!(primary.unread()[0].contains("to undo that"));
    }
    assert_eq!(yard.entry(&second.id)["source"], "archived");

    yard.app.archive(&first.id);
    yard.pass(31 * DAY_MINUTES);
    let plan = primary.ok("prune-archived --older-than 30");
    assert_eq!(plan["eligibleIds"], json!([second.id]), "the first still has files that are not committed");
    let confirm = format!("prune-archived --confirm-ids {} --plan {}", second.id, text(&plan["nonce"]));
    if version == "2.5.2" {
        assert_eq!(primary.refused(&confirm), "hivecontrol-unsupported");
    } else {
        primary.ok(&confirm);
    }
    assert_eq!((first.dir.exists(), second.dir.exists()), (true, version == "2.5.2"));
}

/// It stalls, then falls silent with mail unread, is poked twice and is escalated.
fn get_stuck(yard: &Yard, child: &Child) {
    let primary = yard.primary();
    child.ok(&format!("register {} --nudge sh --nudge -c --nudge 'echo poke >> ~/pokes'", child.id));
    yard.pass(40);
    child.ran(0, "cargo test");
    assert_eq!(column(&yard.sweep()["warnings"], "signal"), ["stall"]);

    yard.app.post("main", "feature/parser", "how is it going?");
    child.ran(20, "cargo test");
    assert_eq!(sweep(&primary.with("ANTIHALL_DEVSWARM_RECONCILE_SWEEP", "auto"))["imported"], 1);
    for verdict in ["nudged", "nudged", "escalated"] {
        assert_eq!(column(&yard.sweep()["verdicts"], "verdict"), [verdict]);
        yard.pass(4);
    }
    until(|| primary.sh("cat ~/pokes || true") == "poke\npoke\n");
    assert!(primary.unread()[0].starts_with(&format!("{} is stuck", child.id)));
}

/// It is corrected in vain and respawned, and its successor takes its work.
fn replace<'a>(yard: &'a Yard, old: &Child) -> Child<'a> {
    let primary = yard.primary().with("ANTIHALL_DEVSWARM_RESPAWN_WIP_WAIT_SEC", "0");
    let respawn = format!("respawn {}", old.id);
    assert_eq!(primary.refused(&respawn), "not-warned");
    primary.ok(&format!("correct {}", old.id));
    assert!(old.unread()[1].contains("step 2, \"Test it\""));
    assert_eq!(primary.refused(&respawn), "grace-not-over");
    yard.pass(21);

    let state = "git status --porcelain; git rev-parse HEAD; cksum < $(git rev-parse --git-path index)";
    old.sh("echo half > src/unfinished.py; echo staged >> src/app.py; git add src/app.py");
    old.sh("echo KEY=1 > src/.env");
    let before = old.sh(state);
    let answer = primary.ok(&respawn);
    assert_eq!(old.sh(state), before);
    assert!(yard.calls("create")[1].starts_with("feature/parser-r2 -s main "));
    assert_eq!(yard.entry(&old.id)["state"], "archived");

    let (new, parked) = (yard.spawned(&answer["spawn"]), text(&answer["parkBranch"]));
    assert_eq!(primary.sh(&format!("git -C ~/origin.git show {parked}:src/unfinished.py")), "half\n");
    assert_eq!(answer["leftBehind"][0], "src/.env");
    assert_eq!(primary.sh(&format!("git -C ~/origin.git ls-tree {parked} src/.env")), "");
    let steps = column(&new.ok("plan show")["plan"]["steps"], "text");
    assert_eq!(steps, [&format!("Merge the earlier work: `git merge {parked}`"), "Test it"]);
    assert!(std::fs::read_to_string(text(&answer["handover"])).unwrap().contains("1. [done] Write it"));
    new.sh(steps[0].split('`').nth(1).unwrap());
    new
}
