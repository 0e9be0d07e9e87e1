//! `claude` is a script here, and every process that is signalled is one that the test started.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use serde_json::{Value, json};

use super::yard::{Child, Started, Yard, install_script, text, until};
use crate::mesh::swarm::Terminal;

/// With `-p` it records how it was resumed. Otherwise it hangs until its stdin is closed.
const CLAUDE: &str = r#"#!/bin/sh
if [ "$1" = -p ]; then { echo "$* in $PWD as $DEVSWARM_BUILDER_ID"; cat; } > ~/resuming; exec mv ~/resuming ~/resumed; fi
[ -z "$ON_TERM" ] || trap "$ON_TERM" TERM
echo ready
while read line || [ -n "$ON_TERM" ] && [ -d ~ ]; do :; done
"#;

fn hang(yard: &Yard, terminal: &Terminal, args: &[&str]) -> Started {
    let mut command = terminal.program(yard.swarm.home.path.join("bin/claude").to_str().unwrap());
    let mut claude =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn().unwrap();
    BufReader::new(claude.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    Started(claude)
}

fn child(yard: &Yard) -> Child<'_> {
    install_script(&yard.swarm.home, "claude", CLAUDE);
    yard.child(1)
}

fn recover(yard: &Yard, child: &Child, flags: &str) -> Value {
    let path = format!("{}:/usr/bin:/bin", yard.swarm.home.path.join("bin").display());
    let outside = yard.swarm.at("/").with("PATH", &path).with("ANTIHALL_DEVSWARM_GRACE_SEC", "1");
    outside.with("ANTIHALL_DEVSWARM_MAX_RECOVERIES", "2").ok(&format!("recover {} {flags}", child.id))
}

#[test]
fn the_one_match_is_ended_and_resumed_with_its_mail_until_that_is_too_often() {
    let yard = Yard::new();
    let (child, home) = (child(&yard), &yard.swarm.home);
    yard.primary().ok(&format!("send --to {} --message 'are you there?'", child.id));
    yard.primary().ok(&format!("nudge {}", child.id));
    let mut bystanders = [
        hang(&yard, &child, &["--resume", "another"]),
        hang(&yard, &yard.primary(), &["--resume", &child.session]),
        hang(&yard, &child, &["--resume", &child.session, "--fork-session"]),
    ];
    let resumed = || {
        until(|| home.path.join("resumed").exists());
        home.sh("cat ~/resumed; rm ~/resumed")
    };

    let mut target = hang(&yard, &child, &["--session-id", &child.session]);
    assert_eq!(recover(&yard, &child, "")["killed"], target.0.id());
    assert_eq!(target.0.wait().unwrap().signal(), Some(15));
    let input = resumed();
    assert!(input.starts_with(&format!(
        "-p --resume {} in {} as {}\n",
        child.session,
        child.dir.display(),
        child.id
    )));
    assert!(input.contains("may have finished") && input.ends_with("are you there?"), "{input}");
    assert_eq!((&yard.entry(&child.id)["state"], child.unread().len()), (&json!("active"), 1));

    let mut deaf = hang(&yard, &child.with("ON_TERM", ":"), &[&format!("--resume={}", child.session)]);
    assert_eq!(recover(&yard, &child, "--dangerously-skip-permissions")["outcome"], "resumed");
    assert_eq!(deaf.0.wait().unwrap().signal(), Some(9));
    assert!(resumed().contains("--dangerously-skip-permissions"));

    let mut spared = hang(&yard, &child, &["--resume", &child.session]);
    assert_eq!(recover(&yard, &child, "")["outcome"], "escalate");
    assert!(spared.is_running() && bystanders.iter_mut().all(Started::is_running));
    assert_eq!(yard.primary().unread().len(), 2);
}

#[test]
fn it_abstains_without_exactly_one_match_and_nothing_else_signals() {
    let yard = Yard::new();
    let child = child(&yard);
    assert_eq!(recover(&yard, &child, "")["reason"], "no-match");
    let mut twins = [0; 2].map(|_| hang(&yard, &child, &["--resume", &child.session]));
    assert_eq!(recover(&yard, &child, "")["reason"], "several-matches");

    let lock = File::open(yard.swarm.store_path().with_extension("recover-2.lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(recover(&yard, &child, "")["outcome"], "skip");
    assert_eq!(
        child.with("ANTIHALL_CALLER", "supervisor").refused(&format!("recover {}", child.id)),
        "automation-refused"
    );

    child.ok("plan set --steps '1. a 2. b'");
    yard.primary().ok(&format!("correct {}", child.id));
    child.ran(60, "ls");
    yard.pass(60);
    assert_eq!(yard.sweep()["verdicts"][0]["verdict"], "escalated");
    yard.primary().ok(&format!("respawn {}", child.id));
    yard.primary().ok(&format!("archive {} --app", child.id));
    assert!(twins.iter_mut().all(Started::is_running));
}

/// A test cannot have the kernel reuse a pid, so the process becomes another program under the same one.
#[test]
fn it_abstains_once_the_pid_names_another_process() {
    let yard = Yard::new();
    let child = child(&yard);
    let mut target = hang(&yard, &child.with("ON_TERM", "exec cat"), &["--resume", &child.session]);
    assert_eq!(text(&recover(&yard, &child, "")["reason"]), "identity-changed");
    assert!(target.is_running() && !yard.swarm.home.path.join("resumed").exists());
}
