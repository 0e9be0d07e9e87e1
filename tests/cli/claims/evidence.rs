//! What counts for and against a claim.

use serde_json::json;

use super::{CLAIM, GREEN, RED};
use crate::home::Home;
use crate::transcript::{Transcript, stop};

/// What claim-guard says to the agent, or else to the user, after `history`.
fn verdict(reply: &str, history: impl Fn(&Transcript)) -> String {
    let home = Home::new();
    let session = Transcript::new(&home);
    history(&session);
    let run = session.send("claim-guard", stop(reply));
    run.block().map(|reason| format!("block: {reason}")).or(run.notice()).unwrap_or_else(|| "silent".into())
}

macro_rules! cases {
    ($($name:ident: $reply:expr, $expected:expr, |$session:ident| $history:expr;)*) => {$(
        #[test]
        fn $name() {
            let said = verdict($reply, |$session| { $history; });
            assert!(said.contains($expected), "{said}");
        }
    )*};
}

cases! {
    no_run: CLAIM, "this session has no test run", |it| it.edited("src/app.py");
    a_failure_behind_a_pipe: CLAIM, "failed (1 failed, 40 passed", |it| it.ran("pytest | tail -1", 0, RED);
    a_runner_that_is_missing: CLAIM, "command not found", |it| it.ran("pytest 2>&1 | tail", 0, "bash: pytest: command not found");
    no_tests: CLAIM, "ran no tests", |it| it.ran("pytest", 5, "no tests ran in 0.01s");
    a_receipt: CLAIM, "anti-hall: pytest: 41 passed, after the last edit", |it| it.edited("src/app.py").ran("pytest", 0, GREEN);
    a_pass_after_a_failure: CLAIM, "41 passed", |it| it.ran("pytest", 1, RED).edited("src/app.py").ran("pytest", 0, GREEN);
    a_disclosed_failure: "40 tests pass and 1 still fails.", "silent", |it| it.ran("pytest", 1, RED);

    an_edit_after_the_run: CLAIM, "src/app.py changed after", |it| it.ran("pytest", 0, GREEN).edited("src/app.py");
    a_shell_edit_after_the_run: CLAIM, "src/app.py changed after", |it| it.ran("pytest && sed -i s/a/b/ src/app.py", 0, GREEN);
    a_shell_edit_before_the_run: CLAIM, "41 passed", |it| it.ran("sed -i s/a/b/ src/app.py && pytest", 0, GREEN);
    docs_after_the_run: CLAIM, "41 passed", |it| it.ran("pytest", 0, GREEN).edited("README.md");
    a_comment_after_the_run: CLAIM, "41 passed", |it| it.ran("pytest", 0, GREEN).replaced("src/app.py", "f()", "# Why.\nf()");
    a_formatter_after_the_run: CLAIM, "41 passed", |it| it.ran("pytest", 0, GREEN).ran("ruff format .", 0, "");
    an_edit_outside_the_repository: CLAIM, "41 passed", |it| it.ran("pytest", 0, GREEN).edited("../notes/try.py");
    lint_does_not_go_stale: "Lint is clean.", "ruff check", |it| it.ran("ruff check .", 0, "All checks passed!").edited("src/app.py");

    only_tests_picked_by_name: CLAIM, "picked by name", |it| it.ran("pytest -k tax", 0, GREEN);
    a_whole_run_outlasts_many_picked_ones: CLAIM, "41 passed", |it| (0..9).fold(it.ran("pytest", 0, GREEN), |it, _| it.ran("pytest -k tax", 0, "1 passed in 0.1s"));
    a_suite_needs_its_own_run: "The e2e tests pass.", "no run of the end-to-end tests", |it| it.ran("pytest", 0, GREEN);
    a_wrong_count: "All 57 tests pass.", "no run shows that count", |it| it.ran("pytest", 0, GREEN);
    a_sum_of_runs: "All 50 tests pass.", "anti-hall: pytest", |it| it.ran("pytest a", 0, GREEN).ran("pytest b", 0, "9 passed in 1.0s");

    an_old_log_is_no_run: CLAIM, "no test run", |it| it.ran("cat old.log", 0, GREEN);
    the_log_of_a_run_is: CLAIM, "1 failed", |it| it.ran("pytest > run.log 2>&1; true", 0, "").ran("tail -1 run.log", 0, RED);
    a_log_does_not_refresh_its_run: CLAIM, "changed after", |it| it.ran("pytest > run.log; true", 0, "").edited("src/app.py").ran("cat run.log", 0, GREEN);
    an_unknown_program_leaves_doubt: CLAIM, "silent", |it| it.ran("./scripts/everything.sh", 0, "done");
    an_unknown_program_is_known_by_its_output: CLAIM, "1 failed", |it| it.ran("./scripts/everything.sh", 0, RED);
    a_throwaway_script_is_not_the_tests: CLAIM, "no test run", |it| it.ran("python3 /tmp/try.py", 0, "All tests passed");
    a_declined_call_is_no_run: CLAIM, "no test run", |it| it.call("Bash", &json!({"command": "pytest"}), "The user said no.", &json!("Error"));
    pasted_output_counts: CLAIM, "the user pasted", |it| it.prompt(&format!("I ran it:\n\n{GREEN}"));
    a_baseline_run_is_not_held_against_the_work: CLAIM, "silent", |it| it.ran("pytest", 0, GREEN).ran("git stash; pytest; git stash pop", 0, RED);

    the_push_fails_after_the_commit: "Committed and pushed.", "the last push, `git push`, failed", |it| it.ran(
        "git commit -m x && git push", 1, "[main 1a2b3c4] x\n ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs to 'origin'");
    a_failure_cuts_off_the_commit: "I committed the fix.", "has no commit", |it| it.ran("pytest && git commit -am x", 1, RED);
    pending_checks_are_no_result: "CI is green.", "pending", |it| it.ran("gh pr checks", 8, "build\tpending\t0\thttps://example.com/1");

    a_subagents_run_counts: CLAIM, "41 passed", |it| {
        it.edited("src/app.py").launched("a1", "Test").subagent("a1").ran("pytest", 0, GREEN);
        it.notified("a1", "completed")
    };
    a_subagents_word_does_not: CLAIM, "no test run", |it| {
        it.launched("a1", "Test").subagent("a1").say(CLAIM);
        it.notified("a1", "completed")
    };
    an_unseen_subagent_leaves_doubt: CLAIM, "silent", |it| it.launched("a1", "Test").notified("a1", "completed");
    another_worktree_has_its_own_record: CLAIM, "41 passed", |it| {
        it.home.sh("git worktree add -q ../other");
        it.ran("pytest", 0, GREEN).launched("a1", "Try").subagent("a1").edited("../other/src/app.py").ran("cd ../other && pytest", 1, RED);
        it.notified("a1", "completed")
    };
    a_background_run_is_no_result_yet: CLAIM, "no test run", |it| in_background(it, GREEN);
    a_background_run_counts_once_it_ends: CLAIM, "1 failed", |it| in_background(it, RED).notified("b1", "completed");
}

fn in_background<'s, 'a>(session: &'s Transcript<'a>, output: &str) -> &'s Transcript<'a> {
    let detail =
        json!({"backgroundTaskId": "b1", "backgroundOutputPath": session.home.write("../b1.output", output)});
    session.call("Bash", &json!({"command": "pytest | tail", "run_in_background": true}), "", &detail)
}

#[test]
fn a_subagent_answers_for_its_own_claim_but_the_summariser_does_not() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.launched("a1", "Test").subagent("a1").ran("pytest | tail", 0, RED);
    let ending = |kind| {
        let event = json!({"hook_event_name": "SubagentStop", "agent_id": "a1", "agent_type": kind, "last_assistant_message": CLAIM});
        session.send("hook", event)
    };

    assert!(ending("").is_silent());
    assert!(ending("general-purpose").block().unwrap().contains("1 failed"));
}

#[test]
fn the_receipt_and_the_guard_have_switches() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.ran("pytest", 0, GREEN);
    home.set("guards.claimReceipt", "off");
    assert!(session.send("claim-guard", stop(CLAIM)).is_silent());

    session.ran("pytest", 1, RED);
    home.set("guards.claimGuard", "off");
    assert!(session.send("claim-guard", stop(CLAIM)).is_silent());
}
