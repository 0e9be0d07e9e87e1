//! Restarting a session that hangs. This alone signals a process that we did not start, and abstains in doubt.

use std::fmt::Write as _;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::devswarm::log::Level;
use crate::devswarm::store::{self, Filter, Liveness, Urgency, Workspace};
use crate::devswarm::{self, Mesh};
use crate::os::processes::{self, Process, Signal};
use crate::os::{Lock, files};
use crate::settings::keys;
use crate::text::is_one_of;

/// The session that has been restarted, and how often.
const NOTE: &str = "recoveries";
const KILL_WAIT: Duration = Duration::from_secs(5);
const MAX_MESSAGES: usize = 100;
const WARNING: &str = "your session hung and was restarted. the command that was running may have finished, so check \
                       its effects (git status, git log) before you run it again.";

#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Recovery {
    Resumed {
        killed: u32,
        pid: u32,
        recoveries: u64,
    },
    /// It has been restarted too often, so the Primary was told instead.
    Escalate {
        recoveries: u64,
    },
    Abstain {
        reason: &'static str,
        detail: &'static str,
    },
    /// Another recovery of it is running.
    Skip,
}

fn abstain(reason: &'static str, detail: &'static str) -> Recovery {
    Recovery::Abstain { reason, detail }
}

fn is_claude(process: &Process) -> bool {
    let is_script = |path: &String| path.ends_with("/claude") || path.ends_with("/claude-code/cli.js");
    process.program() == "claude"
        || process.name == "claude"
        || is_one_of(process.program(), "node bun") && process.argv.get(1).is_some_and(is_script)
}

fn runs_session(process: &Process, session: &str) -> bool {
    let is_flag = |word: &str| is_one_of(word, "--session-id --resume -r");
    let words = &process.argv;
    let is_named = words.windows(2).any(|pair| is_flag(&pair[0]) && pair[1] == session)
        || words
            .iter()
            .filter_map(|word| word.split_once('='))
            .any(|(flag, value)| is_flag(flag) && value == session);
    is_named && is_claude(process) && !words.iter().any(|word| word == "--fork-session")
}

/// The one process that runs `session` in `root`.
fn find_target(session: &str, root: &Path) -> Result<Result<Process, Recovery>> {
    let all = processes::all()?;
    // One whose directory cannot be read might be a second match.
    let mut matches =
        all.iter().filter(|it| runs_session(it, session) && it.cwd.as_deref().is_none_or(|cwd| cwd == root));
    let parent = |pid: &u32| all.iter().find(|it| it.pid == *pid)?.parent;
    let mut lineage = std::iter::successors(Some(std::process::id()), parent).take(all.len());
    Ok(match (matches.next(), matches.next()) {
        (None, _) => Err(abstain("no-match", "no claude process names this session in this worktree")),
        (_, Some(_)) => Err(abstain("several-matches", "more than one claude process names this session")),
        (Some(it), _) if it.cwd.is_none() || !it.is_own => {
            Err(abstain("unconfirmed", "the process is another user's, or cannot be read"))
        }
        (Some(it), _) if lineage.any(|pid| pid == it.pid) => {
            Err(abstain("own-session", "that session is the one running this command"))
        }
        (Some(it), _) => Ok(it.clone()),
    })
}

