//! The named conditions that say a workspace is finished.

use anyhow::Result;
use rusqlite::{Row, params};

use super::{Key, Store};
use crate::os::Millis;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gate {
    pub name: String,
    pub is_set: bool,
    pub at: Millis,
    pub set_by: Option<String>,
    /// The commit for which alone it holds.
    pub head: Option<String>,
}

impl Gate {
    /// Whether each of the `required` names is set among `gates`.
    pub fn all_set(gates: &[Self], required: &[impl AsRef<str>]) -> bool {
        let is_set = |name: &str| gates.iter().any(|gate| gate.is_set && gate.name == name);
        !required.is_empty() && required.iter().all(|name| is_set(name.as_ref()))
    }
}

impl Store {
    pub fn gates(&self, workspace: Key) -> Result<Vec<Gate>> {
        let read = |row: &Row| {
            Ok(Gate {
                name: row.get(0)?,
                is_set: row.get(1)?,
                at: row.get(2)?,
                set_by: row.get(3)?,
                head: row.get(4)?,
            })
        };
        self.all("SELECT name, is_set, at, set_by, head FROM gates WHERE workspace = ?", [workspace], read)
    }

    pub fn set_gate(&self, workspace: Key, gate: &Gate) -> Result<()> {
        let values = params![workspace, gate.name, gate.is_set, gate.at, gate.set_by, gate.head];
        self.run("INSERT OR REPLACE INTO gates VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }
}
