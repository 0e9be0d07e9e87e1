//! `flutter`.

use std::process::ExitCode;

use anyhow::Result;

use super::report::{HEADING, PLAIN, Report, exit_code};
use crate::flutter::Preflight;
use crate::host::Host;
use crate::os::Env;

#[derive(clap::Args)]
pub struct Flutter {
    /// The client whose MCP servers count: claude or codex
    #[arg(long, default_value = "claude")]
    host: Host,
}

impl Flutter {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let found = Preflight::run(env, self.host, &std::env::current_dir()?)?;
        let or_none = |text: Option<String>| text.filter(|it| !it.is_empty()).unwrap_or("none".to_owned());
        let presence = |is_there| if is_there { "present" } else { "missing" }.to_owned();
        let rows = [
            ("dart", or_none(found.dart.clone())),
            ("marionette_mcp", or_none(found.marionette.clone())),
            ("MCP servers", or_none(Some(found.servers.join(", ")))),
            ("marionette_flutter", presence(found.app.has_package)),
            ("MarionetteBinding", presence(found.app.has_binding)),
        ];
        report.table(rows.map(|(name, value)| (PLAIN, [name.to_owned(), value])));
        report.line(format_args!("\n{HEADING}tier: {}{HEADING:#}", found.tier));
        (1..).zip(&found.steps).for_each(|(number, step)| report.line(format_args!("{number}. {step}")));
        report.json(&found)?;
        Ok(exit_code(found.tier != "blocked"))
    }
}
