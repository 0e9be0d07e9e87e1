//! The input is a transcript of either client.
#![no_main]

use std::fs;

use anti_hall::host::spend::Meter;
use anti_hall::host::{self, Host, transcript};
use anti_hall::session::{Cursor, Replay, State};
use anti_hall_fuzz::{Sandbox, assert_same, check_state, env, json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = Sandbox::enter().project.join("transcript.jsonl");
    fs::write(&file, bytes).unwrap();
    Meter::default().read_on(&file, 10, |_, _| {}).unwrap();

    for host in Host::ALL {
        host::last_usage(host, &file);
        let mut whole = State::default();
        let finished = fold(host, bytes, &mut whole, &mut Cursor::default());
        assert_eq!(finished, bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at as u64 + 1));
        check_state(&whole);

        // Each hook reads on from a cursor that the one before it stored.
        let (mut stepwise, mut cursor) = (State::default(), Cursor::default());
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            fold(host, line, &mut stepwise, &mut cursor);
            cursor = serde_json::from_str(&serde_json::to_string(&cursor).unwrap()).unwrap();
        }
        assert_same(&stepwise, &whole, "reading line by line gave another state");

        fold(host, bytes, &mut whole, &mut Cursor::default());
        let trees = |state: &State| serde_json::to_value(&state.ledger).unwrap()["trees"].take();
        assert_eq!(trees(&whole), trees(&stepwise), "reading again changed the runs or edits");
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    json::mutate(data, size, max_size, seed)
});

fn fold(host: Host, bytes: &[u8], state: &mut State, cursor: &mut Cursor) -> u64 {
    let env = env();
    let mut replay = Replay { state, env: &env, agent: None, cursor };
    transcript::read(host, bytes, |line| replay.fold(&line)).unwrap()
}
