//! `roster`.

use anstyle::Style;
use anyhow::Result;
use serde_json::{Value, json};

use super::{Answer, Call, broadcasts};
use crate::cli::report::{BAD, GOOD, HEADING, NOTABLE, PLAIN, Report};
use crate::devswarm::Mesh;
use crate::devswarm::hivecontrol::Listed;
use crate::devswarm::lifecycle::plan::Plan;
use crate::devswarm::roster::{Standing, State};
use crate::devswarm::store::{EVERYONE, Filter};
use crate::text::excerpt;

const RECENT: usize = 50;

#[derive(clap::Args)]
pub struct Roster {
    /// Also list archived workspaces
    #[arg(long)]
    all: bool,
    /// The same as `mesh read`
    #[arg(long)]
    ack: bool,
    /// Keep the table up to date until interrupted
    #[arg(long, conflicts_with_all = ["ack", "json"])]
    watch: bool,
}

/// The roster for a person.
#[derive(PartialEq)]
pub struct Sheet {
    rows: Vec<(Style, [String; 6])>,
    totals: String,
}

impl Sheet {
    pub fn of(mesh: &Mesh, roster: &[Standing], strangers: &[Listed], with_archived: bool) -> Self {
        let mut rows = table(mesh, roster, with_archived);
        rows.extend(strangers.iter().map(stranger_row));
        let (live, archived) = counts(roster, strangers);
        let unread: i64 = roster.iter().filter(|it| it.state == State::Archived).map(|it| it.unread).sum();
        let hidden = if unread > 0 { format!(" with {unread} unread") } else { String::new() };
        Self {
            rows: if rows.len() > 1 { rows } else { Vec::new() },
            totals: format!("{live} live, {archived} archived{hidden}"),
        }
    }

    pub fn print(&self, report: &mut Report) {
        report.table(self.rows.iter().cloned());
        report.line(&self.totals);
    }
}

/// How many are live, and how many archived.
fn counts(roster: &[Standing], strangers: &[Listed]) -> (usize, usize) {
    let archived = roster.iter().filter(|it| it.state == State::Archived).count();
    (roster.len() - archived + strangers.len(), archived)
}

impl Roster {
    pub fn run(self, call: &Call) -> Result<Answer> {
        if self.ack {
            return broadcasts::Read::default().run(call);
        }
        if self.watch {
            return super::lifecycle::watch::run(call, self.all);
        }
        let mesh = call.mesh()?;
        let roster = mesh.roster()?;
        let strangers = mesh.unregistered_children(&roster);
        if !call.is_json {
            return Ok(call.text(Answer::default(), |report| {
                Sheet::of(&mesh, &roster, &strangers, self.all).print(report);
            }));
        }
        let (live, archived) = counts(&roster, &strangers);
        let mut workspaces = roster.iter().map(|it| entry(&mesh, it)).collect::<Result<Vec<_>>>()?;
        workspaces.extend(strangers.iter().map(stranger_entry));
        let (recent, _) = mesh
            .store()?
            .messages(EVERYONE, &Filter { limit: RECENT, from_end: true, ..Filter::default() })?;
        let counts = json!({"repoKey": mesh.here.repo_key, "liveCount": live, "archivedCount": archived});
        Ok(Answer::of(counts).and(json!({"workspaces": workspaces, "recent": recent})))
    }
}

fn entry(mesh: &Mesh, it: &Standing) -> Result<Value> {
    let row = &it.workspace;
    let plan = Plan::of(mesh.store()?, row)?;
    Ok(json!({
        "id": row.id,
        "meshId": row.mesh_id(),
        "isPrimary": row.is_primary,
        "wsName": it.title(),
        "worktreePath": super::registry::path_of(row),
        "state": it.state,
        "directUnread": it.unread,
        "broadcastUnread": mesh.store()?.unread_announcements(row)?,
        "urgencyMax": it.backlog.map(|backlog| backlog.urgency),
        "working_on": row.working_on,
        "appArchived": it.builder.map(crate::devswarm::app::Builder::is_archived),
        "jev": it.is_open_child().then(|| mesh.second_opinion(row, plan.as_ref())),
        "plan": plan.map(Plan::view),
        "source": if row.archived.is_some() { "archived" } else { "store" },
        "hints": mesh.hints(it),
    }))
}

fn stranger_entry(it: &Listed) -> Value {
    json!({
        "id": it.id,
        "meshId": it.worktree_path.as_deref().map(|path| crate::devswarm::identity::mesh_id(&crate::os::paths::real(path))),
        "isPrimary": false,
        "wsName": it.label.as_ref().or(it.branch.as_ref()),
        "worktreePath": it.worktree_path,
        "directUnread": null,
        "broadcastUnread": null,
        "source": "native",
        "hints": [],
    })
}

fn stranger_row(it: &Listed) -> (Style, [String; 6]) {
    let title = excerpt(it.label.as_deref().or(it.branch.as_deref()).unwrap_or_default(), 40);
    (
        NOTABLE,
        ["unregistered".to_owned(), excerpt(&it.id, 60), title, "-".to_owned(), String::new(), String::new()],
    )
}

/// A heading and a row for each workspace.
pub fn table(mesh: &Mesh, roster: &[Standing], with_archived: bool) -> Vec<(Style, [String; 6])> {
    let row = |it: &Standing| {
        let row = &it.workspace;
        let style = match it.state {
            State::Escalated | State::Stale => BAD,
            State::NotDraining => NOTABLE,
            State::ArchiveReady | State::Active => GOOD,
            State::Idle | State::Dormant | State::Archived => PLAIN,
        };
        let title = match it.title() {
            _ if row.is_primary => "(Primary)".to_owned(),
            title if title == row.id => String::new(),
            title => excerpt(title, 40),
        };
        let mut notes: Vec<_> =
            mesh.hints(it).into_iter().filter(|hint| *hint != it.state.label()).map(str::to_owned).collect();
        notes.extend(row.working_on.as_deref().map(|summary| excerpt(summary, 60)));
        (
            style,
            [
                it.state.label().to_owned(),
                row.id.clone(),
                title,
                it.unread.to_string(),
                mesh.finish(it),
                notes.join("; "),
            ],
        )
    };
    let heading = (HEADING, ["state", "id", "title", "unread", "finish", "notes"].map(str::to_owned));
    let shown = roster.iter().filter(|it| with_archived || it.state != State::Archived);
    std::iter::once(heading).chain(shown.map(row)).collect()
}
