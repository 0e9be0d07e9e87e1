//! `auto-handover`, a short way to the `autoHandover.*` settings.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::report::Report;
use crate::os::Env;
use crate::os::json::{self, Object};
use crate::settings::{self, Settings, Spec, keys};

#[derive(clap::Args)]
pub struct AutoHandover {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the settings in force
    Get,
    /// Ask at this percentage, from 1 to 99, and turn it on
    Set { percent: String },
    /// Turn it on
    On,
    /// Turn it off, keeping the percentage
    Off,
    /// Turn the reminders on or off
    Nag { state: String },
    /// Also ask at this many tokens; 0 removes the ceiling
    MaxTokens { tokens: String },
    /// Points of growth between reminders
    NagStep { points: String },
    /// Minutes between reminders at the end of a turn
    NagQuiet { minutes: String },
}

static SHOWN: [&Spec; 6] = [
    &keys::AUTO_HANDOVER.spec,
    &keys::AUTO_HANDOVER_PCT.spec,
    &keys::AUTO_HANDOVER_MAX_TOKENS.spec,
    &keys::HANDOVER_NAG.spec,
    &keys::HANDOVER_NAG_STEP_PCT.spec,
    &keys::HANDOVER_NAG_QUIET_MIN.spec,
];

impl AutoHandover {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let [enabled, pct, max_tokens, nag, step, quiet] = SHOWN;
        let changes: &[(&Spec, &str)] = match &self.action {
            None | Some(Action::Get) => &[],
            Some(Action::Set { percent }) => &[(pct, percent), (enabled, "on")],
            Some(Action::On) => &[(enabled, "on")],
            Some(Action::Off) => &[(enabled, "off")],
            Some(Action::Nag { state }) => &[(nag, state)],
            Some(Action::MaxTokens { tokens }) => &[(max_tokens, tokens)],
            Some(Action::NagStep { points }) => &[(step, points)],
            Some(Action::NagQuiet { minutes }) => &[(quiet, minutes)],
        };
        for (spec, text) in changes {
            super::settings::save(env, spec, Some(&spec.parse(text)?), false, report)?;
        }

        let settings = Settings::load(env);
        let mut effective = Object::new();
        for spec in SHOWN {
            let ((value, source), key) = (settings.resolve(spec), spec.section_and_key().1);
            report.line(format_args!("{key} = {value} (source: {})", source.label()));
            effective.insert(key.to_owned(), value);
        }
        let file: Object = json::read(&settings::path(env)).unwrap_or_default();
        report.json(&json!({"raw": file.get("autoHandover").cloned().unwrap_or(Value::Object(Object::new())), "effective": effective}))?;
        Ok(ExitCode::SUCCESS)
    }
}
