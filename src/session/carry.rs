//! What is remembered of the context filling up, and of carrying the session past that.

use serde::{Deserialize, Serialize};

use crate::os::Millis;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Carry {
    /// Where the session last was, by which `handover new` finds it.
    pub cwd: Option<String>,
    /// As the client last reported them. Not every event does.
    pub model: Option<String>,
    pub window_size: Option<u64>,
    pub compaction: Option<Compaction>,
    /// Set while the context is past the threshold and the agent has been told.
    pub alarm: Option<Alarm>,
    pub resumed: Option<Resumed>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Compaction {
    pub at: Millis,
    pub replies_since: u64,
    /// The size of the context that set off an automatic one.
    pub tokens: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Alarm {
    pub raised_at: Millis,
    /// The window was only a guess, so the agent got a suggestion and no more.
    pub is_soft: bool,
    pub reminded_at: Millis,
    pub reminded_percent: u64,
    /// When the handover was written, and how full the context was then.
    pub baseline: Option<(Millis, u64)>,
    pub has_asked_for_refresh: bool,
}

/// The handover that this session took up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resumed {
    pub path: String,
    pub at: Millis,
}
