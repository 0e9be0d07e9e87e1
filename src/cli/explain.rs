//! `explain`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::report::{BAD, GOOD, NOTABLE, PLAIN, Report};
use crate::checks::{Context, Verdict};
use crate::hook::{self, Finding};
use crate::host::{self, Host, Sample};
use crate::os::Env;
use crate::settings::Settings;
use crate::shell::{Invocation, Word};
use crate::text::excerpt;

#[derive(clap::Args)]
pub struct Explain {
    /// The command, as one quoted argument
    #[arg(allow_hyphen_values = true)]
    command: String,
    // Clap's own error for a command without quotes would not say what is wrong.
    #[arg(hide = true, allow_hyphen_values = true)]
    unquoted: Vec<String>,
    /// Who would be running it
    #[arg(long, value_enum, default_value_t = Role::Coordinator)]
    role: Role,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Role {
    /// The main thread of an interactive session
    #[value(alias = "main")]
    Coordinator,
    Subagent,
    /// `claude -p`, `codex exec` or a named agent
    Unknown,
}

#[derive(Serialize)]
struct Said {
    verdict: &'static str,
    check: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Runs {
    words: Vec<String>,
    dir: Option<String>,
    through: Vec<String>,
}

impl Explain {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        ensure!(
            self.unquoted.is_empty(),
            "put the command in quotes, as in `anti-hall explain 'git push -f'`"
        );
        let payload = Sample::Shell(&self.command).payload("", 0, &std::env::current_dir()?);
        let mut event = host::decode(payload.to_string().as_bytes(), Some(Host::Claude))?;
        event.agent = matches!(self.role, Role::Subagent).then(|| "explain".to_owned());
        event.is_named_agent = matches!(self.role, Role::Unknown);
        let env = env.clone().with("CLAUDE_CODE_ENTRYPOINT", "cli");
        let settings = Settings::load(&env);
        let ctx = Context::new(&event, &env, &settings);

        let said: Vec<_> = hook::judge(&ctx, &[]).iter().map(|finding| Said::of(&ctx, finding)).collect();
        let blocker = said.iter().find(|it| it.verdict == "block");
        let verdict = if blocker.is_some() { "block" } else { "allow" };
        if blocker.is_none() {
            report.line(format_args!("{GOOD}allow{GOOD:#}"));
        }
        for Said { verdict, message, .. } in &said {
            let style = if *verdict == "block" { BAD } else { NOTABLE };
            report.line(format_args!("{style}{verdict}{style:#}  {message}"));
        }

        let script = ctx.script();
        report.heading("\nWould run");
        report.table(script.invocations.iter().map(|invocation| {
            let dir = invocation.dir.as_deref();
            let place = dir.map_or("an unknown directory".into(), |dir| excerpt(&dir.to_string_lossy(), 200));
            let place = (dir != Some(&event.cwd)).then(|| format!("in {place}"));
            let through = (!invocation.wrappers.is_empty())
                .then(|| format!("through {}", invocation.wrappers.join(", ")));
            let notes = through.into_iter().chain(place).collect::<Vec<_>>().join(" ");
            (PLAIN, [format!("  {}", excerpt(&invocation.to_string(), 100)), notes])
        }));
        if script.invocations.is_empty() {
            report.line("  no program");
        }
        if script.unparsed.is_some() {
            report.line("  and perhaps more: the command parses only in part");
        }
        report.json(&json!({
            "verdict": verdict,
            "check": blocker.map(|it| it.check),
            "findings": said,
            "invocations": script.invocations.iter().map(Runs::of).collect::<Vec<_>>(),
            "partial": script.unparsed.is_some(),
        }))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Said {
    fn of(ctx: &Context, finding: &Finding) -> Self {
        let check = finding.check.name;
        let (verdict, message) = match &finding.verdict {
            Ok(Verdict::Block(block)) => ("block", hook::block_message(ctx, finding.check, block)),
            Ok(Verdict::Advise(text)) if text.starts_with(check) => ("advise", text.clone()),
            Ok(Verdict::Advise(text)) => ("advise", format!("{check}: {text}")),
            Ok(Verdict::Tell(text)) => ("tell", format!("{check}: {text}")),
            Ok(_) => ("allow", check.to_owned()),
            Err(error) => ("error", format!("{check}: {error:#}")),
        };
        Self {
            verdict: if finding.fate == hook::Fate::Skipped { "skipped" } else { verdict },
            check,
            message,
        }
    }
}

impl Runs {
    fn of(invocation: &Invocation) -> Self {
        Self {
            words: invocation.words.iter().map(Word::shown).collect(),
            dir: invocation.dir.as_ref().map(|dir| dir.to_string_lossy().into_owned()),
            through: invocation.wrappers.clone(),
        }
    }
}
