//! Reading a session's transcripts on from where they were left.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::State;
use super::intent::Intent;
use super::ledger::Origin;
use super::ring::Ring;
use crate::host::transcript::{self, Entry, Line};
use crate::host::{Event, Host};
use crate::os::{Env, Millis, files};
use crate::text::fingerprint;

/// The bytes before an offset that must still be there for the offset to hold.
const ANCHOR_BYTES: u64 = 96;
const WORTH_A_THREAD: u64 = 1 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursors {
    main: Cursor,
    agents: Ring<(String, Cursor), 12>,
    /// Subagents' transcripts that were last written before this have been read.
    agents_read_at: Millis,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    offset: u64,
    anchor: u64,
    /// The time of the last entry. Entries keep their order even where their timestamps do not.
    clock: Millis,
    cwd: Option<String>,
    /// Calls whose results are still to come.
    pending: Ring<(String, Intent), 24>,
}

impl Cursors {
    pub fn bytes_read(&self) -> u64 {
        self.main.offset
    }

    pub(super) fn times(&mut self) -> impl Iterator<Item = &mut Millis> {
        let agents = self.agents.iter_mut().map(|(_, cursor)| &mut cursor.clock);
        agents.chain([&mut self.main.clock, &mut self.agents_read_at])
    }
}

/// Folds the lines of one transcript into a state.
pub struct Replay<'a> {
    pub state: &'a mut State,
    pub env: &'a Env,
    pub agent: Option<&'a str>,
    pub cursor: &'a mut Cursor,
}

impl Replay<'_> {
    pub fn fold(&mut self, line: &Line) {
        let Self { state, env, agent, cursor } = self;
        // Codex names a directory for the session first, and after that only for commands.
        let named = || line.cwd.as_ref().map_or("/".into(), |cwd| cwd.to_string_lossy().into_owned());
        let first = Path::new(cursor.cwd.get_or_insert_with(named));
        let cwd = line.cwd.as_deref().unwrap_or(first);
        for entry in &line.entries {
            cursor.clock = line.at.unwrap_or_default().max(cursor.clock + 1);
            let at = cursor.clock;
            if agent.is_none() {
                state.started = Some(state.started.map_or(at, |started| started.min(at)));
            }
            match entry {
                Entry::Prompt(text) if agent.is_none() => {
                    state.turn.transcribed += 1;
                    state.turn.number = state.turn.number.max(state.turn.transcribed);
                    state.hear_user(text, cwd, at);
                }
                Entry::Notification(ended) => state.notify(ended, at),
                Entry::Call(call) => {
                    state.turn.calls += u32::from(agent.is_none());
                    cursor.pending.take(|(id, _)| *id == call.id);
                    if let Some(intent) = Intent::of(&call.tool, None, cwd, env) {
                        cursor.pending.push((call.id.clone(), intent));
                    }
                }
                Entry::Result(id, outcome) => {
                    if let Some((_, intent)) = cursor.pending.take(|(pending, _)| pending == id) {
                        state.finish(&intent, outcome, &Origin::new(id, *agent, at));
                    }
                }
                Entry::Compaction(tokens) if agent.is_none() => state.compact(at, *tokens),
                Entry::Reply(_)
                    if let Some(compaction) =
                        state.carry.compaction.as_mut().filter(|it| it.at < at && agent.is_none()) =>
                {
                    compaction.replies_since += 1;
                }
                _ => {}
            }
        }
    }

    /// Reads what is new. A file that was replaced or cut is read again from its start, which adds nothing twice.
    fn read_on(&mut self, host: Host, path: &Path) -> std::io::Result<()> {
        let mut file = files::open_regular(path)?;
        let anchor_at = |file: &mut std::fs::File, offset: u64| -> std::io::Result<u64> {
            let start = file.seek(SeekFrom::Start(offset.saturating_sub(ANCHOR_BYTES)))?;
            let mut bytes = Vec::with_capacity(128);
            file.take(offset - start).read_to_end(&mut bytes)?;
            Ok(fingerprint(&String::from_utf8_lossy(&bytes)))
        };
        if self.cursor.offset > 0 && anchor_at(&mut file, self.cursor.offset)? != self.cursor.anchor {
            *self.cursor = Cursor { cwd: self.cursor.cwd.take(), ..Cursor::default() };
            if self.agent.is_none() {
                self.state.turn.transcribed = 0;
            }
            file.rewind()?;
        }
        let unread = file.metadata()?.len().saturating_sub(self.cursor.offset);
        if unread > 0 {
            self.cursor.offset += if unread > WORTH_A_THREAD {
                transcript::read_ahead(host, &file, |line| self.fold(line))?
            } else {
                transcript::read(host, &file, |line| self.fold(&line))?
            };
            self.cursor.anchor = anchor_at(&mut file, self.cursor.offset)?;
        }
        Ok(())
    }
}

impl State {
    /// A transcript that is missing or cannot be read adds nothing, and costs no other its turn.
    pub fn catch_up(&mut self, event: &Event, env: &Env) {
        let mut cursors = std::mem::take(&mut self.cursors);
        let named = event.transcript.as_deref();
        let stopping = event.stop().and_then(|stop| stop.agent_transcript.as_deref());
        // Codex gives a subagent's events that agent's own transcript, except for the last one.
        let is_agents = event.host == Host::Codex && event.agent.is_some() && stopping.is_none();
        let (main, own) = if is_agents { (None, named) } else { (named, stopping) };
        if let Some((id, path)) = event.agent.as_deref().zip(own) {
            self.agents.entry(id, env.now).transcript = Some(path.to_string_lossy().into_owned());
        }
        if let Some(path) = main {
            Replay { state: self, env, agent: None, cursor: &mut cursors.main }
                .read_on(event.host, path)
                .ok();
        }
        // Subagents' own hooks keep the state current. Their transcripts can wait until something is judged.
        if event.stop().is_some() {
            self.catch_up_agents(&mut cursors, event.host, main, env);
        }
        self.cursors = cursors;
    }

    fn catch_up_agents(&mut self, cursors: &mut Cursors, host: Host, main: Option<&Path>, env: &Env) {
        let mut transcripts = main.map(|path| transcript::subagent_files(host, path)).unwrap_or_default();
        let named = self
            .agents
            .all()
            .iter()
            .filter_map(|it| Some((it.id.clone(), PathBuf::from(it.transcript.as_ref()?))));
        transcripts.extend(named.filter(|named| !transcripts.contains(named)).collect::<Vec<_>>());
        let since = cursors.agents_read_at;
        for (id, path) in transcripts {
            let Some(modified) = files::modified(&path) else { continue };
            self.agents.mark_seen(&id);
            if modified >= since {
                let (_, cursor) =
                    cursors.agents.entry(|(known, _)| *known == id, || (id.clone(), Cursor::default()));
                Replay { state: self, env, agent: Some(&id), cursor }.read_on(host, &path).ok();
                // File times are coarser than the clock.
                cursors.agents_read_at = cursors.agents_read_at.max(modified.min(env.now - 1000));
            }
        }
    }
}
