//! Every setting. `settings show`, the plugin's `/config` rows and the reference page are made from this table.

use anyhow::{Result, anyhow};

use super::Risk::TurningOff;
use super::{Key, Spec};

macro_rules! table {
    ($($name:ident: $type:ty = $key:expr;)*) => {
        $(pub static $name: Key<$type> = $key;)*
        pub static ALL: &[&Spec] = &[$(&$name.spec),*];
    };
}

table! {
    GIT_GUARD: bool = Key::flag("safety.gitGuard", true, "Stop force pushes, AI credit lines and committed handovers")
        .env("ANTIHALL_GIT_GUARD")
        .plugin_option()
        .risky(TurningOff, "agents will be able to force-push and to delete remote branches");

    SELF_CREDIT: bool = Key::flag("guards.selfCredit", true, "Have git-guard stop AI credit in commits and on GitHub")
        .risky(TurningOff, "agents will be able to credit themselves in commits and pull requests");
    HANDOVER_COMMIT_GUARD: bool = Key::flag("guards.handoverCommitGuard", true, "Have git-guard stop commits of handover files")
        .env("ANTIHALL_HANDOVER_COMMIT_GUARD");
    STASH_GUARD: bool = Key::flag("guards.stashGuard", false, "Stop changes to the stash in every repository")
        .env("ANTIHALL_STASH_GUARD")
        .risky(TurningOff, "agents will be able to change and drop stashes");

    VERIFY_FIRST_SESSION: bool = Key::flag("context.verifyFirstSession", true, "Give the verify-first rules at session start");
    VERIFY_FIRST_ORCHESTRATION: bool = Key::flag("context.verifyFirstOrchestration", true, "Give the delegation rules at session start");
    VERIFY_FIRST_SUBAGENT: bool = Key::flag("context.verifyFirstSubagent", true, "Give the verify-first rules to each subagent");
}

pub fn find(name: &str) -> Result<&'static Spec> {
    let named = |name: &str| ALL.iter().copied().find(|spec| spec.name.eq_ignore_ascii_case(name));
    named(name).ok_or_else(|| {
        let key = name.rsplit('.').next().unwrap_or(name).replace(['-', '_'], "");
        match ALL.iter().find(|spec| spec.section_and_key().1.eq_ignore_ascii_case(&key)) {
            Some(close) => anyhow!("there is no setting {name:?}; did you mean {}?", close.name),
            None => anyhow!("there is no setting {name:?}; `anti-hall settings show --all` lists them"),
        }
    })
}
