//! Plans, and what the Primary can do about a child that strays from one.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::{Answer, Call};
use crate::cli::devswarm::input;
use crate::cli::report::{HEADING, PLAIN, Report};
use crate::devswarm::Mesh;
use crate::devswarm::lifecycle::globs;
use crate::devswarm::lifecycle::plan::{Outline, Plan};
use crate::devswarm::lifecycle::report::Supervision;
use crate::devswarm::store::Workspace;
use crate::text::{counted, excerpt};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Set or show a workspace's steps
    #[command(subcommand)]
    Plan(PlanVerb),
    /// Record work beyond the plan that the user asked for
    #[command(subcommand)]
    Scope(ScopeVerb),
    /// Ask a child that has strayed to return to its step
    Correct(Target),
    /// Replace a child that a correction did not bring back, keeping its work
    Respawn(Target),
    /// Sum up warnings, corrections and tokens
    SupervisionReport {
        /// How far back to look
        #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u64).range(1..))]
        days: u64,
    },
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum PlanVerb {
    /// Replace the steps. Those that are unchanged keep their status
    Set {
        /// The workspace; without it, yours
        id: Option<String>,
        /// 2 to 50 steps, numbered from 1
        #[arg(
            long,
            allow_hyphen_values = true,
            required_unless_present = "steps_file",
            conflicts_with = "steps_file"
        )]
        steps: Option<String>,
        /// Take them from a file
        #[arg(long, value_name = "PATH")]
        steps_file: Option<PathBuf>,
        /// The files that it may change
        #[arg(long, value_name = "GLOBS")]
        scope: Option<Vec<String>>,
    },
    /// Show the steps and how far they are
    Show {
        /// The workspace; without it, yours
        id: Option<String>,
    },
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum ScopeVerb {
    /// Widen the scope
    Add {
        /// The workspace; without it, yours
        id: Option<String>,
        /// The files that the extra work touches
        #[arg(long, required = true)]
        glob: Vec<String>,
        /// What the user asked for
        #[arg(long, allow_hyphen_values = true)]
        note: String,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// The child
    id: String,
    /// Show what would be done
    #[arg(long)]
    dry_run: bool,
}

fn named_or_own(mesh: &Mesh, id: Option<&str>) -> Result<Workspace> {
    id.map_or_else(|| mesh.own_mailbox(&mesh.caller()?, None), |id| mesh.pick(id))
}

fn shown(row: &Workspace, plan: Plan) -> Answer {
    Answer::of(json!({"id": row.id, "plan": plan.view()}))
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let mesh = &call.mesh()?;
        match self {
            Self::Plan(PlanVerb::Set { id, steps, steps_file, scope }) => {
                let steps = steps.map_or_else(|| input::text(steps_file.as_deref()), Ok)?;
                let outline = Outline::given(&steps, scope.as_deref().map(globs::split))?;
                let row = named_or_own(mesh, id.as_deref())?;
                Ok(shown(&row, mesh.set_plan(&row, &outline)?))
            }
            Self::Plan(PlanVerb::Show { id }) => {
                let row = named_or_own(mesh, id.as_deref())?;
                Ok(shown(&row, Plan::require(mesh.store()?, &row)?))
            }
            Self::Scope(ScopeVerb::Add { id, glob, note }) => {
                let row = named_or_own(mesh, id.as_deref())?;
                Ok(shown(&row, mesh.widen_scope(&row, &globs::split(&glob), &note)?))
            }
            Self::Correct(Target { id, dry_run }) => {
                let row = mesh.open_child(&id)?;
                let message = mesh.correction(&row)?;
                let sent = (!dry_run).then(|| mesh.correct(&row, &message)).transpose()?;
                let (seq, warned_at) = sent.map(|sent| (sent.seq, call.env.now)).unzip();
                Ok(Answer::of(
                    json!({"id": row.id, "dryRun": dry_run, "message": message, "sent": !dry_run, "seq": seq, "warned_at": warned_at}),
                ))
            }
            Self::Respawn(Target { id, dry_run }) => {
                let succession = mesh.succession(&id)?;
                let answer = Answer::of(json!({"dryRun": dry_run})).and(json!(succession));
                if dry_run {
                    return Ok(answer);
                }
                let next = format!("ask the user to close the tab of {} in the DevSwarm app", succession.id);
                Ok(answer.and(json!(mesh.respawn(&succession)?)).and(json!({"archived": true, "next": next})))
            }
            Self::SupervisionReport { days } => {
                let found = mesh.supervision(days)?;
                Ok(call.text(Answer::of(json!(found)), |report| print(&found, report)))
            }
        }
    }
}

fn print(found: &Supervision, report: &mut Report) {
    report.heading(format_args!(
        "supervision over {}",
        counted(found.days.try_into().unwrap_or(usize::MAX), "day")
    ));
    let kinds: Vec<_> =
        found.warnings.iter().map(|(signal, count)| format!("{count} {}", signal.label())).collect();
    let figures = [
        ("warnings", found.warnings.values().sum(), kinds.join(", ")),
        ("corrections", found.corrections, format!("{} followed", found.corrections_followed)),
        ("extras", found.extras, String::new()),
        ("respawns", found.respawns, String::new()),
    ];
    report.table(figures.map(|(name, count, detail)| (PLAIN, [name.to_owned(), count.to_string(), detail])));
    for cost in &found.workspaces {
        report.line("");
        report.heading(format_args!(
            "{}: {}, {} tokens, {} since a step moved",
            cost.id, cost.progress, cost.tokens, cost.burn
        ));
        let steps = cost.steps.iter().map(|it| {
            (
                PLAIN,
                [
                    it.n.to_string(),
                    it.status.label().to_owned(),
                    it.tokens.to_string(),
                    excerpt(&it.text, 70),
                ],
            )
        });
        report.table(
            std::iter::once((HEADING, ["step", "status", "tokens", ""].map(str::to_owned))).chain(steps),
        );
    }
}
