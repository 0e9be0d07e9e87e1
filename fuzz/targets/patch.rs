//! The input is a patch of Codex's. Its hunks are also applied as Claude Code's edits would be.
#![no_main]

use std::path::Path;

use anti_hall::api::Revision;
use anti_hall::evidence::source;
use anti_hall::host::{self, Change, FileEdit, Host, Tool};
use anti_hall_fuzz::{Sandbox, assert_same};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let cwd = &Sandbox::enter().project;
    let patch = String::from_utf8_lossy(bytes);

    let mut edits = edits_of(&patch, cwd);
    if !patch.contains('\r') {
        assert_same(&edits_of(&patch.replace('\n', "\r\n"), cwd), &edits, "CRLF changed the edits");
    }
    assert!(!matches!(edits.last(), Some(FileEdit { change: Change::Move, .. })), "a move leads nowhere");
    for FileEdit { path, change } in &mut edits {
        assert!(path.is_absolute());
        source::changes_meaning(path, change);
        if let Change::Replace(hunks) = change {
            for hunk in hunks {
                assert_ne!(hunk.old, hunk.new);
                hunk.everywhere = hunk.new.len().is_multiple_of(2);
            }
        }
    }
    for host in Host::ALL {
        assert!(Revision::of_edits(&edits, host).len() <= edits.len());
    }
});

fn edits_of(patch: &str, cwd: &Path) -> Vec<FileEdit> {
    let payload = json!({
        "hook_event_name": "PreToolUse",
        "cwd": cwd,
        "tool_name": "apply_patch",
        "tool_input": {"command": patch},
    });
    let event = host::decode(payload.to_string().as_bytes(), None).expect("any text is a patch");
    let Some(Tool::Edit(edits)) = event.tool() else { panic!("no edit: {event:?}") };
    edits.clone()
}
