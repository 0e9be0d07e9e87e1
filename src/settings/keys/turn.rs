//! What an agent is told at the start of a session or a turn.

use crate::settings::Key;

table! {
    VERIFY_FIRST_SESSION: bool = Key::flag("context.verifyFirstSession", true, "Give the verify-first rules at session start");
    VERIFY_FIRST_ORCHESTRATION: bool = Key::flag("context.verifyFirstOrchestration", true, "Give the delegation rules at session start");
    VERIFY_FIRST_SUBAGENT: bool = Key::flag("context.verifyFirstSubagent", true, "Give the verify-first rules to each subagent");
    VERIFY_FIRST_TURN: bool = Key::flag("context.verifyFirstTurn", true, "Repeat one verify-first rule with a prompt, every few turns");
    EMIT_DEDUPE: bool = Key::flag("guards.emitDedupe", true, "Hold back text that a recent prompt already carried")
        .env("ANTIHALL_EMIT_DEDUPE");
    INJECTION_REPEAT_EVERY: u64 = Key::count("guards.injectionRepeatEvery", 10, "Turns between repeats of the same text; 0 is every turn")
        .env("ANTIHALL_INJECTION_REPEAT_EVERY")
        .advanced();
    DEDUPE_WINDOW_MIN: u64 = Key::count("context.dedupeWindowMin", 20, "Minutes between repeats when there is no transcript; 0 never holds text back")
        .env("ANTIHALL_DEDUPE_WINDOW_MIN")
        .advanced();
}
