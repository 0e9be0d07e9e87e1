//! The input is an agent's message.
#![no_main]

use anti_hall::evidence::Kind;
use anti_hall::evidence::prose::{self, Claim, Sought};
use anti_hall::text;
use anti_hall_fuzz::Sandbox;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    Sandbox::enter();
    let message = String::from_utf8_lossy(bytes);

    let claims = prose::claims(&message);
    assert!(claims.len() <= 32);
    assert!(claims.iter().all(|claim| (1..=160).contains(&claim.quote.len())), "{claims:?}");
    if !message.contains('\r') {
        let with_crlf = prose::claims(&message.replace('\n', "\r\n"));
        assert_eq!(meanings(&with_crlf), meanings(&claims), "CRLF changed the claims");
    }

    let particulars = prose::particulars(&message);
    assert!(particulars.len() <= 200 && particulars.iter().all(|it| it.context.len() <= 160));
    for sought in particulars.into_iter().filter_map(|it| Sought::new(it, false)) {
        sought.is_in(bytes);
    }

    let kinds = [Kind::Tests, Kind::Build, Kind::Lint, Kind::Types, Kind::Ci, Kind::Commit, Kind::Push];
    prose::discloses(&message, kinds[bytes.len() % kinds.len()]);
    prose::discloses_usual_tests(&message);
    prose::guess(&message);
    prose::unfinished(&message);
    prose::signs_off(&message);
    prose::compact_stance(&message);
    assert!(!text::excerpt(&message, 80).contains(char::is_control));
});

/// What each claim says. Its quote's spacing and its place in the message may differ.
fn meanings(claims: &[Claim]) -> Vec<(Kind, Option<u32>)> {
    claims.iter().map(|claim| (claim.kind, claim.count)).collect()
}
