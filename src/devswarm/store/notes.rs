//! Small facts that are only ever looked up by name, such as what an agent has been told.

use anyhow::Result;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Json, Key, Store};
use crate::os::Millis;

impl Store {
    /// The note's value, or the default if there is none.
    pub fn note<T: DeserializeOwned + Default>(&self, owner: Key, name: &str) -> Result<T> {
        let sql = "SELECT value FROM notes WHERE workspace = ? AND name = ?";
        let found = self.one(sql, params![owner, name], |row| row.get::<_, Json<T>>(0))?;
        Ok(found.map(|json| json.0).unwrap_or_default())
    }

    pub fn set_note(&self, owner: Key, name: &str, value: &impl Serialize, at: Millis) -> Result<()> {
        self.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", params![owner, name, at, Json(value)])
            .map(drop)
    }

    /// Removes the notes whose names start with `prefix` and that were last set before `time`.
    pub fn remove_notes_before(&self, prefix: &str, time: Millis) -> Result<usize> {
        self.run("DELETE FROM notes WHERE instr(name, ?) = 1 AND at < ?", params![prefix, time])
    }
}
