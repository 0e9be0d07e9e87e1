use serde_json::json;

use super::{assert_blocks, assert_passes};
use crate::home::{Home, bash};

const GUARD: &str = "git-guard";
const TRAILER: &str = "Co-Authored-By: Claude <noreply@anthropic.com>";

/// `commands` with each `TRAILER` spelled out.
fn credited(commands: &[&str]) -> Vec<String> {
    commands.iter().map(|command| command.replace("TRAILER", TRAILER)).collect()
}

fn borrowed(commands: &[String]) -> Vec<&str> {
    commands.iter().map(String::as_str).collect()
}

#[test]
fn a_force_push_is_stopped_however_it_is_spelled() {
    let commands = [
        "sudo -u ci git -C api push -uf",
        "git push origin -- +dev",
        "git push '--force'",
        "git push 2>&1 -f",
        "git push --for\\\nce",
        "git push $'\\x2df'",
        "git push --mirr",
        "git push --no-force -f",
        "git push --force-with-lease --force-if-includes",
        "git push origin {main,+dev}",
        "git push origin '+refs/heads/*:refs/heads/*'",
        "git -c remote.origin.push=+main push",
        "git config remote.origin.push +HEAD && git push",
        "args=(origin --force); git push \"${args[@]}\"",
        "git push ${FLAGS:--f}",
        "set -- -f; git push \"$@\"",
        "command env - git push -f",
        "time nohup git push -f &",
        "echo `echo \\`git push -f\\``",
        "cat <<E | bash\ngit push -f\nE",
        "diff <(git push -f) x",
        "case $x in a) git push -f;; esac",
        "[[ -n $(git push -f) ]]",
        "x=${y:-$(git push -f)}",
        "false && git push -f",
        "uv run git push -f",
        "bash +e -c 'git push -f'",
        "hub push origin main${IFS}-f",
        "git bisect run git push -f",
        "mise exec node@22 -- git push -f",
        "cat > ship.sh <<'E'\n#!/bin/bash\ngit push \"$1\"\nE\nchmod +x ship.sh && ./ship.sh -f",
        "git submodule foreach 'git push -f'",
        "git rebase -x 'git push -f' main",
        "parallel git push -f ::: a b",
        "alias g=git\ng push -f",
        "if test -n \"$CI\"; then F=-f; else F=-u; fi; git push $F",
        "echo +main | while read -r ref; do git push origin \"$ref\"; done",
        "\"$(which git)\" push -f",
    ];
    assert_blocks(&Home::new(), GUARD, "the user must confirm this or run it by hand", &commands);
}

#[test]
fn ordinary_pushes_and_mentions_pass() {
    let commands = [
        "git push --force-if-includes",
        "git push -f --no-force",
        "git push -ofoo origin main",
        "git push origin $(git branch --show-current | tr -d '\\n')",
        "git config --get-regexp alias.pf 'push -f'",
        "git push origin $(git branch | grep '^\\*' | cut -c3-)",
        "git push origin $(git symbolic-ref HEAD | sed 's|refs/heads/||')",
        "git push origin :",
        "git push --dry-run --delete origin main",
        "git push origin \"$(git symbolic-ref --short HEAD)\"",
        "git push origin \"v$(cat VERSION)\"",
        "git push origin \"$BRANCH\"",
        "tag=$(cat VERSION); git tag -a \"$tag\" -m Release && git push origin \"$tag\"",
        "name=$(./slug); git switch -c \"$name\" && git push -u origin \"$name\"",
        "git fetch -f && git tag -f v1 && git add -f x && git push",
        "cat > notes.md <<E\ngit push --force\nE",
        "cat > a.py <<E\n#!/usr/bin/env python3\ngit push -f\nE\n./a.py",
        "git log --grep 'push --force'",
        "uv run pytest -k git push -f",
        "docker push -f x",
        "git subtree push -P src origin +pages",
        "git remote | xargs -I{} git push {} main",
        "git push origin $(git tag --sort=-v:refname | head -1) \"$(date +%F)-snapshot\"",
        "git for-each-ref --format='%(refname:short)' | while read b; do git push origin $b; done",
    ];
    assert_passes(&Home::new(), GUARD, &commands);
}

