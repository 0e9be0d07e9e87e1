//! Whether a child is stuck, and the ladder from a poke to telling the Primary. Nothing here kills.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::budget::{Budget, Reach};
use super::{CALLER, SUPERVISOR};
use crate::devswarm::health::HEARTBEAT_LIFE;
use crate::devswarm::log::Level;
use crate::devswarm::store::{Liveness, Urgency, Workspace};
use crate::devswarm::{Mesh, ago};
use crate::os::{Millis, SECOND};
use crate::settings::{Key, keys};

const NOTE: &str = "episode";

/// One spell of being stuck, which any sign of life ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Episode {
    pokes: u64,
    poked_at: Option<Millis>,
    is_urgency_told: bool,
    /// Of this episode or an earlier one.
    escalated_at: Option<Millis>,
}

#[derive(Debug, Serialize)]
pub struct Judgement {
    pub id: String,
    pub verdict: Liveness,
    pub pokes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rung {
    Wait(Liveness),
    Poke,
    Escalate,
}

impl Mesh<'_> {
    /// The sweep's part. `changed` takes each child about which something was done.
    pub(super) fn judge_children(&self, budget: Budget, changed: &mut Vec<Judgement>) -> Result<Reach> {
        let listing = self.trusted_listing()?;
        let settled_before = ago(self.env, self.settings.get(&keys::POST_SPAWN_GRACE_SEC), SECOND);
        self.each_of(self.open_children()?, "liveness", budget, |row| {
            self.label_blocker(row)?;
            let is_silenced = listing.as_ref().is_some_and(|listing| self.is_unlisted(listing, row));
            let is_alive = is_silenced || row.heartbeat_at > Some(self.env.now - HEARTBEAT_LIFE);
            let rung = match row.verdict {
                _ if row.registered_at > Some(settled_before) => return Ok(()),
                Liveness::Escalated if !is_alive => return Ok(()),
                _ if !is_alive && self.is_stale(row)? => self.next_rung(row, true)?,
                Liveness::Alive => return Ok(()),
                _ => Rung::Wait(Liveness::Alive),
            };
            changed.extend(self.take(row, rung)?);
            Ok(())
        })
    }

    /// Pokes or escalates now, without waiting for the last poke's effect.
    pub fn nudge(&self, row: &Workspace) -> Result<Judgement> {
        let unchanged =
            Judgement { id: row.id.clone(), verdict: row.verdict, pokes: self.episode(row)?.pokes };
        Ok(self.take(row, self.next_rung(row, false)?)?.unwrap_or(unchanged))
    }

    /// It has unread mail, and both its transcript and its last commit are known to be old.
    fn is_stale(&self, row: &Workspace) -> Result<bool> {
        let is_old = |at: Millis| at < ago(self.env, self.settings.get(&keys::IDLE_SEC), SECOND);
        let committed_at = || Some(self.git_of(row)?.head_commit().ok()??.1);
        Ok(self.floor(row)? < row.total
            && self.transcript_time(row).is_some_and(is_old)
            && committed_at().is_some_and(is_old))
    }

    fn episode(&self, row: &Workspace) -> Result<Episode> {
        let last: Episode = self.store()?.note(row.key, NOTE)?;
        Ok(if row.verdict == Liveness::Alive {
            Episode { escalated_at: last.escalated_at, ..Episode::default() }
        } else {
            last
        })
    }

    fn next_rung(&self, row: &Workspace, is_patient: bool) -> Result<Rung> {
        let episode = self.episode(row)?;
        let is_within = |at: Option<Millis>, seconds: &Key<u64>| {
            is_patient && at > Some(ago(self.env, self.settings.get(seconds), SECOND))
        };
        let has_pokes_left =
            !row.nudge.is_empty() && episode.pokes < self.settings.get(&keys::NUDGE_MAX_ATTEMPTS);
        Ok(match row.verdict {
            Liveness::Escalated => Rung::Wait(Liveness::Escalated),
            _ if is_within(episode.poked_at, &keys::NUDGE_WINDOW_SEC) => Rung::Wait(Liveness::Nudged),
            _ if has_pokes_left && is_within(episode.poked_at, &keys::NUDGE_COOLDOWN_SEC) => {
                Rung::Wait(Liveness::Stale)
            }
            _ if has_pokes_left => Rung::Poke,
            _ if is_within(episode.escalated_at, &keys::ESCALATION_COOLDOWN_SEC) => {
                Rung::Wait(Liveness::Stale)
            }
            _ => Rung::Escalate,
        })
    }

    /// `None` if there was nothing to do, or if the child has shown life since it was looked at.
    fn take(&self, row: &Workspace, rung: Rung) -> Result<Option<Judgement>> {
        let (before, now, floor) = (self.episode(row)?, self.env.now, self.floor(row)?);
        let (verdict, mut episode) = match rung {
            Rung::Wait(verdict) => (verdict, before),
            Rung::Poke => {
                (Liveness::Nudged, Episode { pokes: before.pokes + 1, poked_at: Some(now), ..before })
            }
            Rung::Escalate => (Liveness::Escalated, Episode { escalated_at: Some(now), ..before }),
        };
        let is_urgent = verdict != Liveness::Alive
            && self.store()?.backlog(row.key, floor)?.is_some_and(|it| it.urgency >= Urgency::High);
        episode.is_urgency_told |= is_urgent;
        if (verdict, episode) == (row.verdict, before) {
            return Ok(None);
        }
        let (id, unread) = (&row.id, row.total - floor);
        let news = if rung == Rung::Escalate {
            let recover = format!("{} recover {id}", self.launcher());
            Some(format!(
                "{id} is stuck, with {unread} unread. look at its tab; if it hangs, and the user agrees, run `{recover}`."
            ))
        } else {
            (is_urgent && !before.is_urgency_told)
                .then(|| format!("{id} is idle, with urgent mail unread. look at its tab."))
        };
        let is_taken = self.write(|store| {
            let current = store.workspace(row.key)?;
            let is_same = (current.heartbeat_at, current.verdict, current.archived)
                == (row.heartbeat_at, row.verdict, None);
            if is_same {
                store.update(row.key, |row| row.verdict = verdict)?;
                store.set_note(row.key, NOTE, &episode, now)?;
                news.as_ref().map(|news| self.tell_primary(store, Urgency::High, news)).transpose()?;
            }
            Ok(is_same)
        })?;
        match rung {
            Rung::Poke if is_taken => self.start(row, "poke", &row.nudge),
            Rung::Escalate if is_taken => self.start(row, "escalate", &row.escalate),
            _ => {}
        }
        Ok(is_taken.then(|| Judgement { id: id.clone(), verdict, pokes: episode.pokes }))
    }

    /// Runs a registered command, detached and without a shell. One that cannot start still counts.
    fn start(&self, row: &Workspace, op: &str, argv: &[String]) {
        let started = argv.split_first().map(|(program, args)| {
            let mut command = Command::new(program);
            command
                .args(args)
                .env(CALLER, SUPERVISOR)
                .current_dir(row.worktree.as_deref().unwrap_or(&self.env.home));
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()
        });
        match started {
            Some(Err(error)) => {
                self.record(Level::Warn, op, format!("{}: cannot run {}: {error}", row.id, argv[0]));
            }
            _ => self.record(Level::Info, op, row.id.clone()),
        }
    }
}
