//! Pushes that overwrite or delete what is on a remote.

use crate::checks::quoted;
use crate::checks::{Context, Verdict};
use crate::git::GitCommand;
use crate::shell::{Args, Gap, Script, Word};
use crate::text::is_one_of;

const VALUED: &str = "-o --push-option --repo --receive-pack --exec --recurse-submodules";
const BY_HAND: &str = "the user must confirm this or run it by hand.";

/// The arguments of a push that would really reach the remote.
fn real_push<'a>(push: &GitCommand<'a>) -> Option<Args<'a>> {
    let args = is_one_of(push.verb, "push send-pack").then(|| push.args(VALUED))?;
    (!args.is_on("-n --dry-run", "--no-dry-run") && !args.has("-h --help")).then_some(args)
}

/// The one rule that the command's text decides alone.
pub fn judge_force(push: &GitCommand) -> Option<Verdict> {
    is_forced(push, &real_push(push)?).then(|| {
        Verdict::block(format!("{} would overwrite history on the remote.", quoted(push.invocation)), BY_HAND)
    })
}

pub fn judge(ctx: &Context, script: &Script, push: &GitCommand) -> Option<Verdict> {
    let args = real_push(push)?;
    let (harm, remedy) = if is_forced(push, &args) {
        return judge_force(push);
    } else if args.is_on("--prune", "--no-prune") || deletes_unmerged(ctx, push, &args) {
        ("would delete from the remote what its default branch may not hold", BY_HAND)
    } else if args.operands.iter().any(|word| could_be_anything(script, push, word)) {
        ("takes an argument that cannot be known, and could force", "write the remote and the branch out.")
    } else {
        return None;
    };
    Some(Verdict::block(format!("{} {harm}.", quoted(push.invocation)), remedy))
}

fn is_forced(push: &GitCommand, args: &Args) -> bool {
    let by_setting = push.config().iter().any(|(name, value)| {
        match name.strip_prefix("remote.").and_then(|rest| rest.rsplit('.').next()) {
            Some("mirror") => !is_one_of(value, "false no off 0"),
            Some("push") => value.len() > 1 && value.starts_with(['+', ':']),
            _ => false,
        }
    });
    // `--force` is spelled like the start of `--force-with-lease`, but has a negation of its own.
    let last = |names: &str| args.options.iter().rposition(|(given, _)| is_one_of(given, names));
    let has_lease = args.options.iter().any(|(given, _)| given.starts_with("--force-w"));
    by_setting
        || last("-f --force") > last("--no-force")
        || has_lease && args.is_on("--force-with-lease", "--no-force-with-lease")
        || args.is_on("--mirror", "--no-mirror")
        || args.operands.iter().any(|word| word.text.starts_with('+'))
}

fn deletes_unmerged(ctx: &Context, push: &GitCommand, args: &Args) -> bool {
    let deletes_all = args.is_on("-d --delete", "--no-delete");
    let refspecs = args.operands.iter().skip(1).map(|word| word.text.as_str());
    let deleted: Vec<_> = refspecs
        .filter_map(|refspec| if deletes_all { Some(refspec) } else { refspec.strip_prefix(':') })
        .filter(|name| !name.is_empty())
        .collect();
    if deleted.is_empty() {
        // An alias that is being defined gets its branch later.
        return deletes_all;
    }
    // Without an answer from git the exemption is lost, not the rule.
    let merged = push.git(ctx.env).merged_branches(args.operand(0).unwrap_or_default()).unwrap_or_default();
    !deleted.iter().all(|name| merged.iter().any(|branch| branch == name.trim_start_matches("refs/heads/")))
}

/// Whether another program supplies the start of the word, where a `+`, `-` or `:` would change everything.
fn could_be_anything(script: &Script, push: &GitCommand, word: &Word) -> bool {
    match word.text.chars().next().and_then(Gap::of) {
        Some(Gap::Output(index)) => !prints_one_name(script, index),
        Some(Gap::Unknown) => {
            push.invocation.wrappers.iter().any(|wrapper| is_one_of(wrapper, "xargs parallel"))
        }
        Some(Gap::Unset) | None => false,
    }
}

/// Whether the invocation prints the current branch, a tag or a commit id, perhaps trimmed by a filter.
fn prints_one_name(script: &Script, index: usize) -> bool {
    let Some(source) = script.invocations.get(index) else { return false };
    if let Some(git) = GitCommand::of(source) {
        return is_one_of(git.verb, "rev-parse symbolic-ref describe")
            || git.verb == "branch" && git.args("").has("--show-current");
    }
    let trims = is_one_of(source.program(), "head tail cut") || source.texts().starts_with(&["tr", "-d"]);
    let input = source.stdin.text().and_then(|text| text.chars().next()).and_then(Gap::of);
    trims
        && matches!(input, Some(Gap::Output(earlier)) if earlier < index && prints_one_name(script, earlier))
}
