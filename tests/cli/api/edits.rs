//! The ways in which a call writes a file.

use serde_json::json;

use super::{assert_blocks, assert_silent, write};
use crate::home::{Home, bash, before};

const OLD: &str = "import json\r\njson.old()\r\ndef f(json):\r\n    one()\r\ntwo()\r\n";

#[test]
fn an_edit_is_judged_in_its_file_and_only_for_what_it_adds() {
    let home = Home::bare();
    let path = home.write("a.py", OLD);
    let edit = |old: &str, new: &str| {
        home.check(
            "api-guard",
            before("Edit", &json!({"file_path": path, "old_string": old, "new_string": new})),
        )
    };
    assert_blocks(&edit("one()\ntwo()", "one()\njson.parse(s)"), "json.parse");
    assert_silent(&edit("one()", "json.parse(s)"));
    assert_silent(&edit("two()", "json.loads(s)"));
    assert_silent(&write(&home, "a.py", &format!("# moved\n{OLD}")));
}

#[test]
fn a_patch_is_applied_even_to_a_renamed_file() {
    let home = Home::bare();
    home.write("a.py", OLD);
    let patch = |body: &str| {
        let command = format!("*** Begin Patch\n{body}\n*** End Patch");
        home.check("api-guard", before("apply_patch", &json!({"command": command})))
    };
    assert_blocks(&patch("*** Add File: b.js\n+Promise.every(a)"), "Promise.every");
    assert_blocks(
        &patch("*** Update File: a.py\n*** Move to: b.py\n@@\n-two()\n+json.parse(s)"),
        "json.parse",
    );
    assert_silent(&patch("*** Update File: a.py\n*** Move to: b.py\n@@\n-two()\n+three()"));
}

#[test]
fn shell_writes_are_judged_as_far_as_they_are_visible() {
    let home = Home::bare();
    home.write("a.py", OLD);
    let shell = |command: &str| home.check("api-guard", bash(command));
    assert_blocks(&shell("cat > b.js <<'E'\nPromise.every(a)\nE"), "Promise.every");
    assert_blocks(&shell("echo 'json.parse(s)' >> a.py"), "json.parse");
    assert_silent(&shell("echo \"json.lo$(date)(s)\" >> a.py"));
}
