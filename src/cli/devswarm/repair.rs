//! The verbs that import, reconcile and reap. Those that archive or discard only report unless told otherwise.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::registry::path_of;
use super::{Answer, Call, input};
use crate::devswarm::import::{self, Report, Scope};
use crate::devswarm::store::Workspace;
use crate::devswarm::{Mesh, Refusal, refuse};
use crate::settings::keys;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Import the Node plugin's mail and workspaces for this project
    Migrate {
        /// Mark the imported mail as read
        #[arg(long)]
        mark_read: bool,
    },
    /// Import the workspaces that the Node plugin filed under the wrong project
    MigrateOwnerKeys,
    /// Fetch every open workspace's mail from DevSwarm's own queue
    Reconcile {
        /// Leave the rest for next time after this long; 0 is no limit
        #[arg(long, value_name = "MS")]
        budget_ms: Option<u64>,
    },
    /// Compare the registry with DevSwarm's list, changing nothing
    ReconcileRegistry,
    /// Archive the unlisted workspaces that the app has archived
    ReconcileActive(Active),
    /// Archive the workspaces that the supervisor found stale
    ReapStale {
        /// Archive them. Without it they are only listed
        #[arg(long)]
        yes: bool,
    },
    /// Save and mark read the imported mail that belongs to no workspace
    ReapOrphans(Orphans),
}

#[derive(clap::Args)]
pub struct Active {
    /// The ids of the workspaces that are in use, or their beginnings
    #[arg(long = "active", value_delimiter = ',', value_name = "IDS")]
    ids: Vec<String>,
    /// Take more ids from stdin
    #[arg(long)]
    stdin: bool,
    /// Accept an empty list
    #[arg(long)]
    allow_empty: bool,
    /// Archive them. Without it they are only listed
    #[arg(long)]
    yes: bool,
}

#[derive(clap::Args)]
pub struct Orphans {
    /// Reap them. Without it they are only listed
    #[arg(long)]
    apply: bool,
    /// Reap at most this many
    #[arg(long, value_name = "N", value_parser = input::positive)]
    max: Option<usize>,
    /// Apply without a terminal
    #[arg(long)]
    i_am_a_human: bool,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let marks_read = || call.settings.get(&keys::MIGRATE_MARK_READ);
        match self {
            Self::Migrate { mark_read } => {
                Ok(imported(&call.mesh()?.import(Scope::Own, mark_read || marks_read())?))
            }
            Self::MigrateOwnerKeys => {
                let mut projects = Vec::new();
                for worktree in import::misfiled(call.env) {
                    let mesh = Mesh::at(call.env, call.settings, worktree);
                    let answer = imported(&mesh.import(Scope::Everywhere, marks_read())?);
                    projects.push(answer.and(json!({"repoKey": mesh.here.repo_key})));
                }
                Ok(each("projects", "migrate", projects, "import-failed"))
            }
            Self::Reconcile { budget_ms } => reconcile(&call.mesh()?, budget_ms),
            Self::ReconcileRegistry => drift(&call.mesh()?),
            Self::ReconcileActive(active) => active.run(&call.mesh()?),
            Self::ReapStale { yes } => reap_stale(&call.mesh()?, yes),
            Self::ReapOrphans(orphans) => orphans.run(&call.mesh()?),
        }
    }
}

fn imported(report: &Report) -> Answer {
    let refusal = |error| Refusal::new("import-failed", format!("the rest was imported, but {error}"));
    Answer::of(json!(report)).failing(report.errors.first().map(refusal))
}

/// A list of outcomes, which fails if one of them did.
fn each(name: &str, action: &str, outcomes: Vec<Answer>, reason: &'static str) -> Answer {
    let refusal = outcomes.iter().find_map(Answer::refusal).map(|it| Refusal::new(reason, &it.message));
    let outcomes: Vec<_> = outcomes.into_iter().map(|outcome| outcome.into_json(action)).collect();
    Answer::of(json!({"count": outcomes.len(), name: outcomes})).failing(refusal)
}

fn brief(row: &Workspace) -> Value {
    json!({"id": row.id, "worktreePath": path_of(row)})
}

