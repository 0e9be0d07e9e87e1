//! api-guard: a member that the installed runtime does not have was most likely invented.

use anyhow::Result;

use super::quoted;
use crate::api::{self, Absence, Inspector, Revision};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Tool, Trigger};
use crate::settings::keys;
use crate::text::{excerpt, list};

pub static CHECK: Check = Check {
    name: "api-guard",
    purpose: "Stops code that uses members which the installed Python or Node does not have",
    triggers: &[Trigger::Edit, Trigger::Shell],
    switch: Some(&keys::API_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Shell(
        "echo 'import json; json.parse(s)' > a.py; echo 'Promise.every(a)' > a.js",
    )])
    .after(SOME_PYTHON),
    passes: Example::of(&[Sample::Shell("echo 'import json; json.loads(s)' > a.py")]).after(SOME_PYTHON),
    run,
};

/// Prepares an example with a stand-in for Python, on a machine where none starts.
const SOME_PYTHON: &str = r#"python3 -c '' || { mkdir ~/bin && cat > ~/bin/python3 <<'END' && chmod +x ~/bin/python3; }
#!/bin/sh
echo '{"version":"3","executable":"/","directories":[],"facts":{"json":{"all":"loads"}}}'
END"#;

const REMEDY: &str =
    "look up the real name and use it; code meant for a newer runtime needs a version test or a skip.";

fn run(ctx: &Context) -> Result<Verdict> {
    let revisions = match ctx.event.tool() {
        Some(Tool::Edit(edits)) => Revision::of_edits(edits, ctx.event.host),
        _ => Revision::of_writes(&ctx.script().writes),
    };
    if revisions.is_empty() {
        return Ok(Verdict::Pass);
    }
    let with_packages = ctx.settings().get(&keys::API_GUARD_THIRDPARTY);
    let api::Report { absences, unchecked } =
        Inspector::new(ctx.env, &ctx.event.cwd, with_packages).inspect(&revisions);

    let proven: Vec<_> = absences.iter().filter(|it| it.other_version.is_none()).map(describe).collect();
    if !proven.is_empty() {
        return Ok(Verdict::block(format!("{}.", list(&proven, 4)), REMEDY));
    }
    let doubts = absences.iter().filter_map(|absence| {
        let other = excerpt(absence.other_version.as_ref()?, 80);
        Some(format!("{}, but {other}. check against that version.", describe(absence)))
    });
    let gap = unchecked.map(|cause| format!("this code went unchecked: {}.", excerpt(&cause, 160)));
    let notes: Vec<_> = doubts.take(4).chain(gap).collect();
    Ok(if notes.is_empty() { Verdict::Pass } else { CHECK.advise(notes.join("\n")) })
}

fn describe(absence: &Absence) -> String {
    let names: Vec<_> = absence.names.iter().map(quoted).collect();
    let file = excerpt(&absence.file.file_name().unwrap_or_default().to_string_lossy(), 60);
    format!("{file} uses {}, missing from {}", list(&names, 8), excerpt(&absence.runtime, 40))
}
