//! What the DevSwarm app knows, from one read-only snapshot of its database.

mod read;
pub mod sidebar;
pub mod sync;

use std::cell::OnceCell;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use read::{SCHEMA, map_messages};

use super::identity::is_uuid;
use super::store::Workspace;
use super::{Worktree, sessions};
use crate::os::{Env, MINUTE, Millis, files, json, paths};

/// The app stamps a workspace when its tab is chosen, so this is how long it counts as on screen.
const FOCUS: Millis = 2 * MINUTE;
const BRIEF_GRACE: Millis = 3 * MINUTE;

#[derive(Debug, Default)]
pub struct Snapshot {
    pub path: PathBuf,
    pub repositories: Vec<Repository>,
    /// By id.
    pub builders: Vec<Builder>,
    /// The tables and columns that this version of the app lacks, as `table` or `table.column`.
    pub missing: Vec<String>,
    /// Briefs from before the app began to record their delivery cannot be judged.
    first_delivery: Option<Millis>,
}

#[derive(Debug)]
pub struct Repository {
    pub id: String,
    pub path: Option<PathBuf>,
    pub name: Option<String>,
    pub default_branch: Option<String>,
}

/// The app's word for a workspace. A field is `None` where the app does not say.
#[derive(Debug, Default)]
pub struct Builder {
    pub id: String,
    pub repository_id: Option<String>,
    pub branch: Option<String>,
    pub source_branch: Option<String>,
    pub worktree: Option<PathBuf>,
    pub terminal_id: Option<String>,
    pub label: Option<String>,
    pub created_at: Option<Millis>,
    pub selected_at: Option<Millis>,
    /// Its place in the sidebar, from 0.
    pub rank: Option<i64>,
    pub is_active: bool,
    pub is_hidden: Option<bool>,
    pub is_pinned: bool,
    pub is_primary: Option<bool>,
    /// The newest of its open agent terminals.
    pub terminal: Option<Box<Terminal>>,
    pub pull_request: Option<Rc<PullRequest>>,
    root: OnceCell<PathBuf>,
}

#[derive(Debug)]
pub struct Terminal {
    pub terminal_id: Option<String>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub panel_status: Option<String>,
    pub created_at: Option<Millis>,
    /// The length of a brief that is still waiting.
    pub brief_length: i64,
    pub delivered_at: Option<Millis>,
    pub withheld_at: Option<Millis>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub number: Option<i64>,
    /// In lower case, as are the two statuses.
    pub state: Option<String>,
    pub is_draft: bool,
    pub url: Option<String>,
    pub target_branch: Option<String>,
    pub check_status: Option<String>,
    pub review_status: Option<String>,
    pub last_synced_at: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Brief {
    Delivered,
    Pending,
    NotDelivered,
    Withheld,
}

/// `None` if the user has turned the integration off.
pub fn database_path(env: &Env) -> Option<PathBuf> {
    let config = || env.path("XDG_CONFIG_HOME").map_or_else(|| env.home.join(".config"), Path::to_owned);
    match super::variable(env, "ANTIHALL_DEVSWARM_APP_DB") {
        Some(word) if word.eq_ignore_ascii_case("off") => None,
        Some(path) => Some(path.into()),
        None if cfg!(target_os = "macos") => {
            Some(env.home.join("Library/Application Support/DevSwarm/devswarm.db"))
        }
        None => Some(config().join("DevSwarm/devswarm.db")),
    }
}

/// The builders whose worktree is spelled `root`, without their terminals and pull requests. It takes no snapshot.
pub fn builders_on(env: &Env, root: &Path) -> Vec<Builder> {
    database_path(env).and_then(|path| read::builders_on(&path, root.to_str()?)).unwrap_or_default()
}

/// The open one of the builders on a worktree. Paths get reused, so an archived one there says nothing.
pub fn tenant<'a>(builders: impl Iterator<Item = &'a Builder>) -> Option<&'a Builder> {
    builders.filter(|it| it.is_active).max_by_key(|it| it.created_at)
}

/// The app's version, as it last reported it to its crash reporter.
pub fn version(env: &Env) -> Option<semver::Version> {
    #[derive(Default, Deserialize)]
    struct Session {
        release: String,
    }
    let session: Session = json::read(&database_path(env)?.with_file_name("sentry/session.json")).ok()?;
    super::hivecontrol::first_version(&session.release)
}

/// The names of what the app is about to delete.
pub fn scheduled_for_deletion(env: &Env) -> Vec<String> {
    let entries =
        fs::read_dir(env.home.join(".devswarm/scheduled-for-deletion")).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}

impl Snapshot {
    /// `None` is no opinion: the app is absent, turned off, unreadable or too different.
    pub fn take(env: &Env) -> Option<Self> {
        read::snapshot(&database_path(env)?)
    }

    pub fn builder(&self, id: &str) -> Option<&Builder> {
        self.builders
            .binary_search_by(|builder| builder.id.as_str().cmp(id))
            .ok()
            .map(|at| &self.builders[at])
    }

    /// The open builder on a worktree.
    pub fn builder_at(&self, root: &Path) -> Option<&Builder> {
        // Resolving symlinks costs system calls, and is seldom needed.
        let is_spelled =
            |it: &&Builder| it.worktree.as_deref().map(Path::as_os_str) == Some(root.as_os_str());
        tenant(self.builders.iter().filter(is_spelled))
            .or_else(|| tenant(self.builders.iter().filter(|it| it.is_active && it.is_at(root))))
    }

