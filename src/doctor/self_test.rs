//! Running each check's own examples through a binary, as a client would.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{Finding, Level};
use crate::checks::{self, Check, Example};
use crate::hook::log::{self, Action};
use crate::os::{Env, process};

const PATIENCE: Duration = Duration::from_mins(1);
const NEW_REPOSITORY: &str = "mkdir project && cd project && git init -q && echo one > notes.txt && git add . && \
                              git -c user.name=example -c user.email=example@example.com commit -qm start";

pub fn self_tests(env: &Env, binary: &Path) -> Vec<Finding> {
    let try_out = |check: &Check| -> Result<String> {
        let spoke = play(env, binary, check, &check.fires)?;
        let last = |example: &Example| example.steps.last().map(|step| step.describe()).unwrap_or_default();
        let action = spoke.ok_or_else(|| anyhow::anyhow!("stayed silent when {}", last(&check.fires)))?;
        ensure!(play(env, binary, check, &check.passes)?.is_none(), "fired when {}", last(&check.passes));
        Ok(format!("{} when {}", action.label(), last(&check.fires)))
    };
    let finding = |check: &Check| match try_out(check) {
        Ok(text) => Finding::new(Level::Ok, check.name, text),
        Err(error) => Finding::new(Level::Fail, check.name, format!("{error:#}")),
    };
    checks::all().map(finding).collect()
}

/// What the check did at the example's last step.
fn play(env: &Env, binary: &Path, check: &Check, example: &Example) -> Result<Option<Action>> {
    let home = tempfile::tempdir()?;
    let scratch = |program: &Path| {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", home.path()).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(home.path());
        // An example can put a stand-in for a program in `~/bin`.
        command
            .env(
                "PATH",
                format!("{0}/bin:{0}/own:{1}", home.path().display(), env.var("PATH").unwrap_or_default()),
            )
            .envs(example.env.iter().copied());
        command
    };
    // It can also call the binary by its name.
    std::fs::create_dir(home.path().join("own"))?;
    std::os::unix::fs::symlink(binary, home.path().join("own/anti-hall"))?;
    let setup = format!("{NEW_REPOSITORY} || exit\n{}", example.setup);
    let prepared = process::run(scratch("/bin/sh".as_ref()).args(["-c", &setup]), b"", PATIENCE)?;
    ensure!(
        prepared.status.success(),
        "cannot prepare its example: {}",
        String::from_utf8_lossy(&prepared.stderr).trim()
    );

    let decisions = || log::read(&Env::bare(home.path(), env.now));
    let mut action = None;
    for (number, step) in example.steps.iter().enumerate() {
        let earlier = decisions()?.len();
        let payload = step.payload("self-test", number, &home.path().join("project")).to_string();
        let output =
            process::run(scratch(binary).args(["hook", "--only", check.name]), payload.as_bytes(), PATIENCE)?;
        let is_answer = matches!(output.status.code(), Some(0 | 2));
        ensure!(is_answer, "the hook failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        action = decisions()?.get(earlier).map(|decision| decision.action);
    }
    Ok(action)
}
