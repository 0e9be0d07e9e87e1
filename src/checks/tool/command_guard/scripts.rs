//! The allowances for script files.
//!
//! Only Python's and Node's need one: the scripts of other interpreters are not heavy to begin with.

use std::path::PathBuf;

use super::bounded::{is_bounded, writes_only_to_temp};
use super::heavy;
use crate::checks::Context;
use crate::checks::tool::places::Places;
use crate::host::Tool;
use crate::os::files;
use crate::shell::{Input, Invocation};
use crate::text::is_one_of;

/// A script that is asked only to look.
pub fn is_check(ctx: &Context, places: &Places, invocation: &Invocation) -> bool {
    script_file(invocation).is_some()
        && invocation.args()[1..].iter().any(|word| is_one_of(&word.text, "--check --dry-run --list"))
        && is_bounded(ctx.script(), places, invocation)
}

pub fn nearest(invocation: &Invocation) -> Option<&'static str> {
    script_file(invocation)?;
    Some(match heavy::tool(invocation) {
        "node" => "node script.js --check 2>&1 | tail -20",
        _ => "python3 script.py --check 2>&1 | tail -20",
    })
}

/// A throwaway script whose output the client keeps in a file.
pub fn is_background_scratch(ctx: &Context, places: &Places, invocation: &Invocation) -> bool {
    let is_scratch_program = || {
        let program =
            Some(&invocation.words[0]).filter(|word| word.text.contains('/') && is_literal(invocation));
        let path = program.and_then(|word| invocation.path(word));
        path.is_some_and(|path| places.is_in_scratchpad(&path) && files::is_executable(&path))
    };
    matches!(ctx.event.tool(), Some(Tool::Shell { in_background: true, .. }))
        && (script_file(invocation).is_some_and(|file| places.is_temp(&file)) || is_scratch_program())
        && writes_only_to_temp(ctx.script(), places, invocation, invocation)
}

/// The existing file that an interpreter runs, with no option of its own.
fn script_file(invocation: &Invocation) -> Option<PathBuf> {
    let script = invocation.args().first().filter(|word| !word.text.starts_with('-'))?;
    let is_plain = is_one_of(heavy::tool(invocation), "python node") && is_literal(invocation);
    invocation.path(script).filter(|path| is_plain && path.is_file())
}

/// Whether its words are all that decides what it does.
fn is_literal(invocation: &Invocation) -> bool {
    invocation.variables.is_empty()
        && invocation.stdin == Input::Inherited
        && invocation.words.iter().all(|word| word.glob.is_none() && word.known().is_some())
}