    /// The builder that a row stands for: by id or, if its id is not one of the app's, by its worktree.
    pub fn builder_of(&self, row: &Workspace) -> Option<&Builder> {
        let by_path = || {
            let root = row.worktree.as_ref().filter(|_| !is_uuid(&row.id))?;
            // One that was made after the row is the path's next tenant.
            let earlier =
                self.builders.iter().filter(|it| it.created_at <= row.registered_at && it.is_at(root));
            self.builder_at(root).or_else(|| earlier.max_by_key(|it| it.created_at))
        };
        self.builder(&row.id).or_else(by_path)
    }

    /// The app's id for the project of `worktree`.
    pub fn repository_of(&self, worktree: &Worktree) -> Option<&str> {
        let is_ours =
            |it: &&Repository| it.path.as_ref().is_some_and(|path| paths::real(path) == worktree.main_root());
        let by_builder = |root| self.builder_at(root)?.repository_id.as_deref();
        let by_path = self.repositories.iter().find(is_ours).map(|repository| repository.id.as_str());
        by_path.or_else(|| by_builder(worktree.root())).or_else(|| by_builder(worktree.main_root()))
    }

    /// A repository's builders in the order of the sidebar.
    pub fn builders_of(&self, repository: &str) -> Vec<&Builder> {
        let mut builders: Vec<_> =
            self.builders.iter().filter(|it| it.repository_id.as_deref() == Some(repository)).collect();
        builders.sort_by_key(|builder| (builder.rank.unwrap_or(i64::MAX), builder.created_at));
        builders
    }

    pub fn primary_of(&self, repository: &str) -> Option<&Builder> {
        self.builders_of(repository).into_iter().find(|it| it.is_primary == Some(true) && !it.is_archived())
    }

    /// Whether the user has this builder on screen: it was chosen last, and lately.
    pub fn is_on_screen(&self, builder: &Builder, now: Millis) -> bool {
        builder.selected_at > Some(now - FOCUS)
            && self.builders.iter().all(|other| other.selected_at <= builder.selected_at)
    }

    /// How the builder's first prompt fared. `None` if it had none, or if that cannot be told.
    pub fn brief(&self, builder: &Builder, now: Millis) -> Option<Brief> {
        let terminal = builder.terminal.as_ref()?;
        if terminal.delivered_at.is_some() {
            return Some(Brief::Delivered);
        }
        let created_at = terminal.created_at.filter(|_| terminal.brief_length > 0)?;
        match terminal.withheld_at {
            Some(_) => Some(Brief::Withheld),
            None if created_at < self.first_delivery? => None,
            None if now - created_at > BRIEF_GRACE => Some(Brief::NotDelivered),
            None => Some(Brief::Pending),
        }
    }

    /// The size of a terminal's scrollback and when it last grew. Its content is never read.
    pub fn scrollback(&self, terminal_id: &str) -> Option<(u64, Millis)> {
        let name = format!("terminal-scrollback/{}.log", terminal_id.replace(['.', '/'], "_"));
        let meta = fs::metadata(self.path.with_file_name(name)).ok()?;
        Some((meta.len(), super::modified_at(&meta)))
    }
}

impl Builder {
    /// Closing only makes it inactive; archiving also hides it.
    pub fn is_archived(&self) -> bool {
        !self.is_active && self.is_hidden == Some(true)
    }

    /// Its worktree, with symlinks resolved.
    pub fn root(&self) -> Option<&Path> {
        self.worktree.as_ref().map(|path| self.root.get_or_init(|| paths::real(path)).as_path())
    }

    pub fn is_at(&self, root: &Path) -> bool {
        self.worktree.as_deref() == Some(root) || self.root() == Some(root)
    }

    /// The session that the app shows, if Claude Code's own transcript places it in this worktree.
    pub fn proven_session(&self, env: &Env) -> Option<&str> {
        let session = self.terminal.as_ref()?.session.as_deref()?;
        let is_recorded = |cwd: &Path| {
            let mut head = Vec::new();
            let file = files::open_regular(&sessions::transcript_path(env, cwd, session));
            let field = format!("\"cwd\":{}", serde_json::Value::from(cwd.to_string_lossy()));
            file.and_then(|file| file.take(1 << 20).read_to_end(&mut head)).is_ok()
                && memchr::memmem::find(&head, field.as_bytes()).is_some()
        };
        (is_recorded(self.root()?) || is_recorded(self.worktree.as_ref()?)).then_some(session)
    }

    /// Its pull request, unless the branch has moved since the app last looked.
    pub fn current_pull_request(&self, project: &Worktree) -> Option<&PullRequest> {
        let request = self.pull_request.as_deref()?;
        let tip = fs::metadata(project.common_dir.join("refs/heads").join(self.branch.as_ref()?)).ok();
        (request.last_synced_at? > tip.as_ref().map_or(0, super::modified_at)).then_some(request)
    }
}

impl PullRequest {
    pub fn is_merged(&self) -> bool {
        self.state.as_deref() == Some("merged")
    }

    /// Such as `PR #7 merged, checks failed`.
    pub fn summary(&self) -> String {
        let number = self.number.map(|number| format!(" #{number}")).unwrap_or_default();
        let checks = if self.check_status.as_deref() == Some("failed") { ", checks failed" } else { "" };
        crate::text::excerpt(&format!("PR{number} {}{checks}", self.state.as_deref().unwrap_or_default()), 60)
    }
}
