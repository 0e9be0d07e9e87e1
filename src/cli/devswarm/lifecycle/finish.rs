//! The verbs that judge and merge finished work.

use anyhow::Result;
use serde_json::{Map, json};

use super::{Answer, Call};
use crate::devswarm::lifecycle::{globs, ready};
use crate::devswarm::refuse;
use crate::devswarm::store::Gate;
use crate::git::{Git, Repo};
use crate::settings::keys;
use crate::text::is_one_of;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Say whether a commit is fit to merge, by what it changes
    ReadyCheck(ReadyCheck),
    /// Have DevSwarm merge this workspace into its source, and broadcast the outcome
    Merge {
        /// For `hivecontrol workspace merge-into-source`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Set or clear the gates that say a workspace is finished
    Gate(Gates),
    /// Record why the Primary accepts what its Stop gate has just blocked on
    GateIntent {
        /// Up to 2000 characters, which no model is shown
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
        /// The session that was blocked; without it, yours
        #[arg(long)]
        session: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct ReadyCheck {
    /// The commit
    sha: String,
    /// What it would be merged into
    #[arg(long, default_value = "origin/main", value_name = "REF")]
    base: String,
    /// Ask for review if a file matches none of these
    #[arg(long, value_name = "GLOBS")]
    allow: Vec<String>,
    /// Block if a file is deleted under one of these
    #[arg(long, value_name = "DIRS")]
    watch_deletions: Vec<String>,
    /// Fetch from origin first
    #[arg(long)]
    fetch: bool,
}

#[derive(clap::Args)]
pub struct Gates {
    /// The workspace
    id: String,
    /// Such as `done,merged,tests_passed`
    #[arg(long, value_name = "GATES")]
    set: Vec<String>,
    /// The gates that no longer hold
    #[arg(long, value_name = "GATES")]
    clear: Vec<String>,
    /// Who says so; without it, you
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::ReadyCheck(check) => check.run(call),
            Self::Merge { flags } if flags.iter().any(|flag| is_one_of(flag, "--help -h")) => {
                super::help(call)
            }
            Self::Merge { mut flags } => {
                flags.retain(|flag| flag != "--json");
                let merged = call.mesh()?.merge(&flags)?;
                Ok(Answer::of(json!(merged)).failing(merged.failure))
            }
            Self::Gate(gates) => gates.run(call),
            Self::GateIntent { reason, session } => {
                let mesh = call.mesh()?;
                let Some(session) = session.or(mesh.session.clone()) else {
                    refuse!(
                        "no-session",
                        "this shell has no session; run it from the agent, or pass --session"
                    );
                };
                if reason.trim().is_empty() {
                    refuse!("usage", "say with --reason why the block may stand");
                }
                Ok(Answer::of(json!({"session": session, "accepted": mesh.accept_hold(&session, &reason)?})))
            }
        }
    }
}

impl ReadyCheck {
    fn run(self, call: &Call) -> Result<Answer> {
        let Some(repo) = Repo::around(&Call::cwd()) else {
            refuse!("no-project", "this is no git repository; run it in one")
        };
        let git = Git::of(call.env, &repo);
        if let Some(Err(error)) = self.fetch.then(|| git.fetch(None)) {
            refuse!("fetch-failed", "origin cannot be fetched: {error:#}");
        }
        let rules = ready::Rules {
            base: &self.base,
            allowed: &globs::split(&self.allow),
            watched: &globs::split(&self.watch_deletions),
        };
        Ok(Answer::of(json!({"base": self.base})).and(json!(ready::check(&git, &self.sha, &rules)?)))
    }
}

impl Gates {
    fn run(self, call: &Call) -> Result<Answer> {
        let mesh = call.mesh()?;
        let row = mesh.pick(&self.id)?;
        let (gates, proof) = mesh.change_gates(
            &row,
            &globs::split(&self.set),
            &globs::split(&self.clear),
            self.by.as_deref(),
        )?;
        let doubt = proof.iter().filter(|proof| proof.is_merged != Some(true));
        Ok(Answer::of(json!({
            "id": row.id,
            "gates": gates.iter().map(|gate| (gate.name.clone(), gate.is_set.into())).collect::<Map<_, _>>(),
            "archive_ready": Gate::all_set(&gates, &call.settings.get(&keys::REQUIRED_GATES)),
            "warnings": doubt.map(|proof| format!("`merged` is set and not proven: {}", proof.shortfall())).collect::<Vec<_>>(),
        })))
    }
}
