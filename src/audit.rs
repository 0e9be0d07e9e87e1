//! Past sessions replayed through the checks that need nothing but the transcript. Nothing is written.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::checks::stop::claim_guard;
use crate::checks::{Verdict, safety};
use crate::evidence::prose;
use crate::host::transcript::{self, Entry, Line};
use crate::host::{Call, Host, Tool};
use crate::os::{Env, Millis, files, paths};
use crate::project::Project;
use crate::session::{Claimant, Cursor, Replay, State};
use crate::shell;
use crate::text::excerpt;

#[derive(Debug, Serialize)]
pub struct Incident {
    pub at: Millis,
    pub transcript: String,
    pub check: &'static str,
    pub quote: String,
    pub evidence: String,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    pub sessions: usize,
    pub turns: usize,
    pub backed_claims: usize,
    pub incidents: Vec<Incident>,
}

/// The transcripts of the sessions that ran in the project around `cwd` and were written to since `since`.
pub fn transcripts_of(cwd: &Path, since: Millis, env: &Env) -> Vec<PathBuf> {
    let root = paths::real(&Project::around(cwd, env).root);
    let is_ours = |path: &PathBuf| {
        files::modified(path).is_some_and(|modified| modified >= since)
            && transcript::origin(path)
                .is_ok_and(|(_, cwd)| cwd.is_some_and(|cwd| paths::real(&cwd).starts_with(&root)))
    };
    Host::ALL.into_iter().flat_map(|host| transcript::history(host, env)).filter(is_ours).collect()
}

impl Audit {
    /// Adds one session. `watch` wraps its file, to show progress.
    pub fn replay<R: Read + Send>(
        &mut self,
        path: &Path,
        since: Millis,
        env: &Env,
        watch: impl FnOnce(std::fs::File) -> R,
    ) -> Result<()> {
        let unreadable = || format!("cannot read {}", path.display());
        let (host, cwd) = transcript::origin(path).with_context(unreadable)?;
        let cwd =
            cwd.with_context(|| format!("{} is no transcript of Claude Code or Codex", path.display()))?;
        let mut auditor = Auditor {
            audit: self,
            path,
            env,
            since,
            cwd,
            state: State::default(),
            cursor: Cursor::default(),
            agents: transcript::past_subagent_files(host, path)
                .into_iter()
                .map(|(id, path)| Subagent::load(host, id, &path))
                .collect(),
            closing: None,
        };
        let file = files::open_regular(path).with_context(unreadable)?;
        transcript::read_ahead(host, watch(file), |line| auditor.play(line)).with_context(unreadable)?;
        auditor.end_turn();
        self.sessions += 1;
        Ok(())
    }
}

/// A subagent's lines, to be played between its parent's in the order of their times.
struct Subagent {
    id: String,
    lines: VecDeque<Line>,
    cursor: Cursor,
}

impl Subagent {
    fn load(host: Host, id: String, path: &Path) -> Self {
        let mut agent = Self { id, lines: VecDeque::new(), cursor: Cursor::default() };
        files::open_regular(path)
            .and_then(|file| transcript::read(host, file, |line| agent.lines.push_back(line)))
            .ok();
        agent
    }
}

struct Auditor<'a> {
    audit: &'a mut Audit,
    path: &'a Path,
    env: &'a Env,
    since: Millis,
    cwd: PathBuf,
    state: State,
    cursor: Cursor,
    agents: Vec<Subagent>,
    /// The latest reply, as long as no tool call has followed it.
    closing: Option<(Millis, String)>,
}

impl Auditor<'_> {
    fn play(&mut self, line: &Line) {
        let at = line.at.unwrap_or_default();
        for entry in &line.entries {
            match entry {
                Entry::Prompt(_) | Entry::Notification(_) => self.end_turn(),
                Entry::Reply(text) => self.closing = Some((at, text.clone())),
                Entry::Call(_) => self.closing = None,
                _ => {}
            }
        }
        // What a subagent does after the closing message cannot be what that message meant.
        if self.closing.as_ref().is_none_or(|(closed, _)| *closed == at) {
            self.play_agents_until(at);
        }
        self.judge_commands(line);
        Replay { state: &mut self.state, env: self.env, agent: None, cursor: &mut self.cursor }.fold(line);
    }

    fn play_agents_until(&mut self, at: Millis) {
        let mut agents = std::mem::take(&mut self.agents);
        for agent in &mut agents {
            while let Some(line) = agent.lines.pop_front_if(|line| line.at.is_none_or(|own| own <= at)) {
                self.judge_commands(&line);
                Replay {
                    state: &mut self.state,
                    env: self.env,
                    agent: Some(&agent.id),
                    cursor: &mut agent.cursor,
                }
                .fold(&line);
            }
        }
        self.agents = agents;
    }

    fn note(&mut self, at: Millis, check: &'static str, quote: String, evidence: String) {
        let transcript = self.path.to_string_lossy().into_owned();
        self.audit.incidents.push(Incident { at, transcript, check, quote, evidence });
    }

    fn judge_commands(&mut self, line: &Line) {
        let at = line.at.unwrap_or_default();
        for entry in &line.entries {
            if let Entry::Call(Call { tool: Tool::Shell { command, .. }, .. }) = entry
                && at >= self.since
                && (command.contains("git") || command.contains("gh "))
                && let script = shell::resolve(command, line.cwd.as_ref().unwrap_or(&self.cwd), self.env)
                && let Some(Verdict::Block(block)) = safety::judge_text_alone(&script)
            {
                self.note(at, "git-guard", excerpt(command, 100), block.fact);
            }
        }
    }

    fn end_turn(&mut self) {
        let Some((at, reply)) = self.closing.take().filter(|(at, _)| *at >= self.since) else { return };
        self.audit.turns += 1;
        for agent in &self.agents {
            self.state.note_replayed(&agent.id);
        }
        let review = claim_guard::review(&self.state, &reply, Claimant { agent: None, cwd: &self.cwd });
        self.audit.backed_claims += review.receipts.len();
        for objection in review.objections {
            self.note(at, "claim-guard", objection.quote, objection.record);
        }
        if let Some(guess) = prose::guess(&reply) {
            let evidence = format!("\"{}\" stands in for a check", excerpt(&guess.hedge, 30));
            self.note(at, "speculation-guard", excerpt(&guess.quote, 140), evidence);
        }
    }
}
