//! The only module that knows a client. It turns their payloads and transcripts into our types, and our reply
//! into theirs.

pub mod claude;
pub mod codex;
mod event;
mod payload;
mod reply;
mod sample;
pub mod spend;
mod tasks;
pub mod transcript;
mod usage;

use std::path::Path;
use std::str::FromStr;

use anyhow::bail;
use serde::{Deserialize, Serialize};

pub use event::{
    Call, Change, Event, FileEdit, Notification, Occasion, Outcome, Question, Replacement, Role, Spawn,
    Start, Status, Stop, Tool, Trigger,
};
pub use payload::{MAX_PAYLOAD_BYTES, decode, looks_like_shell_call};
pub use reply::{Reply, Response};
pub use sample::Sample;
pub use tasks::{TaskCall, TaskFields};
pub use usage::{Usage, last_usage};

use crate::os::Env;

/// Seconds that a client gives a hook. Codex stops trusting a hook whose definition changes, so these stay.
const TIMEOUT: u32 = 60;
const SESSION_END_TIMEOUT: u32 = 3;

fn timeout_of(event: &str) -> u32 {
    if event == "SessionEnd" { SESSION_END_TIMEOUT } else { TIMEOUT }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
}

impl Host {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    /// Its executable, and its name after `--host`.
    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    /// The session of this client's agent, if one runs this command.
    pub fn session(self, env: &Env) -> Option<&str> {
        let variable = if self == Self::Claude { "CLAUDE_CODE_SESSION_ID" } else { "CODEX_SESSION_ID" };
        env.var(variable).map(str::trim).filter(|id| !id.is_empty())
    }

    /// The directory in which the session started, which only Claude Code tells.
    pub fn started_in(self, env: &Env) -> Option<&Path> {
        env.path("CLAUDE_PROJECT_DIR").filter(|_| self == Self::Claude)
    }

    /// What an agent of this client calls one of our skills.
    pub fn skill(self, name: &str) -> String {
        match self {
            Self::Claude => format!("anti-hall:{name}"),
            Self::Codex => format!("anti-hall-{name}"),
        }
    }
}

/// Whether Codex's model started this process. Its hooks get neither variable.
pub fn is_codex_command(env: &Env) -> bool {
    env.var("CODEX_THREAD_ID").is_some() || Host::Codex.session(env).is_some()
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        match Self::ALL.into_iter().find(|host| host.program() == name) {
            Some(host) => Ok(host),
            None => bail!("--host takes claude or codex, not {name:?}"),
        }
    }
}
