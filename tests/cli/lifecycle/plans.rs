use serde_json::json;

use super::yard::{Child, Yard, sweep, text};
use crate::mesh::stand_in::uuid;
use crate::mesh::swarm::column;
use crate::transcript::{prompt, stop};

fn planned(yard: &Yard) -> Child<'_> {
    let child = yard.child(1);
    child.ok("plan set --steps '1. Write 2. Test 3. Document' --scope 'src,*.md'");
    child
}

fn signals(yard: &Yard) -> Vec<String> {
    column(&yard.sweep()["warnings"], "signal")
}

#[test]
fn steps_keep_their_status_and_a_repeat_changes_nothing() {
    let yard = Yard::new();
    let child = planned(&yard);
    assert_eq!(child.ok("heartbeat --step 2 --status DONE")["stepChanged"], true);
    assert_eq!(child.ok("heartbeat --step 2 --status done")["stepChanged"], false);
    assert_eq!(child.refused("heartbeat --step 4 --summary lost"), "invalid-step");
    assert!(yard.entry(&child.id)["working_on"].is_null(), "a refused heartbeat changes nothing");

    let file = yard.swarm.home.write("../steps", "\u{feff}1. Test\r\n\r\n2. Ship\r\n");
    let plan =
        &yard.primary().ok(&format!("plan set {} --steps-file '{}'", child.id, file.display()))["plan"];
    assert_eq!(
        (column(&plan["steps"], "status"), &plan["scope"]),
        (vec!["done".into(), "todo".into()], &json!(["src", "*.md"]))
    );
    assert!(yard.primary().run("roster").stdout.contains("1/2 steps"));
    assert_eq!(child.refused("plan set --steps alone"), "invalid-plan");
    assert_eq!(yard.child(2).refused("plan show"), "no-plan");
}

#[test]
fn a_child_is_told_once_of_its_plan_or_to_write_one() {
    let yard = Yard::new();
    let child = yard.child(1);
    let told = |required| {
        child
            .in_app(&child.id)
            .with("ANTIHALL_DEVSWARM_PLAN_REQUIRED", required)
            .check("devswarm-child-turn", prompt("go"))
            .advice()
    };
    assert_eq!(told("0"), None);
    assert!(told("1").unwrap().contains("plan set") && told("1").is_none());
    child.ok("plan set --steps '1. a 2. b'");
    assert!(told("1").unwrap().contains("--step N") && told("1").is_none());
}

#[test]
fn a_stall_warns_once_an_episode_and_only_new_words_are_progress() {
    let yard = Yard::new();
    let (child, primary) = (planned(&yard), yard.primary().in_app(&uuid(0)));
    child.ok("heartbeat --summary 'Still  writing'");
    yard.pass(31);
    assert_eq!(signals(&yard), [""; 0], "it is not busy");
    child.ran(0, "cargo build");
    child.ok("heartbeat --summary 'still writing'");
    assert_eq!(sweep(&primary.with("ANTIHALL_DEVSWARM_STEP_STALL_MIN", "60"))["warnings"], json!([]));
    assert_eq!((signals(&yard), signals(&yard)), (vec!["stall".into()], vec![]));
    assert!(primary.run("roster").stdout.contains("straying (stall)"));
    assert_eq!(primary.check("devswarm-parent-gate", stop("Done.")).block(), None);
    assert!(
        primary
            .check("devswarm-parent-gate", prompt("go"))
            .advice()
            .unwrap()
            .contains("no progress on step 1")
    );

    let correct = format!("correct {}", child.id);
    assert!(text(&primary.ok(&format!("{correct} --dry-run"))["message"]).contains("no progress on step 1"));
    assert!(child.unread().is_empty() && child.ok("plan show")["plan"]["warned_at"].is_null());
    primary.ok(&correct);
    child.ok("inbox ack");
    child.ok("heartbeat --summary 'found the bug'");
    for expected in [&[][..], &["stall"], &[]] {
        assert_eq!(signals(&yard), expected);
        child.ok(&format!("heartbeat --summary 'news {}'", expected.len()));
        yard.pass(31);
    }
    let report = primary.ok("supervision-report --json");
    assert_eq!(
        (&report["warnings"], &report["corrections"], &report["correctionsFollowed"]),
        (&json!({"stall": 2}), &json!(1), &json!(1))
    );
    assert!(primary.run("supervision-report --days 1").stdout.contains("2 stall"));
    assert_eq!(signals(&yard), [""; 0]);
    assert_eq!(
        sweep(&primary.with("ANTIHALL_DEVSWARM_STRAY_WARN_MAX", "3"))["warnings"][0]["signal"],
        "stall"
    );
}

