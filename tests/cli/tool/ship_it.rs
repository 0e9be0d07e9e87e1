use super::Said::{Advice, Block, Nothing};
use super::{Said, attended, expect_commands, expect_each, with, write};
use crate::home::Home;

#[track_caller]
fn expect(home: &Home, expected: Said, paths: &str) {
    expect_each(home, "ship-it-guard", expected, write, paths);
}

#[test]
fn risky_code_needs_a_plan_that_the_main_thread_may_write() {
    let home = attended();
    let risky =
        "db/migrations/4.sql\n.github/workflows/ci.yml\nsrc/Auth/a.rs\nsrc/userSession.ts\napi_tokens.py";
    expect(&home, Nothing, risky);
    home.set("guards.shipitGate", "on");
    expect(&home, Block, risky);
    expect(
        &home,
        Nothing,
        "src/author.rs\nsrc/tokenizer.rs\nauth/README.md\ntests/auth/a.py\nauth/login.test.ts",
    );
    expect_commands(&home, "ship-it-guard", Block, "echo x > db/migrations/5.sql");

    // Asking for a subagent first would only move the block there.
    assert!(home.hook(write("db/migrations/4.sql")).block().unwrap().starts_with("ship-it-guard"));
    assert!(home.hook(write("PLAN.md")).is_silent());
    home.write("PLAN.md", "# Plan\n");
    expect(&home, Nothing, risky);
}

#[test]
fn only_the_path_inside_the_project_is_judged() {
    let home = Home::bare().with("ANTIHALL_SHIPIT_GATE", "on");
    home.sh("git init -q --template= security/tests/app");
    let root = home.project.join("security/tests/app");
    let inside = |path: &str| with(write(path), "cwd", root.to_str());
    expect_each(&home, "ship-it-guard", Nothing, inside, "src/main.rs\n../../auth/a.rs");
    expect_each(&home, "ship-it-guard", Block, inside, "auth/a.rs");
}

#[test]
fn code_that_no_phase_lists_is_noted_once() {
    let home = Home::new().with("ANTIHALL_SHIPIT_GATE", "on");
    let plan = "\u{feff}# Plan\n\n## Phases\n\n### One\n- files: `src/a.rs`, lib/b.rs (new) and web/.\n- verify: src/v.rs\n\n\
                ### Two\n- **Files:**\n  - ./auth/c.rs\n  - gen/*.rs\n\n## Risks\n- files: src/r.rs\n";
    home.write("PLAN.md", plan.replace('\n', "\r\n"));
    expect(
        &home,
        Nothing,
        "src/a.rs\ncrates/lib/b.rs\nweb/d.ts\nauth/c.rs\ngen/e.rs\nCargo.toml\ntests/x.rs",
    );
    expect(&home, Advice, "src/x.rs\nmylib/b.rs\nsrc/v.rs\nsrc/r.rs\nauth/other.rs");
    expect(&home, Nothing, "src/x.rs");
}
