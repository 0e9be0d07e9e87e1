use serde_json::json;

use super::yard::{DAY_MINUTES, Yard, text};
use crate::mesh::stand_in::uuid;
use crate::mesh::swarm::column;

fn confirm(yard: &Yard, ids: &[&str]) -> String {
    let plan = yard.primary().ok("prune-archived --older-than 30");
    format!("prune-archived --confirm-ids {} --plan {}", ids.join(","), text(&plan["nonce"]))
}

#[test]
fn only_old_merged_clean_and_read_workspaces_are_planned() {
    let yard = Yard::new();
    let children = [1, 2, 3, 4, 5, 6, 7].map(|n| yard.child(n));
    let [whole, unmerged, dirty, mailed, gone, reused, recent] = &children;
    unmerged.commit("new");
    dirty.sh("touch notes");
    yard.primary().ok(&format!("send --to {} --message hello", mailed.id));
    gone.sh("git worktree remove .");
    yard.app.add_builder(&uuid(9), "tenant", &reused.dir);
    children[..6].iter().for_each(|child| yard.app.archive(&child.id));
    assert_eq!(yard.primary().ok("prune-archived --older-than 1")["eligibleIds"], json!([]));
    yard.pass(31 * DAY_MINUTES);
    yard.app.archive(&recent.id);

    let plan = yard.primary().ok("prune-archived --older-than 30");
    let expected = [
        r"[]",
        r#"["not-merged"]"#,
        r#"["uncommitted"]"#,
        r#"["unread"]"#,
        r#"["not-merged","worktree-unreadable"]"#,
        r#"["worktree-in-use"]"#,
        r#"["too-recent"]"#,
    ];
    assert_eq!(column(&plan["rows"], "blockers"), expected);
    assert_eq!((&plan["eligibleIds"], &plan["rows"][0]["ageDays"]), (&json!([whole.id]), &json!(31)));
    assert!(text(&plan["nonce"]).len() == 16 && plan["rows"][0]["worktreeBytes"].as_u64() > Some(0));
    assert!(yard.calls("delete").is_empty());
}

#[test]
fn a_deletion_needs_a_fresh_unused_plan_exactly_and_is_checked_again() {
    let yard = Yard::new();
    let (children, primary) = ([1, 2, 3].map(|n| yard.child(n)), yard.primary());
    let ids = children.each_ref().map(|child| child.id.as_str());
    for id in ids {
        yard.app.archive(id);
    }
    yard.sweep();
    yard.pass(31 * DAY_MINUTES);

    for wrong in [&ids[..2], &[ids[0], ids[1], "00000003"], &[ids[0], ids[1], ids[2], &uuid(0)], &["''"]] {
        assert_eq!(primary.refused(&confirm(&yard, wrong)), "plan-mismatch");
    }
    assert_eq!(primary.refused(&format!("prune-archived --confirm-ids {} --plan 0", ids[0])), "plan-unknown");
    let expired = confirm(&yard, &ids);
    yard.pass(16);
    assert_eq!(primary.refused(&expired), "plan-expired");
    let line = confirm(&yard, &ids);
    assert_eq!(primary.with("ANTIHALL_CALLER", "supervisor").refused(&line), "automation-refused");
    assert!(yard.calls("delete").is_empty());

    children[0].commit("since-the-plan");
    yard.app.spoil("delete", &["nothing"]);
    let run = children[0].with("ANTIHALL_CALLER", "interactive").run(&line);
    let results = &run.json()["results"];
    assert_eq!((run.code, column(results, "ok")), (2, ["false", "false", "true"].map(String::from).to_vec()));
    assert!(
        results[0]["refused"] == json!(["not-merged"])
            && text(&results[1]["error"]).contains("does not show")
    );
    assert_eq!(yard.calls("delete"), ids[1..]);
    assert_eq!(yard.app.calls("delete")[0]["cwd"], json!(primary.dir));
    assert_eq!(primary.refused(&line), "plan-used");
    assert_eq!(column(&primary.ok("logs")["entries"], "op").iter().filter(|op| *op == "prune").count(), 3);
}

#[test]
fn the_only_copy_of_an_ignored_secret_keeps_its_workspace() {
    let yard = Yard::new();
    let (child, primary) = (yard.child(1), yard.primary());
    primary.sh("mkdir -p .git/info && printf '.env\\n*.log\\n' >> .git/info/exclude");
    child.sh("echo KEY=1 > .env; echo built > build.log");
    yard.app.archive(&child.id);
    yard.sweep();
    yard.pass(31 * DAY_MINUTES);
    let blockers = || primary.ok("prune-archived --older-than 30")["rows"][0]["blockers"].clone();

    assert_eq!(blockers(), json!(["private-files"]));
    primary.sh("echo KEY=1 > .env");
    assert_eq!(blockers(), json!([]));
}
