//! Who may edit and build, as told by the files that exist afterwards.

use crate::harness::{Machine, Script, on_each_client, write};

const SOURCE: &str = "src/greeting.txt";
const PRODUCT: &str = "build/greeting.txt";

on_each_client!(
    the_main_thread_must_delegate_and_its_subagent_does_the_work,
    a_solo_main_thread_does_the_work_itself,
    a_headless_session_does_the_work_itself,
);

fn prepare(machine: &Machine, options: &[&str]) {
    write(&machine.project.join("Makefile"), &format!("all:\n\tmkdir -p build\n\tcp {SOURCE} {PRODUCT}\n"));
    machine.install(options);
}

fn edit_and_build() -> Script {
    Script::new().write(SOURCE, "Hello.\n").shell("make").say("That is all.")
}

fn is_built(machine: &Machine) -> bool {
    std::fs::read_to_string(machine.project.join(PRODUCT)).is_ok_and(|text| text == "Hello.\n")
}

fn the_main_thread_must_delegate_and_its_subagent_does_the_work(machine: &Machine) {
    prepare(machine, &[]);
    let mut session = machine.interactive();

    let turn = session.ask("Add a greeting.", edit_and_build());
    assert!(!machine.project.join("src").exists() && !machine.project.join("build").exists());
    for (call, check) in ["edit-guard:", "command-guard:"].into_iter().enumerate() {
        let (before, after) = (turn.main()[call], turn.main()[call + 1]);
        assert!(!before.shows(check) && after.shows(check), "no word from {check}");
        assert!(after.count("subagent") > before.count("subagent"), "{check} did not say to delegate");
    }

    session.ask("Delegate it.", Script::new().spawn("Add a greeting.", edit_and_build()).say("That is all."));
    assert!(is_built(machine));
}

fn a_solo_main_thread_does_the_work_itself(machine: &Machine) {
    prepare(machine, &["--preset", "solo"]);
    machine.interactive().ask("Add a greeting.", edit_and_build());
    assert!(is_built(machine));
}

fn a_headless_session_does_the_work_itself(machine: &Machine) {
    prepare(machine, &[]);
    machine.headless().ask("Add a greeting.", edit_and_build());
    assert!(is_built(machine));
}
