//! Archiving a workspace, in our registry and in the app. Its mail and its worktree stay.

use anyhow::Result;
use serde::Serialize;

use crate::devswarm::app::Snapshot;
use crate::devswarm::hivecontrol::{Call, Hivecontrol, Place, Reply};
use crate::devswarm::log::Level;
use crate::devswarm::mesh::find_anywhere;
use crate::devswarm::send::{ARCHIVE_REQUEST_MARK, Address, Letter, LetterKind, Sent};
use crate::devswarm::store::{ArchivedBy, Liveness, Urgency, Workspace};
use crate::devswarm::{Mesh, Worktree, refuse};

/// The app often says this once, and then succeeds.
const PASSING_ERROR: &str = "could not confirm terminal";

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AppArchive {
    pub attempted: bool,
    /// `hivecontrol` reported no error, which alone proves nothing.
    pub ok: bool,
    pub verified: bool,
    pub manual_command: Option<String>,
    pub error: Option<String>,
}

impl Mesh<'_> {
    /// The mesh of whichever project has a workspace called `name`, if that is not this one.
    pub fn project_of(&self, name: &str) -> Result<Option<Self>> {
        if self.lookup(name)?.is_some() {
            return Ok(None);
        }
        // Its own worktrees may all be gone, and only its store is needed.
        let seen_from_here = |(repo_key, _)| Worktree { repo_key, ..self.here.clone() };
        Ok(find_anywhere(self.env, name)
            .map(|found| Self::at(self.env, self.settings, seen_from_here(found))))
    }

    pub fn archive(&self, row: &Workspace) -> Result<Workspace> {
        if row.is_primary {
            refuse!("primary-checkout", "{} is the Primary, which cannot be archived", row.id);
        }
        self.write(|store| store.archive(row.key, ArchivedBy::Verb, self.env.now))
    }

    /// Restores our row, which auto-archive then leaves alone until it has a new commit.
    pub fn unarchive(&self, row: &Workspace) -> Result<Workspace> {
        let head = self.git_of(row).and_then(|git| git.commit("HEAD"));
        self.write(|store| {
            if let Some(head) = head.as_ref().filter(|_| row.archived.is_some()) {
                self.hold_head(store, row, head, true)?;
            }
            store.update(row.key, |row| {
                if row.archived.take().is_some() {
                    row.verdict = Liveness::Alive;
                }
            })
        })
    }

    pub fn mute(&self, row: &Workspace, is_muted: bool) -> Result<()> {
        self.write(|store| store.update(row.key, |row| row.is_archive_ignored = is_muted)).map(drop)
    }

    pub fn request_archive(&self, row: &Workspace, reason: Option<&str>) -> Result<Sent> {
        let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        let body = format!(
            "{ARCHIVE_REQUEST_MARK} the Primary asks that this workspace be archived{reason}. ask your user; if they \
             agree, run `{} archive {}`.",
            self.launcher(),
            row.id
        );
        self.send(
            Address::Named(&row.id),
            &Letter { body: &body, urgency: Urgency::High, kind: LetterKind::Aside, hash: None },
        )
    }

    /// Archives in the app, by the whole id that a fresh look at its database gives, and looks again.
    pub fn archive_in_app(&self, row: &Workspace) -> AppArchive {
        let failed = |error: &str| AppArchive { error: Some(error.to_owned()), ..AppArchive::default() };
        let Some(app) = Snapshot::take(self.env) else { return failed("the app's database cannot be read") };
        let id = match app.own_builder(row) {
            None => return failed("the app has no such workspace"),
            Some(builder) if builder.is_archived() => {
                return AppArchive { ok: true, verified: true, ..AppArchive::default() };
            }
            Some(builder) if builder.is_primary != Some(false) => {
                return failed("the app does not show that it is a child");
            }
            Some(builder) => &builder.id,
        };
        let manual_command =
            Some(format!("hivecontrol workspace archive {}", shlex::try_quote(id).unwrap_or_default()));
        let hive = match self.hive_for("archive") {
            Ok(hive) => hive,
            Err(error) => return AppArchive { manual_command, ..failed(&error.to_string()) },
        };
        let call =
            || hive.run(Call::Archive(id), Place::Other(self.here.main_root())).and_then(Reply::success);
        let reply = call().or_else(|error| {
            if error.to_string().to_lowercase().contains(PASSING_ERROR) { call() } else { Err(error) }
        });
        let verified = match Snapshot::take(self.env) {
            Some(app) => app.builder(id).is_some_and(crate::devswarm::app::Builder::is_archived),
            None => reply.as_ref().is_ok_and(Reply::says_archived),
        };
        let ok = reply.is_ok();
        let error =
            reply.map_or_else(|error| error.to_string(), |_| "the app still shows it open".to_owned());
        let (level, outcome) =
            if verified { (Level::Info, "archived in the app") } else { (Level::Warn, error.as_str()) };
        self.record(level, "archive", format!("{id}: {outcome}"));
        AppArchive {
            attempted: true,
            ok,
            verified,
            manual_command: manual_command.filter(|_| !verified),
            error: (!verified).then_some(error),
        }
    }

    /// A `hivecontrol` that has `verb`.
    pub(super) fn hive_for(&self, verb: &str) -> Result<Hivecontrol<'_>> {
        let hive = Hivecontrol::require(self.env, self.settings)?;
        hive.capabilities()?.require(verb).map(|()| hive)
    }
}
