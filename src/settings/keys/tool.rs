//! The checks around a tool call.

use crate::settings::Risk::{AddingEntries, TurningOff};
use crate::settings::{Key, List};

table! {
    COMMAND_GUARD: bool = Key::flag("safety.commandGuard", true, "Have the main thread delegate builds, tests and other heavy commands")
        .env("ANTIHALL_COMMAND_GUARD")
        .plugin_option()
        .risky(TurningOff, "the main thread will run builds, tests and deploys itself, and their output will fill its context");
    EDIT_GUARD: bool = Key::flag("safety.editGuard", true, "Have the main thread delegate file changes")
        .env("ANTIHALL_EDIT_GUARD")
        .plugin_option()
        .risky(TurningOff, "the main thread will change any file itself");
    SWARM_GUARD: bool = Key::flag("safety.swarmGuard", true, "Stop spawns past 20 a minute, or when memory is nearly gone")
        .env("ANTIHALL_SWARM_GUARD")
        .plugin_option()
        .risky(TurningOff, "agents will be able to spawn others until the machine runs out of memory");

    ALLOW_READ_ONLY_VERIFY: bool = Key::flag("guards.allowReadOnlyVerify", true, "Let the main thread run one test with bounded output")
        .env("ANTIHALL_ALLOW_READ_ONLY_VERIFY");
    ALLOW_READ_ONLY_VERIFY_SCRIPTS: bool = Key::flag("guards.allowReadOnlyVerifyScripts", true, "Let it also run a script with --check, --dry-run or --list")
        .env("ANTIHALL_ALLOW_READ_ONLY_VERIFY_SCRIPTS");
    ALLOW_PLAIN_PUSH: bool = Key::flag("guards.allowPlainPush", true, "Let the main thread push the current branch")
        .env("ANTIHALL_ALLOW_PLAIN_PUSH");
    ALLOW_GCLOUD_READS: bool = Key::flag("guards.allowGcloudReads", true, "Let the main thread read from Google Cloud")
        .env("ANTIHALL_ALLOW_GCLOUD_READS");
    ALLOW_BACKGROUND_SCRATCH_SCRIPTS: bool = Key::flag("guards.allowBackgroundScratchScripts", true, "Let the main thread run a script from temp in the background")
        .env("ANTIHALL_ALLOW_BACKGROUND_SCRATCH_SCRIPTS");
    PROJECT_COMMAND_ALLOW: bool = Key::flag("guards.projectCommandAllow", true, "Honour a project's trusted .anti-hall/command-allow.json")
        .env("ANTIHALL_PROJECT_COMMAND_ALLOW");
    PROJECT_EDIT_ALLOW: bool = Key::flag("guards.projectEditAllow", true, "Honour a project's trusted .anti-hall/edit-allow.json")
        .env("ANTIHALL_PROJECT_EDIT_ALLOW");
    EDIT_GUARD_ALLOW: List = Key::list("guards.editGuardAllow", None, "Globs of files that the main thread may change in any project")
        .env("ANTIHALL_EDIT_GUARD_ALLOW")
        .advanced()
        .risky(AddingEntries, "the main thread will change the matching files itself, in every project");

    SHARED_TREE_AGENT_NOTE: bool = Key::flag("guards.sharedTreeAgentNote", true, "Say when two agents can write to one working tree")
        .env("ANTIHALL_SHARED_TREE_AGENT_NOTE");
    MODEL_ROUTING: String = Key::choice("guards.modelRouting", "strict advisory off", "strict", "Fit a subagent's model to its job")
        .env("ANTIHALL_MODEL_ROUTING")
        .plugin_option();
    MODEL_ROUTING_DEPLOY_FLOOR: String = Key::choice("guards.modelRoutingDeployFloor", "sonnet opus off", "sonnet", "The least model for deploys, migrations and secrets")
        .env("ANTIHALL_MODEL_ROUTING_DEPLOY_FLOOR");
    UPDATE_IN_SESSION: bool = Key::flag("guards.updateInSession", true, "Keep anti-hall's own update in the main session")
        .env("ANTIHALL_UPDATE_IN_SESSION");
    MERGE_GATE: bool = Key::flag("guards.mergeGate", false, "Stop a merge of work that the agent called unfinished")
        .env("ANTIHALL_MERGE_GATE");
    SHIPIT_GATE: bool = Key::flag("guards.shipitGate", false, "Ask for a PLAN.md before changes to risky code")
        .env("ANTIHALL_SHIPIT_GATE");
    SCAN_THROTTLE: bool = Key::flag("guards.scanThrottle", true, "Suggest a low priority for commands that match ANTI_HALL_THROTTLE_PATTERNS")
        .env("ANTIHALL_SCAN_THROTTLE ANTI_HALL_SCAN_THROTTLE");
    NO_BLOCKING_QUESTIONS: String = Key::choice("guards.noBlockingQuestions", "off advise block", "off", "Have the agent decide instead of stopping to ask")
        .env("ANTIHALL_NO_BLOCKING_QUESTIONS");
    QUESTION_AGENTS_NOTE: bool = Key::flag("guards.questionAgentsNote", true, "Name the agents that work on while a question waits")
        .env("ANTIHALL_QUESTION_AGENTS_NOTE");
    STALE_AGENT_STOP_NOTE: bool = Key::flag("guards.staleAgentStopNote", true, "Say when an agent that is being stopped may be working")
        .env("ANTIHALL_STALE_AGENT_STOP_NOTE")
        .advanced();
    COMPACT_DECLARATION_GUARD: bool = Key::flag("guards.compactDeclarationGuard", true, "Stop new work after the agent has said that it is safe to compact");
    CODEX_QUOTA_DETECT: bool = Key::flag("guards.codexQuotaDetect", true, "Tell every session when Codex is out of quota")
        .env("ANTIHALL_CODEX_QUOTA_DETECT");
    GITIGNORE_HINT: bool = Key::flag("guards.gitignoreHint", true, "Say when git does not ignore a project's .anti-hall/")
        .env("ANTIHALL_GITIGNORE_HINT");
}
