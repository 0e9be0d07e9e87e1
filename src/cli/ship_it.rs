//! `ship-it`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::report::{BAD, GOOD, NOTABLE, PLAIN, Report, exit_code};
use crate::os::{Env, files};
use crate::plan::state::{Entry, Folder, Gate, State, Status};
use crate::plan::{self, Phase, Plan, check};
use crate::project::Project;
use crate::text::{counted, excerpt, mend_line_ends};

const MAX_PLAN_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct ShipIt {
    #[command(subcommand)]
    action: Action,
    /// The plan's folder under .anti-hall/ship-it; by default named after its title
    #[arg(long, global = true)]
    slug: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check that PLAN.md is whole, and that no parallel phases share a file
    Check,
    /// Record the approved plan, with every phase pending
    Start,
    /// Show how far each phase is, what comes next, and whether the plan has changed
    Status,
    /// Record how far a phase is
    Mark {
        /// Its number
        phase: String,
        #[arg(value_enum, ignore_case = true)]
        stage: Stage,
    },
    /// Take over a changed plan, and reopen the phases that changed
    Replan {
        /// The owner agrees, which is needed from the third time on
        #[arg(long)]
        confirmed: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    Pending,
    Running,
    /// Built and proven
    Done,
    Failed,
    /// Done, and through its review
    Locked,
}

impl ShipIt {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let project = Project::around(&std::env::current_dir()?, env);
        let path = plan::find(&project.root)
            .with_context(|| format!("{} has no PLAN.md; write it first", project.root.display()))?;
        ensure!(path.metadata()?.len() <= MAX_PLAN_BYTES, "{} is over 1 MB; shorten it", path.display());
        let text = mend_line_ends(files::read_text(&path)?.unwrap_or_default());
        let plan = Plan::parse(&text);
        let folder = Folder::new(&project, self.slug.as_deref().unwrap_or(plan.title));

        let faults = check::faults(&plan);
        let state = match self.action {
            Action::Check => return show_check(&plan, &faults, report),
            Action::Start | Action::Replan { .. } if !faults.is_empty() => {
                return show_check(&plan, &faults, report);
            }
            Action::Start => folder.start(&plan),
            Action::Status => folder.read(),
            Action::Replan { confirmed } => folder.update(|state| state.replan(&plan, confirmed)),
            Action::Mark { phase, stage } => {
                let (status, gate) = match stage {
                    Stage::Pending => (Status::Pending, Gate::NotRun),
                    Stage::Running => (Status::Running, Gate::NotRun),
                    Stage::Done => (Status::Done, Gate::NotRun),
                    Stage::Failed => (Status::Failed, Gate::NotRun),
                    Stage::Locked => (Status::Done, Gate::Locked),
                };
                folder.update(|state| state.mark(&plan, &phase, status, gate))
            }
        }?;
        show_state(&plan, &folder, &state, report)
    }
}

fn show_check(plan: &Plan, faults: &[String], report: &mut Report) -> Result<ExitCode> {
    if !faults.is_empty() {
        report.line("PLAN.md is not ready:");
        for fault in faults {
            report.line(format_args!("- {fault}"));
        }
        report.json(&json!({"ok": false, "faults": faults}))?;
        return Ok(ExitCode::FAILURE);
    }
    let (groups, _) = check::schedule(plan);
    report.line(format_args!("PLAN.md is whole: {}, in this order.", counted(plan.phases.len(), "phase")));
    for (number, group) in (1..).zip(&groups) {
        let labels: Vec<_> = group.iter().map(|phase| excerpt(phase.label, 80)).collect();
        report.line(format_args!("{number}. {}", labels.join(" + ")));
    }
    let job = |phase: &&Phase| json!({"label": phase.label, "prompt": phase.text(), "files": phase.files()});
    let jobs: Vec<Vec<_>> = groups.iter().map(|group| group.iter().map(job).collect()).collect();
    report.json(&json!({"ok": true, "faults": [], "parallelGroups": jobs}))?;
    Ok(ExitCode::SUCCESS)
}

fn show_state(plan: &Plan, folder: &Folder, state: &State, report: &mut Report) -> Result<ExitCode> {
    let row = |entry: &Entry| {
        let (style, word) = match (entry.gate, entry.status) {
            (Gate::Locked, _) => (GOOD, "locked"),
            (_, Status::Pending) => (PLAIN, "pending"),
            (_, Status::Running) => (NOTABLE, "running"),
            (_, Status::Done) => (NOTABLE, "done"),
            (_, Status::Failed) => (BAD, "failed"),
        };
        (style, [word.to_owned(), excerpt(&entry.label, 80)])
    };
    report.table(state.phases.iter().map(row));
    let is_current = state.is_for(plan);
    let next = if is_current { state.next(plan) } else { Vec::new() };
    if !is_current {
        report.line(
            "PLAN.md has changed since it was approved. Unless the change is yours, ask the owner; then run \
             `anti-hall ship-it replan`.",
        );
    } else if next.is_empty() {
        report.line("Every phase is locked.");
    } else {
        report.line(format_args!("Next: {}", excerpt(&next.join(" + "), 400)));
    }
    report.line(format_args!("Accepted findings go in {}", folder.decisions().display()));
    report.json(&json!({
        "ok": is_current, "slug": folder.slug, "planChanged": !is_current, "phases": state.phases, "next": next,
        "escalations": state.escalations, "decisions": folder.decisions().to_string_lossy(),
    }))?;
    Ok(exit_code(is_current))
}
