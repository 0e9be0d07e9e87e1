//! Who is calling, what a name means, and the Primary seat.

use anti_hall::devswarm::identity::mesh_id;

use super::stand_in::uuid;
use super::swarm::{Swarm, column};

#[test]
fn identity_is_the_same_from_a_subdirectory_a_symlink_and_any_submodule() {
    let swarm = Swarm::new();
    let (primary, child) = (swarm.primary(), swarm.child("kid"));
    swarm.home.sh("git init -q --template= ~/lib && git -C ~/lib commit -q --allow-empty -m Start");
    for (terminal, id) in [(&primary, mesh_id(&primary.dir)), (&child, "kid".to_owned())] {
        terminal.sh("git -c protocol.file.allow=always submodule -q add ~/lib absorbed
            git -C absorbed -c protocol.file.allow=always submodule -q add ~/lib inner
            git clone -q ~/lib embedded && git add embedded 2>/dev/null
            ln -sfn \"$PWD/src\" ~/link");
        for place in ["src", "absorbed", "absorbed/inner", "embedded"] {
            assert_eq!(swarm.at(terminal.dir.join(place)).id(), id, "from {place}");
        }
        assert_eq!(swarm.at("../link").with("GIT_DIR", "../lib/.git").id(), id);
    }

    primary.sh("git worktree add -q nested && git clone -q ~/lib unrelated");
    assert_eq!(swarm.at("nested").id(), mesh_id(&primary.dir.join("nested")));
    assert_eq!(swarm.at("unrelated").refused("inbox count kid"), "project-context-mismatch");
}

#[test]
fn outside_git_the_registered_worktree_and_then_the_project_decide() {
    let mut swarm = Swarm::new();
    let scratch = tempfile::tempdir().unwrap();
    swarm.home = swarm.home.with("CLAUDE_PROJECT_DIR", "");
    let (primary, _child, outside) = (swarm.primary(), swarm.child("kid"), swarm.at(scratch.path()));
    assert_eq!(outside.refused("inbox count"), "no-project");
    let with_project = outside.with("CLAUDE_PROJECT_DIR", primary.dir.to_str().unwrap());
    assert_eq!(with_project.id(), primary.id());
    assert_eq!(with_project.with("DEVSWARM_BUILDER_ID", "kid").id(), "kid");
}

#[test]
fn a_forged_builder_id_never_acts_as_another_workspace() {
    let swarm = Swarm::new();
    let (primary, a, b) = (swarm.primary(), swarm.child("a"), swarm.child("b"));
    primary.ok("send --to b --message secret");
    for forger in [a.in_app("b"), primary.in_app("b")] {
        assert_ne!(forger.ok("send --broadcast --message hi")["from"], "b");
        assert_eq!(forger.refused("send --from b --broadcast --message hi"), "from-mismatch");
        for line in [
            "inbox ack b",
            "inbox read-primary b",
            "heartbeat b",
            "inbox pull b",
            "inbox tick b",
            "register b",
        ] {
            assert_eq!(forger.refused(line), "ownership-mismatch", "{line}");
        }
        assert_ne!(forger.ok("ensure")["id"], "b");
    }
    assert_eq!(swarm.worktree("c").in_app("b").refused("inbox ack b"), "caller-not-registered");
    assert_eq!(b.unread(), ["secret"]);

    // Nor does registering a child lend it the caller's session.
    let seated = primary.with("CLAUDE_CODE_SESSION_ID", "the-primarys");
    assert!(seated.ok(&format!("ensure b --worktree {}", b.dir.display()))["sessionId"].is_null());
    assert_eq!(a.ok("inbox ack b --ack-as-owner")["acked"], 1);
}

#[test]
fn every_name_of_a_workspace_reaches_its_one_mailbox() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let (primary, child) = (swarm.primary(), swarm.worktree("feature"));
    let (label, id) = (mesh_id(&child.dir), uuid(1));
    primary.ok(&format!("register --worktree {}", child.dir.display()));
    app.add_builder(&id, "feature", &child.dir);
    primary.ok(&format!("send --to {label} --message one"));
    primary.ok(&format!("send --to {id} --message two"));

    assert_eq!(child.refused(&format!("register {label}")), "child-label-id");
    child.ok(&format!("register {id}"));
    assert_eq!(primary.ok(&format!("send --to {label},{id} --message three"))["sent"], 1);
    assert_eq!(child.unread(), ["one", "two", "three"]);

    assert_eq!(child.ok(&format!("send --to {} --message up", uuid(0)))["toId"], primary.id());
    assert_eq!(primary.ok(&format!("register {}", uuid(0)))["id"], primary.id());
    let roster = primary.ok("roster --json");
    assert_eq!(column(&roster["workspaces"], "id"), [primary.id(), id]);
    assert_eq!(column(&roster["workspaces"], "isPrimary"), ["true", "false"]);
    assert_eq!(child.refused("register-primary"), "not-primary-checkout");
}

