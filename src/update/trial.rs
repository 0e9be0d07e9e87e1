//! What a new build must show before it replaces this one.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::last_words;
use crate::host::{Host, Sample};
use crate::os::process;
use crate::text::excerpt;

const PATIENCE: Duration = Duration::from_mins(10);

pub fn self_tests(new: &Path) -> Result<()> {
    let tests = process::run(Command::new(new).args(["doctor", "--self-tests"]), b"", PATIENCE)
        .context("the newer version does not start")?;
    let said = String::from_utf8_lossy(&tests.stdout);
    let failures: Vec<_> = said.lines().filter(|line| line.trim_start().starts_with("FAIL")).collect();
    ensure!(
        tests.status.success(),
        "the newer version fails its self-tests: {}",
        excerpt(&format!("{} {}", failures.join("; "), last_words(&tests.stderr)), 600)
    );
    Ok(())
}

/// Calls it as each client does, in the scratch `home`. Its self-tests run one check at a time, and on its own word.
pub fn as_hook(new: &Path, home: &Path) -> Result<()> {
    for host in Host::ALL {
        for (call, wanted) in [("git push --force origin main", 2), ("ls", 0)] {
            let mut hook = Command::new(new);
            hook.args(["hook", "--host", host.program()]).env_clear().env("HOME", home).current_dir(home);
            let payload = Sample::Shell(call).payload("update", 0, home).to_string();
            let output = process::run(&mut hook, payload.as_bytes(), PATIENCE)?;
            ensure!(
                output.status.code() == Some(wanted),
                "as a hook of {}, the newer version does not {} `{call}` ({}) {}",
                host.title(),
                if wanted == 0 { "allow" } else { "block" },
                output.status,
                last_words(&output.stderr)
            );
        }
    }
    Ok(())
}
