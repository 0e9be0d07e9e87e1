//! Jev, the Anthropic judge, and what each may be asked.

use crate::os::json::Object;
use crate::settings::{Key, List, Risk};

/// The plugin's secret options, which Claude Code gives to hooks alone, with what each is for: one for each
/// vendor, in their order, then the generic one.
pub const SECRET_OPTIONS: [(&str, &str); 4] = [
    ("jev_vercel_api_key", "Your Vercel AI Gateway key, for Jev"),
    ("jev_typesafe_api_key", "Your TypeSafe key, for Jev"),
    ("anthropic_api_key", "Your Anthropic key, for the judge"),
    ("jev_api_key", "A key for the vendor that jev.genericKeyVendor names"),
];

const fn integration(name: &'static str, default: &'static str, about: &'static str) -> Key<String> {
    Key::choice(name, "on shadow off", default, about)
}

table! {
    JEV_ENABLED: bool = Key::flag("jev.enabled", false, "Send redacted excerpts of the session to Jev, a paid classifier, for a second opinion")
        .env("ANTIHALL_JEV")
        .plugin_option();
    JEV_TRANSPORT: String = Key::choice("jev.transport", "vercel typesafe", "vercel", "The vendor through which Jev is called");
    JEV_FALLBACK: String = Key::choice("jev.fallbackTransport", "none vercel typesafe", "none", "The vendor that gets one retry when the first is down or out of credit");
    JUDGE_MODEL: String = Key::text("jev.judgeModel", Some("claude-haiku-4-5"), "The Anthropic model of the judge")
        .env("ANTIHALL_JUDGE_MODEL");
    SEMANTIC_JUDGE: bool = Key::flag("jev.semanticJudge", false, "Send each closing message, its request and recent tool output to Anthropic, to catch invented claims")
        .env("ANTIHALL_SEMANTIC_JUDGE");
    ANTHROPIC_ENV_KEY: bool = Key::flag("guards.allowAnthropicEnvKey", false, "Let the judge use ANTHROPIC_API_KEY")
        .risky(Risk::TurningOn, "the judge would bill whichever account ANTHROPIC_API_KEY belongs to")
        .file_only()
        .advanced();
    JEV_LEGACY_KEYS: bool = Key::flag("jev.allowLegacyKeyRead", false, "Let Jev use the vendors' own variables and key files")
        .risky(Risk::TurningOn, "Jev would read keys from AI_GATEWAY_API_KEY, TYPESAFE_API_KEY and ~/.config, and bill their accounts")
        .file_only()
        .advanced();
    JEV_GENERIC_KEY_VENDOR: String = Key::choice("jev.genericKeyVendor", "vercel typesafe", "vercel", "The one vendor that gets the option jev_api_key and jev.keyFile")
        .risky(Risk::AnyChange, "the key in jev_api_key or jev.keyFile would be sent to another vendor")
        .file_only()
        .advanced();
    JEV_KEY_FILE: String = Key::text("jev.keyFile", None, "A key file under ~/.config or ~/.anti-hall, read with jev.allowLegacyKeyRead").advanced();
    JEV_TIMEOUT_MS: u64 = Key::count("jev.timeoutMs", 1500, "The time that one call may take, its fallback included").within(1, 3000).advanced();
    JEV_THRESHOLD: f64 = Key::number("jev.confidenceThreshold", 0.85, 1.0, "The confidence from which an answer counts").advanced();
    JEV_TRIAGE: bool = Key::flag("jev.triage", true, "Let Jev see mesh mail").advanced();
    JEV_URGENT_THRESHOLD: f64 = Key::number("jev.triageUrgentThreshold", 0.9, 1.0, "The confidence from which mail is labelled urgent").advanced();
    JEV_BUDGET_MODE: String = Key::choice("jev.budget.mode", "unlimited watch", "unlimited", "With watch, the report warns of spend past a budget. Jev is never turned off");
    JEV_USD_PER_DAY: Option<f64> = Key::positive("jev.budget.usdPerDay", "The budget for one UTC day");
    JEV_USD_PER_WEEK: Option<f64> = Key::positive("jev.budget.usdPerWeek", "The budget for the last seven days");
    JEV_MIN_CREDIT: Option<f64> = Key::positive("jev.budget.minCreditUsd", "The Vercel balance below which the report warns");
    JEV_WEEKLY_NOTICE: bool = Key::flag("jev.weeklyNotice", true, "Once a week, name an integration whose verdict disagrees with its mode");
    JEV_SNIPPETS: bool = Key::flag("jev.audit.snippets", false, "Keep 200 redacted characters of each text on which Jev overruled a rule, or would have")
        .env("ANTIHALL_JEV_AUDIT_SNIPPETS")
        .advanced();
    JEV_LOG_GENERATIONS: u64 = Key::count("jev.logRotatedFiles", 10, "How many full Jev logs are kept").within(1, 100).advanced();
    JEV_ROLLUP_DAYS: u64 = Key::count("jev.rollupRetentionDays", 0, "How long daily totals are kept; 0 is for ever").within(0, 3650).advanced();
    JEV_PRICES: Object = Key::object("jev.prices", "USD per million tokens, as inPerMTok and outPerMTok under a model's name or `default`").advanced();
    JEV_PRICE_IN: f64 = Key::number("jev.priceUsdPerMInput", 0.042, f64::INFINITY, "Jev's price for a million input tokens")
        .env("ANTIHALL_JEV_PRICE_USD_PER_M_INPUT")
        .advanced();
    JEV_PRICE_OUT: f64 = Key::number("jev.priceUsdPerMOutput", 0.0, f64::INFINITY, "Jev's price for a million output tokens")
        .env("ANTIHALL_JEV_PRICE_USD_PER_M_OUTPUT")
        .advanced();
    JEV_REVIEW_DAYS: u64 = Key::count("jev.reviewAfterDays", 7, "The days in shadow after which an integration is due for review")
        .within(1, 365)
        .env("ANTIHALL_JEV_REVIEW_AFTER_DAYS");
    JEV_REVIEW_DECISIONS: u64 = Key::count("jev.reviewMinDecisions", 30, "The decisions that a review needs")
        .env("ANTIHALL_JEV_REVIEW_MIN_DECISIONS");
    JEV_REVIEW_REMINDER: bool = Key::flag("jev.reviewReminder", true, "Name the integrations that are due for review, at most once a day")
        .env("ANTIHALL_JEV_REVIEW_REMINDER");
    JEV_RECOMMEND_NOTICE: bool = Key::flag("jev.recommendNotice", true, "While Jev is off, mention it every 30 days")
        .env("ANTIHALL_JEV_RECOMMEND_NOTICE");
    JEV_NO_WORKSPACE_REPOS: List = Key::list("jev.dispatchTierNoWorkspaceRepos", Some(""), "Directory names, paths or * for which a workspace is never suggested")
        .env("ANTIHALL_JEV_DISPATCH_TIER_NO_WORKSPACE_REPOS");
    JEV_DETECT_NO_WORKSPACES: bool = Key::flag("jev.dispatchTierDetectNoWorkspaces", true, "Suggest no workspace where CLAUDE.md or AGENTS.md says \"no workspaces for real work\"")
        .env("ANTIHALL_JEV_DISPATCH_TIER_DETECT_NO_WORKSPACES")
        .advanced();
    BLOCKER_REASK_SEC: u64 = Key::count("devswarm.supervisorBlockerLabelReaskSec", 21_600, "How long Jev's label on a stuck child holds while its last message is the same")
        .at_least(60)
        .env("ANTIHALL_DEVSWARM_SUPERVISOR_BLOCKER_LABEL_REASK_SEC")
        .advanced();

    ASK_SPECULATION: String = integration("jevIntegrations.speculation", "on", "Block a reply that claims something without evidence, hedged or not")
        .env("ANTIHALL_JEV_SPECULATION");
    ASK_SPECULATION_FRAMED: String = integration("jevIntegrations.speculationFramed", "shadow", "Let a hedge pass that stands under a plan or an expectation")
        .env("ANTIHALL_JEV_SPECULATION_FRAMED");
    ASK_GIT_GUARD_SELF_CREDIT: String = integration("jevIntegrations.gitGuardSelfCredit", "shadow", "Block AI credit in words that git-guard's rules do not know")
        .env("ANTIHALL_JEV_GIT_GUARD_SELF_CREDIT");
    ASK_MODEL_ROUTING: String = integration("jevIntegrations.modelRouting", "shadow", "Let a spawn pass that is not routine after all")
        .env("ANTIHALL_JEV_MODEL_ROUTING");
    ASK_TASKLIST_TRIVIAL: String = integration("jevIntegrations.tasklistTrivial", "shadow", "Skip tasklist-guard after trivial work")
        .env("ANTIHALL_JEV_TASKLIST_TRIVIAL");
    ASK_CODEX_NUDGE_SUBSTANTIAL: String = integration("jevIntegrations.codexNudgeSubstantial", "shadow", "Skip the Codex nudge after cosmetic edits")
        .env("ANTIHALL_JEV_CODEX_NUDGE_SUBSTANTIAL");
    ASK_CLAIM_LEDGER: String = integration("jevIntegrations.claimLedger", "shadow", "Log whether each flagged claim is unsupported")
        .env("ANTIHALL_JEV_CLAIM_LEDGER");
    ASK_MERGE_GATE_HEDGE: String = integration("jevIntegrations.mergeGateHedge", "shadow", "Log whether the agent doubted the work that it merges")
        .env("ANTIHALL_JEV_MERGE_GATE_HEDGE");
    ASK_NEW_REQUEST: String = integration("jevIntegrations.newRequest", "shadow", "Log the kind of each prompt")
        .env("ANTIHALL_JEV_NEW_REQUEST");
    ASK_OUTPUT_VERIFY_GUARD: String = integration("jevIntegrations.outputVerifyGuard", "shadow", "Log whether each test run passed")
        .env("ANTIHALL_JEV_OUTPUT_VERIFY_GUARD");
    ASK_POST_HANDOVER_GATE: String = integration("jevIntegrations.postHandoverGate", "off", "Log whether a request after a handover fits the remaining context")
        .env("ANTIHALL_JEV_POST_HANDOVER_GATE");
    ASK_DISPATCH_TIER: String = integration("jevIntegrations.dispatchTier", "on", "Suggest a workspace, workflow or subagent for each ready task")
        .env("ANTIHALL_JEV_DISPATCH_TIER");
    ASK_FINDING_DEDUP: String = integration("jevIntegrations.findingDedup", "on", "Group review findings that share a cause")
        .env("ANTIHALL_JEV_FINDING_DEDUP");
    ASK_TRIAGE: String = integration("jevIntegrations.triage", "on", "Label mesh mail by kind and urgency")
        .env("ANTIHALL_JEV_TRIAGE");
    ASK_PARENT_GATE_QUESTION: String = integration("jevIntegrations.parentGateQuestion", "shadow", "Hold the Primary while mail that it has read but not acknowledged awaits an answer")
        .env("ANTIHALL_JEV_PARENT_GATE_QUESTION");
    ASK_SUPERVISOR_BLOCKER_LABEL: String = integration("jevIntegrations.supervisorBlockerLabel", "shadow", "Say whether a stale child is waiting or wedged")
        .env("ANTIHALL_JEV_SUPERVISOR_BLOCKER_LABEL");
    ASK_DEVSWARM_ON_BRIEF: String = integration("jevIntegrations.devswarmOnBrief", "on", "Add an opinion to an off-scope warning: do the steps need this work")
        .env("ANTIHALL_JEV_DEVSWARM_ON_BRIEF");
    ASK_DEVSWARM_EXTRA_SANCTIONED: String = integration("jevIntegrations.devswarmExtraSanctioned", "on", "Add an opinion to an off-scope warning: was the work asked for")
        .env("ANTIHALL_JEV_DEVSWARM_EXTRA_SANCTIONED");
    ASK_DEVSWARM_WAIT_KIND: String = integration("jevIntegrations.devswarmWaitKind", "on", "Say whether an idle child is stuck or waiting on others")
        .env("ANTIHALL_JEV_DEVSWARM_WAIT_KIND");
    ASK_DEVSWARM_LOOP: String = integration("jevIntegrations.devswarmLoop", "on", "Warn when a child goes in circles")
        .env("ANTIHALL_JEV_DEVSWARM_LOOP");
    ASK_DEVSWARM_STEP_MAP: String = integration("jevIntegrations.devswarmStepMap", "on", "Guess the step that a child's summary is about")
        .env("ANTIHALL_JEV_DEVSWARM_STEP_MAP");
}
