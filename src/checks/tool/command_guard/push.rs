//! The allowance for pushing the current branch.

use crate::checks::Context;
use crate::checks::tool::branch;
use crate::checks::tool::places::Places;
use crate::git::{GitCommand, Repo};
use crate::os::paths;
use crate::shell::Invocation;
use crate::text::is_one_of;

pub fn is_plain(ctx: &Context, _: &Places, invocation: &Invocation) -> bool {
    let Some(push) = GitCommand::of(invocation).filter(|git| git.verb == "push") else { return false };
    let args = push.args("");
    let is_current = |refspec: &str| {
        let name = refspec.strip_prefix("HEAD:").unwrap_or(refspec);
        refspec == "HEAD" || branch::at(ctx, &push).is_some_and(|branch| branch == name)
    };
    let is_remote = |name: &str| {
        let urls = push.git(ctx.env).config(r"^remote\..*\.url$").unwrap_or_default();
        urls.iter().any(|(key, _)| *key == format!("remote.{name}.url"))
    };
    args.options.iter().all(|(name, _)| is_one_of(name, "-q --quiet -u --set-upstream"))
        && (args.operands.len() == 2 || args.operands.len() < 2 && !args.has("-u --set-upstream"))
        && push.config().is_empty()
        && push.repo().is_some_and(|repo| Some(repo) == Repo::around(&paths::real(&ctx.event.cwd)))
        && args.operand(0).is_none_or(is_remote)
        && args.operand(1).is_none_or(is_current)
}

pub fn nearest(invocation: &Invocation) -> Option<&'static str> {
    GitCommand::of(invocation).filter(|git| git.verb == "push").map(|_| "git push -u origin HEAD")
}