#[test]
fn arguments_from_another_program_could_force() {
    let commands = [
        "git push origin $(cat refs)",
        "git tag \"$(cat VERSION)\" && git push origin $(cat refs)",
        "git push origin $(git branch | grep -v '*')",
        "cat refs | xargs git push origin",
        "find . -exec git push origin {} +",
    ];
    assert_blocks(&Home::new(), GUARD, "cannot be known", &commands);
}

#[test]
fn only_a_merged_branch_may_be_deleted_from_the_remote() {
    let home = Home::new().with_origin();
    home.sh(
        "git push -q origin main:merged && git switch -qc topic && echo a >> README.md && git commit -qam A",
    );
    home.sh("git push -q origin topic:squashed && echo b >> README.md && git commit -qam B && git push -q origin topic:open");
    home.sh("git switch -q main && git merge --squash topic~ && git commit -qm Squash && git push -q");
    assert_passes(&home, GUARD, &["git push origin --delete squashed"]);
    assert_passes(&home, GUARD, &["git push origin --delete merged", "git push origin :refs/heads/merged"]);
    let commands = [
        "git push origin -d open",
        "git push origin --del merged open",
        "git push origin :main",
        "git push origin :unknown",
        "git push --prune origin",
    ];
    assert_blocks(&home, GUARD, "would delete", &commands);
    assert_blocks(&home, GUARD, "would delete", &["git push && git push origin -d open"]);
    assert_passes(&home, GUARD, &["git merge topic && git push && git push origin -d open"]);
}

#[test]
fn a_remotes_settings_can_force() {
    let home = Home::new().with_origin();
    home.sh("git config remote.origin.push '+refs/heads/wip/*:refs/heads/wip/*'");
    home.sh("git remote add --mirror=push backup ../backup.git; git remote add fork ../fork.git");
    assert_blocks(&home, GUARD, "setting", &["git push", "git push origin wip/a", "git push backup"]);
    assert_passes(
        &home,
        GUARD,
        &["git push origin main", "git push origin wip/a:b", "git push fork", "git push -n"],
    );
}

#[test]
fn a_message_is_read_as_earlier_steps_leave_it() {
    let home = Home::new();
    home.write("message", format!("Fix\n\n{TRAILER}\n"));
    let commands = credited(&[
        "cp message copy && git commit -F copy",
        "printf -v text 'Fix\\n\\nTRAILER'; git commit -m \"$text\"",
        "echo '  TRAILER' | sed 's/^ *//' | git commit -F -",
        "git commit -m \"$(sed s/Fix/Mend/ message | tail -n 3)\"",
        "sed -i -e s/Fix/Mend/ message && git commit -F message",
        "echo Fix > m; sed -i '$a TRAILER' m; git commit -F m",
        "grep -v '^#' message | gh pr create -F -",
        "git config user.email noreply@anthropic.com && git commit -m Fix",
    ]);
    assert_blocks(&home, GUARD, "an AI", &borrowed(&commands));
    let harmless = [
        "sed -i '/Co-Authored-By/d' message && git commit -F message",
        "head -1 message > new && mv new message && git commit -F message",
        "git commit --dry-run -F message",
        "grep -v Co-Authored message > body && gh pr create -F body",
        "gh release create v1 -n \"$(awk '/Fix/' message)\"",
    ];
    assert_passes(&home, GUARD, &harmless);
    assert_eq!(home.read("message"), format!("Fix\n\n{TRAILER}\n"));
}