#[test]
fn two_builders_on_one_worktree_stay_separate() {
    let swarm = Swarm::new();
    let (primary, shared) = (swarm.primary(), swarm.child("old"));
    shared.ok("register new");
    let to_worktree = format!("send --to {} --message hi", mesh_id(&shared.dir));
    assert_eq!(primary.refused(&to_worktree), "ambiguous-recipient");
    shared.ok("register new --session s2");
    shared.ok("register old --session s1");
    assert_eq!(primary.ok(&to_worktree)["toId"], "old");
    swarm.sql("UPDATE workspaces SET seen_at = 1 WHERE id = 'old'");
    assert_eq!(primary.ok(&to_worktree)["toId"], "new");
    assert_eq!(shared.in_app("old").refused("inbox ack new"), "ownership-mismatch");
}

#[test]
fn the_app_says_which_checkout_is_primary() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let linked = swarm.worktree("trunk");
    app.sql("UPDATE builders SET worktreePath = ?", [linked.dir.to_str()]);
    assert_eq!(swarm.at("").refused("register-primary"), "not-primary-checkout");
    assert_eq!(linked.ok("register-primary")["id"], mesh_id(&linked.dir));
}

#[test]
fn ids_cannot_name_paths() {
    let swarm = Swarm::new();
    for id in ["../x", "a/b", ".", "a..b", "'a b'", "''"] {
        assert_eq!(swarm.at("").refused(&format!("register {id}")), "invalid-id", "{id}");
    }
}

#[test]
fn a_second_session_is_refused_until_it_takes_over() {
    let swarm = Swarm::new();
    let (shell, child) = (swarm.at(""), swarm.child("kid"));
    let (mut first, mut second) = (shell.claude("first"), shell.claude("second"));
    assert_eq!(first.ok("primary status")["state"], "none");
    first.ok("register-primary");
    assert_eq!(first.ok("primary status")["state"], "own");
    assert_eq!(child.ok("primary status")["state"], "n/a");
    assert_eq!(second.ok("primary status")["state"], "conflict");
    assert_eq!(second.run("register-primary")["reason"], "live-primary-conflict");
    assert_eq!(second.ok("register")["sessionId"], "first");
    for line in
        ["send --to kid --message hi", "inbox ack", "mesh read", "inbox read-primary --ack-after-print"]
    {
        assert_eq!(second.run(line)["reason"], "primary-seat-conflict", "{line}");
    }
    shell.ok("send --to kid --message 'a caller without a session'");

    assert_eq!(second.ok("primary takeover")["previous"], "first");
    assert_eq!(first.run("inbox ack")["reason"], "primary-seat-conflict");
    drop(second);
    assert_eq!(first.ok("primary status")["state"], "adopt");
}

#[test]
fn without_session_files_only_silence_or_the_app_frees_the_seat() {
    let (swarm, app) = Swarm::with_app("2.5.3");
    let shell = swarm.at("");
    shell.ok("register-primary --session old");
    let state = |session: &str| shell.ok(&format!("primary status --session {session}"))["state"].clone();
    let sql = "INSERT INTO builder_terminals (id, builderId, ai_session_config) VALUES ('t', ?, '{\"sessionId\":\"new\"}')";
    app.sql(sql, [uuid(0)]);
    assert_eq!(state("new"), "unknown");

    let folder = shell.dir.to_str().unwrap().replace(['/', '.'], "-");
    swarm.home.write(
        format!("../.claude/projects/{folder}/new.jsonl"),
        serde_json::json!({"cwd": shell.dir}).to_string(),
    );
    assert_eq!((state("new"), state("other")), ("adopt".into(), "unknown".into()));
    swarm.sql("UPDATE workspaces SET heartbeat_at = heartbeat_at - 601000");
    assert_eq!(state("other"), "adopt");
}

#[test]
fn a_mesh_id_goes_to_the_workspace_with_a_session_until_that_is_stale() {
    let swarm = Swarm::new();
    let (primary, shared) = (swarm.primary(), swarm.worktree("shared"));
    shared.ok("register seated --session s");
    shared.ok("register recent");
    swarm.sql("UPDATE workspaces SET seen_at = seen_at - 7200000 WHERE id = 'seated'");
    let mesh_id = anti_hall::devswarm::Worktree::around(&shared.dir).unwrap().mesh_id;
    let send = format!("send --to {mesh_id} --message hi");
    assert_eq!(primary.ok(&send)["toId"], "seated");
    assert_eq!(primary.with("ANTIHALL_DEVSWARM_ROW_STALE_MS", "3600000").ok(&send)["toId"], "recent");
}