fn reconcile(mesh: &Mesh, budget_ms: Option<u64>) -> Result<Answer> {
    let budget = budget_ms.unwrap_or_else(|| mesh.settings.get(&keys::RECONCILE_BUDGET_MS));
    let (mut results, mut deferred) = (Vec::new(), Vec::new());
    for (row, outcome) in mesh.reconcile((budget > 0).then(|| Duration::from_millis(budget)))? {
        match outcome {
            Some(Ok(pulled)) => results.push(Answer::of(brief(&row)).and(json!(pulled))),
            Some(Err(error)) => results.push(Answer::failure(&error).and(brief(&row))),
            None => deferred.push(row.id),
        }
    }
    Ok(each("results", "pull", results, "reconcile-failed").and(json!({"deferred": deferred})))
}

fn drift(mesh: &Mesh) -> Result<Answer> {
    let drift = mesh.drift().map_err(|error| match Refusal::of(&error) {
        it if it.reason.starts_with("hivecontrol") && it.reason != "hivecontrol-shape-unrecognized" => {
            Refusal { reason: "hivecontrol-unavailable", ..it }
        }
        it => it,
    })?;
    let moved = drift
        .moved
        .iter()
        .map(|(row, it)| json!({"id": row.id, "registryPath": path_of(row), "appPath": it.worktree_path}));
    Ok(Answer::of(json!({
        "driftCount": drift.without_workspace.len() + drift.without_registry.len() + drift.moved.len(),
        "registryWithoutWorkspace": drift.without_workspace.iter().map(brief).collect::<Vec<_>>(),
        "workspaceWithoutRegistry": drift.without_registry,
        "worktreePathMismatch": moved.collect::<Vec<_>>(),
    })))
}

impl Active {
    fn run(mut self, mesh: &Mesh) -> Result<Answer> {
        if self.stdin {
            let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}');
            self.ids.extend(input::text(None)?.split(is_separator).map(str::to_owned));
        }
        let names: Vec<_> = self.ids.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
        if names.is_empty() && !self.allow_empty {
            refuse!(
                "empty-active-list",
                "no workspace is named as active; pass --active, or --allow-empty if none is"
            );
        }
        let (doomed, kept): (Vec<_>, Vec<_>) =
            mesh.children_besides(&names)?.into_iter().partition(|row| mesh.is_archived(row));
        let doing = if self.yes { &doomed[..] } else { &[] };
        if self.yes {
            mesh.archive_as_app(doing)?;
        }
        let shown = |rows: &[Workspace]| rows.iter().map(brief).collect::<Vec<_>>();
        let lists = json!({"candidates": shown(&doomed), "archived": shown(doing), "keptNotArchivedInApp": shown(&kept)});
        Ok(Answer::of(json!({"dryRun": !self.yes})).and(lists))
    }
}

fn reap_stale(mesh: &Mesh, applies: bool) -> Result<Answer> {
    let (mut candidates, mut skipped, mut archived) = (Vec::new(), Vec::new(), Vec::new());
    for (row, excuse) in mesh.stale_children()? {
        if let Some(reason) = excuse {
            skipped.push(json!({"id": row.id, "reason": reason}));
            continue;
        }
        candidates.push(json!({"id": row.id, "status": row.verdict}));
        archived.extend((applies && mesh.reap_stale(&row)?).then(|| brief(&row)));
    }
    Ok(Answer::of(
        json!({"dryRun": !applies, "candidates": candidates, "skipped": skipped, "archived": archived}),
    ))
}

impl Orphans {
    fn run(self, mesh: &Mesh) -> Result<Answer> {
        let most = match self.max {
            _ if !self.apply => 0,
            _ if mesh.env.var("ANTIHALL_DEVSWARM_AUTOMATION") == Some("1") => {
                refuse!("automation-refused", "only a person may reap mail")
            }
            None => refuse!("max-required", "--apply needs --max N, the most mailboxes that it may reap"),
            _ if !self.i_am_a_human && !std::io::stdin().is_terminal() => {
                refuse!(
                    "human-required",
                    "only a person may reap mail; ask the user to run this in a terminal"
                )
            }
            Some(most) => most,
        };
        let orphans = mesh.orphans()?;
        let reap = |orphan: &crate::devswarm::health::Orphan| {
            Ok(json!({"id": orphan.id, "file": mesh.reap_orphan(orphan)?.to_string_lossy()}))
        };
        let reaped = orphans.iter().take(most).map(reap).collect::<Result<Vec<_>>>()?;
        Ok(Answer::of(
            json!({"dryRun": !self.apply, "count": orphans.len(), "orphans": orphans, "reaped": reaped}),
        ))
    }
}
