//! `diagnose`, `healthcheck`, `logs`, `notice` and `skip`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::ArgGroup;
use serde_json::json;

use super::input::{self, Since};
use super::{Answer, Call};
use crate::cli::report::{BAD, GOOD, HEADING, NOTABLE, PLAIN, Report};
use crate::cli::skip::Skip;
use crate::cli::time;
use crate::devswarm::health::Diagnosis;
use crate::devswarm::log::{self, Level};
use crate::devswarm::{Refusal, notices};
use crate::os::Millis;
use crate::text::{counted, excerpt, list};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Show the registry, and what is amiss in it
    Diagnose,
    /// Check the store and the registry, and exit 0 only if both are well
    Healthcheck,
    /// Show the verbs and background work that failed
    Logs(Logs),
    /// List or post notices for every project on this machine
    Notice(Notice),
    /// Pause a check for a while
    Skip(Skip),
}

#[derive(clap::Args)]
pub struct Logs {
    /// Only this project's, by its repoKey
    #[arg(long)]
    repo: Option<String>,
    /// Only this component's
    #[arg(long)]
    component: Option<String>,
    /// debug, info, warn or error
    #[arg(long, default_value = "debug", value_parser = |text: &str| serde_json::from_value::<Level>(text.to_lowercase().into()))]
    min_level: Level,
    /// From this date (UTC), or within an age such as 30m
    #[arg(long, value_parser = Since::parse_time)]
    since: Option<Since>,
    /// Only the newest N
    #[arg(long, default_value_t = 50, value_parser = input::positive)]
    limit: usize,
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("what").required(true)))]
pub struct Notice {
    /// Post this text
    #[arg(long, group = "what", value_name = "TEXT", allow_hyphen_values = true)]
    post: Option<String>,
    /// How long it is shown
    #[arg(long, default_value = "7d", value_parser = time::span)]
    ttl: Millis,
    /// List the newest
    #[arg(long, group = "what")]
    list: bool,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::Diagnose => {
                let found = call.mesh()?.diagnose()?;
                Ok(call.text(Answer::of(json!(found)), |report| show(report, &found)))
            }
            Self::Healthcheck => healthcheck(call),
            Self::Logs(logs) => logs.run(call),
            Self::Notice(Notice { post: Some(text), ttl, .. }) => {
                Ok(Answer::of(json!(notices::post(&call.mesh()?, &text, ttl)?)))
            }
            Self::Notice(_) => Ok(Answer::of(json!({"notices": notices::current(call.env)?}))),
            Self::Skip(skip) => match skip.pause(call.env) {
                Ok((guard, until)) => Ok(Answer::of(json!({"guard": guard, "expiresAt": until}))),
                Err(error) => Err(Refusal::new("skip-refused", format!("{error:#}")).into()),
            },
        }
    }
}

fn show(report: &mut Report, found: &Diagnosis) {
    report.heading(&found.repo_key);
    let rows = found.registry.iter().map(|it| {
        let (session, path) =
            (it.session_id.as_deref().unwrap_or("-"), it.worktree_path.as_deref().unwrap_or_default());
        (PLAIN, [it.id.clone(), it.unread.to_string(), excerpt(session, 40), excerpt(path, 200)])
    });
    report.table(
        std::iter::once((HEADING, ["id", "unread", "session", "worktree"].map(str::to_owned))).chain(rows),
    );
    show_faults(report, found);
}

fn show_faults(report: &mut Report, found: &Diagnosis) {
    for (_, ids, remedy) in found.faults().into_iter().filter(|(_, ids, _)| !ids.is_empty()) {
        report.line(format_args!("{NOTABLE}{}{NOTABLE:#}: {remedy}", list(&ids, 10)));
    }
}

fn healthcheck(call: &Call) -> Result<Answer> {
    let mesh = call.mesh()?;
    let found =
        match mesh.store().and_then(crate::devswarm::store::Store::verify).and_then(|()| mesh.diagnose()) {
            Ok(found) => found,
            Err(error) => {
                let answer = Answer::failure(&error).and(json!({"status": "store-unavailable"}));
                return Ok(call.text(answer, |report| {
                    report.line(format_args!("{BAD}store-unavailable{BAD:#}: {error:#}"));
                }));
            }
        };
    let counts: BTreeMap<_, _> = found.faults().into_iter().map(|(name, ids, _)| (name, ids.len())).collect();
    let is_well = counts.values().all(|&count| count == 0);
    let (style, status) = if is_well { (GOOD, "ok") } else { (NOTABLE, "degraded") };
    let mut answer = Answer::of(json!({"status": status, "repoKey": found.repo_key, "counts": counts}));
    if !is_well {
        answer = answer.failing(Refusal::new(
            "degraded",
            "the registry has faults; `anti-hall devswarm diagnose` names them",
        ));
    }
    Ok(call.text(answer, |report| {
        report.line(format_args!(
            "{style}{status}{style:#}: {} in {}",
            counted(found.registry.len(), "workspace"),
            found.repo_key
        ));
        show_faults(report, &found);
    }))
}

impl Logs {
    fn run(self, call: &Call) -> Result<Answer> {
        let since = self.since.and_then(|since| since.time(call.env.now));
        let mut entries = log::read(call.env)?;
        entries.retain(|entry| {
            let is_wanted = entry.level >= self.min_level && Some(entry.ts) >= since;
            is_wanted
                && (self.repo.is_none() || entry.repo_key == self.repo)
                && self.component.as_ref().is_none_or(|component| *component == entry.component)
        });
        let entries = &entries[entries.len().saturating_sub(self.limit)..];
        let (mut by_component, mut by_level) = (BTreeMap::new(), BTreeMap::new());
        for entry in entries {
            *by_component.entry(&entry.component).or_insert(0) += 1;
            *by_level.entry(entry.level).or_insert(0) += 1;
        }
        Ok(Answer::of(
            json!({"count": entries.len(), "byComponent": by_component, "byLevel": by_level, "entries": entries}),
        ))
    }
}
