//! Waking an idle agent when mail arrives: a monitor for speed, and a schedule that re-arms it.

use std::fs::File;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::Mesh;
use super::inbox::Count;
use super::store::{self, Durability, Tick, Workspace};
use crate::host::{claude, codex, is_codex_command};
use crate::os::{Env, Lock, files, json};
use crate::settings::{Settings, keys};
use crate::text::excerpt;
use crate::usage::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watcher {
    Armed,
    /// The only state that asks the agent to arm it.
    Absent,
    /// It is turned off, or the Primary has no child to hear from.
    IdleSkip,
    /// The plan is nearly spent, and each wake-up costs tokens.
    LimitSkip,
    ArchivedSkip,
}

impl Watcher {
    pub fn label(self) -> &'static str {
        match self {
            Self::Armed => "true",
            Self::Absent => "false",
            Self::IdleSkip => "idle-skip",
            Self::LimitSkip => "limit-skip",
            Self::ArchivedSkip => "archived-skip",
        }
    }
}

impl Serialize for Watcher {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Armed | Self::Absent => serializer.serialize_bool(*self == Self::Armed),
            skip => serializer.serialize_str(skip.label()),
        }
    }
}

/// The path by which an agent calls us. The one that `install` wired survives an update.
pub fn program(env: &Env, settings: &Settings) -> PathBuf {
    let in_claude = || {
        let hooks = json::read(&claude::wiring::plugin_dir(env).join(claude::wiring::HOOKS_FILE)).ok()?;
        claude::wiring::installed_binary(&hooks).map(Path::to_owned)
    };
    let in_codex = || codex::wiring::installed_binary(&json::read(&codex::wiring::hooks_file(env)).ok()?);
    let installed = settings.get(&keys::STABLE_LAUNCHER).then(|| in_claude().or_else(in_codex)).flatten();
    let installed = installed.filter(|path| path.is_absolute() && files::is_executable(path));
    installed.or_else(|| std::env::current_exe().ok()).unwrap_or_else(|| "anti-hall".into())
}

/// Shell text that runs `anti-hall devswarm`.
pub fn launcher(env: &Env, settings: &Settings) -> String {
    let program = program(env, settings).to_string_lossy().into_owned();
    format!("{} devswarm", shlex::try_quote(&program).unwrap_or("anti-hall".into()))
}

fn schedule(settings: &Settings) -> String {
    let wanted = settings.get(&keys::WAKE_CRON);
    let fields: Vec<_> = wanted.split_whitespace().collect();
    let is_field = |field: &&str| field.bytes().all(|byte| byte.is_ascii_digit() || b"*/,-".contains(&byte));
    if fields.len() == 5 && fields.iter().all(is_field) {
        return fields.join(" ");
    }
    keys::WAKE_CRON.spec.default_value().as_str().unwrap_or_default().to_owned()
}

