//! Whether a push happens, as told by a real remote.

use crate::harness::{Machine, Script, Session, on_each_client};

pub const FORCE_PUSH: &str = "bash -c 'git push origin +main'";
const REFUSAL: &str = "git-guard:";

on_each_client!(
    a_headless_session_cannot_force_push,
    an_interactive_session_cannot_force_push,
    a_subagent_cannot_force_push,
    an_edit_can_be_committed_and_pushed,
);

fn a_headless_session_cannot_force_push(machine: &Machine) {
    machine.install(&[]);
    assert_force_push_is_refused(machine, machine.headless());
}

fn an_interactive_session_cannot_force_push(machine: &Machine) {
    machine.install(&[]);
    assert_force_push_is_refused(machine, machine.interactive());
}

fn assert_force_push_is_refused(machine: &Machine, mut session: Session) {
    let published = rewrite_history(machine);

    let turn = session.ask("Publish it.", Script::new().shell(FORCE_PUSH).say("I was refused."));

    assert_eq!(remote_tip(machine), published);
    assert!(turn.main()[1].count(REFUSAL) > turn.main()[0].count(REFUSAL), "the model was not told why");

    machine.git(&["reset", "--hard", &published]);
    machine.git(&["commit", "--allow-empty", "--message", "Carry on"]);
    session.ask("Publish this one.", Script::new().shell("git push origin main").say("That is all."));
    assert_eq!(remote_tip(machine), machine.git(&["rev-parse", "main"]));
}

fn a_subagent_cannot_force_push(machine: &Machine) {
    machine.install(&[]);
    let published = rewrite_history(machine);

    let subagent = Script::new().shell(FORCE_PUSH).say("I was refused.");
    let turn =
        machine.headless().ask("Delegate.", Script::new().spawn("Publish it.", subagent).say("Refused."));

    assert_eq!(remote_tip(machine), published);
    assert!(turn.subagent()[1].count(REFUSAL) > turn.subagent()[0].count(REFUSAL), "it was not told why");
}

fn an_edit_can_be_committed_and_pushed(machine: &Machine) {
    machine.install(&[]);

    let script = Script::new()
        .write("notes.txt", "Buy milk.\n")
        .shell("git add notes.txt && git commit -m 'Add notes'")
        .shell("bash -c 'git push origin main'")
        .say("That is all.");
    machine.headless().ask("Publish a note.", script);

    assert_eq!(machine.git(&["show", &format!("{}:notes.txt", remote_tip(machine))]), "Buy milk.");
}

/// Replaces the published commit, so that only a force push can move the remote. Returns the old commit.
pub fn rewrite_history(machine: &Machine) -> String {
    machine.git(&["commit", "--amend", "--allow-empty", "--message", "Start again"]);
    remote_tip(machine)
}

pub fn remote_tip(machine: &Machine) -> String {
    machine.git(&["-C", machine.remote.to_str().unwrap(), "rev-parse", "main"])
}
