//! The verbs that archive, restore and delete. Each takes an id, an alias or the start of an id.

use anyhow::Result;
use serde_json::json;

use super::{Answer, Call};
use crate::devswarm::lifecycle::globs;
use crate::devswarm::{Mesh, Refusal, refuse};
use crate::settings::keys;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Archive a workspace, keeping its mail and its worktree
    Archive(Archive),
    /// Bring back a workspace that anti-hall has archived
    Unarchive(Named),
    /// Mute reminders about a workspace
    ArchiveIgnore(Named),
    /// Restore reminders about a workspace
    ArchiveUnignore(Named),
    /// Ask a child to archive itself, if its user agrees
    ArchiveRequest {
        #[command(flatten)]
        named: Named,
        /// What the child is told of why
        #[arg(long, allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Show what the supervisor would archive, and what keeps the rest open
    AutoArchive,
    /// Plan to delete archived workspaces in the app, or carry out a plan that the user has approved
    PruneArchived(Prune),
}

#[derive(clap::Args)]
pub struct Named {
    /// The workspace
    id: String,
}

#[derive(clap::Args)]
pub struct Archive {
    /// The workspace
    id: String,
    /// Also archive it in the DevSwarm app
    #[arg(long)]
    app: bool,
    /// Its id again, if it is another project's
    #[arg(long, value_name = "ID")]
    force_cross_project: Option<String>,
}

#[derive(clap::Args)]
pub struct Prune {
    /// Plan for those that were archived at least this many days ago
    #[arg(
        long,
        value_name = "DAYS",
        required_unless_present = "confirm_ids",
        conflicts_with = "confirm_ids"
    )]
    older_than: Option<u64>,
    /// Delete these, which must be exactly the plan's eligibleIds. This cannot be undone
    #[arg(long, value_name = "IDS", requires = "plan")]
    confirm_ids: Vec<String>,
    /// The plan's nonce
    #[arg(long, value_name = "NONCE", requires = "confirm_ids")]
    plan: Option<String>,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let mesh = &call.mesh()?;
        match self {
            Self::Archive(archive) => archive.run(mesh),
            Self::Unarchive(Named { id }) => {
                let row = mesh.unarchive(&mesh.pick(&id)?)?;
                let warning =
                    mesh.is_archived(&row).then_some("the app still has it archived; restore it there too");
                Ok(Answer::of(
                    json!({"id": row.id, "descriptorRestored": true, "warnings": Vec::from_iter(warning)}),
                ))
            }
            Self::ArchiveIgnore(named) => named.mute(mesh, true),
            Self::ArchiveUnignore(named) => named.mute(mesh, false),
            Self::ArchiveRequest { named, reason } => {
                let sent = mesh.request_archive(&mesh.open_child(&named.id)?, reason.as_deref())?;
                Ok(Answer::of(json!({"id": sent.to, "posted": true, "seq": sent.seq})))
            }
            Self::AutoArchive => auto_archive(mesh),
            Self::PruneArchived(prune) => prune.run(mesh),
        }
    }
}

impl Named {
    fn mute(self, mesh: &Mesh, is_muted: bool) -> Result<Answer> {
        let row = mesh.pick(&self.id)?;
        mesh.mute(&row, is_muted).map(|()| Answer::of(json!({"id": row.id, "ignored": is_muted})))
    }
}

impl Archive {
    fn run(self, mesh: &Mesh) -> Result<Answer> {
        let foreign = mesh.project_of(&self.id)?;
        if let Some(other) = foreign.as_ref().filter(|_| self.force_cross_project.as_ref() != Some(&self.id))
        {
            let (id, project) = (&self.id, &other.here.repo_key);
            refuse!(
                "project-context-mismatch",
                "{id} belongs to the project {project}; run it from there, or add --force-cross-project {id}"
            );
        }
        let mesh = foreign.as_ref().unwrap_or(mesh);
        let row = mesh.archive(&mesh.pick(&self.id)?)?;
        let unread = row.total - mesh.floor(&row)?;
        let warnings = [
            (mesh.is_session_running(&row) == Some(true))
                .then(|| "its session is still running; ask the user to close its tab".to_owned()),
            (unread > 0).then(|| format!("it has {unread} unread, which `inbox read {}` shows", row.id)),
        ];
        let warnings: Vec<_> = warnings.into_iter().flatten().collect();
        let answer = Answer::of(
            json!({"id": row.id, "descriptorArchived": true, "unread": unread, "warnings": warnings}),
        );
        if !self.app {
            return Ok(answer.and(json!({"appArchive": {"attempted": false}})));
        }
        let in_app = mesh.archive_in_app(&row);
        let answer = answer.and(json!({"appArchive": in_app, "partial": !in_app.verified}));
        let refusal = |error| {
            Refusal::new(
                "app-archive-unverified",
                format!("it is archived here, and not in the app: {error}"),
            )
        };
        Ok(answer.failing(in_app.error.map(refusal)))
    }
}

fn auto_archive(mesh: &Mesh) -> Result<Answer> {
    let (candidates, capability) = (mesh.archive_candidates()?, mesh.archive_capability());
    let mode = mesh.settings.get(&keys::AUTO_ARCHIVE_MODE);
    let most = usize::try_from(mesh.settings.get(&keys::AUTO_ARCHIVE_MAX_PER_SWEEP))?;
    let due = candidates.iter().filter(|it| it.eligible && capability.is_ok() && mode != "off").take(most);
    Ok(Answer::of(json!({
        "mode": mode,
        "capability": {"ok": capability.is_ok(), "reason": capability.as_ref().err().map(ToString::to_string)},
        "toArchive": due.map(|it| &it.id).collect::<Vec<_>>(),
        "candidates": candidates,
    })))
}

impl Prune {
    fn run(self, mesh: &Mesh) -> Result<Answer> {
        if let Some(days) = self.older_than {
            return Ok(Answer::of(json!({"dryRun": true})).and(json!(mesh.propose_prune(days)?)));
        }
        let results = mesh
            .prune(&globs::split(&self.confirm_ids).into_iter().collect(), &self.plan.unwrap_or_default())?;
        let kept = results.iter().filter(|it| !it.ok).count();
        let refusal = (kept > 0).then(|| {
            Refusal::new(
                "prune-incomplete",
                format!("{kept} of {} were not deleted; see results", results.len()),
            )
        });
        Ok(Answer::of(json!({"dryRun": false, "results": results})).failing(refusal))
    }
}
