use std::os::unix::fs::PermissionsExt;

use anti_hall::os::Env;
use serde_json::{Value, json};

use super::{Said, attended, expect_commands, expect_each, write};
use crate::home::{Home, bash};

const COMMANDS: &str = ".anti-hall/command-allow.json";
const EDITS: &str = ".anti-hall/edit-allow.json";

fn allowing(patterns: &[&str]) -> Home {
    let home = attended();
    home.write(COMMANDS, json!({"patterns": patterns}).to_string());
    home
}

#[test]
fn a_file_counts_only_as_it_was_when_the_user_trusted_it() {
    let home = allowing(&["^make release$"]);
    let expect = |said| expect_commands(&home, "command-guard", said, "make release");
    expect(Said::Block);

    let review = home.run(&["trust-command-allow"]);
    assert_eq!(review.code, 1);
    assert!(review.stdout.contains("^make release$") && review.stdout.contains("--confirmed"), "{review:?}");
    assert_eq!(home.run(&["trust-command-allow", "--json"]).json()["needsConfirmation"], true);
    expect(Said::Block);

    let trusted = home.run(&["settings", "trust-command-allow", "src", "--confirmed", "--json"]).ok().json();
    let hash = home.sh(&format!(
        "python3 -c \"import hashlib; print(hashlib.sha256(open('{COMMANDS}','rb').read()).hexdigest())\""
    ));
    let pattern = json!({"pattern": "^make release$", "valid": true, "reason": null});
    assert_eq!(trusted, json!({"ok": true, "repo": home.project, "sha256": hash, "patterns": [pattern]}));
    let store = home.path.join(".anti-hall/trusted-command-allow.json");
    assert_eq!(
        serde_json::from_str::<Value>(&home.read(&store)).unwrap(),
        json!({home.project.to_str().unwrap(): hash})
    );
    assert_eq!(store.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    expect(Said::Nothing);

    home.set("guards.projectCommandAllow", "off");
    expect(Said::Block);
    home.set("guards.projectCommandAllow", "on");
    home.sh(&format!("echo >> {COMMANDS}"));
    expect(Said::Block);
    home.run(&["settings", "--confirmed", "trust-command-allow"]).ok();
    expect(Said::Nothing);
}

#[test]
fn a_pattern_takes_one_whole_command_and_each_use_is_logged() {
    let home = allowing(&[r"^make deploy \S+$", "^cp a src/b$"]);
    home.run(&["trust-command-allow", "--confirmed"]).ok();
    expect_commands(
        &home,
        "command-guard",
        Said::Block,
        r"make deploy a b
        make deploy a;make
        make deploy a|cat
        make deploy a>b
        make deploy $A
        make deploy `a`
        make deploy a\b",
    );
    assert!(home.hook(bash("cp a src/b")).is_silent());
    assert!(home.hook(bash("make deploy API_TOKEN=hunter2hunter2")).is_silent());
    let log: Value = serde_json::from_str(&home.read("../.anti-hall/logs/command-allow.ndjson")).unwrap();
    assert_eq!((&log["pattern"], &log["repo"]), (&json!(r"^make deploy \S+$"), &json!(home.project)));
    assert!(
        log["command"].as_str().is_some_and(|it| it.starts_with("make deploy") && !it.contains("hunter2"))
    );
}

#[test]
fn a_pattern_that_could_match_too_much_is_ignored_with_its_reason() {
    let cases = [
        ("make all", "start with `^`"),
        (r"^make all\$", "end with `$`"),
        ("^make a$|^make all$", "outside parentheses"),
        ("^(make|npm) all$", "literal command word"),
        (r"^m\w+ all$", "literal command word"),
        ("^make .*$", "span words"),
        (r"^make( \S+)+$", "span words"),
        ("^make [^;]{2,}$", "span words"),
        ("^make (all$", "not a valid regular expression"),
        (r"^make\s+(docs|lint)( -j\d+)?$", ""),
    ];
    let home = allowing(&cases.map(|(pattern, _)| pattern));
    let report = home.run(&["trust-command-allow", "--confirmed", "--json"]).ok().json();
    for ((pattern, reason), row) in cases.iter().zip(report["patterns"].as_array().unwrap()) {
        assert_eq!(row["valid"], reason.is_empty(), "{row}");
        assert!(row["reason"].as_str().unwrap_or_default().contains(reason), "{pattern}: {row}");
    }
    expect_commands(&home, "command-guard", Said::Block, "make all");
    expect_commands(&home, "command-guard", Said::Nothing, "make lint -j4");
    let problems = anti_hall::allow::problems(&Env::bare(&home.path, 0), &home.project);
    assert_eq!(problems.len(), cases.len() - 1, "{problems:?}");
}

#[test]
fn a_symlinked_file_or_folder_is_never_trusted() {
    for link in [
        "mv .anti-hall kept; ln -s kept .anti-hall",
        "cd .anti-hall; mv *.json a; ln -s a command-allow.json",
    ] {
        let home = allowing(&["^make$"]);
        home.run(&["trust-command-allow", "--confirmed"]).ok();
        home.sh(link);
        expect_commands(&home, "command-guard", Said::Block, "make");
        assert!(home.run(&["trust-command-allow", "--confirmed"]).stderr.contains("symlink"));
    }
}

#[test]
fn a_bad_file_is_named_and_nothing_is_lost() {
    let home = attended();
    let error = || home.run(&["trust-command-allow", "--confirmed"]).stderr;
    assert!(error().contains("there is no") && error().contains("patterns"));
    for (content, cause) in [
        ("{\"patterns\":[", "line 1"),
        ("{\"paths\":[]}", "should look like"),
        (&" ".repeat(70_000), "64 KB"),
    ] {
        home.write(COMMANDS, content);
        assert!(error().contains(cause), "{}", error());
        expect_commands(&home, "command-guard", Said::Block, "make");
    }
    home.write(COMMANDS, "\u{feff}{\r\n\"patterns\": [\"^make$\", \"^make \\u001b[2J$\"]\r\n}\r\n");
    home.write("../.anti-hall/trusted-command-allow.json", "{broken");
    assert!(error().contains("trusted-command-allow.json"));
    assert_eq!(home.read("../.anti-hall/trusted-command-allow.json"), "{broken");

    home.write("../.anti-hall/trusted-command-allow.json", r#"{"/other":"abc"}"#);
    assert!(home.run(&["trust-command-allow", "--confirmed"]).ok().stdout.contains(r"\u{1b}[2J"));
    assert!(home.read("../.anti-hall/trusted-command-allow.json").contains("/other"));
    expect_commands(&home, "command-guard", Said::Nothing, "make");
}

#[test]
fn trusted_globs_stay_inside_the_project_and_away_from_hooks() {
    let home = attended();
    let ignored = ["**", "**/*.*", "/etc/*", "../*", "docs/../src/*", ".husky/*"];
    let globs = [&["docs/**", "**/*.json", "site/**.md"][..], &ignored].concat();
    home.write(EDITS, json!({"paths": globs}).to_string());
    let expect = |said, paths| expect_each(&home, "edit-guard", said, write, paths);
    expect(Said::Block, "docs/a.md");

    let report = home.run(&["trust-edit-allow", "--confirmed", "--json"]).ok().json();
    let valid = report["patterns"].as_array().unwrap().iter().filter(|row| row["valid"] == true);
    assert_eq!(valid.count(), 3);
    home.sh("mkdir docs; ln -s ../src docs/code");
    expect(Said::Nothing, "docs/a/b.md\npackage.json\nsite/a/b.md");
    expect(
        Said::Block,
        "src/app.py
        src/docs/a.md
        ../a.json
        docs/code/app.py
        plugin/Hooks.json
        docs/.GIT/config
        .codex/a.json
        docs/.githooks/pre-commit
        .anti-hall/edit-allow.json
        .anti-hall/Edit-Allow.json",
    );
    expect_commands(&home, "edit-guard", Said::Block, "echo {} > .anti-hall/edit-allow.json");

    home.set("guards.projectEditAllow", "off");
    expect(Said::Block, "docs/a.md");
    expect(Said::Nothing, EDITS);
}
