//! precompact-snapshot: what must not be lost is saved before every compaction.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::handover::snapshot;
use crate::host::{Sample, Trigger};
use crate::project;
use crate::settings::keys;

pub static CHECK: Check = Check {
    name: "precompact-snapshot",
    purpose: "Saves the git state, the tasks and the user's last messages before compaction",
    triggers: &[Trigger::BeforeCompaction],
    switch: Some(&keys::PRECOMPACT_SNAPSHOT.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Other {
        what: "the client is about to compact",
        payload: r#"{"hook_event_name":"PreCompact"}"#,
    }]),
    passes: Example::of(&[Sample::SessionStart]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    if ctx.event.agent.is_some() || ctx.is_paused(&CHECK) {
        return Ok(Verdict::Pass);
    }
    match snapshot::write(&ctx.shelf(), ctx.event, &ctx.session().tasks, ctx.env) {
        Err(error) if project::is_unwritable(&error) => {
            Ok(Verdict::Tell(format!("no snapshot was saved before compaction: {error:#}.")))
        }
        path => Ok(Verdict::Record(path?.display().to_string())),
    }
}