#[test]
fn only_its_own_commits_can_be_off_scope_and_an_extra_widens_it() {
    let yard = Yard::new();
    let child = planned(&yard);
    yard.primary().sh("touch theirs; git add .; git commit -qm Theirs; git push -q");
    child.commit("src/deep/own.py");
    child.sh("git rebase -q origin/main; touch uncommitted");
    assert_eq!(signals(&yard), [""; 0]);
    child.commit("docs/page.md");
    assert_eq!(sweep(&child.with("ANTIHALL_DEVSWARM_PLAN_TRACKING", "0"))["warnings"], json!([]));
    assert_eq!(yard.sweep()["warnings"][0]["detail"], "committed outside its scope: docs/page.md");
    child.ok("scope add --glob 'docs/**' --note 'the user wants docs'");
    yard.sweep();
    assert_eq!(yard.entry(&child.id)["plan"]["straying"], json!([]));

    child.commit("other");
    child.ok("done");
    assert_eq!(signals(&yard), [""; 0]);
    let many: Vec<_> = (0..50).map(|n| format!("dir{n}")).collect();
    assert_eq!(child.refused(&format!("scope add --glob {} --note more", many.join(","))), "too-many-extras");
}

#[test]
fn burn_counts_each_response_once_since_a_step_moved() {
    let yard = Yard::new();
    let child = planned(&yard);
    let watcher = yard.primary().with("ANTIHALL_DEVSWARM_BURN_TOKENS_WARN", "2000");
    let spend = |minutes, id: &str| {
        let usage = json!({"input_tokens": 100, "output_tokens": 200, "cache_creation_input_tokens": 300, "cache_read_input_tokens": 5000});
        child.wrote(minutes, "assistant", &json!({"id": id, "content": [], "usage": usage}));
        column(&sweep(&watcher)["warnings"], "signal")
    };
    assert!([spend(5, "before the plan"), spend(0, "a"), spend(0, "a")].iter().all(Vec::is_empty));
    assert_eq!((spend(0, "b"), spend(0, "c")), (vec!["burn".into()], vec![]));
    child.ok("heartbeat --step 1 --status done");
    assert!(spend(0, "d").is_empty());

    let tokens = |total| json!({"input_tokens": total, "cached_input_tokens": 1000, "output_tokens": 50});
    let count = json!({"type": "token_count", "info": {"total_token_usage": tokens(9000), "last_token_usage": tokens(1200)}});
    let codex = json!({"timestamp": "2999-01-01T00:00:00Z", "payload": count});
    child.sh(&format!("printf '%s\\n' '{codex}' '{codex}' >> '{}'", child.transcript.display()));
    let cost = &watcher.ok("supervision-report --json")["workspaces"][0];
    assert_eq!(
        (column(&cost["steps"], "tokens"), &cost["burn"]),
        (["3300", "1450", "0"].map(String::from).to_vec(), &json!(1450))
    );
    let dearer = watcher.with("ANTIHALL_DEVSWARM_BURN_CACHE_READ_PCT", "50").ok("supervision-report --json");
    assert_eq!(
        dearer["workspaces"][0]["burn"],
        1450 + 400,
        "Codex's 1000 cached tokens were not counted yet"
    );
}

#[test]
fn a_respawn_that_cannot_save_the_work_replaces_nothing() {
    let yard = Yard::new();
    let child = planned(&yard);
    let primary = yard
        .primary()
        .with("ANTIHALL_DEVSWARM_RESPAWN_GRACE_MIN", "0")
        .with("ANTIHALL_DEVSWARM_RESPAWN_WIP_WAIT_SEC", "0");
    let respawn = format!("respawn {}", child.id);
    primary.ok(&format!("correct {}", child.id));
    assert_eq!(child.refused(&respawn), "not-primary-checkout");
    primary.sh("git switch -qc elsewhere; git branch w1-r2");
    let plan = primary.ok(&format!("{respawn} --dry-run"));
    assert_eq!(
        (&plan["newBranch"], &plan["source"], child.unread().len()),
        (&json!("w1-r3"), &json!("main"), 1)
    );

    child.commit("src/unpushed.py");
    primary.sh("mv ~/origin.git ~/away.git");
    assert_eq!(primary.refused(&respawn), "park-failed");
    assert!(yard.calls("create").is_empty() && yard.entry(&child.id)["source"] == "store");

    child.sh("mv ~/away.git ~/origin.git; git push -q origin w1");
    let answer = primary.ok(&respawn);
    assert!(answer["parkBranch"].is_null() && yard.calls("create")[0].starts_with("w1-r3 -s main "));
    assert_eq!(answer["spawn"]["plan"]["steps"][0]["text"], "Merge the earlier work: `git merge w1`");
    assert_eq!(primary.refused(&respawn), "workspace-archived");
}
