use serde_json::json;

use super::yard::{Yard, text};
use crate::mesh::swarm::{Swarm, column};
use crate::transcript::stop;

#[test]
fn ready_check_judges_the_changes_since_the_merge_base() {
    let swarm = Swarm::new();
    let shell = swarm.at("src");
    let check = |flags: &str| {
        let answer = shell.ok(&format!("ready-check HEAD {flags}"));
        (text(&answer["verdict"]), answer["reasons"].clone(), answer)
    };
    shell.sh("git switch -qc work; echo > 'ü b.py'; git add .; git commit -qm Add");
    let (verdict, reasons, answer) = check("");
    assert_eq!((&*verdict, reasons, &answer["ff"]), ("review", json!(["ff-unknown"]), &json!(null)));
    let (verdict, _, answer) = check("--base main --allow 'docs/**,src/*.{py,rs}'");
    assert_eq!((&*verdict, &answer["files"]), ("ok", &json!({"count": 1, "list": ["src/ü b.py"]})));
    assert_eq!(check("--base main --allow '*.py'").2["outside_allowed"], json!(["src/ü b.py"]));

    shell.sh("git mv app.py ../moved.py; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm More
        git branch -f main $(git commit-tree main^{tree} -p main -m Ahead)");
    let (verdict, reasons, _) = check("--base main --watch-deletions ./src/,other");
    assert_eq!(
        (&*verdict, reasons),
        ("block", json!(["not-ff", "gitlinks-changed", "deletions-under-watched-dirs"]))
    );
    assert_eq!(check("--base main --watch-deletions sr").2["deletions_under"], 0);
    for (line, reason) in
        [("nothing", "unknown-commit"), ("HEAD --allow [", "invalid-glob"), ("HEAD --fetch", "fetch-failed")]
    {
        assert_eq!(shell.refused(&format!("ready-check {line}")), reason);
    }
    assert!(!swarm.store_path().exists());
}

#[test]
fn a_merge_is_broadcast_either_way_and_no_job_may_run_it() {
    let yard = Yard::new();
    let child = yard.child(1);
    child.commit("new");
    assert_eq!(child.with("ANTIHALL_CALLER", "supervisor").refused("merge"), "automation-refused");
    child.sh("touch dirty");
    let failed = child.run("merge").json();
    assert!(
        failed["merged"] == false && text(&failed["error"]).contains("WORKING_DIRECTORY_NOT_CLEAN"),
        "{failed}"
    );
    child.sh("rm dirty");
    yard.app.spoil("check-merge", &["garbage"]);
    assert_eq!(child.ok("merge --message hi")["checkMerge"], json!(null));
    assert_eq!(yard.calls("merge-into-source"), ["", "--message hi"]);
    assert_eq!(column(&yard.primary().ok("mesh read")["messages"], "urgency"), ["high", "normal"]);
}

#[test]
fn only_the_remotes_default_branch_proves_a_merge() {
    let yard = Yard::new();
    let (child, primary) = (yard.child(1), yard.primary());
    let gate = |flags: &str| primary.ok(&format!("gate {} {flags}", child.id));
    child.commit("new");
    primary.sh("git merge -q w1; git branch origin/main w1");
    let answer = gate("--set done,merged --set tests_passed");
    assert_eq!(
        (&answer["gates"]["merged_verified"], &answer["archive_ready"]),
        (&json!(false), &json!(true))
    );
    assert!(text(&answer["warnings"][0]).contains("not on origin/main"));
    primary.sh("git push -q origin main");
    assert_eq!(gate("--set merged")["gates"]["merged_verified"], true);
    let answer = gate("--clear merged --by me");
    assert_eq!(
        (&answer["gates"]["merged_verified"], &answer["archive_ready"]),
        (&json!(false), &json!(false))
    );
    for flags in ["--set a --clear a", "--set merged_verified"] {
        assert_eq!(primary.refused(&format!("gate {} {flags}", child.id)), "invalid-gate");
    }
    assert_eq!(primary.refused("gate nobody --set done"), "unregistered-workspace");
}

#[test]
fn an_intent_ends_the_block_for_its_cause_alone() {
    let yard = Yard::new();
    let (first, second) = (yard.child(1), yard.child(2));
    let primary = yard.primary().in_app(&crate::mesh::stand_in::uuid(0));
    let block = || primary.check("devswarm-parent-gate", stop("Done.")).block();
    let intent = "gate-intent --session session-project --reason 'the user knows'";
    assert_eq!(primary.refused(intent), "no-block");
    assert_eq!(primary.refused("gate-intent --reason why"), "no-session");
    primary.ok(&format!("nudge {}", first.id));
    primary.ok("inbox ack");
    assert!(block().unwrap().contains(&first.id));
    assert_eq!(primary.ok(intent)["accepted"], json!(["stale"]));
    assert_eq!(block(), None);

    second.ok("send --to-primary --question --message 'which port?'");
    let reason = block().unwrap();
    assert!(reason.contains("which port?") && !reason.contains("the user knows"));
    primary.ok(intent);
    assert!(block().unwrap().contains("which port?"));
}
