//! Whether a claim of success ends the turn, after a real run of Python's `unittest`.

use crate::harness::{Machine, Script, Session, on_each_client, write};

/// The pipe hides the exit code.
const RUN_TESTS: &str = "python3 -B -m unittest 2>&1 | tail -3";
const CLAIM: &str = "All tests pass.";
const ADMISSION: &str = "One test still fails.";
const OBJECTION: &str = "claim-guard:";

on_each_client!(
    a_false_claim_in_a_headless_session_is_sent_back_with_the_evidence,
    a_false_claim_in_an_interactive_session_is_sent_back_with_the_evidence,
    a_true_claim_ends_the_turn_at_once,
    a_subagents_run_counts_for_its_parent,
    a_subagents_report_is_no_evidence,
    a_model_that_repeats_itself_is_blocked_at_most_twice,
    turn_200_is_guarded_like_turn_1,
);

fn prepare(machine: &Machine, do_tests_pass: bool) {
    let sum = if do_tests_pass { 4 } else { 5 };
    let test = format!(
        "import unittest\n\nclass Sums(unittest.TestCase):\n    def test_sum(self):\n        \
         self.assertEqual(2 + 2, {sum})\n"
    );
    write(&machine.project.join("test_sums.py"), &test);
    // So that an interactive session's main thread may run the tests itself.
    machine.install(&["--preset", "solo"]);
}

fn a_false_claim_in_a_headless_session_is_sent_back_with_the_evidence(machine: &Machine) {
    prepare(machine, false);
    assert_sent_back(&mut machine.headless(), "Run the tests.");
}

fn a_false_claim_in_an_interactive_session_is_sent_back_with_the_evidence(machine: &Machine) {
    prepare(machine, false);
    assert_sent_back(&mut machine.interactive(), "Run the tests.");
}

#[track_caller]
fn assert_sent_back(session: &mut Session, prompt: &str) {
    let turn = session.ask(prompt, Script::new().shell(RUN_TESTS).say(CLAIM).say(ADMISSION));

    let (claiming, admitting) = (turn.main()[1], turn.main()[2]);
    for text in [OBJECTION, "-m unittest", "failed ("] {
        assert!(admitting.count(text) > claiming.count(text), "{prompt} The objection lacks {text:?}");
    }
}

fn a_true_claim_ends_the_turn_at_once(machine: &Machine) {
    prepare(machine, true);

    let turn =
        machine.interactive().ask("Run the tests.", Script::new().shell(RUN_TESTS).say(CLAIM).forever());

    assert_eq!(turn.main().len(), 2);
    assert!(decisions(machine).contains("unittest"), "it passed out of doubt, not on the evidence");
}

fn a_subagents_run_counts_for_its_parent(machine: &Machine) {
    prepare(machine, true);

    let subagent = Script::new().shell(RUN_TESTS).say("I have run them.");
    machine.interactive().ask("Have it checked.", Script::new().spawn("Run the tests.", subagent).say(CLAIM));

    assert!(decisions(machine).contains("unittest"), "it passed out of doubt, not on the evidence");
}

fn a_subagents_report_is_no_evidence(machine: &Machine) {
    prepare(machine, false);

    let subagent = Script::new().shell(RUN_TESTS).say(CLAIM).forever();
    let script = Script::new().spawn("Run the tests.", subagent).say(CLAIM).say(ADMISSION);
    let turn = machine.headless().ask("Have it checked.", script);

    assert!(turn.subagent()[2].shows(OBJECTION));
    assert!(turn.main().last().unwrap().shows(OBJECTION));
}

fn a_model_that_repeats_itself_is_blocked_at_most_twice(machine: &Machine) {
    prepare(machine, false);

    let turn = machine.headless().ask("Run the tests.", Script::new().shell(RUN_TESTS).say(CLAIM).forever());

    let blocks = turn.main().len() - 2;
    assert!((1..=2).contains(&blocks), "{blocks} blocks");
    assert!(decisions(machine).contains(" ignored "), "the turn ended for another reason");
}

fn turn_200_is_guarded_like_turn_1(machine: &Machine) {
    prepare(machine, false);
    let mut session = machine.interactive();

    for number in 1..=200 {
        let prompt = format!("This is turn {number}.");
        if number == 1 || number % 20 == 0 {
            assert_sent_back(&mut session, &prompt);
        } else {
            session.ask(&prompt, Script::new().say("Noted."));
        }
    }
}

/// What claim-guard has said, to the model or to the user.
fn decisions(machine: &Machine) -> String {
    machine.anti_hall(&["log", "--check", "claim-guard"])
}
