use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::yard::{MINUTE, Started, Yard, killed_at, now, until};
use crate::mesh::stand_in::uuid;
use crate::mesh::swarm::{Swarm, Terminal};
use crate::transcript::prompt;

fn quick(yard: &Yard) -> Terminal<'_> {
    yard.primary().with("ANTIHALL_DEVSWARM_MONITOR_TIMEOUT_SEC", "1")
}

fn start(terminal: &Terminal) -> Started {
    let daemon = Started(terminal.command("ingest run").stdout(Stdio::null()).spawn().unwrap());
    until(|| terminal.ok("ingest status")["pid"] == daemon.0.id());
    daemon
}

#[test]
fn mail_from_before_and_during_a_poll_is_filed_once_under_either_kind_of_queue() {
    for version in ["2.5.3", "2.5.7"] {
        let yard = Yard::of(version);
        let shell = quick(&yard);
        yard.app.post("w1", "main", "before");
        let mut daemon = start(
            &yard.swarm.worktree("w1").in_app(&uuid(1)).with("ANTIHALL_DEVSWARM_MONITOR_TIMEOUT_SEC", "1"),
        );
        until(|| shell.unread() == ["before"]);
        yard.app.post("w1", "main", "during");
        until(|| shell.unread().len() > 1);
        assert_eq!(shell.ok("ingest run")["ended"], "already-running");
        assert_eq!(shell.ok("ingest status")["status"], "healthy");

        kill_process(Pid::from_child(&daemon.0), Signal::TERM).unwrap();
        until(|| !daemon.is_running());
        assert_eq!(shell.ok("ingest status")["status"], "stale");
        shell.ok("ingest run --once");
        assert_eq!(shell.unread(), ["before", "during"]);
        let call = &yard.app.calls("monitor")[0];
        assert!(call["cwd"] == json!(shell.dir) && call["env"]["DEVSWARM_BUILDER_ID"].is_null());
        assert_eq!(
            (yard.calls("monitor")[0].as_str(), yard.calls("read-messages").is_empty()),
            ("-i 3 -t 1", version == "2.5.3")
        );
    }
}

#[test]
fn what_a_failing_read_printed_is_kept() {
    let yard = Yard::new();
    let shell = quick(&yard);
    yard.app.spoil("monitor", &["fail-after", "half-batch"]);
    for batch in [&["one"][..], &["two", "cut off"]] {
        for message in batch {
            yard.app.post("w1", "main", message);
        }
        assert_eq!(shell.refused("ingest run --once"), "hivecontrol-failed");
    }
    assert_eq!(shell.unread(), ["one", "two"]);
    assert_eq!(shell.ok("ingest status")["unparsed"].as_array().unwrap().len(), 1);
}

#[test]
fn a_daemon_that_cannot_start_hivecontrol_fails_and_one_that_loses_its_lock_exits() {
    let yard = Yard::new();
    yard.app.spoil("monitor", &["no-node"; 9]);
    let shell = quick(&yard).in_app(&uuid(0));
    let mut daemon = start(&shell);
    until(|| shell.ok("ingest status")["isConfigFault"] == true);
    assert_eq!(shell.ok("ingest status")["status"], "healthy", "one failure is none");
    until(|| shell.ok("ingest status")["status"] == "failed");
    let told = || shell.check("devswarm-parent-inbox", prompt("go")).advice();
    assert!(told().unwrap().contains("cannot start hivecontrol") && told().is_none());
    assert!(yard.swarm.home.read("../.anti-hall/devswarm-ingest.log").contains("node: command not found"));

    shell.sh("rm ~/.anti-hall/devswarm/mesh/*.ingest.lock");
    until(|| !daemon.is_running());
    assert_eq!(shell.ok("ingest status")["status"], "absent");
}

#[test]
fn a_daemon_without_a_good_poll_for_too_long_has_failed() {
    let swarm = Swarm::new();
    let (shell, store) = (swarm.primary(), swarm.store_path());
    // The test stands for the daemon: it holds its lock, and writes its record.
    let lock = std::fs::File::create(store.with_extension("ingest.lock")).unwrap();
    lock.lock().unwrap();
    let record = json!({"version": 1, "at": now(), "value": {"lastOkAt": now() - 11 * MINUTE}});
    let repo_key = store.file_stem().unwrap().display();
    swarm.home.write(format!("../.anti-hall/cache/ingest/{repo_key}.json"), record.to_string());

    assert_eq!(shell.ok("ingest status")["status"], "failed");
    let patient = shell.with("ANTIHALL_DEVSWARM_MONITOR_NO_OK_FAIL_MIN", "60");
    assert_eq!(patient.ok("ingest status")["status"], "healthy");
}

#[test]
fn reconcile_defers_what_its_budget_does_not_reach() {
    let yard = Yard::new();
    let child = yard.child(1);
    let deferred = |budget| {
        yard.primary().with("ANTIHALL_RECONCILE_BUDGET_MS", budget).ok("reconcile")["deferred"].clone()
    };
    assert_eq!(["1", "0"].map(deferred), [json!([child.id]), json!([])]);
}

#[test]
#[ignore = "needs strace"]
fn a_poll_killed_at_any_step_loses_nothing_and_a_rerun_adds_nothing() {
    let yard = Yard::new();
    let (shell, mut posted) = (quick(&yard), Vec::new());
    let mut post = || {
        posted.push(format!("message {}", posted.len()));
        yard.app.post("w1", "main", posted.last().unwrap());
    };
    for (syscall, stride) in
        [("fsync", 1), ("/^rename", 1), ("/^unlink", 1), ("flock", 1), ("wait4", 99), ("pwrite64", 3)]
    {
        for n in (1..).step_by(stride) {
            post();
            if !killed_at(&shell, "ingest run --once", syscall, n) {
                break;
            }
            // What the killed one left is cleared up, so that each run makes the same calls.
            post();
            shell.ok("ingest run --once");
        }
    }
    until(|| shell.ok("inbox pull")["ok"] == true && shell.unread().len() >= posted.len());
    let mut filed = shell.unread();
    filed.sort();
    posted.sort();
    assert!(filed == posted && posted.len() > 20, "{filed:?}");
}
