//! The statusline, and notices about the machine and the plan.

use crate::settings::Key;

table! {
    STATUSLINE_BASE: String = Key::text("statusline.base", None, "A shell command that draws the statusline's first line")
        .env("ANTIHALL_STATUSLINE_BASE");
    STATUSLINE_NO_EMAIL: bool = Key::flag("statusline.noEmail", false, "Keep the account's address off the statusline")
        .env("ANTIHALL_STATUSLINE_NO_EMAIL");

    CLAUDE_CLI_VERSION: bool = Key::flag("versionAlerts.claudeCli", true, "Say when Claude Code is not the version that was tested")
        .env("ANTIHALL_CLAUDE_CLI_VERSION_ALERT");
    REPO_SELF_DRIFT: bool = Key::flag("guards.repoSelfDrift", true, "In anti-hall's own checkout, say when its docs are out of date")
        .env("ANTIHALL_REPO_SELF_DRIFT");

    LIMIT_MODE: String = Key::choice("limitConserve.mode", "auto on off", "auto", "When to tell the agent to spare the plan's limits")
        .env("ANTIHALL_LIMIT_CONSERVE");
    LIMIT_THRESHOLD: u64 = Key::count("limitConserve.threshold", 85, "The percentage of a limit at which `auto` begins")
        .within(1, 99)
        .env("ANTIHALL_LIMIT_THRESHOLD");
    LIMIT_ACCOUNT_CHECK: bool = Key::flag("limitConserve.accountCheck", true, "Ignore usage that was read before a change of account")
        .env("ANTIHALL_LIMIT_ACCOUNT_CHECK")
        .advanced();
}
