use serde_json::{Value, json};

use super::{Said, attended, expect_commands, expect_each, on_codex, said, with, write};
use crate::home::{Home, SESSION, bash, before};

#[track_caller]
fn expect(home: &Home, expected: Said, paths: &str) {
    expect_each(home, "edit-guard", expected, write, paths);
}

#[test]
fn the_main_thread_keeps_its_own_files() {
    let home = attended();
    expect(
        &home,
        Said::Nothing,
        "PLAN.md
        CLAUDE.md
        STATE.json
        .claude/agents/a.md
        .anti-hall/handovers/day/one/HANDOVER.md
        ../.claude/projects/demo/memory/notes.md
        ../.claude/plans/a.md",
    );
    expect(
        &home,
        Said::Block,
        "src/app.py
        README.md
        lib/CLAUDE.md
        lib/.claude/a.md
        .claude-x/a.md
        .claude/../src/app.py
        ../.claude/plans/a.sh
        ../.claude/projects/demo/a.jsonl
        ../.anti-hall/settings.json
        ../../temp/a",
    );
    assert!(home.hook(with(write("src/app.py"), "agent_id", "a1")).is_silent());
}

#[test]
fn every_edit_tool_is_judged_on_both_clients() {
    let home = attended();
    let notebook = before("NotebookEdit", &json!({"notebook_path": "a.ipynb", "new_source": "x"}));
    assert!(home.hook(notebook).block().unwrap().contains("`a.ipynb`"));
    let patch =
        |source, body: &str| {
            let patch = format!("*** Begin Patch\n{body}\n*** End Patch");
            said(&home.check(
                "edit-guard",
                on_codex(&home, source, before("apply_patch", &json!({"command": patch}))),
            ))
        };
    assert_eq!(patch("cli", "*** Add File: PLAN.md\n+x"), Said::Nothing);
    assert_eq!(patch("cli", "*** Add File: PLAN.md\n+x\n*** Delete File: src/app.py"), Said::Block);
    assert_eq!(patch("cli", "*** Update File: PLAN.md\n*** Move to: src/b.py\n@@\n-x\n+y"), Said::Block);
    assert_eq!(patch("exec", "*** Add File: src/b.py\n+x"), Said::Nothing);
}

#[test]
fn no_allowance_holds_for_a_link() {
    let home = attended();
    home.set("guards.editGuardAllow", "*.txt");
    home.sh("ln -s src/app.py PLAN.md; ln README.md AGENTS.md; ln -s src .claude; ln -s gone notes.txt");
    expect(&home, Said::Block, "PLAN.md\nAGENTS.md\n.claude/app.py\n.claude/a.txt\nnotes.txt");
}

#[test]
fn a_project_beneath_a_symlink_is_normal() {
    let home = attended();
    home.sh("ln -s home ~/../link");
    let linked = home.path.with_file_name("link").join("project");
    for (cwd, root) in [(&linked, &linked), (&linked, &home.project), (&home.project, &linked)] {
        let event = |name: &str| with(write(root.join(name).to_str().unwrap()), "cwd", cwd.to_str());
        expect_each(&home, "edit-guard", Said::Nothing, event, "PLAN.md\n.claude/a.md");
        expect_each(&home, "edit-guard", Said::Block, event, "src/app.py");
    }
}

#[test]
fn cd_costs_neither_the_plan_nor_the_scratchpad() {
    let home = attended();
    let project = home.project.to_str().unwrap().to_owned();
    let home = home.with("CLAUDE_PROJECT_DIR", &project);
    let temp = home.path.with_file_name("temp");
    let pads = format!("{}/claude-{}/-demo", temp.display(), home.sh("id -u"));
    for cwd in [home.project.join("src"), temp] {
        let event = |path: &str| -> Value {
            with(with(write(path), "cwd", cwd.to_str()), "transcript_path", "/any/-demo/one.jsonl")
        };
        let own = format!("{project}/PLAN.md\n{pads}/{SESSION}/scratchpad/a.py");
        expect_each(&home, "edit-guard", Said::Nothing, event, &own);
        let others = format!("{pads}/other/scratchpad/a.py\n{project}/scratchpad/a.py");
        expect_each(&home, "edit-guard", Said::Block, event, &others);
    }
}

#[test]
fn the_users_globs_match_a_path_or_a_name() {
    let home = attended();
    home.set("guards.editGuardAllow", "*.txt:docs/*.md, site/**");
    expect(&home, Said::Nothing, "a/b/notes.txt\ndocs/a.md\nsite/a/b.html");
    expect(&home, Said::Block, "docs/deep/a.md\nsrc/site/a.html");
}

#[test]
fn a_new_handover_is_pointed_to_a_place_that_is_allowed() {
    let home = attended();
    home.write("docs/Team-Handoff.md", "");
    expect(&home, Said::Nothing, "docs/Team-Handoff.md");
    for path in ["HANDOVER.md", "docs/compact-prep-2.md", "CONTINUE-HERE.md"] {
        let message = home.hook(write(path)).block().unwrap();
        let place = message.split_once("write it in `").unwrap().1.split_once('`').unwrap().0;
        assert!(place.starts_with(".anti-hall/handovers/20") && place.ends_with("/session-1/"), "{place}");
        expect(&home, Said::Nothing, &format!("{place}HANDOVER.md"));
    }
    assert!(home.hook(write("src/handover.py")).block().unwrap().contains("subagent"));
}

#[test]
fn plan_mode_allows_documents_only() {
    let home = attended();
    let planning = |path: &str| with(write(path), "permission_mode", "plan");
    expect_each(&home, "edit-guard", Said::Nothing, planning, "docs/design.md\nnotes.TXT");
    expect_each(&home, "edit-guard", Said::Block, planning, "app.py");
}

#[test]
fn shell_writes_into_the_project_are_edits() {
    let home = attended();
    expect_commands(
        &home,
        "edit-guard",
        Said::Block,
        "echo x > src/a.rs
        cd src && printf x >> app.py
        ls | tee -a README.md
        sed -i s/a/b/ src/*.py
        perl -pi -e s/a/b/ src/app.py
        cp /tmp/a src/
        mv src/app.py /tmp/
        dd if=/tmp/a of=src/a
        install -m 644 /tmp/a src/a
        rsync -a /tmp/a/ src/
        git status; > src/app.py
        ln -s /tmp/a src/a",
    );
    expect_commands(
        &home,
        "edit-guard",
        Said::Nothing,
        "echo x > /tmp/a
        echo x >> PLAN.md 2>/dev/null
        ls 2>&1 3>&-; echo x >&2
        cp src/app.py $TMPDIR/
        echo 'a > src/b'
        sed -n 1p src/app.py
        echo x > $UNKNOWN
        git diff > change.patch
        git mv src/app.py src/b.py
        rm src/app.py; touch src/b.py",
    );
    home.sh("ln -s $PWD/src $TMPDIR/way-in");
    assert_eq!(said(&home.check("edit-guard", bash("echo x > $TMPDIR/way-in/app.py"))), Said::Block);
}