#[test]
fn aliases_are_followed() {
    let home = Home::new();
    home.sh("git config alias.up 'push --mirror'; git config alias.a b; git config alias.b '!f() { git push \"$@\"; }; f'");
    home.sh("git config alias.status 'push -f'; git config alias.loop loop; git init -q ../other");
    let commands = [
        "git up",
        "git a origin +main",
        "cd ../other && git -C ../project up",
        "git -c alias.x='push -f' x",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.x GIT_CONFIG_VALUE_0='push -f' git x",
        "git config --global alias.pf 'push --force'",
        "git config alias.pf '!git push -f'",
        "git config alias.p push && git p -f",
    ];
    assert_blocks(&home, GUARD, "overwrite history", &commands);
    let harmless =
        ["git a origin main", "git status", "git loop", "git -C ../other up", "git config alias.p push"];
    assert_passes(&home, GUARD, &harmless);
}

#[test]
fn credit_is_found_wherever_a_message_comes_from() {
    let home = Home::new();
    home.write("message", format!("\u{feff}Fix\r\n\r\n{TRAILER}\r\n"));
    home.sh("git commit -q --allow-empty -F message");
    let commands = credited(&[
        "git commit -m 'Fix\\n\\nTRAILER'",
        "git commit --mess='TRAILER'",
        "git commit -aF message",
        "git commit -F - < message",
        "git commit -m \"$(<message)\"",
        "git commit -F <(echo 'TRAILER')",
        "git commit --file=<(echo 'TRAILER')",
        "echo Fix > m; echo 'TRAILER' >> m; git commit -F m",
        "git commit -t message",
        "git -c commit.template=message commit",
        "git commit --amend --no-edit",
        "git commit -C HEAD",
        "gh pr create -b \"$(git log -1 --format=%b)\"",
        "jq -n --arg b 'TRAILER' '{body: $b}' | gh api repos/a/b/issues --input -",
        "git -c trailer.ai.key=Co-authored-by commit -m x --trailer 'ai: Claude Code'",
        "git commit -m x -m 'Claude-Session: 01'",
        "git commit -m x -m 'Co-authored-by: aider <noreply@aider.chat>'",
        "git merge -m 'TRAILER' x",
        "git tag -a v1 -F message",
        "git commit-tree HEAD^{tree} < message",
        "git log -1 --format=%B | git interpret-trailers --trailer 'TRAILER' | git commit --amend -F -",
        "git commit -m \"$(git log -1 --format=%B)\n\nTRAILER\"",
        "gh pr create -t x -F message",
        "gh pr edit 1 -b 'See https://claude.com/claude-code'",
        "gh pr review 1 -c -b 'TRAILER'",
        "gh issue comment 1 --body-file - <<< 'TRAILER'",
        "gh release create v1 -n '✨ **Generated with ChatGPT**'",
        "gh api repos/a/b/issues -F body=@message",
        "gh api repos/a/b/pulls/1/reviews -f 'comments[][body]=TRAILER'",
    ]);
    assert_blocks(&home, GUARD, "remove that line", &borrowed(&commands));
    let authors = ["git commit --author 'Copilot <x@y.z>' -m x", "GIT_AUTHOR_NAME=ChatGPT git commit -m x"];
    assert_blocks(&home, GUARD, "as the author", &authors);
    assert_passes(&home.with("ANTIHALL_GIT_GUARD", "off"), GUARD, &borrowed(&commands[..1]));
}

#[test]
fn people_and_mentions_are_no_credit() {
    let commands = credited(&[
        "git commit -m x -m 'Co-authored-by: Claude Petit <cp@example.fr>'",
        "git commit -m 'Drop the TRAILER line'",
        "git commit -m 'Link to claude.com/claude-code'",
        "git log --grep 'TRAILER'",
        "git commit --amend --no-edit",
        "gh pr create -t \"$(git log -1 --format=%s)\" -b \"Built on $(date)\"",
        "gh pr create --fill",
        "gh pr create -t \"$TITLE\" -b \"Tests: $(pytest -q | tail -1)\n$(git diff --stat | head)\"",
        "gh pr comment 1 -b \"$(./lint | grep -c error)\"",
        "gh pr edit 1 -b \"$(gh pr view 1 --json body -q .body | sed '/Generated with/d')\"",
        "GIT_AUTHOR_NAME=Claude GIT_AUTHOR_EMAIL=c.roux@example.fr git commit -m x",
        "gh pr merge 1 -s -d",
        "gh pr comment 1 -b \"$(printf 'Results:\\n```\\n%s\\n```' \"$(pytest -q)\")\"",
    ]);
    assert_passes(&Home::new(), GUARD, &borrowed(&commands));
}

