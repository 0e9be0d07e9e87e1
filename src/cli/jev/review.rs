//! Labelling decisions, and answering reminders.

use anyhow::Result;
use serde_json::json;

use crate::cli::report::{PLAIN, Report, local_time};
use crate::jev::labels::{self, Label};
use crate::jev::{Jev, days, integrations, reminders};
use crate::text::{counted, excerpt, iso_time};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Call a decision right (tp) or wrong (fp), or show its label and snippet
    Label {
        /// The decision's `h` in the log
        hash: String,
        #[arg(value_parser = ["tp", "fp"])]
        label: Option<String>,
    },
    /// Drop old snippets
    PruneAudit {
        /// Keep this many days
        #[arg(long)]
        days: u16,
    },
    /// List the integrations that have been in shadow for long enough to judge
    ReviewDue,
    /// Note that an integration has been reviewed
    Reviewed {
        /// The integration
        id: String,
    },
    /// Put off an integration's review
    Snooze {
        /// The integration
        id: String,
        /// For this many days
        #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
        days: u16,
    },
}

impl Verb {
    pub fn run(self, jev: &Jev, report: &mut Report) -> Result<()> {
        let env = jev.env;
        match self {
            Self::Label { hash, label } => {
                let label = label.map(|label| if label == "tp" { Label::Right } else { Label::Wrong });
                let known = labels::label(jev, &hash, label)?;
                let word =
                    known.label.map_or("no label", |label| if label == Label::Right { "tp" } else { "fp" });
                report.line(format_args!("{hash} ({}): {word}", excerpt(&known.id, 60)));
                let snippet = known.snippet.as_deref().map(|snippet| excerpt(snippet, 200));
                report.line(snippet.as_deref().unwrap_or("(no snippet; jev.audit.snippets keeps them)"));
                report.json(&known)
            }
            Self::PruneAudit { days: kept } => {
                let dropped = labels::prune_snippets(env, env.now - days(kept.into()))?;
                report.line(format_args!("dropped {}", counted(dropped, "snippet")));
                report.json(&json!({"ok": true, "dropped": dropped}))
            }
            Self::ReviewDue => {
                let due = reminders::due_reviews(env, jev.settings)?;
                if due.is_empty() {
                    report.line("no review is due");
                }
                report.table(due.iter().map(|it| {
                    (
                        PLAIN,
                        [
                            it.id.to_owned(),
                            format!("{} days in shadow, {} decisions", it.days_in_shadow, it.decisions),
                        ],
                    )
                }));
                report.json(&json!({"due": due}))
            }
            Self::Reviewed { id } => {
                let row = integrations::find(&id)?;
                reminders::mark_reviewed(env, row)?;
                report.line(format_args!("{} is reviewed; its mode is unchanged", row.id()));
                report.json(&json!({"ok": true, "id": row.id()}))
            }
            Self::Snooze { id, days: length } => {
                let (row, until) = (integrations::find(&id)?, env.now + days(length.into()));
                reminders::snooze(env, row, until)?;
                report.line(format_args!("{} is snoozed until {}", row.id(), local_time(until)));
                report.json(&json!({"ok": true, "id": row.id(), "until": iso_time(until)}))
            }
        }
    }
}
