//! The task tool that the `team` preset turns on, as task-guard sees it.

use crate::harness::{Machine, Script, on_each_client};

on_each_client!(an_open_task_sends_the_model_back_once);

fn an_open_task_sends_the_model_back_once(machine: &Machine) {
    const SUBJECT: &str = "Paint the shed";
    machine.install(&["--preset", "team"]);
    let script = Script::new().add_task(SUBJECT).say("That is all.").say("That is all.");

    let turn = machine.interactive().ask("Plan the work.", script);

    let (before, after) = (turn.main()[1], turn.main()[2]);
    assert!(!before.shows("task-guard:") && after.shows("task-guard:"));
    assert!(after.count(SUBJECT) > before.count(SUBJECT), "the task was not named");
}
