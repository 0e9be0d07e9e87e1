//! One event from stdin to its response: what all checks share.

pub mod log;
mod merge;
pub mod stats;
mod stop;

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

pub use merge::block_message;
pub use stop::acknowledge;

use crate::checks::{self, Check, Context, Verdict};
use crate::host::{self, Host, MAX_PAYLOAD_BYTES, Occasion, Response, Trigger};
use crate::os::Env;
use crate::session;
use crate::settings::Settings;
use crate::text::excerpt;

/// A client discards every verdict after 60 seconds.
const TIME_LIMIT: Duration = Duration::from_secs(45);

#[derive(Default)]
pub struct Options {
    pub host: Option<Host>,
    /// Empty means every check.
    pub only: Vec<&'static Check>,
}

/// What one check had to say.
pub struct Finding {
    pub check: &'static Check,
    pub verdict: Result<Verdict>,
    pub fate: Fate,
}

/// What the pipeline does with a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Heard,
    /// The user has paused the check, so this is only logged.
    Skipped,
    /// The agent was sent back for this already, and the turn may end.
    Ignored,
    /// Now is not the time to say it.
    Held,
}

/// Answers the event in `input`. Whatever goes wrong exits 1, which lets the agent work and shows the user.
pub fn run(options: Result<Options>, input: impl Read, mut env: Env) -> Response {
    env.deadline = Some(Instant::now() + TIME_LIMIT);
    panic::set_hook(Box::new(|_| {}));
    surviving_panic(|| respond(&options?, input, &env)).unwrap_or_else(|error| {
        let line = excerpt(&format!("{error:#}"), 600);
        log::record_failure(&env, &line);
        Response::failure(&line)
    })
}

fn respond(options: &Options, input: impl Read, env: &Env) -> Result<Response> {
    let mut payload = Vec::with_capacity(8 << 10);
    input.take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload)?;
    if payload.len() > MAX_PAYLOAD_BYTES {
        let fact = format!("the event is larger than {} MB", MAX_PAYLOAD_BYTES >> 20);
        if host::looks_like_shell_call(&payload) {
            return Ok(Response::refusal(&format!("anti-hall: {fact}. split the command.")));
        }
        bail!(fact);
    }
    let event = host::decode(&payload, options.host)?;
    drop(payload);

    let settings = Settings::load(env);
    let ctx = Context::new(&event, env, &settings);
    let recorded = surviving_panic(|| {
        ctx.record();
        Ok(())
    });
    if let Err(error) = recorded {
        log::record_failure(env, &excerpt(&format!("cannot record the event: {error:#}"), 300));
    }
    let mut findings = judge(&ctx, &options.only);
    stop::restrain(&ctx, &mut findings);
    if event.trigger() == Some(Trigger::Prompt) {
        findings.extend(stop::deferred(&ctx));
    }
    if matches!(event.occasion, Occasion::SessionStart(_)) {
        session::prune(env).ok();
    }
    // Checks that need no state work on without a writable home, and doctor reports it.
    ctx.save().ok();
    Ok(merge::respond(&ctx, &findings))
}

/// Runs the checks that are on for this event, and returns those that did not pass.
pub fn judge(ctx: &Context, only: &[&Check]) -> Vec<Finding> {
    let Some(trigger) = ctx.event.trigger() else { return Vec::new() };
    let is_chosen = |check: &Check| only.is_empty() || only.iter().any(|chosen| chosen.name == check.name);
    let mut findings = Vec::new();
    for check in checks::all().filter(|it| it.triggers.contains(&trigger) && is_chosen(it) && ctx.is_on(it)) {
        let verdict = surviving_panic(|| (check.run)(ctx));
        if matches!(verdict, Ok(Verdict::Pass)) {
            continue;
        }
        let is_skipped = ctx.is_paused(check);
        let refuses_call =
            matches!((&verdict, &ctx.event.occasion), (Ok(Verdict::Block(_)), Occasion::BeforeTool(_)));
        findings.push(Finding { check, verdict, fate: if is_skipped { Fate::Skipped } else { Fate::Heard } });
        if refuses_call && !is_skipped {
            break;
        }
    }
    findings
}

fn surviving_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("internal error: {}", message.unwrap_or("unknown cause")))
    })
}
