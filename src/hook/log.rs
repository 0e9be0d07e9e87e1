//! The decision log: one line for each time that a check did anything but pass.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use super::Finding;
use crate::checks::{Context, Verdict};
use crate::host::Host;
use crate::os::{Env, Millis, files, lines};
use crate::text::{excerpt, fingerprint};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Blocked,
    Advised,
    /// Its advice waits for the next prompt.
    Deferred,
    Told,
    Recorded,
    /// It would have spoken, but the user had paused it.
    Skipped,
    /// The turn was let end, though the cause of a block was still there.
    Ignored,
    Failed,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Decision {
    pub version: u32,
    pub at: Millis,
    pub host: Option<Host>,
    pub session: Option<String>,
    pub agent: Option<String>,
    pub event: String,
    pub check: String,
    pub action: Action,
    /// What the model was sent.
    pub bytes: usize,
    /// The same for the same cause.
    pub signature: String,
    pub summary: String,
}

impl Action {
    pub fn label(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Advised => "advised",
            Self::Deferred => "deferred",
            Self::Told => "told",
            Self::Recorded => "recorded",
            Self::Skipped => "skipped",
            Self::Ignored => "ignored",
            Self::Failed => "failed",
        }
    }
}

fn path(env: &Env) -> PathBuf {
    env.data_dir().join("logs/decisions.ndjson")
}

/// A log that cannot be written must not cost a verdict.
fn append(env: &Env, decision: &Decision) {
    if let Ok(line) = serde_json::to_string(decision) {
        files::append_log(&path(env), &line).ok();
    }
}

pub(super) fn record(ctx: &Context, finding: &Finding, action: Action, text: &str) {
    let (cause, signature) = match &finding.verdict {
        Ok(Verdict::Block(block)) => (block.fact.as_str(), block.signature(finding.check)),
        _ => (text, fingerprint(text)),
    };
    let decision = Decision {
        version: VERSION,
        at: ctx.env.now,
        host: Some(ctx.event.host),
        session: ctx.event.session.as_deref().map(|id| excerpt(id, 128)),
        agent: ctx.event.agent.as_deref().map(|id| excerpt(id, 128)),
        event: ctx.event.name.clone(),
        check: finding.check.name.to_owned(),
        action,
        bytes: if matches!(action, Action::Blocked | Action::Advised) { text.len() } else { 0 },
        signature: format!("{signature:012x}"),
        summary: excerpt(
            if action == Action::Advised { cause.lines().next().unwrap_or(cause) } else { cause },
            300,
        ),
    };
    append(ctx.env, &decision);
}

/// Records a failure of the hook itself.
pub(super) fn record_failure(env: &Env, line: &str) {
    let decision = Decision {
        version: VERSION,
        at: env.now,
        host: None,
        session: None,
        agent: None,
        event: String::new(),
        check: "hook".to_owned(),
        action: Action::Failed,
        bytes: 0,
        signature: format!("{:012x}", fingerprint(line)),
        summary: line.to_owned(),
    };
    append(env, &decision);
}

/// Every decision that is kept, oldest first.
pub fn read(env: &Env) -> Result<Vec<Decision>> {
    latest(env, usize::MAX, |_| true)
}

/// The last `limit` decisions that `is_wanted` picks, oldest first. Nothing older than those is read.
pub fn latest(env: &Env, limit: usize, is_wanted: impl Fn(&Decision) -> bool) -> Result<Vec<Decision>> {
    let mut decisions = Vec::new();
    visit_newest_first(env, |line| {
        if decisions.len() == limit {
            return ControlFlow::Break(());
        }
        decisions.extend(serde_json::from_str(line).ok().filter(&is_wanted));
        ControlFlow::Continue(())
    })?;
    decisions.reverse();
    Ok(decisions)
}

pub(super) fn visit_newest_first(env: &Env, mut visit: impl FnMut(&str) -> ControlFlow<()>) -> Result<()> {
    for path in [path(env), files::rotated(&path(env))] {
        let flow = match lines::visit_backwards(&path, &mut visit) {
            Err(error) if files::is_absent(&error) => continue,
            flow => flow.with_context(|| format!("cannot read {}", path.display()))?,
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}
