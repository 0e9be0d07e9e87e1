//! The supervisor, the ingest daemon, and the two steps that a person can take against a stuck child.

use anyhow::Result;
use serde_json::json;

use super::{Answer, Call};
use crate::devswarm::lifecycle::ingest::{self, Ending};
use crate::devswarm::lifecycle::sweep;
use crate::devswarm::lifecycle::units::{self, Change, Companion};
use crate::devswarm::{Refusal, native};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Poke a child now or, if its pokes are spent, escalate it
    Nudge {
        /// The child
        id: String,
    },
    /// Kill a workspace's hung Claude Code session, and resume it
    Recover {
        /// The workspace
        id: String,
        /// Pass this on to the resumed session, which has nobody to ask
        #[arg(long)]
        dangerously_skip_permissions: bool,
    },
    /// The sweep that watches children, archives finished ones and runs retention
    #[command(subcommand)]
    Supervisor(Supervisor),
    /// The daemon that moves the Primary's mail from DevSwarm's own queue into the mesh
    #[command(subcommand)]
    Ingest(Ingest),
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Supervisor {
    /// Sweep every project once
    Run(Quiet),
    /// Show when it last swept, and every background job of anti-hall's
    Status,
    #[command(flatten)]
    Setup(Setup),
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Ingest {
    /// Poll for this project until stopped
    Run {
        #[command(flatten)]
        quiet: Quiet,
        /// Poll once
        #[arg(long)]
        once: bool,
    },
    /// Show how this project's daemon is doing
    Status,
    #[command(flatten)]
    Setup(Setup),
}

#[derive(clap::Args)]
pub struct Quiet {
    /// Print nothing unless there is something to tell
    #[arg(long)]
    quiet: bool,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Setup {
    /// Have launchd, systemd or cron run it
    Install {
        /// Show what would be done
        #[arg(long)]
        dry_run: bool,
        /// The same as `uninstall`
        #[arg(long)]
        uninstall: bool,
    },
    /// Stop it and remove its job
    Uninstall {
        /// Show what would be done
        #[arg(long)]
        dry_run: bool,
    },
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let (env, settings) = (call.env, call.settings);
        match self {
            Self::Nudge { id } => {
                let mesh = call.mesh()?;
                Ok(Answer::of(json!(mesh.nudge(&mesh.open_child(&id)?)?)))
            }
            Self::Recover { id, dangerously_skip_permissions } => {
                // It is often run from a terminal that is in no project.
                let mesh = call
                    .mesh()
                    .or_else(|error| crate::devswarm::Mesh::of_workspace(env, settings, &id).ok_or(error))?;
                let row = mesh.pick(&id)?;
                Ok(Answer::of(json!({"id": row.id}))
                    .and(json!(mesh.recover(&row, dangerously_skip_permissions)?)))
            }
            Self::Supervisor(Supervisor::Run(Quiet { quiet })) => {
                let done = sweep::run(env, settings)?;
                let answer = Answer::of(json!({"at": env.now})).and(json!(done));
                Ok(match done.projects.iter().flat_map(|project| &project.errors).next() {
                    Some(error) => answer.failing(Refusal::new("sweep-incomplete", error)),
                    None if quiet && !done.projects.iter().any(sweep::Swept::is_news) => answer.shown(),
                    None => answer,
                })
            }
            Self::Supervisor(Supervisor::Status) => Ok(Answer::of(
                json!({"lastSweepAt": sweep::last_run(env), "units": units::survey(env, settings)?}),
            )),
            Self::Supervisor(Supervisor::Setup(setup)) => setup.run(call, &Companion::Supervisor),
            Self::Ingest(Ingest::Run { quiet, once }) => {
                let mesh = call.mesh()?;
                let ending = match once.then(|| ingest::run_once(&mesh)).transpose()? {
                    Some(Some(pulled)) => return Ok(Answer::of(json!(pulled))),
                    Some(None) => Ending::AlreadyRunning,
                    None => ingest::run(env, &mesh.here)?,
                };
                let answer = Answer::of(json!({"ended": ending}));
                Ok(if quiet.quiet { answer.shown() } else { answer })
            }
            Self::Ingest(Ingest::Status) => {
                let key = call.mesh()?.here.repo_key;
                let answer = Answer::of(
                    json!({"repoKey": key, "status": "absent", "unparsed": native::unparsed_batches(env, &key)}),
                );
                Ok(answer.and(json!(ingest::health(env, settings, &key))))
            }
            Self::Ingest(Ingest::Setup(setup)) => setup.run(call, &Companion::Ingest(call.mesh()?.here)),
        }
    }
}

impl Setup {
    fn run(self, call: &Call, companion: &Companion) -> Result<Answer> {
        let (dry_run, change, done) = match self {
            Self::Install { dry_run, uninstall: false } => {
                (dry_run, companion.install(call.env, call.settings, dry_run)?, "is installed")
            }
            Self::Install { dry_run, .. } | Self::Uninstall { dry_run } => {
                (dry_run, companion.uninstall(call.env, dry_run)?, "is not installed")
            }
        };
        let Change { unit, steps, warnings, .. } = &change;
        Ok(call.text(Answer::of(json!({"dryRun": dry_run})).and(json!(change)), |report| {
            for step in steps {
                report.line(format_args!("{}{step}", if dry_run { "would " } else { "" }));
            }
            report.line(if dry_run { "nothing was changed".to_owned() } else { format!("{unit} {done}") });
            for warning in warnings {
                report.warn(warning);
            }
        }))
    }
}
