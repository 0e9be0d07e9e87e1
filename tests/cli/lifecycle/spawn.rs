use serde_json::json;

use super::yard::{Yard, install_script, text};

/// Someone else pushes to `main`.
fn advance_origin(yard: &Yard) -> String {
    let script = "cd ~; rm -rf other; git clone -q origin.git other; cd other; echo $RANDOM >> NEWS; git add .; git commit -qm News; git push -q; git rev-parse HEAD";
    yard.primary().sh(script)
}

#[test]
fn a_spawn_passes_its_flags_on_and_can_be_sent_mail_at_once() {
    let yard = Yard::new();
    let primary = yard.primary();
    yard.app.spoil("create", &["ignore-title"]);
    let answer =
        primary.ok("spawn a/b --from-local -a codex -r -p '- Fix \"it\": fatal: no\n1) One\n2) Two'");
    assert_eq!(yard.calls("create"), ["a/b -a codex -r -p - Fix \"it\": fatal: no\n1) One\n2) Two"]);
    for (field, value) in [
        ("created", json!(true)),
        ("registered", json!(true)),
        ("titled", json!(true)),
        ("launched", json!("unknown")),
        ("submoduleFailures", json!([])),
    ] {
        assert_eq!(answer[field], value, "{field}");
    }
    assert_eq!(answer["plan"]["base"], primary.sh("git rev-parse HEAD").trim());
    assert_eq!(yard.entry(&text(&answer["id"]))["wsName"], "- Fix \"it\": fatal: no");
    primary.ok(&format!("send --to {} --message hello", text(&answer["meshId"])));
    assert_eq!(yard.spawned(&answer).unread(), ["hello"]);

    yard.app.spoil("create", &["submodule"]);
    let answer =
        primary.with("ANTIHALL_DEVSWARM_PLAN_TRACKING", "0").ok("spawn c -t Title -p '1. One\n2. Two'");
    assert!(answer["plan"].is_null() && text(&answer["submoduleFailures"][0]).contains("vendor/lib"));
}

#[test]
fn a_flag_without_its_value_or_a_call_for_help_creates_nothing() {
    let yard = Yard::new();
    let primary = yard.primary();
    for line in ["spawn a -t -p hello", "spawn a -s", "spawn a --title --from-local"] {
        assert_eq!(primary.refused(line), "invalid-flag-value", "{line}");
    }
    assert_eq!(primary.refused("spawn -p hello"), "usage");
    for line in ["spawn --help", "spawn a -h", "merge --help", "merge --squash -h"] {
        assert!(primary.run(line).ok().stdout.contains("Usage"), "{line}");
    }
    assert!(yard.app.calls("workspace").is_empty());
    primary.with("ANTIHALL_DEVSWARM_SPAWN_STRICT_FLAG_VALUES", "0").ok("spawn a -t -x");
}

#[test]
fn the_default_branch_is_brought_up_to_date_or_the_spawn_is_refused() {
    let yard = Yard::new();
    let primary = yard.primary().with("ANTIHALL_DEVSWARM_SPAWN_FETCH_TTL_SEC", "0");
    let status = |line: &str| text(&primary.ok(line)["sourceCheck"]["status"]);
    let tip = advance_origin(&yard);
    assert_eq!((status("spawn a"), primary.sh("git rev-parse a")), ("fast-forwarded".into(), tip));

    let tip = advance_origin(&yard);
    assert_eq!(
        yard.primary().ok("spawn b")["sourceCheck"]["status"],
        "up-to-date",
        "the last fetch still serves"
    );
    primary.sh("echo edit >> README.md");
    assert_eq!(primary.refused("spawn c"), "source-behind");
    assert_eq!(status("spawn c -s a"), "skipped");
    primary.sh("git switch -qc side");
    assert_eq!((status("spawn d -s main"), primary.sh("git rev-parse d")), ("fast-forwarded".into(), tip));
    assert_eq!(primary.sh("git status --porcelain"), " M README.md\n");

    advance_origin(&yard);
    primary.sh("git switch -q main && git commit -qam Local");
    assert_eq!(primary.refused("spawn e"), "source-behind");
    assert_eq!(status("spawn e --from-local"), "behind");
    primary.sh("mv ~/origin.git ~/away.git");
    assert_eq!(status("spawn f"), "offline");
    yard.swarm.home.set("devswarm.spawnFromOrigin", "off");
    assert_eq!(status("spawn g"), "skipped");
}

#[test]
fn a_pinned_submodule_commit_is_fetched() {
    let yard = Yard::new();
    let primary = yard.primary();
    let pin = primary.sh(
        "git config --global protocol.file.allow always; git clone -q ~/origin.git ~/lib; git submodule -q add ~/lib vendor/lib
        git -C ~/lib commit -q --allow-empty -m Later; pin=$(git -C ~/lib rev-parse HEAD)
        git update-index --cacheinfo 160000,$pin,vendor/lib; git commit -qm Pin; echo -n $pin",
    );
    assert_eq!(primary.ok("spawn a")["warnings"], json!([]));
    primary.sh(&format!("git -C vendor/lib cat-file -e {pin}"));
}

#[test]
fn a_create_that_fails_or_hangs_is_reported_and_nothing_is_removed() {
    let yard = Yard::new();
    yard.app.spoil("create", &["signed-out", "hang"]);
    assert_eq!(yard.primary().refused("spawn a"), "hivecontrol-failed");
    let answer =
        yard.primary().with("ANTIHALL_DEVSWARM_SPAWN_CREATE_TIMEOUT_MS", "1000").run("spawn a").json();
    assert!(answer["created"] == false && text(&answer["error"]).contains("partial workspace"), "{answer}");
    assert!(yard.calls("delete").is_empty());
}

/// The stand-in makes a new path each time, so this `hivecontrol` reuses one.
#[test]
fn only_the_new_childs_own_life_proves_a_launch() {
    let yard = Yard::new();
    let old = yard.swarm.worktree("reused");
    old.ok("register");
    old.ok("heartbeat");
    old.ok(&format!("gate {} --set done", old.id()));
    let script = format!(
        "#!/bin/sh\ncase $2 in --help) printf 'Commands:\\n  create\\n';; create) cd '{}'; eval \"$CHILD\" >&2; echo \"{{\\\"path\\\":\\\"$PWD\\\"}}\";; esac\n",
        old.dir.display()
    );
    let hive = install_script(&yard.swarm.home, "hivecontrol", &script);
    let primary = yard.primary().with("ANTIHALL_DEVSWARM_HIVECONTROL", hive.to_str().unwrap());
    assert_eq!(primary.ok("spawn reused")["launched"], "unknown");
    assert_eq!(yard.entry(&old.id())["hints"], json!([]), "the last tenant's gates are cleared");
    let beats = format!("'{}' devswarm heartbeat", crate::home::BINARY);
    assert_eq!(primary.with("CHILD", &beats).ok("spawn reused")["launched"], true);
}

#[test]
fn a_session_without_the_seat_changes_nothing() {
    let yard = Yard::new();
    let child = yard.child(1);
    let mut holder = yard.primary().claude("holder");
    holder.ok("register-primary");
    let other = yard.primary().with("CLAUDE_CODE_SESSION_ID", "other");
    for line in ["spawn a", "merge", &format!("correct {}", child.id), &format!("respawn {}", child.id)] {
        assert_eq!(other.refused(line), "primary-seat-conflict", "{line}");
    }
    assert!(yard.app.calls("workspace").is_empty());
}
