//! Steps that git would refuse, and that therefore lose nothing.

use super::git_steps::{Action, GitStep, Overwrite};
use super::steps::Step;
use crate::checks::Context;
use crate::git::Repo;
use crate::host::Host;
use crate::shell::{Invocation, Script};
use crate::text::is_one_of;

/// The place among `steps` of one that git would refuse. Only the first to change anything meets the repository as
/// we see it.
pub fn refused(steps: &[Step], script: &Script, ctx: &Context) -> Option<usize> {
    let changes = |it: &&Invocation| !it.only_reads() || it.texts().contains(&"fetch");
    let first = script.invocations.iter().find(changes)?;
    let is_certain = ctx.event.host != Host::Codex
        && first.dir.is_some()
        && first.words.iter().all(|word| word.known().is_some());
    steps.iter().position(|step| {
        matches!(step, Step::Git(git) if is_certain && git.command.invocation.index == first.index && is_refused(git, ctx))
    })
}

fn is_refused(step: &GitStep, ctx: &Context) -> bool {
    let Some(repo) = step.repo(ctx) else { return false };
    match &step.action {
        Action::Overwrite(how) => {
            is_misused(step) || lacks_source(step, how, &repo, ctx) || lacks_path(step, how, ctx)
        }
        Action::RemoveWorktree { name, .. } => step.worktree(&repo, name).is_some_and(|worktree| {
            let is_locked = worktree.git_dir.join("locked").exists();
            worktree.git_dir == worktree.common_dir()
                || is_locked && step.command.args("").count("-f --force") < 2
        }),
        Action::DeleteBranches(names) if step.command.verb == "branch" => {
            let in_use = repo.checked_out_branches();
            names.iter().all(|name| in_use.contains(name))
        }
        _ => false,
    }
}

/// A hard reset takes no paths, and `git rm` no directory without `-r`.
fn is_misused(step: &GitStep) -> bool {
    let args = step.command.args("");
    let mut paths = step.paths.iter().filter_map(|word| step.command.path(&word.text));
    match step.command.verb {
        "reset" => args.operands.len() > args.separator.unwrap_or(1),
        "rm" => !args.has("-r") && paths.any(|it| it.is_dir() && !it.is_symlink() && Repo::at(&it).is_none()),
        _ => false,
    }
}

fn lacks_source(step: &GitStep, how: &Overwrite, repo: &Repo, ctx: &Context) -> bool {
    // A merge base is no single revision, though `checkout` takes one.
    let Some(source) = how.source.filter(|it| !repo.has_ref(it) && !it.contains("...")) else { return false };
    let git = step.command.git(ctx.env);
    let ending = format!("/{source}");
    // `checkout` also takes the name for a remote's branch, or for a file that is gone from the disk.
    git.has_revision(source).is_ok_and(|has| !has)
        && git.refs().is_ok_and(|refs| !refs.iter().any(|(name, _)| name.ends_with(&ending)))
        && git.lacks_any(&[source], "HEAD").unwrap_or(false)
}

/// One path that git does not know spoils the whole list.
fn lacks_path(step: &GitStep, how: &Overwrite, ctx: &Context) -> bool {
    let paths: Vec<_> = step.paths.iter().map(|word| word.text.as_str()).collect();
    paths.len() > 1
        && !paths.iter().any(|path| path.starts_with(':'))
        && !step.command.args("").has("--ignore-unmatch")
        && is_one_of(step.command.verb, "checkout restore rm")
        && step.command.git(ctx.env).lacks_any(&paths, how.source.unwrap_or("HEAD")).unwrap_or(false)
}
