//! `devswarm`: its verbs answer in JSON, since agents and scripts call them, and exit 2 when they fail.

mod answer;
mod app;
mod broadcasts;
mod health;
mod inbox;
mod input;
mod lifecycle;
mod registry;
mod repair;
mod roster;
mod send;
mod wake;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::devswarm::Refusal;
use crate::os::Env;
use crate::settings::Settings;
use answer::{Answer, Call};

/// Mail, a registry and health checks for agents in parallel git worktrees
#[derive(Parser)]
#[command(name = "devswarm", bin_name = "anti-hall devswarm")]
struct Cli {
    /// Print JSON from the verbs that otherwise print text
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Send a message to a workspace, the Primary or everyone
    Send(send::Send),
    /// Forward a message that you received, exactly
    Relay(send::Relay),
    /// Report that you are alive, and what you are working on
    Heartbeat(send::Heartbeat),
    /// Tell the Primary that this workspace's work is finished
    Done(send::Done),
    /// Count, read and acknowledge direct mail
    #[command(subcommand)]
    Inbox(inbox::Verb),
    /// Read broadcasts
    #[command(subcommand)]
    Mesh(broadcasts::Verb),
    /// List the workspaces and how each stands
    Roster(roster::Roster),
    /// Print how an agent arranges to be woken for mail
    WakeDirective(wake::Directive),
    /// Print a line whenever mail arrives, for Claude Code's Monitor tool
    WakeWatch(wake::Watch),
    #[command(flatten)]
    Registry(registry::Verb),
    #[command(flatten)]
    Health(health::Verb),
    #[command(flatten)]
    Repair(repair::Verb),
    #[command(flatten)]
    App(app::Verb),
    #[command(flatten)]
    Lifecycle(lifecycle::Verb),
}

/// Runs what follows `devswarm` on the command line, building only this part of clap's tree.
pub fn main(args: &[OsString], env: &Env) -> ExitCode {
    let settings = Settings::load(env);
    let line = std::iter::once(OsString::from("devswarm")).chain(args.iter().cloned());
    let parsed = Cli::command()
        .try_get_matches_from(line)
        .and_then(|it| Ok((action(&it), Cli::from_arg_matches(&it)?)));
    match parsed {
        Ok((action, cli)) => {
            let call = Call { env, settings: &settings, action, is_json: cli.json };
            call.finish(cli.verb.run(&call))
        }
        Err(help)
            if !help.use_stderr() || help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            help.print().ok();
            ExitCode::from(if help.use_stderr() { 2 } else { 0 })
        }
        Err(usage) => {
            let action = args
                .first()
                .map(|verb| crate::text::excerpt(&verb.to_string_lossy(), 40))
                .unwrap_or_default();
            let text = usage.to_string();
            let message = crate::text::excerpt(text.trim_start_matches("error: "), 600);
            Call { env, settings: &settings, action, is_json: true }
                .finish(Err(Refusal::new("usage", message).into()))
        }
    }
}

/// The name that an answer goes by.
fn action(matches: &clap::ArgMatches) -> String {
    let (verb, rest) = matches.subcommand().unwrap_or(("", matches));
    match (verb, rest.subcommand_name()) {
        ("inbox", Some(inner)) => inner.to_owned(),
        ("mesh" | "primary", Some(inner)) => format!("{verb}-{inner}"),
        _ => verb.to_owned(),
    }
}

impl Verb {
    fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::Send(send) => send.run(call),
            Self::Relay(relay) => relay.run(call),
            Self::Heartbeat(heartbeat) => heartbeat.run(call),
            Self::Done(done) => done.run(call),
            Self::Inbox(verb) => verb.run(call),
            Self::Mesh(verb) => verb.run(call),
            Self::Roster(roster) => roster.run(call),
            Self::WakeDirective(directive) => directive.run(call),
            Self::WakeWatch(watch) => watch.run(call),
            Self::Registry(verb) => verb.run(call),
            Self::Health(verb) => verb.run(call),
            Self::Repair(verb) => verb.run(call),
            Self::App(verb) => verb.run(call),
            Self::Lifecycle(verb) => verb.run(call),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_verb_is_well_formed() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
