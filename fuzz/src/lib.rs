//! What the fuzz targets share.

pub mod json;
mod sandbox;

use std::fmt::Debug;
use std::path::Path;

use anti_hall::evidence::prose;
use anti_hall::os::Env;
use anti_hall::session::{Claimant, State};

pub use sandbox::Sandbox;

/// 2027-01-01.
const NOW: i64 = 1_798_761_600_000;

pub fn env() -> Env {
    Env::bare(Path::new("/no/home"), NOW)
}

/// For the types that have no `PartialEq`.
#[track_caller]
pub fn assert_same<T: Debug>(left: &T, right: &T, why: &str) {
    assert_eq!(format!("{left:?}"), format!("{right:?}"), "{why}");
}

/// A state must survive being stored, stay small, and have an answer for every kind of claim.
pub fn check_state(state: &State) {
    thread_local! {
        static CLAIMS: Vec<prose::Claim> = prose::claims(
            "All tests pass. 3 parser tests pass. The build succeeds. Lint is clean. No type errors. CI is green. \
             I committed and pushed it.",
        );
    }
    let stored = serde_json::to_string(state).expect("a state can be stored");
    assert!(stored.len() < 256 << 10, "the state takes {} bytes", stored.len());
    let loaded: State = serde_json::from_str(&stored).expect("a stored state can be loaded");
    assert_eq!(serde_json::to_string(&loaded).unwrap(), stored, "storing changed the state");

    let claimant = Claimant { agent: None, cwd: Path::new("/p") };
    state.subject_of_vague_claim(claimant);
    CLAIMS.with(|claims| {
        for claim in claims {
            state.standing(claim, &claim.quote, claimant);
        }
    });
}
