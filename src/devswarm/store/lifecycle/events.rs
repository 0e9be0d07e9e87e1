//! What supervision has seen and done, for its report.

use anyhow::Result;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use crate::devswarm::store::{Json, Key, Store};
use crate::os::Millis;

/// A sign that a child has strayed from its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signal {
    Stall,
    OffScope,
    Idle,
    Burn,
    Loop,
}

impl Signal {
    pub fn label(self) -> &'static str {
        ["stall", "off-scope", "idle", "burn", "loop"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Warned(Signal),
    Corrected,
    /// It made progress soon after a correction.
    Followed,
    ScopeWidened,
    Respawned,
}

impl Store {
    pub fn add_event(&self, workspace: Key, event: Event, at: Millis) -> Result<()> {
        self.run("INSERT INTO events VALUES (?, ?, ?)", params![at, workspace, Json(event)]).map(drop)
    }

    pub fn events_since(&self, time: Millis) -> Result<Vec<Event>> {
        let read = |row: &Row| Ok(row.get::<_, Json<Option<Event>>>(0)?.0);
        Ok(self.all("SELECT event FROM events WHERE at >= ?", [time], read)?.into_iter().flatten().collect())
    }

    /// Returns how many there were.
    pub fn remove_events_before(&self, time: Millis) -> Result<usize> {
        self.run("DELETE FROM events WHERE at < ?", [time])
    }
}
