//! `activate`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::report::{PLAIN, Report};
use crate::host::Host;
use crate::install::activation;
use crate::os::Env;
use crate::settings::{Settings, Spec, keys};

#[derive(clap::Args)]
pub struct Activate {
    /// The client that is being set up: claude or codex
    #[arg(long, default_value = "claude")]
    host: Host,
}

impl Activate {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let earlier = activation::note(env, self.host)?;
        let settings = Settings::load(env);
        let routing = settings.get(&keys::MODEL_ROUTING);
        let is_offered =
            |key: &&Spec| key.name.starts_with("guards.") && !key.is_advanced && !settings.is_on(key);
        let off: Vec<_> =
            keys::all().into_iter().filter(is_offered).map(|key| [key.name, key.about]).collect();

        match &earlier {
            Some(time) => report.line(format_args!("Already activated, at {time}.")),
            None => report.line("Activated."),
        }
        report.line(format_args!("Model routing ({}) is {routing}.", keys::MODEL_ROUTING.spec.name));
        if !off.is_empty() {
            report.line("\nOff, until `anti-hall settings set <key> <value>` turns one on:");
            report.table(off.iter().map(|row| (PLAIN, row.map(str::to_owned))));
        }
        let off: Vec<_> = off.iter().map(|[key, purpose]| json!({"key": key, "purpose": purpose})).collect();
        report.json(&json!({"ok": true, "earlier": earlier, "modelRouting": routing, "off": off}))?;
        Ok(ExitCode::SUCCESS)
    }
}
