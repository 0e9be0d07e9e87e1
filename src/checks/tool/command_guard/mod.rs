//! command-guard: long output stays out of the main thread, which hands heavy commands to a subagent.

mod bounded;
mod gcloud;
mod heavy;
mod push;
mod scripts;
mod verify;

use anyhow::Result;
use serde_json::json;

use super::delegation::{self, OTHERWISE};
use super::places::Places;
use crate::allow::{AllowFile, Kind};
use crate::checks::{ATTENDED, Check, Class, Context, Example, Verdict, quoted};
use crate::host::{Sample, Trigger};
use crate::os::files;
use crate::settings::{Key, keys};
use crate::shell::Invocation;
use crate::spawns::Job;
use crate::text::{excerpt, iso_time, redact};

pub static CHECK: Check = Check {
    name: "command-guard",
    purpose: "Has the main thread hand builds, tests and other heavy commands to a subagent",
    triggers: &[Trigger::Shell],
    switch: Some(&keys::COMMAND_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Shell("git status && yarn build")]).with(ATTENDED),
    passes: Example::of(&[Sample::Shell("pytest -q tests/test_a.py 2>&1 | tail -9")]).with(ATTENDED),
    run,
};

/// A kind of heavy command that the main thread may run after all.
struct Allowance {
    /// All of these must be on.
    settings: &'static [&'static Key<bool>],
    fits: fn(&Context, &Places, &Invocation) -> bool,
    /// A form that fits, if this is the allowance nearest to a blocked command.
    nearest: fn(&Invocation) -> Option<&'static str>,
}

static ALLOWANCES: [Allowance; 5] = [
    Allowance { settings: &[&keys::ALLOW_READ_ONLY_VERIFY], fits: verify::fits, nearest: verify::nearest },
    Allowance {
        settings: &[&keys::ALLOW_READ_ONLY_VERIFY, &keys::ALLOW_READ_ONLY_VERIFY_SCRIPTS],
        fits: scripts::is_check,
        nearest: scripts::nearest,
    },
    Allowance { settings: &[&keys::ALLOW_PLAIN_PUSH], fits: push::is_plain, nearest: push::nearest },
    Allowance { settings: &[&keys::ALLOW_GCLOUD_READS], fits: gcloud::is_read, nearest: gcloud::nearest },
    Allowance {
        settings: &[&keys::ALLOW_BACKGROUND_SCRATCH_SCRIPTS],
        fits: scripts::is_background_scratch,
        nearest: |_| None,
    },
];

fn allowances(ctx: &Context) -> impl Iterator<Item = &'static Allowance> {
    ALLOWANCES.iter().filter(|allowance| allowance.settings.iter().all(|key| ctx.settings().get(key)))
}

fn run(ctx: &Context) -> Result<Verdict> {
    let mut heavy = ctx.script().invocations.iter().filter(|it| heavy::is_heavy(it)).peekable();
    if heavy.peek().is_none() || !delegation::is_coordinator(ctx) {
        return Ok(Verdict::Pass);
    }
    let places = Places::new(ctx);
    let Some(blocked) = heavy.find(|it| !allowances(ctx).any(|allowance| (allowance.fits)(ctx, &places, it)))
    else {
        return Ok(Verdict::Pass);
    };
    if let Some((file, pattern)) = trusted_pattern(ctx) {
        log_use(ctx, &file, &pattern);
        return Ok(Verdict::Pass);
    }
    Ok(if delegation::can_spawn(ctx) { refusal(ctx, blocked) } else { Verdict::Pass })
}

fn refusal(ctx: &Context, blocked: &Invocation) -> Verdict {
    let floor = ctx.settings().get(&keys::MODEL_ROUTING_DEPLOY_FLOOR);
    let is_sensitive = floor != "off" && Job::of(&excerpt(&blocked.to_string(), 200), "").is_sensitive;
    let subagent = delegation::subagent(ctx, if is_sensitive { &floor } else { "haiku" });
    let nearest = allowances(ctx).find_map(|allowance| (allowance.nearest)(blocked));
    let nearest = nearest.map(|form| format!(" the main thread may run `{form}`.")).unwrap_or_default();
    Verdict::block(
        format!("{} is a heavy command, and its output would fill the main thread.", quoted(blocked)),
        format!("delegate it to {subagent} that returns a short summary; {OTHERWISE}{nearest}"),
    )
}

/// The project's trusted pattern that the whole command matches, and its file.
pub fn trusted_pattern(ctx: &Context) -> Option<(AllowFile, String)> {
    let command = ctx.event.command().filter(|_| ctx.settings().get(&keys::PROJECT_COMMAND_ALLOW))?;
    let file = AllowFile::trusted(ctx.env, &ctx.project().root, Kind::Commands)?;
    let pattern = file.pattern_for(command)?.to_owned();
    Some((file, pattern))
}

fn log_use(ctx: &Context, file: &AllowFile, pattern: &str) {
    // `explain` has no session, and runs nothing.
    if ctx.event.session.is_none() {
        return;
    }
    let line = json!({
        "version": 1,
        "ts": iso_time(ctx.env.now),
        "cwd": ctx.event.cwd.to_string_lossy(),
        "repo": file.repo.to_string_lossy(),
        "pattern": redact(pattern),
        "command": excerpt(ctx.event.command().unwrap_or_default(), 2000),
    });
    files::append_log(&ctx.env.data_dir().join("logs/command-allow.ndjson"), &line.to_string()).ok();
}
