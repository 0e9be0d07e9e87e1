//! Pushes that overwrite or delete what is on a remote.

use crate::checks::{Context, Verdict, quoted};
use crate::git::{GitCommand, is_true, starts_with_name};
use crate::shell::{Args, Gap, Script, Word};
use crate::text::is_one_of;

const VALUED: &str = "-o --push-option --repo --receive-pack --exec --recurse-submodules";
const OVERWRITES: &str = "would overwrite history on the remote";
const BY_HAND: &str = "the user must confirm this or run it by hand.";

/// The arguments of a push that would really reach the remote.
fn real_push<'a>(push: &GitCommand<'a>) -> Option<Args<'a>> {
    // `git subtree push` is not among them: it drops the `+` of a refspec, and so cannot force.
    let args = is_one_of(push.verb, "push send-pack").then(|| push.args(VALUED))?;
    (!args.is_on("-n --dry-run", "--no-dry-run") && !args.has("-h --help")).then_some(args)
}

/// The one rule that the command's text decides alone.
pub fn judge_force(push: &GitCommand) -> Option<Verdict> {
    is_forced(&real_push(push)?)
        .then(|| Verdict::block(format!("{} {OVERWRITES}.", quoted(push.invocation)), BY_HAND))
}

pub fn judge(ctx: &Context, script: &Script, push: &GitCommand) -> Option<Verdict> {
    let args = real_push(push)?;
    let (harm, remedy) = if is_forced(&args) {
        (OVERWRITES, BY_HAND)
    } else if is_forced_by_settings(ctx, script, push, &args) {
        ("would overwrite history, as the remote's `push` or `mirror` setting tells it to", BY_HAND)
    } else if args.is_on("--prune", "--no-prune") || deletes_unmerged(ctx, script, push, &args) {
        ("would delete from the remote what its default branch may not hold", BY_HAND)
    } else if args.operands.iter().any(|word| could_be_anything(script, push, word)) {
        ("takes an argument that cannot be known, and could force", "write the remote and the branch out.")
    } else {
        return None;
    };
    Some(Verdict::block(format!("{} {harm}.", quoted(push.invocation)), remedy))
}

fn is_forced(args: &Args) -> bool {
    // `--force` is spelled like the start of `--force-with-lease`, but has a negation of its own.
    let last = |names: &str| args.options.iter().rposition(|(given, _)| is_one_of(given, names));
    let has_lease = args.options.iter().any(|(given, _)| given.starts_with("--force-w"));
    last("-f --force") > last("--no-force")
        || has_lease && args.is_on("--force-with-lease", "--no-force-with-lease")
        || args.is_on("--mirror", "--no-mirror")
        || args.operands.iter().any(|word| word.text.starts_with('+'))
}

fn is_forced_by_settings(ctx: &Context, script: &Script, push: &GitCommand, args: &Args) -> bool {
    let repo = push.repo();
    let is_worth_asking =
        repo.as_ref().is_some_and(|it| it.may_configure("push") || it.may_configure("mirror"));
    let stored = is_worth_asking.then(|| push.git(ctx.env).config(r"^(remote|branch)\.").ok()).flatten();
    let stored = stored.iter().flatten().map(|(name, value)| (name.clone(), value.as_str()));
    let settings: Vec<_> = stored.chain(push.config_after(script)).collect();
    let values =
        |key: String| settings.iter().filter(move |it| it.0.eq_ignore_ascii_case(&key)).map(|it| it.1);

    let branch = repo.and_then(|repo| repo.branch()).unwrap_or_default();
    let defaults = [
        format!("branch.{branch}.pushRemote"),
        "remote.pushDefault".to_owned(),
        format!("branch.{branch}.remote"),
    ];
    let default = || defaults.into_iter().find_map(|key| values(key).next_back());
    let remote = args.operand(0).or(args.value("--repo")).or_else(default).unwrap_or("origin");

    // A branch that is named without a destination takes it from the setting, and the `+` with it.
    let named = args.operands.get(1..).unwrap_or_default();
    let applies = |refspec: &str| {
        let source = refspec[1..].split(':').next().and_then(|it| glob::Pattern::new(it).ok());
        let fits = |word: &&Word| {
            !word.text.contains(':')
                && word.text != "HEAD"
                && source.as_ref().is_some_and(|it| it.matches(&format!("refs/heads/{}", word.text)))
        };
        if named.is_empty() { !args.has("--all --branches --tags") } else { named.iter().any(fits) }
    };
    values(format!("remote.{remote}.mirror")).next_back().is_some_and(is_true)
        || values(format!("remote.{remote}.push"))
            .any(|it| it.len() > 1 && it.starts_with(['+', ':']) && applies(it))
}

fn deletes_unmerged(ctx: &Context, script: &Script, push: &GitCommand, args: &Args) -> bool {
    let deletes_all = args.is_on("-d --delete", "--no-delete");
    let refspecs = args.operands.iter().skip(1).map(|word| word.text.as_str());
    let deleted: Vec<_> = refspecs
        .filter_map(|refspec| if deletes_all { Some(refspec) } else { refspec.strip_prefix(':') })
        .map(|name| name.trim_start_matches("refs/heads/"))
        .filter(|name| !name.is_empty())
        .collect();
    if deleted.is_empty() {
        // An alias that is being defined gets its branch later.
        return deletes_all;
    }
    let remote = args.operand(0).unwrap_or_default();
    // Without an answer from git the exemption is lost, not the rule.
    !push.git(ctx.env).has_merged(remote, &deleted, &arriving(script, push)).unwrap_or(false)
}

/// The branches that an earlier push brings to the default branch: its local namesake, and those merged before.
fn arriving<'a>(script: &'a Script, deletion: &GitCommand<'a>) -> Vec<Option<&'a str>> {
    let is_plain_push = |step: &GitCommand| real_push(step).is_some_and(|args| !args.has("-d --delete"));
    let Some(push) = deletion.earlier(script).find(is_plain_push) else { return Vec::new() };
    let merges = push.earlier(script).filter(|step| step.verb == "merge");
    let branches = merges.flat_map(|merge| merge.args("-m --message -s -X").operands);
    branches.map(|word| Some(word.text.as_str())).chain([None]).collect()
}

/// Whether another program supplies the start of the word, where a `+`, `-` or `:` would change everything.
fn could_be_anything(script: &Script, push: &GitCommand, word: &Word) -> bool {
    match word.text.chars().next().and_then(Gap::of) {
        Some(Gap::Output(_)) => !starts_with_name(script, &word.text) && !is_new_ref(script, push, word),
        Some(Gap::Unknown) => {
            push.invocation.wrappers.iter().any(|wrapper| is_one_of(wrapper, "xargs parallel"))
        }
        Some(Gap::Unset) | None => false,
    }
}

/// Whether a recent step gave this very name to a branch or a tag.
fn is_new_ref(script: &Script, push: &GitCommand, word: &Word) -> bool {
    const MAX_STEPS: usize = 32;
    push.earlier(script).take(MAX_STEPS).any(|step| {
        is_one_of(step.verb, "tag branch checkout switch")
            && step.args("-m --message").operands.first() == Some(&word)
    })
}
