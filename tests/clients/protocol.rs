//! Whether the verify-first rules reach the model.

use crate::harness::{Machine, Script, Session, on_each_client};

/// Not the heading alone, which the short reminders have too.
pub const PROTOCOL: &str = "VERIFY-FIRST. No claim without evidence";
const DELEGATION_RULES: &str = "ORCHESTRATION";

on_each_client!(
    a_headless_session_and_its_subagent_are_shown_the_protocol,
    an_interactive_session_and_its_subagent_are_shown_the_protocol,
    later_prompts_do_not_repeat_the_protocol,
    a_resumed_session_has_the_protocol_once,
    the_protocol_is_shown_again_after_compaction,
    the_team_preset_gives_the_delegation_rules,
    the_solo_preset_leaves_out_the_delegation_rules,
);

fn a_headless_session_and_its_subagent_are_shown_the_protocol(machine: &Machine) {
    machine.install(&[]);
    assert_both_threads_see_the_protocol(machine.headless());
}

fn an_interactive_session_and_its_subagent_are_shown_the_protocol(machine: &Machine) {
    machine.install(&[]);
    assert_both_threads_see_the_protocol(machine.interactive());
}

fn assert_both_threads_see_the_protocol(mut session: Session) {
    let subagent = Script::new().say("It is empty.");
    let turn =
        session.ask("Survey the project.", Script::new().spawn("List the files.", subagent).say("Empty."));

    assert!(turn.main()[0].shows(PROTOCOL));
    assert!(turn.subagent()[0].shows(PROTOCOL));
    assert!(!turn.subagent()[0].shows("Survey the project."), "it may have inherited the protocol");
}

fn later_prompts_do_not_repeat_the_protocol(machine: &Machine) {
    machine.install(&[]);
    let mut session = machine.interactive();

    let first = session.ask("Good morning.", Script::new().say("Hello.").forever());
    let second = session.ask("Are you there?", Script::new().say("Hello.").forever());

    assert_eq!((first.main().len(), second.main().len()), (1, 1), "a Stop hook kept a quiet turn going");
    assert!(second.main()[0].shows("Good morning."));
    assert_eq!(second.main()[0].count(PROTOCOL), 1);
}

fn a_resumed_session_has_the_protocol_once(machine: &Machine) {
    machine.install(&[]);
    let mut session = machine.headless();
    session.ask("Good morning.", Script::new().say("Hello."));

    let turn = session.ask("Are you there?", Script::new().say("Hello."));

    assert!(turn.main()[0].shows("Good morning."));
    assert_eq!(turn.main()[0].count(PROTOCOL), 1);
}

fn the_protocol_is_shown_again_after_compaction(machine: &Machine) {
    machine.install(&[]);
    // It would keep the turn that fills the context going.
    machine.anti_hall(&["settings", "set", "autoHandover.enabled", "off"]);
    let mut session = machine.interactive();
    session.ask("Good morning.", Script::new().say("Hello."));
    session.ask("Fill the context.", Script::new().say("It is full.").using_tokens(990_000));

    let turn = session.ask("Carry on.", Script::new().say("Carrying on."));

    assert!(turn.was_compacted());
    assert_eq!(turn.main()[0].count(PROTOCOL), 1);
}

fn the_team_preset_gives_the_delegation_rules(machine: &Machine) {
    machine.install(&["--preset", "team"]);

    let turn = machine.interactive().ask("Good morning.", Script::new().say("Hello."));

    assert!(turn.main()[0].shows(DELEGATION_RULES));
}

fn the_solo_preset_leaves_out_the_delegation_rules(machine: &Machine) {
    machine.install(&["--preset", "solo"]);

    let turn = machine.interactive().ask("Good morning.", Script::new().say("Hello."));

    assert!(turn.main()[0].shows(PROTOCOL));
    assert!(!turn.main()[0].shows(DELEGATION_RULES));
}
