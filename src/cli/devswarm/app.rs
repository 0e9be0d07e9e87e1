//! `app-state`, `app-sync` and `sync-ui`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgGroup;
use serde_json::{Value, json};

use super::{Answer, Call, input};
use crate::cli::report::{HEADING, PLAIN, Report};
use crate::devswarm::app::sync::{Differences, Gaps};
use crate::devswarm::app::{self, Builder, PullRequest, Snapshot};
use crate::devswarm::{Mesh, Refusal, refuse};
use crate::settings::keys;
use crate::text::{excerpt, list};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Show what the DevSwarm app knows of this project, changing nothing
    AppState,
    /// Take the app's archivings and titles into the registry
    AppSync {
        /// Only say what would change
        #[arg(long)]
        dry_run: bool,
    },
    /// Check the titles in a screenshot of the app's sidebar
    SyncUi(SyncUi),
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("titles").required(true)))]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct SyncUi {
    /// A file with a JSON array of the titles, top first
    #[arg(long, group = "titles", value_name = "FILE")]
    titles_json: Option<PathBuf>,
    /// Take that array from stdin
    #[arg(long, group = "titles")]
    stdin: bool,
    /// Apply the plan
    #[arg(long)]
    yes: bool,
    /// Leave the stored titles as they are
    #[arg(long)]
    no_repair: bool,
    /// Apply it although the screenshot contradicts the records
    #[arg(long)]
    accept_conflicts: bool,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let mesh = call.mesh()?;
        let absent = Answer::of(json!({"appDb": false}));
        match (self, mesh.app()) {
            (Self::SyncUi(sync), _) => sync.run(&mesh),
            (Self::AppState, Some(app)) => state(call, &mesh, app),
            (Self::AppState, None) => Ok(call.text(absent, |report| {
                report.line("The DevSwarm app's database is absent or cannot be read.");
            })),
            (Self::AppSync { dry_run: true }, Some(app)) => {
                Ok(synced(true, &mesh.differences(app)?, mesh.gaps(app)?.as_ref()))
            }
            (Self::AppSync { .. }, _) => {
                Ok(mesh.sync_app()?.map_or(absent, |(found, gaps)| synced(false, &found, gaps.as_ref())))
            }
        }
    }
}

fn synced(is_dry_run: bool, found: &Differences, gaps: Option<&Gaps>) -> Answer {
    Answer::of(json!({"appDb": true, "dryRun": is_dry_run}))
        .and(json!(found))
        .and(json!({"messageGaps": gaps}))
}

fn state(call: &Call, mesh: &Mesh, app: &Snapshot) -> Result<Answer> {
    let all = app.repository_of(&mesh.here).map(|id| app.builders_of(id)).unwrap_or_default();
    let open: Vec<_> = all.iter().copied().filter(|builder| builder.is_active).collect();
    let archived = all.iter().filter(|builder| builder.is_archived()).count();
    let (found, gaps, doomed) =
        (mesh.differences(app)?, mesh.gaps(app)?, app::scheduled_for_deletion(mesh.env));
    let version = app::version(mesh.env).map(|version| version.to_string());
    let entries: Vec<_> = open.iter().map(|builder| entry(mesh, app, builder)).collect();
    let answer = Answer::of(json!({
        "appDb": true,
        "appVersion": version,
        "missing": app.missing,
        "counts": {"open": open.len(), "archived": archived, "closed": all.len() - open.len() - archived},
        "workspaces": entries,
        "unregistered": found.unregistered,
        "openButMarkedArchived": found.open_but_marked_archived,
        "scheduledForDeletion": doomed,
        "messageGaps": gaps,
    }));
    Ok(call.text(answer, |report| {
        let version = version.as_deref().unwrap_or("of unknown version");
        report.line(format_args!("DevSwarm {version}: {} open, {archived} archived", open.len()));
        table(report, mesh, &open, &entries);
        let gaps = gaps
            .iter()
            .flat_map(|gaps| &gaps.by_branch)
            .map(|(branch, count)| format!("{count} to {branch}"))
            .collect();
        let findings = [
            ("the app's schema has changed", &app.missing),
            ("not registered", &found.unregistered),
            ("archived here and open in the app", &found.open_but_marked_archived),
            ("about to be deleted by the app", &doomed),
            ("messages that the store lacks", &gaps),
        ];
        for (what, names) in findings.into_iter().filter(|(_, names)| !names.is_empty()) {
            report.line(format_args!("{what}: {}", excerpt(&list(names, 10), 600)));
        }
    }))
}

fn entry(mesh: &Mesh, app: &Snapshot, builder: &Builder) -> Value {
    let terminal = builder.terminal.as_deref();
    let terminal_id = terminal.and_then(|it| it.terminal_id.as_ref()).or(builder.terminal_id.as_ref());
    json!({
        "id": builder.id,
        "label": builder.label,
        "branch": builder.branch,
        "worktreePath": builder.worktree,
        "rank": builder.rank,
        "isPrimary": builder.is_primary,
        "pinned": builder.is_pinned,
        "focused": app.is_on_screen(builder, mesh.env.now),
        "brief": app.brief(builder, mesh.env.now),
        "pullRequest": builder.current_pull_request(&mesh.here),
        "sessionId": terminal.and_then(|it| it.session.as_ref()),
        "corroborated": builder.proven_session(mesh.env).is_some(),
        "panelStatus": terminal.and_then(|it| it.panel_status.as_ref()),
        "scrollback": terminal_id.and_then(|id| app.scrollback(id)).map(|(bytes, at)| json!({"bytes": bytes, "modifiedAt": at})),
    })
}

fn table(report: &mut Report, mesh: &Mesh, open: &[&Builder], entries: &[Value]) {
    let row = |(builder, entry): (&&Builder, &Value)| {
        let text = |key: &str, limit| excerpt(entry[key].as_str().unwrap_or_default(), limit);
        let marks =
            ["pinned", "focused"].into_iter().filter(|key| entry[key] == true).map(|key| format!(" [{key}]"));
        let request = builder.current_pull_request(&mesh.here).map(PullRequest::summary).unwrap_or_default();
        (
            PLAIN,
            [
                text("id", 40),
                text("label", 50) + &marks.collect::<String>(),
                request,
                text("brief", 20),
                text("sessionId", 40),
            ],
        )
    };
    let heading = (HEADING, ["id", "title", "finish", "brief", "session"].map(str::to_owned));
    report.table(std::iter::once(heading).chain(open.iter().zip(entries).map(row)));
}

impl SyncUi {
    fn run(self, mesh: &Mesh) -> Result<Answer> {
        if !mesh.settings.get(&keys::SCREENSHOT_SYNC) {
            refuse!("screenshot-sync-disabled", "devswarm.screenshotSync is off");
        }
        let text = input::text(self.titles_json.as_deref())?;
        let titles: Vec<String> = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(titles) => titles,
            Err(error) => refuse!("usage", "the titles must be a JSON array of strings: {error}"),
        };
        let plan = mesh.plan_sidebar(&titles)?;
        let is_held = self.yes && !plan.conflicts.is_empty() && !self.accept_conflicts;
        let answer = Answer::of(json!({"appDb": mesh.app().is_some(), "applied": self.yes && !is_held}))
            .and(json!(plan));
        if is_held {
            let message = "the screenshot contradicts the records; ask the user, then add --accept-conflicts";
            return Ok(answer.failing(Refusal::new("conflicts", message)));
        }
        self.yes.then(|| mesh.apply_sidebar(&plan, !self.no_repair)).transpose().map(|_| answer)
    }
}
