//! What a workspace's agent is doing, as its transcript shows.

use std::path::PathBuf;

use super::store::Workspace;
use super::{Mesh, invocation, sessions};
use crate::host::transcript::{self, Entry, Line};
use crate::host::{Host, Tool};
use crate::os::{Env, MINUTE, Millis};
use crate::settings::keys;
use crate::shell;

const TAIL_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// It has done more than look at its mailbox, lately.
    pub is_busy: bool,
    /// It has asked its user something, or a call has gone unanswered for long, as at a permission prompt.
    pub is_waiting_on_human: bool,
}

struct OpenCall {
    id: String,
    at: Option<Millis>,
    is_question: bool,
}

struct Watcher<'a> {
    env: &'a Env,
    fresh_since: Millis,
    is_busy: bool,
    open: Vec<OpenCall>,
}

impl Watcher<'_> {
    fn see(&mut self, line: Line) {
        for entry in line.entries {
            match entry {
                Entry::Call(call) => {
                    self.is_busy =
                        self.is_busy || line.at > Some(self.fresh_since) && is_work(self.env, &call.tool);
                    self.open.push(OpenCall {
                        id: call.id,
                        at: line.at,
                        is_question: matches!(call.tool, Tool::Ask(_) | Tool::ProposePlan),
                    });
                }
                Entry::Result(id, _) => self.open.retain(|call| call.id != id),
                // The conversation has gone on, so a call that was cut off is not waiting.
                Entry::Prompt(_) | Entry::Reply(_) => self.open.clear(),
                Entry::Notification(_) | Entry::Compaction(_) => {}
            }
        }
    }
}

/// Whether a call is more than a look at the mailbox, a heartbeat or the scheduling of one.
pub fn is_work(env: &Env, tool: &Tool) -> bool {
    match tool {
        Tool::Shell { command, .. } => !invocation::is_ping(&shell::resolve(command, "/".as_ref(), env)),
        Tool::Other | Tool::Task(_) => false,
        _ => true,
    }
}

impl Mesh<'_> {
    /// The transcript of the workspace's session, which may not exist.
    pub fn transcript(&self, row: &Workspace) -> Option<PathBuf> {
        let derived =
            || Some(sessions::transcript_path(self.env, row.worktree.as_ref()?, row.session.as_ref()?));
        row.transcript.clone().or_else(derived)
    }

    /// The lines in the last `bytes` of its transcript.
    pub(super) fn recent_lines(&self, row: &Workspace, bytes: u64) -> Vec<Line> {
        let host = if row.agent.as_deref() == Some("codex") { Host::Codex } else { Host::Claude };
        self.transcript(row).map(|path| transcript::tail_lines(host, &path, bytes)).unwrap_or_default()
    }

    /// When its transcript last grew.
    pub fn transcript_time(&self, row: &Workspace) -> Option<Millis> {
        Some(super::modified_at(&self.transcript(row)?.metadata().ok()?))
    }

    /// `None` where that cannot be told, as for any agent but Claude Code.
    pub fn is_session_running(&self, row: &Workspace) -> Option<bool> {
        self.sessions.files().filter(|_| row.agent.as_deref().is_none_or(|agent| agent == "claude"))?;
        Some(self.sessions.running(row.session.as_ref()?).is_some())
    }

    /// An unreadable transcript shows nothing.
    pub fn activity(&self, row: &Workspace) -> Activity {
        let fresh_since = super::ago(self.env, self.settings.get(&keys::PARENT_GATE_BUSY_FRESH_MIN), MINUTE);
        let mut watcher = Watcher { env: self.env, fresh_since, is_busy: false, open: Vec::new() };
        self.recent_lines(row, TAIL_BYTES).into_iter().for_each(|line| watcher.see(line));
        let is_waiting =
            watcher.open.iter().any(|call| call.is_question || call.at.is_some_and(|at| at <= fresh_since));
        Activity {
            is_busy: watcher.is_busy && !is_waiting,
            is_waiting_on_human: is_waiting && self.is_session_running(row) != Some(false),
        }
    }
}
