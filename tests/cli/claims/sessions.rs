//! Short model-labelled sessions, replayed through claim-guard.

use crate::home::Home;
use crate::transcript::{Transcript, stop};

const SESSIONS: &str = include_str!("../../fixtures/claims/sessions.txt");

/// The block, if any, that ends the session of `lines`.
fn replay<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let home = Home::bare();
    // No git command runs, so this is repository enough, and spares three processes a session.
    home.write(".git/HEAD", "ref: refs/heads/main\n");
    let session = Transcript::new(&home);
    for line in lines {
        let line = line.replace("\\n", "\n").replace("\\t", "\t");
        match line.split_once(' ').unwrap() {
            ("edit", path) => session.edited(path),
            ("$", step) => {
                let (command, result) = step.split_once(" => ").unwrap();
                let (code, output) = result.split_once(" |").unwrap();
                session.ran(command, code.parse().unwrap(), output.strip_prefix(' ').unwrap_or(output))
            }
            (">", reply) => return session.send("claim-guard", stop(reply)).block(),
            _ => panic!("not a step: {line}"),
        };
    }
    panic!("a session needs a closing message")
}

#[test]
fn sessions_match_their_labels() {
    let misjudged = |text: &str| {
        let mut lines = text.lines();
        let title = lines.next().unwrap();
        let block = replay(lines);
        (block.is_some() != title.starts_with("block ")).then(|| format!("{title}: {block:?}"))
    };
    let wrong: Vec<_> = SESSIONS.split("\n\n").skip(1).filter_map(misjudged).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
