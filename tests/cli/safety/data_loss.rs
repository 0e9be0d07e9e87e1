//! data-guard against the truth: each command is judged, then really run in a scratch home.
//!
//! The files in `data_loss/` hold scenes. A scene is `given` lines that set it up, then commands that each `loses` or
//! `keeps` work. Work is a word such as `WORK-edit`, and it is lost if afterwards no file, index, ref or reflog has it.

use crate::home::{Home, Run, bash};

const PRELUDE: &str = r#"
    mkdir ~/../temp && printf 'build/\nnode_modules/\n.env\n' > .gitignore
    git add . && git commit -qm Ignore && git push -q
    put() { mkdir -p "$(dirname "$1")" && echo "$2" >> "$1"; }
    commit() { put "$1" "$2" && git add "$1" && git commit -qm "Change $1"; }
"#;
const SAVE: &str = "cp -a ~ ~/../saved";
const RESTORE: &str = "cd ~/.. && rm -rf home temp && cp -a saved home && mkdir temp";
const FIND_WORK: &str = r#"
    cd ~/.. && {
        grep -rah WORK- --exclude-dir='*.git' home temp
        find home temp -name '*.git' -prune | while read -r git; do
            git --git-dir="$git" log --all --reflog --format= -p -m
            git --git-dir="$git" diff --cached
        done
    } 2>/dev/null | grep -av '^-' | grep -aoE 'WORK-[a-z]+' | sort -u || true
"#;

fn shell(home: &Home, script: &str) -> String {
    let scratch = home.path.parent().unwrap();
    Run::of(home.command("bash").args(["-c", script]).current_dir(scratch), b"").stdout
}

fn play(scene: &str, wrong: &mut Vec<String>) {
    let lines = || scene.lines().filter_map(|line| line.split_once(' ')).filter(|(kind, _)| *kind != "#");
    let home = Home::new().with_origin();
    let temp = home.path.with_file_name("temp");
    let home = home.with("TMPDIR", temp.to_str().unwrap());
    let given: Vec<_> = lines().filter(|(kind, _)| *kind == "given").map(|(_, line)| line).collect();
    // A deleted branch would otherwise live on in the reflog of `HEAD`, until that expires.
    let given = given.join("\n");
    home.sh(&format!(
        "{PRELUDE}git config core.logAllRefUpdates false; rm -r .git/logs\n{given}\ncd ~/project"
    ));
    home.sh(&format!("git config core.logAllRefUpdates true; {SAVE}"));
    let work = shell(&home, FIND_WORK);
    for (label, command) in lines().filter(|(kind, _)| *kind != "given") {
        let said = home.check("data-guard", bash(command)).block();
        let left = shell(
            &home,
            &format!(
                "(cd ~/project || exit\ngit update-index --refresh\n{command}\n) >/dev/null 2>&1\n{FIND_WORK}{RESTORE}"
            ),
        );
        let loses = work.lines().any(|word| !left.lines().any(|it| it == word));
        if loses != (label == "loses") {
            wrong.push(format!("mislabelled: {command}"));
        } else if loses != said.is_some() || said.as_ref().is_some_and(|it| it.contains("cannot tell")) {
            wrong.push(format!("{label} work: {command}: {said:?}"));
        }
    }
}

fn play_all(scenes: &str) {
    let mut wrong = Vec::new();
    scenes.split("\n\n").for_each(|scene| play(scene, &mut wrong));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn uncommitted_changes() {
    play_all(include_str!("data_loss/changes.txt"));
}

#[test]
fn untracked_and_ignored_files() {
    play_all(include_str!("data_loss/untracked.txt"));
}

#[test]
fn branches_stashes_and_worktrees() {
    play_all(include_str!("data_loss/history.txt"));
}

#[test]
fn removals() {
    play_all(include_str!("data_loss/removals.txt"));
}

#[test]
fn overwrites() {
    play_all(include_str!("data_loss/overwrites.txt"));
}
