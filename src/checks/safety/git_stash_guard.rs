//! git-stash-guard: the stash is shared by every worktree, so one agent's `pop` can take another's work.

use anyhow::Result;

use super::{mentions_git, quoted};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::git::{GitCommand, Repo};
use crate::host::{Sample, Trigger};
use crate::settings::keys;
use crate::text::is_one_of;

const ARMED: &[(&str, &str)] = &[("ANTIHALL_STASH_GUARD", "on")];

pub static CHECK: Check = Check {
    name: "git-stash-guard",
    purpose: "Stops changes to the stash, where the user has asked for that",
    triggers: &[Trigger::Shell],
    switch: None,
    class: Class::Safety,
    fires: Example::of(&[Sample::Shell("git stash -u")]).with(ARMED),
    passes: Example::of(&[Sample::Shell("git stash list")]).with(ARMED),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let script = ctx.script();
    let stash =
        GitCommand::all(script).find(|command| changes_stash(command) && is_armed(ctx, command.repo()));
    if let Some(command) = stash {
        let fact = format!("{} would change the stash, which is protected here.", quoted(command.invocation));
        return Ok(Verdict::block(fact, "commit unfinished work instead."));
    }
    let is_unread = script.unparsed.is_some() || script.past_limit.is_some();
    let refusal = (is_unread && is_armed(ctx, Repo::around(&ctx.event.cwd)))
        .then(|| ctx.refuse_unread(|words| mentions_git(words, "stash")));
    Ok(refusal.flatten().unwrap_or(Verdict::Pass))
}

fn changes_stash(command: &GitCommand) -> bool {
    let action = command.words.first().map_or("push", |word| word.text.as_str());
    command.verb == "stash"
        && !is_one_of(action, "list show create")
        && !command.args("-m --message").has("-h --help")
}

/// Whether the user has asked for the stash of `repo` to be left alone.
pub fn is_armed(ctx: &Context, repo: Option<Repo>) -> bool {
    ctx.settings().get(&keys::STASH_GUARD)
        || repo.is_some_and(|repo| repo.root.join(".anti-hall/protected-stashes").exists())
}
