//! Spawning, supervising, finishing and recovering DevSwarm workspaces.

use crate::settings::Key;

table! {
    DEVSWARM_VERSION_ALERT: bool = Key::flag("versionAlerts.devswarm", true, "Tell you when DevSwarm is not of the series that anti-hall was tested with")
        .env("ANTIHALL_DEVSWARM_VERSION_ALERT");
    SPAWN_FROM_ORIGIN: bool = Key::flag("devswarm.spawnFromOrigin", true, "Bring the default branch up to date before `spawn` branches from it");
    SPAWN_STRICT_FLAG_VALUES: bool = Key::flag("devswarm.spawnStrictFlagValues", true, "Refuse a `spawn` flag whose value is missing or looks like a flag")
        .env("ANTIHALL_DEVSWARM_SPAWN_STRICT_FLAG_VALUES");
    SPAWN_FETCH_TTL_SEC: u64 = Key::count("devswarm.spawnFetchTtlSec", 300, "How long one fetch of the default branch serves `spawn`")
        .env("ANTIHALL_DEVSWARM_SPAWN_FETCH_TTL_SEC")
        .advanced();
    SPAWN_CREATE_TIMEOUT_MS: u64 = Key::count("devswarm.spawnCreateTimeoutMs", 180_000, "How long `spawn` waits for DevSwarm to create a workspace")
        .at_least(1000)
        .env("ANTIHALL_DEVSWARM_SPAWN_CREATE_TIMEOUT_MS")
        .advanced();
    PLAN_TRACKING: bool = Key::flag("devswarm.planTracking", true, "Take a plan from the numbered list in a spawn's prompt, and warn of children that stray from theirs")
        .env("ANTIHALL_DEVSWARM_PLAN_TRACKING");
    PLAN_REQUIRED: bool = Key::flag("devswarm.planRequired", false, "Ask a child without a plan to write one")
        .env("ANTIHALL_DEVSWARM_PLAN_REQUIRED");
    STEP_STALL_MIN: u64 = Key::count("devswarm.stepStallMin", 30, "How long a busy child may go without progress before it is stalled")
        .at_least(5)
        .env("ANTIHALL_DEVSWARM_STEP_STALL_MIN")
        .advanced();
    STRAY_WARN_MAX: u64 = Key::count("devswarm.strayWarnMax", 2, "How often each signal warns on one step")
        .within(0, 10)
        .env("ANTIHALL_DEVSWARM_STRAY_WARN_MAX")
        .advanced();
    BURN_TOKENS_WARN: u64 = Key::count("devswarm.burnTokensWarn", 2_000_000, "How many tokens a child may spend without moving a step; 0 is no limit")
        .env("ANTIHALL_DEVSWARM_BURN_TOKENS_WARN")
        .advanced();
    BURN_CACHE_READ_PCT: u64 = Key::count("devswarm.burnCacheReadPct", 10, "The percentage of cache reads that counts toward that limit")
        .within(0, 100)
        .env("ANTIHALL_DEVSWARM_BURN_CACHE_READ_PCT")
        .advanced();
    RESPAWN_GRACE_MIN: u64 = Key::count("devswarm.respawnGraceMin", 20, "How long after `correct` a child may be respawned")
        .env("ANTIHALL_DEVSWARM_RESPAWN_GRACE_MIN")
        .advanced();
    RESPAWN_WIP_WAIT_SEC: u64 = Key::count("devswarm.respawnWipWaitSec", 120, "How long `respawn` waits for the child to commit and push")
        .env("ANTIHALL_DEVSWARM_RESPAWN_WIP_WAIT_SEC")
        .advanced();
    SWEEP_INTERVAL_SEC: u64 = Key::count("devswarm.intervalSec", 90, "The time between sweeps, from the next `supervisor install`")
        .within(60, 120)
        .env("ANTIHALL_DEVSWARM_INTERVAL")
        .advanced();
    SWEEP_BUDGET_MS: u64 = Key::count("devswarm.supervisorSweepBudgetMs", 20_000, "How long a sweep goes on before it leaves the rest for the next; 0 is no limit")
        .env("ANTIHALL_SUPERVISOR_SWEEP_BUDGET_MS")
        .advanced();
    SUPERVISOR_LOG_ROTATE_BYTES: u64 = Key::count("devswarm.supervisorLogRotateBytes", 10_485_760, "The size at which the supervisor's and the ingest daemon's logs are rotated")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_SUPERVISOR_LOG_ROTATE_BYTES")
        .advanced();
    POST_SPAWN_GRACE_SEC: u64 = Key::count("devswarm.postSpawnGraceSec", 120, "How long the supervisor leaves a new child alone")
        .within(0, 1800)
        .env("ANTIHALL_DEVSWARM_POST_SPAWN_GRACE_SEC")
        .advanced();
    NUDGE_MAX_ATTEMPTS: u64 = Key::count("devswarm.nudgeMaxAttempts", 2, "How often a stale child is poked before it is escalated")
        .within(1, 20)
        .env("ANTIHALL_DEVSWARM_NUDGE_MAX_ATTEMPTS")
        .advanced();
    NUDGE_COOLDOWN_SEC: u64 = Key::count("devswarm.nudgeCooldownSec", 120, "The least time between pokes of one child")
        .env("ANTIHALL_DEVSWARM_NUDGE_COOLDOWN_SEC")
        .advanced();
    NUDGE_WINDOW_SEC: u64 = Key::count("devswarm.nudgeWindowSec", 180, "How long a poked child has to answer")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_NUDGE_WINDOW_SEC")
        .advanced();
    ESCALATION_COOLDOWN_SEC: u64 = Key::count("devswarm.cooldownSec", 600, "The least time between escalations of one child")
        .env("ANTIHALL_DEVSWARM_COOLDOWN_SEC")
        .advanced();
    APP_SYNC: bool = Key::flag("devswarm.appSync", true, "Have each sweep follow what the app has archived and renamed")
        .env("ANTIHALL_DEVSWARM_APP_SYNC");
    ACTIVE_FLOOR_PCT: u64 = Key::count("devswarm.activeFloorPct", 50, "The least size of DevSwarm's list, as a percentage of the last, at which absence from it is believed")
        .within(0, 100)
        .env("ANTIHALL_DEVSWARM_ACTIVE_FLOOR_PCT")
        .advanced();
    ARCHIVED_CACHE_MAX_AGE_MS: Option<u64> = Key::optional_count("devswarm.archivedCacheMaxAgeMs", "How long that list is believed; without a value, twice reconcileSweepSec")
        .env("ANTIHALL_DEVSWARM_ARCHIVED_CACHE_MAX_AGE_MS")
        .advanced();
    ARCHIVED_GRACE_MS: u64 = Key::count("devswarm.archivedGraceMs", 600_000, "How long after a child registers its absence from that list means nothing")
        .env("ANTIHALL_DEVSWARM_ARCHIVED_GRACE_MS")
        .advanced();
    RECONCILE_SWEEP: String = Key::choice("devswarm.reconcileSweep", "auto off", "auto", "Have the sweep fetch mail from DevSwarm's own queue")
        .env("ANTIHALL_DEVSWARM_RECONCILE_SWEEP")
        .advanced();
    RECONCILE_SWEEP_SEC: u64 = Key::count("devswarm.reconcileSweepSec", 900, "The time between those fetches")
        .at_least(300)
        .env("ANTIHALL_DEVSWARM_RECONCILE_SWEEP_SEC")
        .advanced();
    STARTUP_SAMPLING: bool = Key::flag("devswarm.startupSampling", true, "Log what DevSwarm says of a stuck child's terminal")
        .env("ANTIHALL_DEVSWARM_STARTUP_SAMPLING");
    PAUSED_PROBE_MAX: u64 = Key::count("devswarm.pausedProbeMax", 8, "How many stuck children are asked about at a time")
        .within(1, 20)
        .env("ANTIHALL_DEVSWARM_PAUSED_PROBE_MAX")
        .advanced();
    HOUSEKEEPING_SWEEP: String = Key::choice("devswarm.housekeepingSweep", "auto off", "auto", "Have the sweep expire old receipts, counters and records")
        .env("ANTIHALL_DEVSWARM_HOUSEKEEPING_SWEEP")
        .advanced();
    HOUSEKEEPING_SWEEP_SEC: u64 = Key::count("devswarm.housekeepingSweepSec", 3600, "The time between rounds of housekeeping")
        .at_least(300)
        .env("ANTIHALL_DEVSWARM_HOUSEKEEPING_SWEEP_SEC")
        .advanced();
    REAPED_RETENTION_DAYS: u64 = Key::count("devswarm.reapedRetentionDays", 30, "How long the files of reaped mail are kept")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_REAPED_RETENTION_DAYS")
        .advanced();
    CHILD_GATE_RETENTION_DAYS: u64 = Key::count("devswarm.childGateRetentionDays", 14, "How long the Stop gates' counters are kept")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_CHILD_GATE_RETENTION_DAYS")
        .advanced();
    SEND_RECEIPT_RETENTION_DAYS: u64 = Key::count("devswarm.sendReceiptRetentionDays", 7, "How long receipts are kept")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_SEND_RECEIPT_RETENTION_DAYS")
        .advanced();
    SUMMARY_RETENTION_DAYS: u64 = Key::count("devswarm.summaryRetentionDays", 30, "How long the records behind `supervision-report` are kept; 0 is for ever")
        .env("ANTIHALL_DEVSWARM_SUMMARY_RETENTION_DAYS")
        .advanced();
    AUTO_ARCHIVE_MODE: String = Key::choice("devswarm.autoArchive.mode", "on dry-run off", "on", "Have the sweep archive workspaces that are done, merged, clean and idle")
        .env("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_MODE");
    AUTO_ARCHIVE_IDLE_MIN: u64 = Key::count("devswarm.autoArchive.idleMin", 30, "How long a workspace is idle before that")
        .at_least(5)
        .env("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_IDLE_MIN")
        .advanced();
    AUTO_ARCHIVE_MAX_PER_SWEEP: u64 = Key::count("devswarm.autoArchive.maxPerSweep", 3, "How many workspaces of a project one sweep archives")
        .within(1, 20)
        .env("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_MAX_PER_SWEEP")
        .advanced();
    AUTO_ARCHIVE_IGNORE_PINGS: bool = Key::flag("devswarm.autoArchive.ignorePings", true, "Count a workspace as idle while it only checks its mailbox")
        .env("ANTIHALL_DEVSWARM_AUTO_ARCHIVE_IGNORE_PINGS")
        .advanced();
    RETENTION_DAYS: u64 = Key::count("devswarm.retention.days", 30, "The age at which read messages lose their bodies; 0 turns retention off")
        .env("ANTIHALL_DEVSWARM_RETENTION_DAYS")
        .advanced();
    RETENTION_MAX_STORE_MB: u64 = Key::count("devswarm.retention.maxStoreMB", 100, "The size above which younger read messages lose them too; 0 is no limit")
        .env("ANTIHALL_DEVSWARM_RETENTION_MAX_STORE_MB")
        .advanced();
    RETENTION_KEEP_PER_PARTITION: u64 = Key::count("devswarm.retention.keepPerPartition", 200, "How many of a mailbox's newest messages always keep their bodies")
        .env("ANTIHALL_DEVSWARM_RETENTION_KEEP_PER_PARTITION")
        .advanced();
    RETENTION_ARCHIVE: bool = Key::flag("devswarm.retention.archive", true, "Save each body to a gzip archive before it is removed")
        .env("ANTIHALL_DEVSWARM_RETENTION_ARCHIVE")
        .advanced();
    RETENTION_ARCHIVE_MAX_MB: u64 = Key::count("devswarm.retention.archiveMaxMB", 0, "The size above which the archives' oldest months are deleted; 0 is never")
        .env("ANTIHALL_DEVSWARM_RETENTION_ARCHIVE_MAX_MB")
        .advanced();
    MONITOR_TIMEOUT_SEC: u64 = Key::count("devswarm.monitorTimeoutSec", 30, "How long each of the ingest daemon's polls waits for mail")
        .env("ANTIHALL_DEVSWARM_MONITOR_TIMEOUT_SEC")
        .advanced();
    MONITOR_NO_OK_FAIL_MIN: u64 = Key::count("devswarm.monitorNoOkFailMin", 10, "How long without a good poll before the ingest daemon has failed")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_MONITOR_NO_OK_FAIL_MIN")
        .advanced();
    RECOVER_GRACE_SEC: u64 = Key::count("devswarm.graceSec", 5, "How long `recover` waits between SIGTERM and SIGKILL")
        .within(1, 60)
        .env("ANTIHALL_DEVSWARM_GRACE_SEC")
        .advanced();
    MAX_RECOVERIES: u64 = Key::count("devswarm.maxRecoveries", 3, "How often `recover` restarts one session before it escalates instead")
        .within(1, 20)
        .env("ANTIHALL_DEVSWARM_MAX_RECOVERIES")
        .advanced();
}
