//! The verbs of a workspace's later life.

mod archive;
mod companions;
mod finish;
mod plan;
mod retention;
pub mod watch;

use anyhow::Result;
use clap::CommandFactory;
use serde_json::json;

use super::{Answer, Call};
use crate::devswarm::lifecycle::spawn::Request;
use crate::settings::keys;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Have DevSwarm create a workspace, and register it with its title and plan
    Spawn {
        /// The branch, then the flags of `hivecontrol workspace create`: -s SOURCE, -a AGENT, -t TITLE, -p PROMPT.
        /// --from-local accepts a default branch that is behind origin
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "BRANCH")]
        args: Vec<String>,
    },
    #[command(flatten)]
    Plan(plan::Verb),
    #[command(flatten)]
    Finish(finish::Verb),
    #[command(flatten)]
    Archive(archive::Verb),
    /// Move old message bodies to gzip archives, and back
    #[command(subcommand)]
    Retention(retention::Verb),
    #[command(flatten)]
    Companions(companions::Verb),
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::Spawn { args } => {
                match Request::parse(&args, call.settings.get(&keys::SPAWN_STRICT_FLAG_VALUES))? {
                    request if request.wants_help => help(call),
                    request => {
                        Ok(Answer::of(json!({"created": true})).and(json!(call.mesh()?.spawn(&request)?)))
                    }
                }
            }
            Self::Plan(verb) => verb.run(call),
            Self::Finish(verb) => verb.run(call),
            Self::Archive(verb) => verb.run(call),
            Self::Retention(verb) => verb.run(call),
            Self::Companions(verb) => verb.run(call),
        }
    }
}

/// For a verb that passes its arguments on, among which clap does not look for `--help`.
fn help(call: &Call) -> Result<Answer> {
    if let Err(help) = super::Cli::command().try_get_matches_from(["devswarm", &call.action, "--help"]) {
        help.print().ok();
    }
    Ok(Answer::default().shown())
}
