//! Holding what an agent says against what happened.

use crate::settings::Key;

table! {
    CLAIM_GUARD: bool = Key::flag("guards.claimGuard", true, "Send back a claim of success that the session's record does not bear out");
    CLAIM_RECEIPT: bool = Key::flag("guards.claimReceipt", true, "Show you the proof when a claim is backed");
    SPECULATION_GUARD: bool = Key::flag("guards.speculationGuard", true, "Send back a guess at a cause or at the result of a fix");
    CLAIM_LEDGER: bool = Key::flag("guards.claimLedger", true, "Record figures and commit ids that nothing in the session supports");
    OUTPUT_VERIFY_GUARD: bool = Key::flag("guards.outputVerifyGuard", true, "Point out a test run that shows both passes and failures")
        .env("ANTIHALL_OUTPUT_VERIFY_GUARD");
    FAILURE_ROOT_CAUSE_NUDGE: bool = Key::flag("guards.failureRootCauseNudge", true, "Ask for the cause after a command fails, once a turn")
        .env("ANTIHALL_FAILURE_ROOT_CAUSE_NUDGE");
    STOP_ACK: bool = Key::flag("guards.stopAck", true, "Let `anti-hall ack` quiet a false alarm at the end of a turn")
        .env("ANTIHALL_STOP_ACK")
        .advanced();
}
