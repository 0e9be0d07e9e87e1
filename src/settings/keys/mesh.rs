//! The DevSwarm mesh and its hooks.

use crate::settings::Risk::TurningOn;
use crate::settings::{Key, List};

table! {
    HIVECONTROL: String = Key::text("devswarm.hivecontrol", None, "The absolute path of hivecontrol, where PATH lacks it")
        .env("ANTIHALL_DEVSWARM_HIVECONTROL");
    SUPERVISOR_MODE: String = Key::choice("devswarm.supervisorMode", "auto on off", "auto", "Whether the DevSwarm hooks run: inside DevSwarm, always or never")
        .env("ANTIHALL_DEVSWARM_SUPERVISOR")
        .plugin_option();
    REQUIRED_GATES: List = Key::list("devswarm.requiredGates", Some("done,merged,tests_passed"), "The gates that make a workspace ready to archive")
        .env("ANTIHALL_DEVSWARM_REQUIRED_GATES");
    INBOX_CMD: String = Key::text("devswarm.inboxCmd", None, "The command that the read guards name in place of `inbox read-primary`")
        .env("ANTIHALL_DEVSWARM_INBOX_CMD");
    HELD_PARTITIONS: List = Key::list("devswarm.heldPartitions", None, "Orphaned mailboxes that are neither reported nor reaped")
        .env("ANTIHALL_DEVSWARM_HELD_PARTITIONS")
        .advanced();
    SEND_MULTI_RECIPIENT: bool = Key::flag("devswarm.sendMultiRecipient", true, "Let one `send` name several recipients")
        .env("ANTIHALL_DEVSWARM_SEND_MULTI_RECIPIENT");
    SCREENSHOT_SYNC: bool = Key::flag("devswarm.screenshotSync", true, "Allow `sync-ui`, and ask for a screenshot when the app and the registry disagree");
    ROW_STALE_MS: u64 = Key::count("devswarm.rowStaleMs", 86_400_000, "How long since it was seen a workspace keeps first claim to its worktree's mesh id")
        .env("ANTIHALL_DEVSWARM_ROW_STALE_MS")
        .advanced();
    DORMANT_MS: u64 = Key::count("devswarm.dormantMs", 1_800_000, "How long a child without a running session is quiet before it shows as dormant")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_DORMANT_MS")
        .advanced();
    IDLE_SEC: u64 = Key::count("devswarm.idleSec", 900, "How long without activity before a child with unread mail is stale")
        .at_least(60)
        .env("ANTIHALL_DEVSWARM_IDLE_SEC")
        .advanced();
    MIGRATE_MARK_READ: bool = Key::flag("devswarm.migrateMarkRead", false, "Mark the mail that is imported from the Node plugin as read")
        .env("ANTIHALL_DEVSWARM_MIGRATE_MARK_READ")
        .advanced();
    STABLE_LAUNCHER: bool = Key::flag("devswarm.stableLauncher", true, "Name the installed binary in injected commands, and not the running one")
        .env("ANTIHALL_DEVSWARM_STABLE_LAUNCHER")
        .advanced();
    RECONCILE_BUDGET_MS: u64 = Key::count("updates.reconcileBudgetMs", 60_000, "How long `devswarm reconcile` may take; 0 is no limit")
        .env("ANTIHALL_RECONCILE_BUDGET_MS")
        .advanced();
    CHILD_ROLE: bool = Key::flag("devswarm.childRole", true, "Tell a session its role in the mesh when it starts");
    CHILD_TURN: bool = Key::flag("devswarm.childTurn", true, "Show a child its unread mail at each prompt");
    CHILD_DRAIN: bool = Key::flag("devswarm.childDrain", true, "Remind a child of unread mail after shell commands");
    CHILD_GATE: bool = Key::flag("devswarm.childGate", true, "Send a child back that stops without reporting or with unread mail");
    CHILD_GATE_STRICT: bool = Key::flag("devswarm.childGateStrict", true, "Have the child's gate also count DevSwarm's own queue")
        .env("ANTIHALL_DEVSWARM_CHILD_GATE_STRICT")
        .advanced();
    ARCHIVED_CHILD_STOP: bool = Key::flag("devswarm.archivedChildStop", true, "Tell an archived child to hand over and stop")
        .env("ANTIHALL_DEVSWARM_ARCHIVED_CHILD_STOP");
    PARENT_INBOX: bool = Key::flag("devswarm.parentInbox", true, "Show the Primary its questions, mail and workspaces at each prompt");
    INBOX_GRACE_SEC: u64 = Key::count("devswarm.inboxGraceSec", 120, "How old a child's unread mail is before the Primary is told of it")
        .env("ANTIHALL_DEVSWARM_INBOX_GRACE_SEC")
        .advanced();
    ARCHIVE_REQUEST_RENAG_HOURS: u64 = Key::count("devswarm.archiveRequestRenagHours", 24, "How long an unread archive request pauses reminders about that child")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_ARCHIVE_REQUEST_RENAG_HOURS")
        .advanced();
    PARENT_GATE: bool = Key::flag("devswarm.parentGate", true, "Send the Primary back that stops with mail, questions or a stuck child");
    PARENT_GATE_CAP: u64 = Key::count("devswarm.parentGateCap", 3, "How often the Primary is sent back for one kind of cause")
        .within(2, 5)
        .env("ANTIHALL_DEVSWARM_PARENT_GATE_CAP")
        .advanced();
    PARENT_GATE_NEGLECT_MIN_UNREAD: u64 = Key::count("devswarm.parentGateNeglectMinUnread", 0, "How many unread messages a child may have without holding the Primary")
        .env("ANTIHALL_DEVSWARM_PARENT_GATE_NEGLECT_MIN_UNREAD")
        .advanced();
    PARENT_GATE_NEGLECT_GRACE_MIN: u64 = Key::count("devswarm.parentGateNeglectGraceMin", 1, "How old a child's unread mail is before it holds the Primary")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_PARENT_GATE_NEGLECT_GRACE_MIN")
        .advanced();
    PARENT_GATE_BUSY_FRESH_MIN: u64 = Key::count("devswarm.parentGateBusyFreshMin", 5, "How recent a child's work must be for it to count as busy")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_PARENT_GATE_BUSY_FRESH_MIN")
        .advanced();
    PARENT_GATE_BUSY_MAX_AGE_MIN: u64 = Key::count("devswarm.parentGateBusyMaxAgeMin", 60, "How old a busy child's unread mail is before it holds the Primary")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_PARENT_GATE_BUSY_MAX_AGE_MIN")
        .advanced();
    PARENT_REPLY_TRACKER: bool = Key::flag("devswarm.parentReplyTracker", true, "Let an unanswered question hold the Primary");
    DRAIN_TTL_MS: u64 = Key::count("devswarm.drainTtlMs", 600_000, "How long a read that is not yet acked excuses unread mail")
        .env("ANTIHALL_DEVSWARM_DRAIN_TTL_MS")
        .advanced();
    COMMS_GUARD: bool = Key::flag("devswarm.commsGuard", true, "Stop SendMessage to a DevSwarm workspace");
    INBOX_READ_GUARD: bool = Key::flag("devswarm.inboxReadGuard", true, "Stop the Read tool on the mesh's files");
    ALLOW_SUBAGENT_MAILBOX: bool = Key::flag("guards.allowSubagentMailbox", false, "Let subagents read and ack their workspace's mail")
        .env("ANTIHALL_ALLOW_SUBAGENT_MAILBOX")
        .advanced()
        .risky(TurningOn, "a subagent will be able to consume mail that the main thread then never sees");
    WAKE_WATCH: bool = Key::flag("devswarm.wakeWatch", true, "Let a monitor wake an idle session when mail arrives");
    WAKE_WATCH_POLL_MS: u64 = Key::count("devswarm.wakeWatchPollMs", 2000, "How often the monitor looks for mail")
        .within(250, 60_000)
        .env("ANTIHALL_DEVSWARM_WAKE_WATCH_POLL_MS")
        .advanced();
    WAKE_WATCH_IDLE_SKIP: bool = Key::flag("devswarm.wakeWatchIdleSkip", true, "End the Primary's monitor while it has no live child")
        .env("ANTIHALL_DEVSWARM_WAKE_WATCH_IDLE_SKIP")
        .advanced();
    WAKE_CRON: String = Key::text("devswarm.wakeCron", Some("7,37 * * * *"), "The schedule on which Claude Code checks its mailbox")
        .env("ANTIHALL_DEVSWARM_WAKE_CRON")
        .advanced();
    REARM_ON_TICK_ONLY: bool = Key::flag("devswarm.rearmOnTickOnly", true, "Re-arm an expired monitor only when a tick asks for it")
        .env("ANTIHALL_DEVSWARM_REARM_ON_TICK_ONLY")
        .advanced();
    CRON_MISSING_WARN_MIN: u64 = Key::count("devswarm.cronMissingWarnMin", 60, "How long without a tick before the gates say that the schedule is gone")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_CRON_MISSING_WARN_MIN")
        .advanced();
    TICK_ROSTER_EVERY: u64 = Key::count("devswarm.tickRosterEvery", 0, "Add the roster to every nth quiet tick of the Primary; 0 is never")
        .env("ANTIHALL_DEVSWARM_TICK_ROSTER_EVERY")
        .advanced();
    INLINE_WORK_NUDGE: bool = Key::flag("devswarm.inlineWorkNudge", true, "Tell a Primary that edits by itself about workspaces, once")
        .env("ANTIHALL_DEVSWARM_INLINE_WORK_NUDGE");
    INLINE_WORK_NUDGE_THRESHOLD: u64 = Key::count("devswarm.inlineWorkNudgeThreshold", 5, "How many edits a Primary makes before that note")
        .at_least(1)
        .env("ANTIHALL_DEVSWARM_INLINE_WORK_NUDGE_THRESHOLD")
        .advanced();
    DISPATCH_TIER_TEXT: bool = Key::flag("devswarm.dispatchTierText", true, "Advise the Primary to give large work to workspaces")
        .env("ANTIHALL_DEVSWARM_DISPATCH_TIER_TEXT");
    MAINTAINER_NOTICE_SHOW: bool = Key::flag("devswarm.maintainerNotice.show", true, "Show the Primary each maintainer notice once");
    MAINTAINER_NOTICE_POST: bool = Key::flag("devswarm.maintainerNotice.post", false, "Allow posting maintainer notices from an anti-hall checkout")
        .env("ANTIHALL_DEVSWARM_MAINTAINER_NOTICE_POST")
        .risky(TurningOn, "agents here will be able to show text to the Primary of every project on this machine");
}
