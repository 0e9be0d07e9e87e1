//! When a workspace's agent last did anything that counts.

use crate::devswarm::Mesh;
use crate::devswarm::activity::is_work;
use crate::devswarm::store::Workspace;
use crate::host::Tool;
use crate::host::transcript::{Entry, Line};
use crate::os::{Env, MINUTE, Millis};
use crate::session;

const TAIL_BYTES: u64 = 2 << 20;
/// A schedule's prompt leaves no entry, so a pause this long is taken to start a turn.
const TURN_GAP: Millis = 2 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idleness {
    Since(Millis),
    /// A call, an agent or a background command has not ended.
    Working,
    Unknown,
}

struct Turns<'a> {
    env: &'a Env,
    ignores_pings: bool,
    /// The last time that is known to count. What came before the tail may all have been work.
    worked_at: Option<Millis>,
    /// Words that count unless their turn proves to be a ping.
    spoke_at: Option<Millis>,
    is_pinging: bool,
    open: Vec<String>,
}

impl Turns<'_> {
    fn see(&mut self, line: Line) {
        let Some(at) = line.at else { return };
        self.worked_at.get_or_insert(at);
        let starts_turn = line.entries.iter().any(|entry| matches!(entry, Entry::Prompt(_)));
        if starts_turn || self.spoke_at.is_some_and(|spoke_at| at - spoke_at > TURN_GAP) {
            self.worked_at = self.worked_at.max(self.spoke_at.take());
            self.is_pinging = false;
        }
        for entry in line.entries {
            match entry {
                Entry::Call(call) if !self.ignores_pings || is_work(self.env, &call.tool) => {
                    (self.worked_at, self.is_pinging) = (self.worked_at.max(Some(at)), false);
                    self.open.push(call.id);
                }
                Entry::Call(call) if matches!(call.tool, Tool::Shell { .. }) => {
                    (self.spoke_at, self.is_pinging) = (None, true);
                }
                Entry::Result(id, _) if self.open.contains(&id) => {
                    self.worked_at = self.worked_at.max(Some(at));
                    self.open.retain(|open| *open != id);
                }
                Entry::Prompt(_) | Entry::Reply(_) | Entry::Call(_) => {
                    self.spoke_at = Some(at).filter(|_| !self.is_pinging);
                    self.open.retain(|_| matches!(entry, Entry::Call(_)));
                }
                _ => {}
            }
        }
    }
}

impl Mesh<'_> {
    /// With `ignores_pings`, a turn that only looks at the mailbox does not count.
    pub(super) fn idleness(&self, row: &Workspace, ignores_pings: bool) -> Idleness {
        let has_ended = self.is_session_running(row) == Some(false);
        let mut turns = Turns {
            env: self.env,
            ignores_pings,
            worked_at: None,
            spoke_at: None,
            is_pinging: false,
            open: Vec::new(),
        };
        self.recent_lines(row, TAIL_BYTES).into_iter().for_each(|line| turns.see(line));

        let is_waiting = || {
            row.session.as_ref().and_then(|id| session::peek(self.env, id)).is_some_and(|it| it.is_waiting())
        };
        let beat_at = row.heartbeat_at.max(self.transcript_time(row));
        match turns.worked_at.max(turns.spoke_at) {
            _ if !has_ended && (!turns.open.is_empty() || is_waiting()) => Idleness::Working,
            Some(at) if ignores_pings => Idleness::Since(at),
            Some(at) => Idleness::Since(at.max(beat_at.unwrap_or(at))),
            None if has_ended => beat_at.or(row.seen_at).map_or(Idleness::Unknown, Idleness::Since),
            None => Idleness::Unknown,
        }
    }
}