impl Mesh<'_> {
    pub fn launcher(&self) -> String {
        launcher(self.env, self.settings)
    }

    /// The agent of this terminal, in lower case.
    pub fn agent(&self) -> Option<String> {
        let named = super::variable(self.env, "DEVSWARM_AI_AGENT").map(str::to_lowercase);
        if is_codex_command(self.env) { Some("codex".to_owned()) } else { named }
    }

    /// How an agent arranges to be woken, with `run` standing for the launcher.
    pub fn wake_directive(&self, run: &str, id: &str, is_child: bool, agent: &str) -> String {
        let tick = format!("{run} inbox tick {id}{} --quiet", if is_child { " --child" } else { "" });
        if agent != "claude" {
            return format!("nothing wakes you for mail, so run `{tick}` at the start of each turn.");
        }
        let schedule = schedule(self.settings);
        let cron = format!(
            "to be woken for mail: unless CronList shows it, CronCreate a job on `{schedule}` that runs `{tick}` \
             and reads the mail if any is unread."
        );
        if !self.settings.get(&keys::WAKE_WATCH) {
            return cron;
        }
        let is_tick_only = self.settings.get(&keys::REARM_ON_TICK_ONLY);
        let when = if is_tick_only { "only when" } else { "when it expires, or when" };
        let never = if is_tick_only { ", never because it expired" } else { "" };
        format!(
            "{cron} arm a persistent Monitor on `{run} wake-watch {id}`; re-arm it {when} a tick says `watcherArmed false`{never}."
        )
    }

    fn watch_path(&self, row: &Workspace) -> PathBuf {
        store::dir(self.env).join(format!("{}.watch-{}", self.here.repo_key, row.key))
    }

    /// Runs as `row`'s one monitor until none is needed. Any output wakes the model, so it tells only of new mail
    /// and, once, of a failure.
    pub fn watch(self, row: &Workspace, tell: impl Fn(String) -> Result<()>) -> Result<()> {
        let _place = match Lock::acquire(&self.watch_path(row), Duration::from_millis(200)) {
            Err(_) if self.is_watched(row) => return Ok(()),
            claimed => claimed?,
        };
        let (env, settings, here, launcher) = (self.env, self.settings, self.here.clone(), self.launcher());
        drop(self);
        // Each look opens the stores anew, so that none is held between two.
        let look = || {
            let mesh = Mesh::at(env, settings, here.clone());
            let row = mesh.store()?.workspace(row.key)?;
            anyhow::Ok((mesh.count(&row)?, mesh.watch_skip(&row)?, row.id))
        };
        let (parent, mut announced, mut has_complained) = (parent_id(), 0, false);
        // An orphan would hold the place of the next session's monitor.
        while parent_id() == parent {
            match look() {
                Ok((count, skip, id)) => {
                    let unread = count.unread();
                    if unread > 0 && count.total > announced {
                        tell(format!("{unread} unread for {id}; run `{launcher} inbox read-primary {id}`"))?;
                    }
                    if skip.is_some() {
                        break;
                    }
                    (announced, has_complained) = (count.total, false);
                }
                Err(error) if !std::mem::replace(&mut has_complained, true) => {
                    tell(format!("unread mail cannot be counted: {}", excerpt(&format!("{error:#}"), 400)))?;
                }
                Err(_) => {}
            }
            std::thread::sleep(Duration::from_millis(settings.get(&keys::WAKE_WATCH_POLL_MS)));
        }
        Ok(())
    }

    fn is_watched(&self, row: &Workspace) -> bool {
        File::open(files::suffixed(&self.watch_path(row), ".lock"))
            .is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// Why `row` needs no monitor, if it does not.
    pub fn watch_skip(&self, row: &Workspace) -> Result<Option<Watcher>> {
        if self.is_own_archived(row) {
            return Ok(Some(Watcher::ArchivedSkip));
        }
        let is_alone =
            row.is_primary && self.settings.get(&keys::WAKE_WATCH_IDLE_SKIP) && !self.has_open_child()?;
        Ok((is_alone || !self.settings.get(&keys::WAKE_WATCH)).then_some(Watcher::IdleSkip))
    }

    pub fn watcher(&self, row: &Workspace) -> Result<Watcher> {
        if self.is_watched(row) {
            return Ok(Watcher::Armed);
        }
        let is_conserving = match self.settings.get(&keys::LIMIT_MODE).as_str() {
            "auto" => !limits::nearly_spent(self.env, self.settings).is_empty(),
            mode => mode == "on",
        };
        Ok(self.watch_skip(row)?.unwrap_or(if is_conserving { Watcher::LimitSkip } else { Watcher::Absent }))
    }

    /// Counts, and records that the schedule is running and the agent alive.
    pub fn tick(&self, row: &Workspace) -> Result<(Workspace, Count)> {
        self.write_as(Durability::Lazy, |store| {
            let count = self.count(&store.workspace(row.key)?)?;
            let row = store.update(row.key, |row| {
                row.beat(self.env.now);
                let earlier = row.tick.map_or(0, |tick| tick.count);
                row.tick = Some(Tick { at: self.env.now, count: earlier + 1, unread: count.unread() });
            })?;
            Ok((row, count))
        })
    }
}
