//! The Stop policy: no loop, and no turn left unguarded.

use super::{CLAIM, RED};
use crate::home::Home;
use crate::transcript::{Transcript, prompt, stop, stop_again};

const GUESS: &str = "The timeout is probably caused by the cache.";

#[test]
fn a_claim_blocks_once_and_then_the_user_is_told() {
    let home = Home::new();
    let session = Transcript::new(&home);
    session.ran("pytest | tail -1", 0, RED);

    let reason = session.send("hook", stop(CLAIM)).block().unwrap();
    assert_eq!(reason.lines().count(), 3, "{reason}");
    let repeated = session.send("hook", stop_again(CLAIM));
    assert_eq!(repeated.block(), None);
    assert!(repeated.notice().unwrap().contains("is unsupported"));
}

#[test]
fn reasons_are_merged_and_a_chain_ends_after_two_blocks() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let reason = session.send("hook", stop(&format!("{CLAIM}\n\n{GUESS}"))).block().unwrap();
    assert!(reason.starts_with("claim-guard") && reason.contains("\nspeculation-guard"), "{reason}");

    session.prompt("Again.");
    let replies = [
        stop(CLAIM),
        stop_again("It is probably a race."),
        stop_again("The build succeeds."),
        stop_again(GUESS),
    ];
    let blocks = replies.map(|event| session.send("hook", event).block().is_some());
    assert_eq!(blocks, [true, true, false, false]);
}

#[test]
fn every_turn_is_guarded_and_budgets_refill() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let mut guesses_blocked = Vec::new();
    for turn in 1..=25 {
        session.send("hook", prompt("Go on.")).ok();
        let reason = session
            .send("hook", stop(&format!("{CLAIM}\n\nFailure {turn} is probably caused by the cache.")))
            .block()
            .unwrap();
        assert!(reason.contains("claim-guard"));
        guesses_blocked.extend(reason.contains("speculation-guard").then_some(turn));
    }
    assert_eq!(guesses_blocked, [1, 2, 3, 9, 10, 11, 19, 20, 21]);
}

#[test]
fn a_block_that_cannot_be_counted_is_not_made() {
    let home = Home::new();
    home.write("../.anti-hall", "a file where the folder should be");
    assert_eq!(Transcript::new(&home).send("hook", stop(CLAIM)).block(), None);
}

#[test]
fn stats_tell_what_was_obeyed_ignored_and_skipped() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let first = session.send("claim-guard", stop(CLAIM)).block().unwrap();
    session.send("claim-guard", stop_again("I have not run them.")).ok();
    session.prompt("Again.");
    session.send("claim-guard", stop(CLAIM)).ok();
    session.send("claim-guard", stop_again(CLAIM)).ok();
    home.run(&["skip", "claim-guard"]).ok();
    session.prompt("Again.");
    assert!(session.send("claim-guard", stop(CLAIM)).is_silent());

    let tally = &home.run(&["stats", "--json"]).json()["claim-guard"];
    assert_eq!(
        ["blocked", "obeyed", "skipped", "bytes"].map(|key| tally[key].as_u64().unwrap()),
        [2, 1, 1, 2 * first.len() as u64]
    );
}
