//! git-guard: history and authorship stay the user's.

mod credit;
mod github;
mod handovers;
mod identity;
mod messages;
mod push;
mod text;

use anyhow::Result;

use self::text::Text;
use super::{mentions, mentions_git, quoted};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::git::GitCommand;
use crate::host::{Sample, Trigger};
use crate::jev::integrations::GIT_GUARD_SELF_CREDIT;
use crate::settings::keys;
use crate::shell::{self, Script};

pub use handovers::PATHSPECS as HANDOVER_PATHSPECS;

pub static CHECK: Check = Check {
    name: "git-guard",
    purpose: "Stops force pushes, deletion of remote branches, AI credit lines and commits of handover files",
    triggers: &[Trigger::Shell, Trigger::AfterShell],
    switch: Some(&keys::GIT_GUARD.spec),
    class: Class::Safety,
    fires: Example::of(&[Sample::Shell("bash -c 'git push origin +main'")]),
    passes: Example::of(&[Sample::Shell("git push origin main")]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    if ctx.event.outcome().is_some() {
        return messages::advise_rewording(ctx);
    }
    let script = ctx.script();
    // The rules that need no answer from git go first, so that a failing git cannot cost their verdict.
    let verdict = ctx
        .refuse_unread(mentions_harm)
        .or_else(|| ctx.readings().find_map(|it| judge(ctx, it)))
        .or_else(|| defined_alias(ctx));
    let verdict = match verdict {
        Some(verdict) => verdict,
        None if ctx.settings().get(&keys::HANDOVER_COMMIT_GUARD) => handovers::judge(ctx)?,
        None => Verdict::Pass,
    };
    Ok(if verdict == Verdict::Pass { second_opinion(ctx, script) } else { verdict })
}

/// Jev is asked only about what the rules have passed, so it can add a block and never lift one.
fn second_opinion(ctx: &Context, script: &Script) -> Verdict {
    if messages::texts(&Text::alone(script)).is_empty() || !ctx.settings().get(&keys::SELF_CREDIT) {
        return Verdict::Pass;
    }
    let block =
        Verdict::block("Jev reads this text as crediting an AI.", "remove the credit and run it again.");
    let texts = || messages::texts(&Text::new(ctx, script));
    if ctx.jev_overrules(&CHECK, &GIT_GUARD_SELF_CREDIT, &block, texts) { block } else { Verdict::Pass }
}

fn judge(ctx: &Context, script: &Script) -> Option<Verdict> {
    let pushed = GitCommand::all(script).find_map(|command| push::judge(ctx, script, &command));
    pushed.or_else(|| {
        ctx.settings().get(&keys::SELF_CREDIT).then(|| messages::judge(&Text::new(ctx, script)))?
    })
}

/// The force pushes and credit lines that the command's own text shows, for commands whose disk is long gone.
pub fn judge_text_alone(script: &Script) -> Option<Verdict> {
    GitCommand::all(script)
        .find_map(|push| push::judge_force(&push))
        .or_else(|| messages::judge(&Text::alone(script)))
}

fn mentions_harm(words: &[&str]) -> bool {
    mentions_git(words, "push") || mentions(words, "git gh") && credit::is_mentioned(&words.join(" "))
}

/// Defining an alias for a blocked command is as good as running it.
fn defined_alias(ctx: &Context) -> Option<Verdict> {
    GitCommand::all(ctx.script()).find_map(|command| {
        let (_, body) = command.defined_alias()?;
        let text = body.strip_prefix('!').map_or_else(|| format!("git {body}"), str::to_owned);
        let Verdict::Block(block) = judge(ctx, &shell::resolve(&text, &ctx.event.cwd, ctx.env))? else {
            return None;
        };
        let fact =
            format!("{} defines an alias for a blocked command: {}", quoted(command.invocation), block.fact);
        Some(Verdict::block(fact, "leave that alias for the user to define."))
    })
}
