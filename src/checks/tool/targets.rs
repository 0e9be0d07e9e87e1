//! The files that a tool call would write.

use std::path::PathBuf;

use crate::checks::Context;
use crate::effects::{Effect, FileEffect};
use crate::git::GitCommand;
use crate::host::Tool;
use crate::shell::{Script, Sink};

/// Those that can be known. Deleting from the shell is data-guard's subject, and `touch` writes no content.
pub fn written(ctx: &Context) -> Vec<PathBuf> {
    if let Some(Tool::Edit(edits)) = ctx.event.tool() {
        return edits.iter().map(|edit| edit.path.clone()).collect();
    }
    let script = ctx.script();
    script.files_changed().into_iter().filter(|it| is_edit(script, it)).filter_map(|it| it.path).collect()
}

fn is_edit(script: &Script, change: &FileEffect) -> bool {
    let Some(cause) = change.after.checked_sub(1).and_then(|index| script.invocations.get(index)) else {
        return true;
    };
    if script.writes.iter().any(|write| write.after == change.after && write.path == change.path) {
        return GitCommand::of(cause).is_none() || cause.stdout != Sink::File(change.path.clone());
    }
    cause.program() == "mv" || change.effect != Effect::Removed && cause.program() != "touch"
}
