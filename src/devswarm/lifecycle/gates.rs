//! Setting and clearing a workspace's gates.

use anyhow::Result;

use super::merge::{Proof, VERIFIED};
use crate::devswarm::store::{Gate, Workspace};
use crate::devswarm::{Mesh, refuse};
use crate::text::excerpt;

const MAX_NAME_CHARS: usize = 64;

impl Mesh<'_> {
    /// Returns the gates as they then stand and, if `merged` was set, whether that could be proven.
    pub fn change_gates(
        &self,
        row: &Workspace,
        set: &[String],
        clear: &[String],
        by: Option<&str>,
    ) -> Result<(Vec<Gate>, Option<Proof>)> {
        if set.is_empty() && clear.is_empty() {
            refuse!("usage", "name a gate with --set or --clear");
        }
        for name in set.iter().chain(clear) {
            let shown = excerpt(name, MAX_NAME_CHARS);
            if shown != *name {
                refuse!(
                    "invalid-gate",
                    "{shown:?} is no gate's name: use up to {MAX_NAME_CHARS} printable characters"
                );
            }
            if set.contains(name) && clear.contains(name) {
                refuse!("invalid-gate", "{name} is both set and cleared; choose one");
            }
            if name == VERIFIED {
                refuse!("invalid-gate", "{VERIFIED} only records a proof; set or clear `merged`");
            }
        }
        let is_merged = |name: &String| name == "merged";
        let proof = set.iter().any(is_merged).then(|| Proof::of(self.git_of(row).as_ref()));
        let by = by.map_or_else(|| self.caller().map(|caller| caller.label), |by| Ok(excerpt(by, 200)))?;
        let gate = |name: &str, is_set, head| Gate {
            name: name.to_owned(),
            is_set,
            at: self.env.now,
            set_by: Some(by.clone()),
            head,
        };
        let mut changes: Vec<_> =
            set.iter().chain(clear).map(|name| gate(name, set.contains(name), None)).collect();
        changes.extend(
            proof.as_ref().and_then(|proof| Some(gate(VERIFIED, proof.is_merged?, proof.head.clone()))),
        );
        changes.extend(clear.iter().any(is_merged).then(|| gate(VERIFIED, false, None)));
        let gates = self.write(|store| {
            changes.iter().try_for_each(|gate| store.set_gate(row.key, gate))?;
            store.gates(row.key)
        })?;
        Ok((gates, proof))
    }
}
