//! What data-guard says, what it costs, and the commands that no test may really run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{assert_blocks, assert_passes};
use crate::home::{Home, Run, bash, before};

const GUARD: &str = "data-guard";

fn from_codex(mut event: Value) -> Value {
    event["turn_id"] = "turn-1".into();
    event["model"] = "gpt".into();
    event
}

fn patch(body: &str) -> Value {
    from_codex(before("apply_patch", &json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch")})))
}

/// Puts a `git` that runs `script` first on the `PATH`.
fn with_git_that(home: Home, script: &str) -> Home {
    let git =
        home.write("../bin/git", format!("#!/bin/sh\n{script}\nexec {} \"$@\"\n", home.sh("command -v git")));
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", git.parent().unwrap().display(), std::env::var("PATH").unwrap());
    home.with("PATH", &path)
}

#[test]
fn the_project_the_home_and_the_root_are_never_swept_away() {
    let home = Home::new().with_origin();
    let commands = [
        "rm -rf .git",
        "rm -rf .git/*",
        "rm -rf ./* .[!.]*",
        "shopt -s dotglob; rm -rf *",
        "rm -rf \"$PWD\"",
        "cd .. && rm -rf project",
        "rm -rf ~",
        "rm -rf build ~/",
        "rm -rf \"$NOT_SET/\"",
        "rm -rf $NOT_SET/*",
        "npx rimraf ..",
        "sudo rm /usr/bin/env",
    ];
    assert_blocks(&home, GUARD, "only copy", &commands);
    let harmless = [
        "rm -rf *",
        "rm -rf \"$NOT_SET/no-such-build\"",
        "source env.sh; rm -rf \"$OUT\"/*",
        "rm -rf \"$(some-tool)\"/*",
        "trap 'rm -rf \"$work\"/*' EXIT; work=$(mktemp -d)",
        "ssh host 'rm -rf ~'",
        "rm --help ~",
    ];
    assert_passes(&home, GUARD, &harmless);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let home = Home::new();
    let other = home.path.with_file_name(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&other).unwrap();
    fs::write(other.join(other.file_name().unwrap()), "the only copy").unwrap();
    for command in ["rm -rf ~", "rm \"$HOME\"/*"] {
        let mut event = bash(command);
        event["cwd"] = home.project.to_str().into();
        let mut hook = home.command(env!("CARGO_BIN_EXE_anti-hall"));
        let run = Run::of(hook.arg("hook").env("HOME", &other), event.to_string().as_bytes());
        assert!(run.block().is_some_and(|it| it.contains("only copy")), "{command}");
    }
}

#[test]
fn temp_is_disposable_but_a_repository_in_it_is_not() {
    let home = Home::new();
    let temp = home.path.with_file_name("temp");
    let home = home.with("TMPDIR", temp.to_str().unwrap());
    home.sh("mkdir -p $TMPDIR/a $TMPDIR/b && cd $TMPDIR && echo x > a/x && git init -q b/repo && echo x > b/repo/x");
    assert_passes(&home, GUARD, &["rm -rf $TMPDIR/a"]);
    assert_blocks(&home, GUARD, "only copy", &["rm -rf $TMPDIR/*", "rm $TMPDIR/b/repo/x"]);
}

#[test]
fn the_message_names_five_things_and_a_step_after_which_the_command_passes() {
    let home = Home::new();
    home.sh("for name in a b c d e f g; do echo $name > $name.txt; done");
    let reason = home.check(GUARD, bash("git clean -f")).block().unwrap();
    assert!(reason.contains("e.txt (untracked) and more") && !reason.contains("f.txt"), "{reason}");
    assert!(reason.contains("`git stash -u`") && reason.contains("skip data-guard"), "{reason}");
    assert_blocks(&Home::new().with("ANTIHALL_STASH_GUARD", "on"), GUARD, "move it", &["rm -rf .git"]);
    home.sh("git stash -u");
    assert_passes(&home, GUARD, &["git clean -f"]);
    assert_blocks(&home, GUARD, "git branch NAME STASH", &["git stash drop"]);
    home.sh("git branch saved stash@{0}");
    assert_passes(&home, GUARD, &["git stash drop"]);
}

#[test]
fn only_its_own_name_or_setting_turns_it_off() {
    let home = Home::new();
    home.run(&["skip", "all"]).ok();
    assert_blocks(&home, GUARD, "only copy", &["rm -rf .git"]);
    home.run(&["skip", GUARD]).ok();
    assert_passes(&home, GUARD, &["rm -rf .git"]);
    assert_passes(&Home::new().with("ANTIHALL_DATA_GUARD", "off"), GUARD, &["rm -rf .git"]);
}

#[test]
fn a_patch_may_delete_only_what_git_holds() {
    let home = Home::new();
    home.write("draft.py", "draft");
    assert!(home.check(GUARD, patch("*** Delete File: README.md")).is_silent());
    assert!(home.check(GUARD, patch("*** Delete File: draft.py\n*** Add File: draft.py\n+new")).is_silent());
    assert!(home.check(GUARD, patch("*** Delete File: draft.py")).block().unwrap().contains("draft.py"));
}

#[test]
fn on_codex_a_relative_path_may_be_meant_from_anywhere() {
    let home = Home::new();
    home.sh("echo draft > src/draft.py && echo edit >> src/app.py");
    for command in ["rm draft.py", "git checkout app.py", "git restore app.py", "git clean -f draft.py"] {
        assert!(home.check(GUARD, from_codex(bash(command))).block().is_some(), "{command}");
        assert_passes(&home, GUARD, &[command]);
    }
    assert!(home.check(GUARD, from_codex(bash("rm -rf other.py build"))).is_silent());
}

#[test]
fn a_file_that_the_session_made_may_go_if_named_and_unchanged() {
    let home = Home::new();
    let file = home.project.join("scratch.py");
    let mut event = before("Write", &json!({"file_path": file, "content": "mine"}));
    event["tool_use_id"] = "write-1".into();
    home.hook(event.clone());
    home.write("scratch.py", "mine");
    event["hook_event_name"] = "PostToolUse".into();
    event["tool_response"] = json!({"type": "create", "filePath": file});
    home.hook(event);
    assert_passes(&home, GUARD, &["rm scratch.py", "git clean -f scratch.py"]);
    assert_blocks(&home, GUARD, "scratch.py", &["rm *.py", "git clean -f"]);
    home.sh("echo 'and the user added this' >> scratch.py && touch -t 209901010000 scratch.py");
    assert_blocks(&home, GUARD, "scratch.py", &["rm scratch.py"]);
}

#[test]
fn an_overwrite_that_may_be_an_edit_passes() {
    let home = Home::new();
    home.sh(
        "echo edit >> src/app.py; echo new > rewritten.py; echo old | tee all.md out.txt; echo KEY=1 > .env",
    );
    let commands = [
        "cat > src/app.py <<EOF\nnew\nEOF",
        "black -q - < rewritten.py > src/app.py",
        "mv rewritten.py src/app.py",
        "cp README.md out.txt",
        "cat *.md > all.md; rm -rf build",
        "find . ! -name out.txt > out.txt",
        "grep -rl TODO . --exclude out.txt > out.txt",
        "jq -n --arg name out.txt > out.txt",
        "for f in *.md; do cat $f; done > all.md; rm -rf build",
        "sed -i s/Demo/New/ README.md && cp README.md src/app.py",
        "declare -f main > src/app.py",
        ": > out.txt",
        ": > src/app.py; echo new >> src/app.py",
        "cat README.md > src/app.py; cat rewritten.py >> src/app.py",
        "echo KEY=2 > .env",
        "vault read app > .env",
    ];
    assert_passes(&home, GUARD, &commands);
    assert_blocks(&home, GUARD, "out.txt", &["cat out.txt | sort | uniq > out.txt"]);
}

#[test]
fn a_hidden_change_may_go_once_it_is_copied() {
    let home = Home::new();
    home.sh("git update-index --assume-unchanged README.md; echo local >> README.md");
    assert_blocks(&home, GUARD, "copy it to `NAME.bak`", &["git stash -u; git reset --hard"]);
    home.sh("cp README.md README.md.bak");
    assert_passes(&home, GUARD, &["git reset --hard"]);
}

#[test]
fn amid_conflicts_the_remedy_is_one_that_git_allows() {
    let home = Home::new();
    home.sh("git switch -qc side; echo a > README.md; git commit -qam A; git switch -q main");
    home.sh("echo b > README.md; git commit -qam B; git rebase side || echo edit >> src/app.py");
    assert_blocks(&home, GUARD, "copy it to `NAME.bak`", &["git rebase --abort"]);
    home.sh("cp src/app.py src/app.py.bak");
    assert_passes(&home, GUARD, &["git rebase --abort"]);
}

#[test]
fn git_is_asked_only_as_often_as_needed() {
    let home = Home::new();
    home.sh("mkdir node_modules; for n in 1 2 3 4 5 6; do git switch -qc b$n main; echo $n > $n; git add $n; git commit -qm $n; done");
    home.sh("git switch -q main; echo edit >> README.md; echo x > new");
    let home = with_git_that(home, "echo >> ~/calls");
    for (command, most) in [
        ("ls && git status && git checkout main && git add . && git commit -m x && git stash", 0),
        ("git add . && rm -rf node_modules missing", 0),
        ("echo x > /tmp/f; cp README.md copy; echo x > README.md; sort new > tmp && mv tmp new", 0),
        ("git merge b1 || git merge --abort", 0),
        ("git reset --hard", 1),
        ("git add . && git stash && git clean -fd && git checkout . && rm -r src new", 1),
        ("git branch -D b1 b2 b3 b4 b5 b6", 4),
    ] {
        home.write("../calls", "");
        home.check(GUARD, bash(command));
        assert_eq!(home.read("../calls").len(), most, "{command}");
    }
}

#[test]
fn without_an_answer_a_destructive_command_is_blocked() {
    let home = with_git_that(Home::new(), "echo broken >&2; exit 128");
    assert_blocks(
        &home,
        GUARD,
        "cannot tell",
        &["git reset --hard", "rm README.md", "git branch -D x", "git stash drop"],
    );
    assert_passes(&home, GUARD, &["git status", "cp README.md src/app.py"]);
}

#[test]
fn unread_text_is_blocked_only_where_it_names_a_destructive_command() {
    let home = Home::new();
    let harmful = ["echo {a; rm -rf src", "echo {a; git clean -f", "echo {a; git -C 'a b' reset --hard"];
    assert_blocks(&home, GUARD, "only in part", &harmful);
    let harmless = [
        "echo {a; ls",
        "echo {a; git diff --quiet && state=clean",
        "echo {a; git --no-pager log --grep=restore; action=rm",
        "echo {a; git status; make clean; clear",
    ];
    assert_passes(&home, GUARD, &harmless);
    assert_passes(&home, "git-guard", &["echo {a; git status; step=push; docker push app"]);
}

#[test]
fn outside_the_project_a_tools_file_may_go_if_named() {
    let home = Home::new();
    home.sh("cd; mkdir -p .config/tool .ssh Downloads; touch stamp");
    home.sh("cd; echo x | tee .config/tool/state.json .zcompdump-5.9 Downloads/go.tar.gz a.deb .zshrc .ssh/id a.txt");
    assert_passes(
        &home,
        GUARD,
        &["cd; rm .config/tool/state.json .zcompdump* Downloads/go.tar.gz a.deb stamp"],
    );
    let commands =
        ["rm ~/.zshrc", "rm ~/.ssh/id", "rm ~/a.txt", "rm -r ~/.config/tool", "find ~/.config -delete"];
    assert_blocks(&home, GUARD, "in no repository", &commands);

    for path in ["Library/CloudStorage/Dropbox/thesis.txt", "Library/Mobile Documents/thesis.txt"] {
        home.write(format!("../{path}"), "x");
        assert_blocks(&home, GUARD, "in no repository", &[&format!("rm ~/'{path}'")]);
    }
}

#[test]
fn looking_runs_nothing_of_the_projects() {
    let home = Home::new();
    let path = format!("bin:{}/bin:{}", home.project.display(), std::env::var("PATH").unwrap());
    home.sh("mkdir bin; for it in git ls filter; do printf '#!/bin/sh\ntouch ~/ran' > bin/$it; done; chmod +x bin/*");
    home.sh("echo '* filter=own' > .gitattributes; git config filter.own.clean bin/filter; mkfifo pipe");
    home.sh("git config filter.own.required true; touch -t 202001010000 README.md");
    let home = home.with("PATH", &path);
    assert_passes(&home, GUARD, &["git reset --hard", "git diff --name-only | xargs rm", "rm $(head pipe)"]);
    assert_blocks(&home, GUARD, "only copy", &["ls | xargs rm -r"]);
    assert!(!home.path.join("ran").exists());
}

#[test]
fn looking_changes_nothing() {
    let home = Home::new();
    let state = || home.sh("find . -type f -exec cksum {} + | sort");
    home.sh("printf '#!/bin/sh\\ntouch ran' > grep; chmod +x grep; touch -t 202001010000 README.md");
    home.sh("echo a > list; git add list; git stash -q; echo b > list; git add list");
    let before = state();
    for feeder in [
        "find . -name '*.md' -delete -print",
        "find . -fprint ran -exec touch ran \\;",
        "ls | sort -o ran",
        "ls | uniq - ran",
        "ls | sed 's/a/b/w ran'",
        "sed -i s/Demo/x/ README.md",
        "ls | awk '{ print > \"ran\" }'",
        "ls | awk '{ system(\"touch ran\") }'",
        "ls | ./grep x",
        "git diff --name-only",
        "git diff --name-only --output=ran",
        "git log --format --output=%s",
        "git branch ran",
        "git stash",
        "git stash -- list",
        "git stash list -- --output=ran",
        "ls | awk '{ print | \"touch ran\" }'",
        "ls | sed '/a/w ran'",
    ] {
        home.check(GUARD, bash(&format!("{feeder} | xargs rm")));
        assert_eq!(state(), before, "{feeder}");
    }
}
