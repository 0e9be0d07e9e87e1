//! `doctor`.

use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;

use super::report::{BAD, GOOD, NOTABLE, PLAIN, Report, exit_code};
use crate::checks::{self, Class};
use crate::doctor::{self, Finding, Level, Outcome, Patient, Repaired, prune};
use crate::os::Env;
use crate::text::{counted, list};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Doctor {
    /// Make the repairs that are safe
    #[arg(long, visible_alias = "fix")]
    repair: bool,
    /// List the repairs without making them
    #[arg(long)]
    dry_run: bool,
    /// Write nothing, whatever else is asked. That is also the default
    #[arg(long)]
    check: bool,
    /// Print only the verdict
    #[arg(long)]
    quiet: bool,
    /// Look at nothing but the migrations
    #[arg(long)]
    migrations_only: bool,
    /// Only run this binary's checks on their examples
    #[arg(long, conflicts_with_all = ["repair", "dry_run", "migrations_only", "no_self_tests"])]
    self_tests: bool,
    /// Do not run the checks on their examples
    #[arg(long)]
    no_self_tests: bool,
    /// List the old versions in Claude Code's plugin cache
    #[arg(long, conflicts_with_all = ["repair", "migrations_only", "self_tests"])]
    prune_cache: bool,
    /// With --prune-cache, remove them
    #[arg(long, requires = "prune_cache")]
    confirmed: bool,
}

impl Doctor {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let may_write = !self.dry_run && !self.check;
        if self.prune_cache {
            return self.prune(env, self.confirmed && may_write, report);
        }
        let patient = Patient::here(env)?;
        let examine = || if self.migrations_only { patient.examine_migrations() } else { patient.examine() };
        let (repairs, mut findings) = match self {
            Self { self_tests: true, .. } => (Vec::new(), doctor::self_tests(env, &patient.binary)),
            Self { repair: false, dry_run: false, .. } => (Vec::new(), examine()),
            _ => doctor::repair(&patient, examine, !may_write),
        };
        if !(self.self_tests || self.no_self_tests || self.migrations_only) {
            findings.splice(0..0, patient.self_tests());
        }
        let is_ok = doctor::is_healthy(&findings) && repairs.iter().all(|it| it.outcome != Outcome::Failed);
        if !self.quiet {
            for section in findings.chunk_by(|a, b| a.section == b.section) {
                report.heading(section[0].section);
                show(section, report);
            }
            show_repairs(&repairs, report);
        }
        self.conclude(is_ok, &findings, &repairs, report);
        report.json(&json!({"ok": is_ok, "findings": findings, "repairs": repairs}))?;
        Ok(exit_code(is_ok))
    }

    /// The verdict, in one line.
    fn conclude(&self, is_ok: bool, findings: &[Finding], repairs: &[Repaired], report: &mut Report) {
        let at = |level| findings.iter().filter(move |it| it.level == level);
        let with = |outcome| repairs.iter().filter(|it| it.outcome == outcome).count();
        let mut failed: Vec<_> = at(Level::Fail).map(|it| &it.subject).collect();
        failed.dedup();
        let tried = |it: &&Finding| it.repair.is_some() && self.repair && !self.dry_run && !self.check;
        let mendable = findings.iter().filter(|it| it.repair.is_some() && !tried(it)).count();
        let counts = [
            (at(Level::Fail).count(), "failure", format!(" ({})", list(&failed, 5))),
            (at(Level::Ok).count(), "check", " passed".to_owned()),
            (at(Level::Warn).count(), "warning", String::new()),
            (with(Outcome::Fixed), "repair", " made".to_owned()),
            (with(Outcome::Failed), "repair", " failed".to_owned()),
            (mendable, "finding", " that `anti-hall doctor --repair` mends".to_owned()),
        ];
        let parts: Vec<_> = counts
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(count, noun, rest)| counted(*count, noun) + rest)
            .collect();
        // With no client to call it, it is sound but guards nothing.
        let is_called = findings.iter().any(|it| it.section == "Clients" && it.level == Level::Ok);
        let (style, word) =
            if is_ok { (GOOD, if is_called { "ACTIVE" } else { "OK" }) } else { (BAD, "FAILING") };
        let detail = if parts.is_empty() { "nothing to do".to_owned() } else { parts.join(", ") };
        report.line(format_args!("anti-hall {style}{word}{style:#}: {detail}"));
    }

    fn prune(&self, env: &Env, removes: bool, report: &mut Report) -> Result<ExitCode> {
        let copies = prune::candidates(env)?;
        if removes {
            copies.iter().try_for_each(|copy| prune::remove(env, copy))?;
        }
        if !self.quiet {
            report
                .table(copies.iter().map(|it| (PLAIN, [it.path.clone(), HumanBytes(it.bytes).to_string()])));
        }
        let bytes = copies.iter().map(|it| it.bytes).sum();
        let all = format!("{} ({})", counted(copies.len(), "old version"), HumanBytes(bytes));
        report.line(match removes {
            _ if copies.is_empty() => "The cache has nothing to prune.".to_owned(),
            true => format!("Removed {all}."),
            false => format!("`anti-hall doctor --prune-cache --confirmed` removes {all}."),
        });
        report.json(&json!({"ok": true, "removed": removes, "versions": copies, "bytes": bytes}))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn show<'a>(findings: impl IntoIterator<Item = &'a Finding>, report: &mut Report) {
    // A finding can quote a path or a program's words.
    let printable = |text: &str| text.replace(char::is_control, " ");
    report.table(findings.into_iter().map(|finding| {
        let (style, label) = match finding.level {
            Level::Ok => (GOOD, "  ok  "),
            Level::Note => (PLAIN, "  note"),
            Level::Warn => (NOTABLE, "  warn"),
            Level::Fail => (BAD, "  FAIL"),
        };
        (style, [label.to_owned(), printable(&finding.subject), printable(&finding.text)])
    }));
}

fn show_repairs(repairs: &[Repaired], report: &mut Report) {
    if !repairs.is_empty() {
        report.heading("Repairs");
    }
    report.table(repairs.iter().map(|Repaired { repair, outcome, error }| {
        let (style, label) = match outcome {
            Outcome::WouldFix => (NOTABLE, "  would"),
            Outcome::Fixed => (GOOD, "  FIXED"),
            Outcome::Failed => (BAD, "  FAILED"),
        };
        let cause = error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        (style, [label.to_owned(), format!("{repair}{cause}")])
    }));
}

/// The self-tests in a few lines: the checks that matter most, and any that did not pass.
pub fn summarise(tests: &[Finding], report: &mut Report) {
    let is_chief =
        |name: &str| name == "claim-guard" || checks::find(name).is_some_and(|it| it.class == Class::Safety);
    let (shown, rest): (Vec<_>, Vec<_>) =
        tests.iter().partition(|it| it.level != Level::Ok || is_chief(&it.subject));
    report.heading("Self-tests");
    show(shown, report);
    report.line(format_args!("  {} more passed. `anti-hall doctor` lists them.", rest.len()));
}