fn ends_within(pid: u32, patience: Duration) -> Result<bool> {
    let began = Instant::now();
    while processes::find(pid)?.is_some() {
        if began.elapsed() >= patience {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(true)
}

/// Ends `target`, or says why that is not certain.
fn end(target: &Process, grace: Duration) -> Result<Option<Recovery>> {
    for (signal, patience) in [(Signal::TERM, grace), (Signal::KILL, KILL_WAIT)] {
        if !target.signal_with_group(signal)?
            && (signal == Signal::TERM || processes::find(target.pid)?.is_some())
        {
            return Ok(Some(abstain(
                "identity-changed",
                "its pid no longer names the process that was found",
            )));
        }
        if ends_within(target.pid, patience)? {
            return Ok(None);
        }
    }
    Ok(Some(abstain("still-running", "the process outlived SIGKILL")))
}

impl Mesh<'_> {
    pub fn recover(&self, row: &Workspace, skips_permissions: bool) -> Result<Recovery> {
        super::refuse_automation(self.env, "recover")?;
        let path = store::dir(self.env).join(format!("{}.recover-{}", self.here.repo_key, row.key));
        let Some(_lock) = Lock::try_acquire(&path, Duration::ZERO)? else { return Ok(Recovery::Skip) };
        let recovery = self.restart(row, skips_permissions)?;
        self.record(Level::Info, "recover", format!("{}: {}", row.id, serde_json::to_string(&recovery)?));
        Ok(recovery)
    }

    fn restart(&self, row: &Workspace, skips_permissions: bool) -> Result<Recovery> {
        if self.is_archived(row) {
            return Ok(abstain("workspace-archived", "the workspace is archived"));
        }
        let (Some(session), Some(root)) =
            (row.session.as_deref().filter(|it| !it.starts_with('-')), row.worktree.as_deref())
        else {
            return Ok(abstain("no-session", "the workspace has no session on record"));
        };
        let (last, count): (String, u64) = self.store()?.note(row.key, NOTE)?;
        let recoveries = if last == session { count } else { 0 };
        if recoveries >= self.settings.get(&keys::MAX_RECOVERIES) {
            let news = format!(
                "{} has been restarted {recoveries} times, and will not be again. tell the user.",
                row.id
            );
            return self.write(|store| {
                store.update(row.key, |row| row.verdict = Liveness::Escalated)?;
                self.tell_primary(store, Urgency::High, &news).map(|()| Recovery::Escalate { recoveries })
            });
        }
        let target = match find_target(session, root)? {
            Ok(target) => target,
            Err(abstention) => return Ok(abstention),
        };
        // All that the restart needs is made ready before anything is killed.
        let Some(program) = self.env.which("claude") else {
            return Ok(abstain(
                "claude-unavailable",
                "claude is not on PATH, so nothing could resume the session",
            ));
        };
        let mut resume = Command::new(program);
        resume
            .args(["-p", "--resume", session])
            .args(skips_permissions.then_some("--dangerously-skip-permissions"));
        self.furnish(resume.current_dir(root), row)?;
        let recoveries = recoveries + 1;
        self.write(|store| store.set_note(row.key, NOTE, &(session, recoveries), self.env.now))?;

        if let Some(abstention) =
            end(&target, Duration::from_secs(self.settings.get(&keys::RECOVER_GRACE_SEC)))?
        {
            return Ok(abstention);
        }
        let resumed = resume.process_group(0).spawn().with_context(|| {
            format!(
                "the session was ended, and cannot be started; run `claude --resume {session}` in its tab"
            )
        })?;
        self.write(|store| store.update(row.key, |row| row.verdict = Liveness::Alive))?;
        Ok(Recovery::Resumed { killed: target.pid, pid: resumed.id(), recoveries })
    }

    /// Gives the new process its mail, a log, and the workspace's variables in place of the caller's.
    fn furnish(&self, resume: &mut Command, row: &Workspace) -> Result<()> {
        let filter = Filter { after_index: self.floor(row)?, limit: MAX_MESSAGES, ..Filter::default() };
        let (messages, _) = self.store()?.messages(row.key, &filter)?;
        let mut prompt = WARNING.to_owned();
        if !messages.is_empty() {
            write!(
                prompt,
                "\n\nyour unread mail follows. it stays unread until you read and ack it: `{} inbox read-primary {}`.",
                self.launcher(),
                row.id
            )?;
        }
        messages.iter().try_for_each(|message| write!(prompt, "\n\n{}", message.relayed(None)))?;
        let mut input = tempfile::tempfile_in(store::dir(self.env))?;
        input.write_all(prompt.as_bytes()).and_then(|()| input.rewind())?;
        let log = files::open_private(&devswarm::dir(self.env).join(format!("recovered/{}.log", row.id)))?;
        resume.stdin(input).stdout(log.try_clone()?).stderr(log);

        let is_callers = |name: &str| {
            name.starts_with("DEVSWARM_")
                || is_one_of(
                    name,
                    "CLAUDECODE CLAUDE_CODE_SESSION_ID CLAUDE_CODE_ENTRYPOINT CLAUDE_PROJECT_DIR CODEX_THREAD_ID CODEX_SESSION_ID",
                )
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_callers)) {
            resume.env_remove(name);
        }
        // Without the app any values do, as long as they turn the hooks on and mark a child.
        let builder = self.app().and_then(|app| app.own_builder(row));
        let source = builder.and_then(|it| it.source_branch.as_deref()).unwrap_or(if row.is_primary {
            ""
        } else {
            "unknown"
        });
        resume.envs([
            (
                "DEVSWARM_REPO_ID",
                builder.and_then(|it| it.repository_id.as_deref()).unwrap_or(&self.here.repo_key),
            ),
            ("DEVSWARM_BUILDER_ID", builder.map_or(&row.id, |it| &it.id)),
            ("DEVSWARM_SOURCE_BRANCH", source),
            ("DEVSWARM_AI_AGENT", "claude"),
        ]);
        Ok(())
    }
}