#[test]
fn github_text_must_be_known() {
    let commands = [
        "gh pr create -b \"$(./notes)\"",
        "./notes | head | gh pr create -F -",
        "./notes > b; gh pr create -F b",
    ];
    assert_blocks(&Home::new(), GUARD, "save the text to a file first", &commands);
}

#[test]
fn credit_can_be_allowed_while_pushes_stay_guarded() {
    let home = Home::new();
    home.set("guards.selfCredit", "false");
    assert_passes(&home, GUARD, &[&format!("git commit -m '{TRAILER}'")]);
    home.run(&["skip", "all"]).ok();
    assert_blocks(&home, GUARD, "anti-hall skip git-guard", &["git push -f"]);
}

#[test]
fn a_commit_that_gained_credit_unseen_is_reported_once() {
    let home = Home::new();
    let mut event = bash("git commit -m Fix");
    event["hook_event_name"] = "PostToolUse".into();
    event["tool_response"] = json!({"stdout": ""});
    assert!(home.check(GUARD, event.clone()).is_silent());
    home.sh(&format!("git commit -q --allow-empty -m Fix -m '{TRAILER}'"));
    assert!(home.check(GUARD, event.clone()).advice().unwrap().contains("reword"));
    assert!(home.check(GUARD, event).is_silent());
}

#[test]
fn handovers_stay_out_of_commits() {
    let home = Home::new();
    for file in ["HANDOVER.md", "docs/HANDOVER.md", "api/.anti-hall/handovers/a.md"] {
        home.write(file, "notes");
    }
    let commands = [
        "git add . && git commit -m x",
        "git add api && git commit -m x",
        "git add '*.md'; git commit -m x HANDOVER.md",
        "echo x > CONTINUE-HERE.md && git add CONTINUE-HERE.md && git commit -m x",
    ];
    assert_blocks(&home, GUARD, "git restore --staged", &commands);
    let harmless = [
        "git add docs && git commit -m x",
        "git commit -am x",
        "git add . && git commit -m x src",
        "git add . && git reset HANDOVER.md api && git commit -m x",
    ];
    assert_passes(&home, GUARD, &harmless);

    home.sh("git add . && git commit -qm Notes && echo more >> HANDOVER.md");
    assert_blocks(&home, GUARD, "git rm --cached", &["git commit -am x"]);
    assert_passes(&home, GUARD, &["git commit -m x", "git rm --cached HANDOVER.md && git commit -am x"]);
    home.sh("git add . && git rev-parse HEAD > .git/MERGE_HEAD");
    assert_passes(&home, GUARD, &["git commit -m x"]);
    home.sh("rm .git/MERGE_HEAD");
    assert_passes(&home.with("ANTIHALL_HANDOVER_COMMIT_GUARD", "off"), GUARD, &["git commit -m x"]);
}

#[test]
fn huge_and_broken_commands_are_still_judged() {
    let home = Home::new();
    let padding = format!("cat > notes <<'E'\n{}E\n", "git push -f is only text here\n".repeat(20_000));
    assert_passes(&home, GUARD, &[&padding, "echo 'unclosed"]);
    assert_blocks(&home, GUARD, "overwrite history", &[&format!("{padding}git push -f")]);
    assert_blocks(&home, GUARD, "split it", &["echo {a; git push -f", &padding.repeat(2), &"( ".repeat(500)]);
}
