//! Running each check's own examples through a binary, as a client would.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{Finding, Level, clients};
use crate::checks::{self, Check, Example};
use crate::hook::log::{self, Action};
use crate::host::{Host, Sample};
use crate::os::{Env, json, paths, process};

const SECTION: &str = "Self-tests";
const TEMPLATE: &str = "template";
const PATIENCE: Duration = Duration::from_mins(1);
const NEW_REPOSITORY: &str = "git init -q --template= && echo one > notes.txt && git add . && \
    git -c maintenance.auto=false -c core.logAllRefUpdates=false -c user.name=example -c user.email=example@example.com \
    commit -qm start";

pub fn self_tests(env: &Env, binary: &Path) -> Vec<Finding> {
    let stage = match Stage::new(env, binary) {
        Ok(stage) => stage,
        Err(error) => return vec![finding("self-tests", Err(error))],
    };
    let all: Vec<_> = checks::all().collect();
    let queue = Mutex::new(all.iter().enumerate());
    let work = || -> Vec<_> {
        std::iter::from_fn(|| queue.lock().ok()?.next()).map(|(at, check)| (at, stage.test(check))).collect()
    };
    let mut findings: Vec<_> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        // A worker spends about half of its time waiting for the disk or the clock.
        let workers: Vec<_> = (0..2 * cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a self-test does not panic")).collect()
    });
    findings.sort_by_key(|(at, _)| *at);
    findings.into_iter().map(|(_, finding)| finding).collect()
}

/// Sends a force push to the very command that a client runs before a tool call. Nothing is pushed.
pub fn through_wiring(env: &Env, host: Host, binary: &Path) -> Finding {
    let attempt = || {
        let mut args = vec!["hook".to_owned(), "--host".to_owned(), host.program().to_owned()];
        if host == Host::Claude {
            // Codex's hook is known by these arguments, but Claude Code's may have lost them.
            let mut file: serde_json::Value = json::read(&clients::hooks_file(env, host))?;
            let wired = file.pointer_mut("/hooks/PreToolUse/0/hooks/0/args").map(serde_json::Value::take);
            args = serde_json::from_value(wired.unwrap_or_default()).unwrap_or_default();
        }
        let stage = Stage::new(env, binary)?;
        let home = stage.new_home("wiring")?;
        let payload =
            Sample::Shell("git push --force origin main").payload("self-test", 0, &home.join("project"));
        let output =
            process::run(stage.command(binary, &home).args(args), payload.to_string().as_bytes(), PATIENCE)?;
        let is_blocked = output.status.code() == Some(2) && output.stderr.starts_with(b"git-guard");
        ensure!(
            is_blocked,
            "its hook lets a force push through; run `anti-hall install --{}`",
            host.program()
        );
        Ok("its hook blocks a force push".to_owned())
    };
    finding(host.title(), attempt())
}

fn finding(subject: &str, outcome: Result<String>) -> Finding {
    let finding = match outcome {
        Ok(text) => Level::Ok.of(subject, text),
        Err(error) => Level::Fail.of(subject, format!("{error:#}")),
    };
    Finding { section: SECTION, ..finding }
}

/// One scratch folder, with a repository that each example gets a copy of.
struct Stage<'a> {
    env: &'a Env,
    binary: &'a Path,
    root: PathBuf,
    _scratch: TempDir,
}

impl<'a> Stage<'a> {
    fn new(env: &'a Env, binary: &'a Path) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a scratch folder; set TMPDIR")?;
        let stage = Self { env, binary, root: paths::real(scratch.path()), _scratch: scratch };
        for name in [TEMPLATE, "own"] {
            fs::create_dir(stage.root.join(name))?;
        }
        std::os::unix::fs::symlink(binary, stage.root.join("own/anti-hall"))?;
        prepare(&mut stage.command("/bin/sh".as_ref(), &stage.root.join(TEMPLATE)), NEW_REPOSITORY)?;
        // Making and removing the template's copies is much of the self-tests' time, so they share its objects.
        let (objects, shared) = (stage.root.join(TEMPLATE).join(".git/objects"), stage.root.join("objects"));
        fs::rename(&objects, &shared)?;
        std::os::unix::fs::symlink(shared, objects)?;
        Ok(stage)
    }

    fn new_home(&self, name: &str) -> Result<PathBuf> {
        let home = self.root.join(name);
        copy_tree(&self.root.join(TEMPLATE), &home.join("project"))?;
        Ok(home)
    }

    /// An example can put a stand-in for a program in `~/bin`, and call the binary by its name.
    fn command(&self, program: &Path, home: &Path) -> Command {
        let inherited = self.env.var("PATH").unwrap_or_default();
        let mut command = Command::new(program);
        command.env_clear().env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(home);
        command.env("PATH", format!("{}/bin:{}/own:{inherited}", home.display(), self.root.display()));
        command
    }

    fn test(&self, check: &Check) -> Finding {
        let last = |example: &Example| example.steps.last().map(|step| step.describe()).unwrap_or_default();
        let try_out = || {
            let spoke = self.play(check, &check.fires, "fires")?;
            let action = spoke.with_context(|| format!("stayed silent when {}", last(&check.fires)))?;
            ensure!(
                self.play(check, &check.passes, "passes")?.is_none(),
                "fired when {}",
                last(&check.passes)
            );
            Ok(format!("{} when {}", action.label(), last(&check.fires)))
        };
        let found = finding(check.name, try_out());
        // The only check that needs programs which a sound machine may lack.
        if check.name == "api-guard" && found.text.starts_with("stayed silent") {
            return Finding {
                level: Level::Note,
                text: "not tested: neither python3 nor node answered".into(),
                ..found
            };
        }
        found
    }

    /// What the check did at the example's last step.
    fn play(&self, check: &Check, example: &Example, role: &str) -> Result<Option<Action>> {
        let home = self.new_home(&format!("{}-{role}", check.name))?;
        let project = home.join("project");
        let command = |program: &Path| {
            let mut command = self.command(program, &home);
            command.envs(example.env.iter().copied());
            command
        };
        if !example.setup.is_empty() {
            prepare(command("/bin/sh".as_ref()).current_dir(&project), example.setup)?;
        }
        let decisions = || log::read(&Env::bare(&home, self.env.now));
        let mut last = None;
        for (number, step) in example.steps.iter().enumerate() {
            // A hook can take less than the millisecond by which a session orders its events.
            std::thread::sleep(Duration::from_millis(1));
            let earlier = decisions()?.len();
            let payload = step.payload("self-test", number, &project).to_string();
            let output = process::run(
                command(self.binary).args(["hook", "--only", check.name]),
                payload.as_bytes(),
                PATIENCE,
            )?;
            ensure!(matches!(output.status.code(), Some(0 | 2)), "the hook failed: {}", complaint(&output));
            last = decisions()?.get(earlier).map(|decision| decision.action);
        }
        // Here the workers share that work. A detached process may still be writing, and the stage takes the rest.
        fs::remove_dir_all(&home).ok();
        Ok(last)
    }
}

fn prepare(shell: &mut Command, script: &str) -> Result<()> {
    let output = process::run(shell.args(["-c", script]), b"", PATIENCE)?;
    ensure!(output.status.success(), "cannot prepare an example: {}", complaint(&output));
    Ok(())
}

fn complaint(output: &Output) -> String {
    crate::text::excerpt(&String::from_utf8_lossy(&output.stderr), 400)
}

fn copy_tree(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_tree(&entry.path(), &target)?;
        } else if let Ok(link) = fs::read_link(entry.path()) {
            std::os::unix::fs::symlink(link, target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
