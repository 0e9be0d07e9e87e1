//! The patches of `apply_patch`, and the diffs that the rollout keeps of them.

use std::path::Path;

use crate::host::{Change, FileEdit, Replacement};
use crate::os::paths;

pub fn edits(text: &str, cwd: &Path) -> Vec<FileEdit> {
    let mut edits = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((verb, name)) = header(line) else { continue };
        let mut path = paths::join(cwd, name);
        if let Some(("Move to", name)) = lines.peek().and_then(|line| header(line)) {
            edits.push(FileEdit { path, change: Change::Move });
            path = paths::join(cwd, name);
            lines.next();
        }
        let body = std::iter::from_fn(|| lines.next_if(|line| header(line).is_none()));
        let change = match verb {
            "Add File" => Change::Write(
                body.filter_map(|line| line.strip_prefix('+')).flat_map(|it| [it, "\n"]).collect(),
            ),
            "Delete File" => Change::Delete,
            _ => Change::Replace(hunks(body)),
        };
        edits.push(FileEdit { path, change });
    }
    edits
}

fn header(line: &str) -> Option<(&str, &str)> {
    let (verb, name) = line.strip_prefix("*** ")?.split_once(": ")?;
    Some((verb, name.trim()))
}

/// Each hunk as the text before and after it.
pub fn hunks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Replacement> {
    let mut hunks = Vec::new();
    let mut hunk = Replacement::default();
    for line in lines {
        match line.split_at_checked(1).unwrap_or((" ", "")) {
            ("@", _) => hunks.push(std::mem::take(&mut hunk)),
            ("-", text) => hunk.old.extend([text, "\n"]),
            ("+", text) => hunk.new.extend([text, "\n"]),
            (" ", text) => {
                hunk.old.extend([text, "\n"]);
                hunk.new.extend([text, "\n"]);
            }
            _ => {}
        }
    }
    hunks.push(hunk);
    hunks.retain(|hunk| hunk.old != hunk.new);
    hunks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_section_is_read() {
        let patch = "*** Begin Patch\n*** Add File: n\n+x\n*** Update File: ../a\n*** Move to: b\n@@ f\n c\n-1\n+2\n\
                     *** Delete File: /d\n*** End Patch";
        let found: Vec<_> =
            edits(patch, Path::new("/p/q")).into_iter().map(|it| (it.path, it.change)).collect();
        let [
            (new, Change::Write(text)),
            (from, Change::Move),
            (to, Change::Replace(hunks)),
            (gone, Change::Delete),
        ] = &found[..]
        else {
            panic!("{found:?}");
        };
        assert_eq!([new, from, to, gone], ["/p/q/n", "/p/a", "/p/q/b", "/d"].map(Path::new));
        assert_eq!([text, &hunks[0].old, &hunks[0].new], ["x\n", "c\n1\n", "c\n2\n"]);
    }
}
