//! The branch that a git command would run on.

use crate::checks::Context;
use crate::git::GitCommand;
use crate::text::is_one_of;

/// After any `switch` or `checkout` earlier in the same command. `None` if it is detached or cannot be known.
pub fn at(ctx: &Context, command: &GitCommand) -> Option<String> {
    let repo = command.repo()?;
    let earlier =
        ctx.script().invocations[..command.invocation.index].iter().rev().filter_map(GitCommand::of);
    for step in
        earlier.filter(|it| is_one_of(it.verb, "switch checkout") && it.repo().as_ref() == Some(&repo))
    {
        const CREATE: &str = "-b -B -c -C --create --force-create --orphan";
        let args = step.args(CREATE);
        let names_files = args.separator.is_some()
            || args.operands.len() > 1
            || args.operand(0).and_then(|name| step.path(name)).is_some_and(|path| path.exists());
        match (args.value(CREATE), args.operands.first()) {
            (Some(name), _) => return Some(name.to_owned()),
            _ if step.verb == "checkout" && names_files => {}
            (_, Some(name)) if name.text != "-" && !args.has("-d --detach") => {
                return name.known().map(str::to_owned);
            }
            _ => return None,
        }
    }
    command.git(ctx.env).current_branch().ok()?
}
