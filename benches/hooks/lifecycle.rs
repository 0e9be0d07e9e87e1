//! The rows of DevSwarm's background work: a sweep and a full app sync in a large swarm, and the idle daemon.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::mesh::{HEADING, Swarm};

const WORKSPACES: u32 = 200;
const APP_MESSAGES: u32 = 82_000;
/// Long enough for several polls.
const IDLE: Duration = Duration::from_secs(10);
const QUIET_HIVECONTROL: &str = "#!/bin/sh\n[ \"$2\" != --help ] || printf 'Commands:\\n  monitor\\n'\n";

pub fn run(binary: &Path, rounds: usize) -> Result<()> {
    println!("{HEADING}");
    let swarm = Swarm::new(binary)?;
    swarm.crowd(WORKSPACES, APP_MESSAGES)?;
    let transcripts = give_plans(&swarm)?;
    // The worktrees are not there and neither is `hivecontrol`, so no other program's time is counted.
    swarm.row(
        &format!("A sweep, {WORKSPACES} planned workspaces that have all been working"),
        rounds,
        false,
        |round| {
            respond(&transcripts, round).expect("the transcripts can be written");
            (swarm.verb("supervisor run"), String::new())
        },
    )?;
    swarm.row(&format!("A full app sync, {APP_MESSAGES} messages"), rounds, false, |_| {
        let forget = swarm
            .store()
            .and_then(|store| Ok(store.execute("DELETE FROM notes WHERE name = 'message-gaps'", [])?));
        forget.expect("the store can be written");
        (swarm.verb("app-sync"), String::new())
    })?;
    println!("\nThe idle ingest daemon is {:.1} MB resident.", idle_megabytes(&swarm)?);
    Ok(())
}

/// Gives each child a plan and a transcript, and returns the transcripts.
fn give_plans(swarm: &Swarm) -> Result<Vec<PathBuf>> {
    let steps: Vec<_> = (1..=8).map(|n| format!("{n}. Write and test part {n} of the feature")).collect();
    let output = swarm.verb("plan set worker --scope src --steps").arg(steps.join("\n")).output()?;
    ensure!(output.status.success(), "cannot set a plan: {output:?}");
    let store = swarm.store()?;
    store.execute("INSERT INTO notes SELECT key, name, at, value FROM workspaces, notes WHERE key > 2 AND name = 'plan'", [])?;
    store.execute(
        "UPDATE workspaces SET transcript = ? || '/' || key || '.jsonl'",
        [swarm.home.path().to_str()],
    )?;
    Ok((3..WORKSPACES + 3).map(|key| swarm.home.path().join(format!("{key}.jsonl"))).collect())
}

/// Adds a response of about 2 KB to each transcript.
fn respond(transcripts: &[PathBuf], round: usize) -> Result<()> {
    let content = json!([{"type": "text", "text": "word ".repeat(400)}]);
    let message = json!({"id": round.to_string(), "content": content, "usage": {"input_tokens": 100, "output_tokens": 20}});
    let line = json!({"type": "assistant", "timestamp": chrono::Utc::now().to_rfc3339(), "message": message})
        .to_string();
    transcripts.iter().try_for_each(|path| {
        Ok(writeln!(OpenOptions::new().create(true).append(true).open(path)?, "{line}")?)
    })
}

fn idle_megabytes(swarm: &Swarm) -> Result<f64> {
    let hivecontrol = swarm.home.path().join("hivecontrol");
    fs::write(&hivecontrol, QUIET_HIVECONTROL)?;
    fs::set_permissions(&hivecontrol, fs::Permissions::from_mode(0o755))?;
    let mut command = swarm.verb("ingest run");
    let mut daemon =
        command.env("ANTIHALL_DEVSWARM_HIVECONTROL", hivecontrol).stdout(Stdio::null()).spawn()?;
    std::thread::sleep(IDLE);
    let size = swarm.command("ps".as_ref()).args(["-o", "rss=", "-p", &daemon.id().to_string()]).output();
    let status = swarm.verb("ingest status").output();
    daemon.kill().and_then(|()| daemon.wait())?;
    let status = String::from_utf8(status?.stdout)?;
    ensure!(status.contains("\"healthy\""), "the daemon is not polling: {status}");
    let kib: f64 = String::from_utf8(size.context("cannot run ps")?.stdout)?.trim().parse()?;
    Ok(kib * 1024.0 / 1e6)
}
