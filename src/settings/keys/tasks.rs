//! Task discipline, and watching over agents.

use crate::settings::Key;

table! {
    TASK_TRACKER: bool = Key::flag("context.taskTracker", true, "Ask for each request to be made a task, where the session has a task tool");
    TASK_GUARD: bool = Key::flag("guards.taskGuard", true, "Send the agent back when it stops with tasks open");
    TASKLIST_GUARD: bool = Key::flag("guards.tasklistGuard", true, "Ask for a task list and a progress file once real work is done");
    TASKLIST_WORK_THRESHOLD: u64 = Key::count("guards.tasklistWorkThreshold", 3, "Edits and file-changing commands that count as real work")
        .at_least(1)
        .env("ANTIHALL_TASKLIST_WORK_THRESHOLD")
        .advanced();
    PROGRESS_FRESH_MS: u64 = Key::count("guards.progressFreshMs", 1_800_000, "Age at which a progress file is stale, when the work has no timestamp")
        .env("ANTIHALL_PROGRESS_FRESH_MS")
        .advanced();
    PRUNE_COMPLETED_TASKS_AFTER: u64 = Key::count("guards.pruneCompletedTasksAfter", 10, "Finished tasks above which the agent is asked to delete them")
        .at_least(1)
        .env("ANTIHALL_PRUNE_COMPLETED_TASKS_AFTER")
        .advanced();
    OWNER_BLOCKED_MARKER: bool = Key::flag("guards.taskGuardOwnerBlockedMarker", true, "Leave alone the tasks that are marked as waiting for a person")
        .env("ANTIHALL_TASK_GUARD_OWNER_BLOCKED_MARKER")
        .advanced();
    DISPATCH_DEMAND: bool = Key::flag("guards.dispatchDemand", true, "Ask for ready tasks to be started while other agents run")
        .env("ANTIHALL_DISPATCH_DEMAND")
        .advanced();
    IDLE_NEGLECT_MIN_PRIORITY: String = Key::choice("guards.idleNeglectMinPriority", "p0 p1 p2 p3", "p1", "The lowest priority that must not sit idle")
        .env("ANTIHALL_IDLE_NEGLECT_MIN_PRIORITY")
        .advanced();
    MAX_PARALLEL_DISPATCH: u64 = Key::count("guards.maxParallelDispatch", 0, "Agents to keep busy at once; 0 is two fewer than the cores, from 1 to 16")
        .env("ANTIHALL_MAX_PARALLEL_DISPATCH")
        .advanced();
    SILENT_AGENT_NUDGE: bool = Key::flag("guards.silentAgentNudge", true, "Point out a running agent that has gone quiet")
        .env("ANTIHALL_SILENT_AGENT_NUDGE");
    SILENT_AGENT_NUDGE_MIN: u64 = Key::count("guards.silentAgentNudgeMin", 20, "Minutes after which an agent counts as quiet")
        .at_least(1)
        .env("ANTIHALL_SILENT_AGENT_NUDGE_MIN")
        .advanced();
    STOP_HOOK_VERSION_DOWNGRADE: bool = Key::flag("guards.stopHookVersionDowngrade", true, "Quiet tasklist-guard and silent-agent-nudge while a newer anti-hall is installed")
        .env("ANTIHALL_STOP_HOOK_VERSION_DOWNGRADE")
        .advanced();
    TASK_LIFECYCLE_LOG: bool = Key::flag("maintenance.taskLifecycleLog", true, "Append created and completed tasks to the session's history file");
    PROGRESS_PRUNE: bool = Key::flag("maintenance.progressPrune", true, "Fold old progress files into their history files");
    CODEX_NUDGE: bool = Key::flag("codexNudge.enabled", true, "Suggest a review by Codex after several edits of source files")
        .env("ANTIHALL_CODEX_NUDGE");
    CODEX_NUDGE_MIN: u64 = Key::count("codexNudge.min", 3, "Edits after which to suggest it")
        .at_least(1)
        .env("ANTIHALL_CODEX_NUDGE_MIN")
        .advanced();
}
