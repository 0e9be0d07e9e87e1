//! Each line of the input is a hook's payload, and together they are a session.
#![no_main]

use anti_hall::host::{self, Host};
use anti_hall::session::{Report, State};
use anti_hall::shell;
use anti_hall_fuzz::{Sandbox, assert_same, check_state, env, json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    Sandbox::enter();
    let env = env();
    for host in Host::ALL {
        let mut state = State::default();
        for (payload, now) in bytes.split(|&byte| byte == b'\n').zip(env.now..) {
            let Ok(event) = host::decode(payload, Some(host)) else { continue };
            assert!(event.cwd.is_absolute());
            if let Some(guessed) = host::decode(payload, None).ok().filter(|it| it.host == host) {
                assert_same(&guessed, &event, "naming the client changed the event");
            }
            let script = shell::resolve(event.command().unwrap_or_default(), &event.cwd, &env);
            if let Some(report) = Report::of(&event, &env, || &script) {
                state.record(&report, now);
            }
        }
        check_state(&state);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    json::mutate(data, size, max_size, seed)
});
