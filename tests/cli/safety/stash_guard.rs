use super::{assert_blocks, assert_passes};
use crate::home::Home;

const GUARD: &str = "git-stash-guard";

#[test]
fn armed_it_stops_every_change_to_the_stash() {
    let home = Home::new().with("ANTIHALL_STASH_GUARD", "on").with("ANTIHALL_COMMAND_GUARD", "off");
    home.run(&["skip", "all"]).ok();
    let changes = [
        "git stash",
        "git stash -u",
        "git stash -m list",
        "git stash -- list",
        "git stash push src",
        "git stash save wip",
        "git -C src stash pop",
        "sh -c 'git stash apply'",
        "git stash drop",
        "git stash clear",
        "git -c alias.s=stash s",
    ];
    assert_blocks(&home, GUARD, "commit unfinished work", &changes);
    assert_passes(
        &home,
        GUARD,
        &["git stash list", "git stash show -p", "git stash --help", "echo git stash"],
    );
}

#[test]
fn a_marker_arms_it_for_one_repository() {
    let home = Home::new();
    assert_passes(&home, GUARD, &["git stash"]);
    home.write(".anti-hall/protected-stashes", "");
    home.sh("git init -q ../other");
    assert_blocks(&home, GUARD, "protected", &["git stash", "cd src && git stash pop"]);
    assert_passes(&home, GUARD, &["git -C ../other stash"]);
}
