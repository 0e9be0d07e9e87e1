//! `doctor`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::report::{BAD, GOOD, NOTABLE, Report};
use crate::doctor::{self, Finding, Level};
use crate::os::Env;

pub fn run(env: &Env, report: &mut Report) -> Result<ExitCode> {
    let findings = doctor::examine(env, &std::env::current_exe()?);
    let is_healthy = show(&findings, report);
    report.json(&json!({"ok": is_healthy, "findings": findings}))?;
    Ok(ExitCode::from(u8::from(!is_healthy)))
}

/// Prints the findings, and says whether none is a failure.
pub fn show(findings: &[Finding], report: &mut Report) -> bool {
    report.table(findings.iter().map(|finding| {
        let (style, label) = match finding.level {
            Level::Ok => (GOOD, "ok"),
            Level::Note => (NOTABLE, "note"),
            Level::Fail => (BAD, "FAIL"),
        };
        (style, [label.to_owned(), finding.subject.clone(), finding.text.clone()])
    }));
    findings.iter().all(|finding| finding.level != Level::Fail)
}
