//! `trust-command-allow` and `trust-edit-allow`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::report::{GOOD, NOTABLE, Report, exit_code};
use super::settings::confirmation_request;
use crate::allow::{AllowFile, Kind};
use crate::os::{Env, paths};
use crate::project::Project;

#[derive(clap::Subcommand)]
pub enum TrustVerb {
    /// Review a project's .anti-hall/command-allow.json, and trust it as it now is
    TrustCommandAllow(Trust),
    /// Review a project's .anti-hall/edit-allow.json, and trust it as it now is
    TrustEditAllow(Trust),
}

#[derive(clap::Args)]
pub struct Trust {
    /// A directory in the project
    #[arg(default_value = ".")]
    repo: PathBuf,
    /// The user has read the patterns and accepts them
    #[arg(long)]
    confirmed: bool,
}

impl TrustVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        match self {
            Self::TrustCommandAllow(trust) => trust.run(Kind::Commands, env, report),
            Self::TrustEditAllow(trust) => trust.run(Kind::Edits, env, report),
        }
    }
}

impl Trust {
    fn run(self, kind: Kind, env: &Env, report: &mut Report) -> Result<ExitCode> {
        ensure!(self.repo.is_dir(), "{} is not a directory", self.repo.display());
        let root = Project::around(&paths::real(&std::path::absolute(&self.repo)?), env).root;
        let path = verbatim(&root.join(kind.file()).to_string_lossy());
        let file = AllowFile::load(&root, kind)?
            .with_context(|| format!("there is no {path}; write one like {}", kind.sample()))?;

        let judged: Vec<_> = file.patterns.iter().map(|pattern| (pattern, kind.objection(pattern))).collect();
        report.heading(&path);
        report.table(judged.iter().map(|(pattern, reason)| {
            let (style, label) = if reason.is_some() { (NOTABLE, "ignored") } else { (GOOD, "allows") };
            (style, [format!("  {label}"), verbatim(pattern), reason.clone().unwrap_or_default()])
        }));
        report.line(format_args!("SHA-256 {}", file.sha256));
        let patterns: Vec<_> = judged
            .iter()
            .map(|(pattern, reason)| json!({"pattern": pattern, "valid": reason.is_none(), "reason": reason}))
            .collect();
        let mut result = json!({"ok": self.confirmed, "repo": file.repo.to_string_lossy(), "sha256": file.sha256, "patterns": patterns});

        if self.confirmed {
            file.trust(env)?;
            report.line("trusted, until the file changes.");
        } else {
            let consequence = match kind {
                Kind::Commands => "run the matching commands",
                Kind::Edits => "change the matching files",
            };
            let warning =
                confirmation_request(&format!("the main thread will {consequence} itself in this project"));
            report.line(&warning);
            (result["needsConfirmation"], result["warning"]) = (true.into(), warning.into());
        }
        report.json(&result)?;
        Ok(exit_code(self.confirmed))
    }
}

/// All of `text`, since the user must see what they trust, with whatever a terminal would act on spelled out.
fn verbatim(text: &str) -> String {
    let is_plain = |c: char| c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric();
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { c.escape_unicode().to_string() }).collect()
}
