//! The size of the ingest daemon while no mail comes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::payload::{Event, Host};
use crate::row::{Case, Row};
use crate::scratch::Scratch;
use crate::swarm::Swarm;

pub const NAME: &str = "lifecycle: the idle ingest daemon";

static ROW: Row = Row::new(NAME, Event::Verb("devswarm ingest run")).swarm(Swarm::LARGE);
/// Long enough for several polls.
const IDLE: Duration = Duration::from_secs(10);
const QUIET_HIVECONTROL: &str = "#!/bin/sh\n[ \"$2\" != --help ] || printf 'Commands:\\n  monitor\\n'\n";

pub fn resident_kib(binary: &Path) -> Result<u32> {
    let case = Case { row: &ROW, host: Host::Claude };
    let scratch = Scratch::new(&case)?;
    let home = scratch.furnished_home(binary)?;
    let hivecontrol = home.path().join("hivecontrol");
    fs::write(&hivecontrol, QUIET_HIVECONTROL)?;
    fs::set_permissions(&hivecontrol, fs::Permissions::from_mode(0o755))?;
    let ingest = |verb: &str| {
        let mut command = scratch.command(binary, home.path());
        command.args(["devswarm", "ingest", verb]).env("ANTIHALL_DEVSWARM_HIVECONTROL", &hivecontrol);
        command
    };

    let mut daemon = ingest("run").stdout(Stdio::null()).spawn()?;
    std::thread::sleep(IDLE);
    let size =
        scratch.command("ps", home.path()).args(["-o", "rss=", "-p", &daemon.id().to_string()]).output();
    let status = ingest("status").output();
    // Without its lock it ends by itself, and so can be profiled.
    for lock in anti_hall::os::files::matching(home.path(), ".anti-hall/devswarm/mesh/*.ingest.lock") {
        fs::remove_file(lock)?;
    }
    daemon.wait()?;
    let status = String::from_utf8(status?.stdout)?;
    ensure!(status.contains("\"healthy\""), "the daemon is not polling: {status}");
    Ok(String::from_utf8(size.context("cannot run ps")?.stdout)?.trim().parse()?)
}
