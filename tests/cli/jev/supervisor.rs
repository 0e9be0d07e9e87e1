//! Jev's opinions on the supervisor's findings.

use super::*;
use crate::lifecycle::yard::{Child, Yard};
use crate::mesh::stand_in::uuid;
use crate::transcript::prompt;

/// A child with a plan, once `stray` has happened to it and two sweeps have passed.
fn after_two_sweeps(server: &StandIn, modes: &[(&str, &str)], stray: fn(&Yard, &Child)) -> Yard {
    let mut yard = Yard::new();
    yard.swarm.home = yard.swarm.home.asking(server, modes);
    let child = yard.child(1);
    child.ok("plan set --steps '1. Write 2. Test' --scope src");
    child.ok("heartbeat --summary 'trying it again'");
    stray(&yard, &child);
    yard.sweep();
    let (id, mode) = modes[0];
    if mode != "off" && id.starts_with("devswarm") {
        yard.swarm.home.await_decisions(1);
    }
    yard.sweep();
    yard
}

/// The roster differs from the one with the integration off only when it is on, and then only by `opinion`.
#[track_caller]
fn assert_annotates(id: &str, opinion: &str, stray: fn(&Yard, &Child)) {
    let [off, shadow, on] = ["off", "shadow", "on"].map(|mode| {
        let server = StandIn::answering(0.95);
        let triage = if id == "supervisorBlockerLabel" { "on" } else { "off" };
        let yard = after_two_sweeps(&server, &[(id, mode), ("triage", triage)], stray);
        yard.sweep();
        let rows = yard.swarm.home.decisions().into_iter().filter(|row| row["id"] == id).count();
        let calls = server.requests().iter().filter(|it| it.body["questions"]["kind"].is_null()).count();
        assert_eq!(rows, usize::from(mode != "off"), "{id} {mode}: an unchanged question is asked once");
        assert_eq!(calls, if triage == "on" { 0 } else { rows }, "{id} {mode}");
        let entry = yard.entry(&uuid(1));
        assert_eq!(yard.primary().run("roster").stdout.contains(opinion), mode == "on");
        (json!([entry["state"], entry["plan"]["steps"], entry["plan"]["straying"]]), entry["jev"].clone())
    });
    assert_eq!(shadow, off);
    assert_eq!(on, (off.0, format!("Jev: {opinion}").into()));
}

fn leaves_scope(_: &Yard, child: &Child) {
    child.commit("docs/page.md");
}

fn goes_idle(yard: &Yard, child: &Child) {
    yard.primary().ok(&format!("send --to {} --message hello", child.id));
    child.ran(20, "ls");
    yard.pass(20);
}

fn asks_and_waits(yard: &Yard, child: &Child) {
    child.ok("send --to-primary --message 'which port?'");
    yard.primary().ok("inbox peek-primary");
    goes_idle(yard, child);
}

#[test]
fn on_brief_annotates_an_off_scope_warning() {
    assert_annotates("devswarmOnBrief", "no step needs those files", leaves_scope);
}

#[test]
fn extra_sanctioned_annotates_an_off_scope_warning() {
    assert_annotates("devswarmExtraSanctioned", "nobody asked for that work", leaves_scope);
}

#[test]
fn wait_kind_annotates_an_idle_warning() {
    assert_annotates("devswarmWaitKind", "stuck", goes_idle);
}

#[test]
fn step_map_shows_the_likely_step() {
    assert_annotates("devswarmStepMap", "step ~1", |_, _| {});
}

#[test]
fn blocker_label_names_what_a_stuck_child_waits_for() {
    assert_annotates("supervisorBlockerLabel", "waiting-on-primary", asks_and_waits);
}

#[test]
fn a_blocker_label_is_decided_again_once_it_is_old() {
    let server = StandIn::answering(0.95);
    let yard =
        after_two_sweeps(&server, &[("supervisorBlockerLabel", "on"), ("triage", "on")], asks_and_waits);
    let decided_after_sweep = || {
        yard.sweep();
        yard.swarm.home.decisions().iter().filter(|row| row["id"] == "supervisorBlockerLabel").count()
    };
    yard.pass(120);
    assert_eq!(decided_after_sweep(), 1);
    yard.swarm.home.set("devswarm.supervisorBlockerLabelReaskSec", "3600");
    assert_eq!(decided_after_sweep(), 2);
}

#[test]
fn loop_warns_without_blocking_and_only_when_it_is_very_sure() {
    for (mode, answer, warns) in
        [("off", 0.99, false), ("shadow", 0.99, false), ("on", 0.94, false), ("on", 0.95, true)]
    {
        let server = StandIn::answering(answer);
        let yard = after_two_sweeps(&server, &[("devswarmLoop", mode)], |yard, child| {
            yard.pass(61);
            child.ok("heartbeat --summary 'trying it once more'");
        });
        assert_eq!(yard.entry(&uuid(1))["plan"]["straying"], if warns { json!(["loop"]) } else { json!([]) });
        assert_eq!(server.requests().len(), usize::from(mode != "off"));
        let primary = yard.primary().in_app(&uuid(0));
        assert_eq!(primary.check("devswarm-parent-gate", stop("Done.")).block(), None);
        let told = primary.check("devswarm-parent-gate", prompt("go")).advice().unwrap_or_default();
        assert_eq!(told.contains("Jev: going in circles"), warns, "{told}");
    }
}
