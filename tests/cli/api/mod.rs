//! api-guard, against the installed `python3` and `node`.

mod corpus;
mod edits;
mod references;
mod runtimes;

use serde_json::json;

use crate::home::{Home, Run, before};

fn write(home: &Home, file: &str, content: &str) -> Run {
    home.check(
        "api-guard",
        before("Write", &json!({"file_path": home.project.join(file), "content": content})),
    )
}

#[track_caller]
fn assert_blocks(run: &Run, name: &str) {
    assert!(run.block().is_some_and(|text| text.contains(&format!("`{name}`"))), "{name}: {run:?}");
}

#[track_caller]
fn assert_silent(run: &Run) {
    assert!(run.is_silent(), "{run:?}");
}
