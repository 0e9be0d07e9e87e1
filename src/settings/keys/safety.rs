//! The guards that protect work from loss.

use crate::settings::Key;
use crate::settings::Risk::TurningOff;

table! {
    GIT_GUARD: bool = Key::flag("safety.gitGuard", true, "Stop force pushes, AI credit lines and committed handovers")
        .env("ANTIHALL_GIT_GUARD")
        .plugin_option()
        .risky(TurningOff, "agents will be able to force-push and to delete remote branches");
    DATA_GUARD: bool = Key::flag("safety.dataGuard", true, "Stop commands that would destroy the only copy of some work")
        .env("ANTIHALL_DATA_GUARD")
        .risky(TurningOff, "agents will be able to destroy uncommitted work and files outside the project");

    SELF_CREDIT: bool = Key::flag("guards.selfCredit", true, "Have git-guard stop AI credit in commits and on GitHub")
        .risky(TurningOff, "agents will be able to credit themselves in commits and pull requests");
    HANDOVER_COMMIT_GUARD: bool = Key::flag("guards.handoverCommitGuard", true, "Have git-guard stop commits of handover files")
        .env("ANTIHALL_HANDOVER_COMMIT_GUARD");
    STASH_GUARD: bool = Key::flag("guards.stashGuard", false, "Stop changes to the stash in every repository")
        .env("ANTIHALL_STASH_GUARD")
        .risky(TurningOff, "agents will be able to change and drop stashes");
}
