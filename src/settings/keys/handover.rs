//! Carrying a session across compaction.

use crate::settings::{Key, List};

table! {
    AUTO_HANDOVER: bool = Key::flag("autoHandover.enabled", true, "Ask for a handover before the client compacts").plugin_option();
    AUTO_HANDOVER_PCT: u64 = Key::count("autoHandover.pct", 85, "Percent of the context at which to ask")
        .within(1, 99)
        .env("ANTIHALL_AUTO_HANDOVER_PCT")
        .plugin_option();
    AUTO_HANDOVER_MAX_TOKENS: u64 = Key::count("autoHandover.maxTokens", 0, "Also ask at this many tokens; 0 for no ceiling")
        .env("ANTIHALL_AUTO_HANDOVER_MAX_TOKENS");
    HANDOVER_NAG: bool = Key::flag("autoHandover.nag", true, "Remind the agent as the context goes on filling");
    HANDOVER_NAG_STEP_PCT: u64 = Key::count("autoHandover.nagStepPct", 5, "Points of growth between reminders").within(1, 100);
    HANDOVER_NAG_QUIET_MIN: u64 = Key::count("autoHandover.nagQuietMin", 15, "Minutes between reminders at the end of a turn").at_least(1);
    GATE_NEW_WORK: bool = Key::flag("autoHandover.gateNewWork", true, "After the handover, have the agent size each new request first");
    GATE_BUDGET_PCT: u64 = Key::count("autoHandover.gateBudgetPct", 5, "Points of context that new work may take after the handover").within(1, 50);
    DECISIVE_PROMPT: bool = Key::flag("autoHandover.decisivePrompt", true, "Have the agent close with a plain line on whether to compact now");
    GATE_HOUSEKEEPING_MARKERS: List = Key::list("autoHandover.gateHousekeepingMarkers", Some(""), "Phrases that exempt a prompt from that sizing");
    HANDOVER_RESUME: bool = Key::flag("context.handoverResume", true, "Point a new or compacted session at the latest handover");
    PRECOMPACT_SNAPSHOT: bool = Key::flag("maintenance.precompactSnapshot", true, "Save git facts, tasks and your last messages before compaction");
    COMPACT_ADVICE_GUARD: bool = Key::flag("guards.compactAdviceGuard", true, "Send back advice to compact when there is no need");
    COMPACT_ADVICE_RECENT_TURNS: u64 = Key::count("guards.compactAdviceRecentTurns", 10, "Responses after a compaction in which that advice is needless")
        .within(0, 100);
    COMPACT_ADVICE_MARGIN_PCT: u64 = Key::count("guards.compactAdviceMarginPct", 10, "Points below autoHandover.pct from which that advice is fair")
        .within(0, 50)
        .advanced();
}
