//! Updates, migrations, the reapers and defect reports.

use crate::settings::Key;

table! {
    VERSION_ALERT: bool = Key::flag("versionAlerts.antiHall", true, "Look daily for a newer release where anti-hall was installed from")
        .env("ANTIHALL_VERSION_ALERT");
    UPDATE_QUIET: bool = Key::flag("updates.quiet", false, "Have `update` print only its line of JSON")
        .env("ANTIHALL_UPDATE_QUIET");
    ALLOW_CACHE_PRUNE: bool = Key::flag("updates.allowCachePrune", true, "Allow `doctor --prune-cache`")
        .env("ANTIHALL_ALLOW_CACHE_PRUNE");
    POSTPULL_BUDGET_MS: u64 = Key::count("updates.postpullBudgetMs", 90_000, "How long `update` may spend on migrations and DevSwarm; 0 is no limit")
        .env("ANTIHALL_UPDATE_POSTPULL_BUDGET_MS")
        .advanced();
    MIGRATION_BUDGET_MS: u64 = Key::count("updates.sweepBudgetMs", 20_000, "How long `update` or a reload may spend on migrations; 0 is no limit")
        .env("ANTIHALL_UPDATE_SWEEP_BUDGET_MS")
        .advanced();
    REPAIR_ON_RELOAD: bool = Key::flag("maintenance.repairOnReload", true, "Run pending migrations in the background")
        .env("ANTIHALL_REPAIR_ON_RELOAD");
    SESSION_END_REAPER: bool = Key::flag("maintenance.sessionEndReaper", true, "Look for orphaned MCP servers when a session ends")
        .env("ANTIHALL_SESSION_END_REAPER ANTI_HALL_SESSION_END_REAPER");
    REAPER_MATCH: String = Key::text("guards.reaperMatch", None, "A regex for more commands that count as MCP servers")
        .env("ANTIHALL_REAPER_MATCH")
        .advanced();
    REAPER_EXCLUDE: String = Key::text("guards.reaperExclude", None, "A regex for commands that the reapers leave alone")
        .env("ANTIHALL_REAPER_EXCLUDE")
        .advanced();
    REAPER_CODEX_BROKER: bool = Key::flag("guards.reaperCodexBroker", true, "Have the reaper log abandoned Codex brokers, which it never ends")
        .env("ANTIHALL_REAPER_CODEX_BROKER")
        .advanced();
    REAPER_CODEX_BROKER_MIN_AGE_S: u64 = Key::count("guards.reaperCodexBrokerMinAgeS", 1800, "Seconds before a Codex broker can count as abandoned")
        .env("ANTIHALL_REAPER_CODEX_BROKER_MIN_AGE_S")
        .advanced();
    DEFECT_NUDGE: bool = Key::flag("context.defectNudge", true, "Say at session start when defect reports wait or have been ruled on");
    DEFECT_PROJECT: String = Key::text("defects.defaultProj", None, "The project that a defect report is filed under")
        .env("ANTIHALL_DEFECT_PROJ");
}
