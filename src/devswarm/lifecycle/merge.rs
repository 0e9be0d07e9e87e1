//! Merging a workspace, and proving that it has been merged.

use anyhow::Result;
use serde::Serialize;

use crate::devswarm::hivecontrol::{Call, Hivecontrol, Place, Reply};
use crate::devswarm::send::{Address, Letter};
use crate::devswarm::store::{Gate, Urgency};
use crate::devswarm::{Mesh, Refusal};
use crate::git::{Git, remote_ref};
use crate::os::Millis;
use crate::os::json::Object;

/// The gate that keeps a proof, for when it cannot be made again.
pub(super) const VERIFIED: &str = "merged_verified";

/// Whether a worktree's `HEAD` is on the remote's default branch. A local branch proves nothing.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub head: Option<String>,
    pub committed_at: Option<Millis>,
    pub default_branch: Option<String>,
    /// `None` is unknown.
    pub is_merged: Option<bool>,
}

impl Proof {
    pub(super) fn of(git: Option<&Git>) -> Self {
        let Some(git) = git else { return Self::default() };
        let ((head, committed_at), default_branch) =
            (git.head_commit().ok().flatten().unzip(), git.default_branch());
        let is_merged = head
            .as_ref()
            .zip(default_branch.as_ref())
            .and_then(|(head, branch)| git.is_ancestor(head, &remote_ref(branch)));
        Self { head, committed_at, default_branch, is_merged }
    }

    /// Whether the gate called `name` was set for exactly this commit.
    pub(super) fn has_bound(&self, gates: &[Gate], name: &str) -> bool {
        self.head.is_some()
            && gates.iter().any(|gate| gate.is_set && gate.name == name && gate.head == self.head)
    }

    /// The answer now or, if that is unknown, a yes that was recorded for this commit.
    pub(super) fn or_recorded(&self, gates: &[Gate]) -> Option<bool> {
        self.is_merged.or(self.has_bound(gates, VERIFIED).then_some(true))
    }

    /// Why it is not a yes.
    pub fn shortfall(&self) -> String {
        match (&self.head, &self.default_branch, self.is_merged) {
            (None, ..) => "the worktree's HEAD cannot be read".to_owned(),
            (_, None, _) => {
                "the default branch is unknown; run `git remote set-head origin --auto`".to_owned()
            }
            (_, Some(branch), None) => format!("origin/{branch} cannot be read; run `git fetch`"),
            (_, Some(branch), _) => format!("HEAD is not on origin/{branch}, as last fetched"),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Merged {
    pub merged: bool,
    /// Whatever DevSwarm said beforehand.
    pub check_merge: Option<Object>,
    pub raw: String,
    pub broadcast: Broadcast,
    #[serde(skip)]
    pub failure: Option<Refusal>,
}

#[derive(Debug, Serialize)]
pub struct Broadcast {
    pub ok: bool,
    pub seq: Option<i64>,
    pub error: Option<String>,
}

impl Mesh<'_> {
    /// Has DevSwarm merge this worktree into its source, and tells everyone how that went.
    pub fn merge(&self, flags: &[String]) -> Result<Merged> {
        super::refuse_automation(self.env, "merge")?;
        let caller = self.caller()?;
        self.require_seat(&caller)?;
        let (hive, place) = (Hivecontrol::require(self.env, self.settings)?, Place::Own(self.here.root()));
        let check_merge = hive.run(Call::CheckMerge, place).and_then(|reply| reply.json()).ok();
        let reply = hive.run(Call::MergeIntoSource(flags), place);
        let raw = reply.as_ref().map(|reply| reply.stdout.clone()).unwrap_or_default();
        let failure = reply.and_then(Reply::success).err().map(|error| Refusal::of(&error));

        let (body, urgency) = match &failure {
            None => (format!("{} was merged into its source", caller.label), Urgency::Normal),
            Some(failure) => {
                (format!("the merge of {} into its source failed: {failure}", caller.label), Urgency::High)
            }
        };
        let sent = self.afresh(|mesh| {
            mesh.send(Address::Everyone, &Letter { body: &body, urgency, ..Letter::default() })
        });
        let broadcast = Broadcast {
            ok: sent.is_ok(),
            seq: sent.as_ref().ok().map(|sent| sent.seq),
            error: sent.err().map(|error| format!("{error:#}")),
        };
        Ok(Merged { merged: failure.is_none(), check_merge, raw, broadcast, failure })
    }
}
