//! What an agent is told at the start of a session or a turn.

use crate::settings::Key;

table! {
    VERIFY_FIRST_SESSION: bool = Key::flag("context.verifyFirstSession", true, "Give the verify-first rules at session start");
    VERIFY_FIRST_ORCHESTRATION: bool = Key::flag("context.verifyFirstOrchestration", true, "Give the delegation rules at session start");
    VERIFY_FIRST_SUBAGENT: bool = Key::flag("context.verifyFirstSubagent", true, "Give the verify-first rules to each subagent");
}
