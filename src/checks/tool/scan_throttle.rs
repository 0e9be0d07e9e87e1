//! scan-throttle: a scan that the user knows to be big runs at a low priority.

use anyhow::Result;
use regex::Regex;

use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::host::{Sample, Trigger};
use crate::settings::keys;
use crate::shell::Invocation;
use crate::text::is_one_of;

const PATTERNS: &str = "ANTI_HALL_THROTTLE_PATTERNS";

pub static CHECK: Check = Check {
    name: "scan-throttle",
    purpose: "Suggests a low priority for the commands that the user has named as big scans",
    triggers: &[Trigger::Shell],
    switch: Some(&keys::SCAN_THROTTLE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Shell("reindex .")]).with(&[(PATTERNS, "^reindex")]),
    passes: Example::of(&[Sample::Shell("nice -n 19 reindex .")]).with(&[(PATTERNS, "^reindex")]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let sources =
        ctx.env.var(PATTERNS).unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty());
    let patterns: Vec<_> = sources.filter_map(|source| Regex::new(source).ok()).collect();
    if patterns.is_empty() {
        return Ok(Verdict::Pass);
    }
    let is_scan = |invocation: &&Invocation| {
        let line = invocation.texts().join(" ");
        let without_directory = &line[invocation.words[0].text.len() - invocation.program().len()..];
        !invocation.wrappers.iter().any(|wrapper| is_one_of(wrapper, "nice ionice taskpolicy"))
            && patterns.iter().any(|pattern| pattern.is_match(&line) || pattern.is_match(without_directory))
    };
    let Some(scan) = ctx.script().invocations.iter().find(is_scan) else { return Ok(Verdict::Pass) };
    let lead = if cfg!(target_os = "macos") {
        "taskpolicy -c utility "
    } else {
        ctx.env.which("ionice").map_or("", |_| "ionice -c 3 ")
    };
    Ok(CHECK.advise(format!(
        "{} can slow the machine. next time write {} in its place, after any variable assignments \
         and inside any subshell.",
        quoted(scan),
        quoted(&format!("{lead}nice -n 19 {scan}")),
    )))
}
