//! One project's mesh, as seen from one worktree.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::app::{self, Builder, Snapshot};
use super::store::{self, Durability, Store, Workspace};
use super::{Sessions, Worktree, refuse};
use crate::host::{Host, is_codex_command};
use crate::os::Env;
use crate::settings::Settings;

/// Each outside thing is opened on first use, and once. A process that runs on makes a new one for each round.
pub struct Mesh<'a> {
    pub env: &'a Env,
    pub settings: &'a Settings<'a>,
    pub here: Worktree,
    pub sessions: Sessions<'a>,
    /// The calling agent's session, if it has one.
    pub session: Option<String>,
    stored: OnceCell<Store>,
    blank: OnceCell<Store>,
    app: OnceCell<Option<Snapshot>>,
    builders_here: OnceCell<Vec<Builder>>,
}

impl<'a> Mesh<'a> {
    pub fn at(env: &'a Env, settings: &'a Settings<'a>, here: Worktree) -> Self {
        let host = if is_codex_command(env) { Host::Codex } else { Host::Claude };
        Self {
            env,
            settings,
            here,
            sessions: Sessions::new(env),
            session: host.session(env).map(str::to_owned),
            stored: OnceCell::new(),
            blank: OnceCell::new(),
            app: OnceCell::new(),
            builders_here: OnceCell::new(),
        }
    }

    /// The mesh of a caller in `cwd`, or, if that is outside git, of the workspace that started it.
    pub fn around(env: &'a Env, settings: &'a Settings<'a>, cwd: &Path) -> Result<Self> {
        let registered = || Worktree::around(&find_anywhere(env, super::builder_id(env)?)?.1?);
        let project = || Worktree::around(Host::Claude.started_in(env)?);
        let Some(here) = Worktree::around(cwd).or_else(registered).or_else(project) else {
            refuse!("no-project", "{} is in no git worktree; run this from your workspace", cwd.display());
        };
        Ok(Self::at(env, settings, here))
    }

    /// The project's store. One that does not exist yet reads as empty, and is not made.
    pub fn store(&self) -> Result<&Store> {
        if let Some(store) = self.stored.get().or(self.blank.get()) {
            return Ok(store);
        }
        if let Some(store) = Store::open(self.env, &self.here.repo_key)? {
            return Ok(self.stored.get_or_init(|| store));
        }
        if let Some(store) = self.import_on_first_use()? {
            return Ok(self.stored.get_or_init(|| store));
        }
        let blank = Store::blank()?;
        Ok(self.blank.get_or_init(|| blank))
    }

    pub fn has_store(&self) -> Result<bool> {
        self.store().map(|_| self.stored.get().is_some())
    }

    /// Makes a change in one transaction, which is on the disk when this returns.
    pub fn write<T>(&self, change: impl Fn(&Store) -> Result<T>) -> Result<T> {
        self.write_as(Durability::Synced, change)
    }

    /// Where there is no store yet, `change` is first tried in memory, so that only a real change makes one.
    /// It must therefore touch nothing but the store.
    pub fn write_as<T>(&self, durability: Durability, change: impl Fn(&Store) -> Result<T>) -> Result<T> {
        let mut store = self.store()?;
        if self.stored.get().is_none() && !store.is_in_transaction() {
            if let (outcome, false) = store.rehearse(|| change(store))? {
                return Ok(outcome);
            }
            let created = Store::create(self.env, &self.here.repo_key, |_| Ok(()))?;
            store = self.stored.get_or_init(|| created);
        }
        store.write(durability, || change(store))
    }

    /// What the DevSwarm app knows. `None` is no opinion.
    pub fn app(&self) -> Option<&Snapshot> {
        self.app.get_or_init(|| Snapshot::take(self.env)).as_ref()
    }

    /// Whether we or the app have archived it.
    pub fn is_archived(&self, row: &Workspace) -> bool {
        let by_app = || self.app().and_then(|app| app.builder_of(row)).is_some_and(Builder::is_archived);
        row.archived.is_some() || !row.is_primary && by_app()
    }

    /// The same, for a caller that asks about no other workspace and so can do without a snapshot.
    pub fn is_own_archived(&self, row: &Workspace) -> bool {
        let is_child = row.archived.is_none() && !row.is_primary;
        let own = is_child.then(|| self.builders_here().iter().find(|it| it.id == row.id)).flatten();
        own.map_or_else(|| self.is_archived(row), Builder::is_archived)
    }

    /// The app's open builder on a worktree.
    pub(super) fn builder_at(&self, root: &Path) -> Option<&Builder> {
        let here = (root == self.here.root()).then(|| app::tenant(self.builders_here().iter())).flatten();
        here.or_else(|| self.app()?.builder_at(root))
    }

    /// A child's hooks need no more of the app than this. It is empty if there is a snapshot to ask.
    fn builders_here(&self) -> &[Builder] {
        if self.app.get().is_some() {
            return &[];
        }
        self.builders_here.get_or_init(|| app::builders_on(self.env, self.here.root()))
    }

    /// Whether `worktree` is the one that the app calls primary or, without the app, the original checkout.
    pub fn is_primary_checkout(&self, worktree: &Worktree) -> bool {
        let by_repository = || {
            let app = self.app()?;
            Some(app.primary_of(app.repository_of(worktree)?)?.is_at(worktree.root()))
        };
        let by_builder = self.builder_at(worktree.root()).and_then(|builder| builder.is_primary);
        by_builder.or_else(by_repository).unwrap_or_else(|| worktree.is_main())
    }
}

/// The project and worktree of the workspace called `name`, among all the stores of this machine.
pub(super) fn find_anywhere(env: &Env, name: &str) -> Option<(String, Option<PathBuf>)> {
    store::repo_keys(env).into_iter().find_map(|repo_key| {
        let row = Store::open(env, &repo_key).ok()??.named(name).ok()??;
        row.registered_at.map(|_| (repo_key, row.worktree))
    })
}
