//! The text that a command would put into git's history or onto GitHub, and whether it credits an AI.

use anyhow::Result;

use super::credit::{self, Medium};
use crate::checks::quoted;
use crate::checks::{Context, Verdict};
use crate::git::{COMMIT, Git, GitCommand};
use crate::os::Env;
use crate::settings::keys;
use crate::shell::{Args, Gap, Invocation, Reader, Script, Syntax, Word};
use crate::text::{is_one_of, list};

const COMMITTING: &str = "commit merge rebase cherry-pick revert am pull commit-tree";
const RECENT_MS: i64 = 15 * 60_000;
const GH: Syntax = Syntax::new(
    "-t --title -b --body -F --body-file -n --notes --notes-file -c --comment --subject -R --repo -B --base -H \
     --head -l --label -a --assignee --search -q --jq",
);
/// In these, `-c` and `-a` are flags.
const GH_REVIEW: Syntax = Syntax::new("-b --body -F --body-file -R --repo");
const GH_API: Syntax =
    Syntax::new("-f --raw-field -F --field --input -X --method -H --header -q --jq -t --template");

/// Without an `env`, neither git nor the disk is asked, and only what the command's own text shows is judged.
pub fn judge(env: Option<&Env>, script: &Script) -> Option<Verdict> {
    script.invocations.iter().find_map(|invocation| match GitCommand::of(invocation) {
        Some(command) => judge_git(env, script, &command),
        None if invocation.program() == "gh" => judge_gh(script, invocation, env.is_some()),
        None => None,
    })
}

/// The messages and the prose for GitHub that the command would publish. Without an `env`, no file is read.
pub fn texts(env: Option<&Env>, script: &Script) -> Vec<String> {
    let texts = script.invocations.iter().filter_map(|invocation| match GitCommand::of(invocation) {
        Some(command) if writes_message(&command) => {
            Some(git_texts(env, script, &command, &COMMIT.parse(command.words)))
        }
        None if invocation.program() == "gh" => gh_texts(script, invocation, env.is_some()),
        _ => None,
    });
    texts.flatten().collect()
}

fn writes_message(command: &GitCommand) -> bool {
    is_one_of(command.verb, COMMITTING) || is_one_of(command.verb, "tag notes interpret-trailers")
}

fn refuse(line: &str) -> Verdict {
    Verdict::block(
        format!("this text credits an AI: {}.", quoted(&line)),
        "remove that line and run it again.",
    )
}

fn judge_git(env: Option<&Env>, script: &Script, command: &GitCommand) -> Option<Verdict> {
    if !writes_message(command) {
        return None;
    }
    let args = COMMIT.parse(command.words);
    if args.has("--dry-run --help") {
        return None;
    }
    let config = command.config_after(script);
    let variables = "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL".split(' ');
    let variables = variables.filter_map(|it| command.invocation.variable(it));
    let setting = |key: &str| config.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value);
    let configured = ["user.name", "user.email"].into_iter().filter_map(setting);
    if let Some(author) =
        args.values("--author").chain(variables).chain(configured).find(|it| credit::is_ai(it))
    {
        let fact = format!("this names an AI as the author: {}.", quoted(&author));
        return Some(Verdict::block(fact, "commit as the user."));
    }
    let texts = git_texts(env, script, command, &args);
    texts.iter().find_map(|text| credit::find(&before_layout(script, text), Medium::Git).map(refuse))
}

fn git_texts(env: Option<&Env>, script: &Script, command: &GitCommand, args: &Args) -> Vec<String> {
    let config = command.config_after(script);
    let reader = || Reader::new(script, env.is_some());
    let read = |file: &str| match command.path(file).filter(|_| file != "-") {
        Some(path) => reader().read(command.invocation, &path.to_string_lossy()),
        None => reader().read(command.invocation, file),
    };
    let mut texts: Vec<String> = args.values("-m --message").map(|message| reader().fill(message)).collect();
    texts.extend(args.values("-F --file").map(read));
    if texts.is_empty() {
        texts.extend(match command.verb {
            "commit" => env.and_then(|env| inherited(env, script, command, args, &read)),
            "commit-tree" => Some(read("-")),
            _ => None,
        });
    }
    texts.extend(args.values("--trailer").map(|trailer| {
        let (token, value) = trailer.split_once([':', '=']).unwrap_or((trailer, ""));
        let rename = format!("trailer.{}.key", token.trim().to_lowercase());
        let key = config.iter().rfind(|(name, _)| *name == rename).map_or(token, |(_, key)| key);
        format!("{}: {}", key.trim_end_matches([':', ' ']), reader().fill(value.trim()))
    }));
    texts
}

/// `text` with the input of each filter that only lays it out in place of the filter's output.
fn before_layout(script: &Script, text: &str) -> String {
    let is_about_blanks = |word: &Word| {
        word.text.starts_with("s/^") && !word.text[1..].replace("[:space:]", "").contains(char::is_alphabetic)
    };
    let input = |c| {
        let Gap::Output(index) = Gap::of(c)? else { return None };
        let filter = script.invocations.get(index)?;
        let lays_out = is_one_of(filter.program(), "fold fmt expand envsubst")
            || filter.program() == "sed" && matches!(filter.args(), [program] if is_about_blanks(program));
        filter.stdin.text().filter(|_| lays_out)
    };
    text.split_inclusive(|c| Gap::of(c).is_some())
        .flat_map(|piece| [piece, piece.chars().next_back().and_then(input).unwrap_or_default()])
        .collect()
}

/// The message of a commit that is given none: another commit's, or a template.
fn inherited(
    env: &Env,
    script: &Script,
    commit: &GitCommand,
    args: &Args,
    read: &dyn Fn(&str) -> String,
) -> Option<String> {
    let git = commit.git(env);
    if let Some(revision) =
        args.value("-C --reuse-message -c --reedit-message").or(args.has("--amend").then_some("HEAD"))
    {
        let mut earlier = script.invocations[..commit.invocation.index].iter().filter_map(GitCommand::of);
        let has_head_moved =
            earlier.any(|it| is_one_of(it.verb, "commit reset checkout switch rebase merge pull"));
        let is_edited =
            commit.invocation.variable("GIT_EDITOR").is_some_and(|editor| !is_one_of(editor, "true :"));
        return if has_head_moved && revision == "HEAD" || is_edited {
            None
        } else {
            git.message_of(revision).ok()?
        };
    }
    let inline =
        commit.config().into_iter().rfind(|(name, _)| name == "commit.template").map(|(_, path)| path);
    let stored = || git.config(r"^commit\.template$").ok()?.pop().map(|(_, path)| path);
    let template = args.value("-t --template").or(inline).map(str::to_owned).or_else(stored)?;
    let template = template.strip_prefix("~/").map_or(template.clone().into(), |rest| env.home.join(rest));
    let text = read(&template.to_string_lossy());
    Some(text.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n"))
}

fn gh_texts(script: &Script, gh: &Invocation, uses_disk: bool) -> Option<Vec<String>> {
    let reader = || Reader::new(script, uses_disk);
    let words = GH.parse(gh.args());
    Some(match (words.operand(0)?, words.operand(1).unwrap_or_default()) {
        ("api", _) => api_texts(reader, gh),
        ("pr" | "issue" | "release", verb)
            if is_one_of(verb, "create new edit comment review merge close reopen") =>
        {
            let args = if verb == "review" { GH_REVIEW.parse(gh.args()) } else { words };
            let written = args
                .values("-t --title --subject -b --body -n --notes -c --comment")
                .map(|it| reader().fill(it));
            written
                .chain(args.values("-F --body-file --notes-file").map(|file| reader().read(gh, file)))
                .collect()
        }
        _ => return None,
    })
}

fn judge_gh(script: &Script, gh: &Invocation, uses_disk: bool) -> Option<Verdict> {
    let texts = gh_texts(script, gh, uses_disk)?;
    if let Some(line) = texts.iter().find_map(|text| credit::find(text, Medium::GitHub)) {
        return Some(refuse(line));
    }
    (uses_disk && texts.iter().any(|text| hides_lines(script, text))).then(|| {
        let fact = "the text that this would publish on GitHub cannot be known, so it cannot be checked for AI credit.";
        Verdict::block(fact, "save the text to a file first, then pass that file in a second command.")
    })
}

fn api_texts<'a>(reader: impl Fn() -> Reader<'a>, gh: &Invocation) -> Vec<String> {
    let args = GH_API.parse(gh.args());
    let is_prose = |name: &str| {
        let innermost = name.trim_end_matches(']').rsplit('[').next().unwrap_or(name);
        is_one_of(innermost, "body title message commit_title commit_message")
    };
    let fields =
        |options| args.values(options).filter_map(|field| field.split_once('=')).filter(|it| is_prose(it.0));
    let raw = fields("-f --raw-field").map(|(_, value)| reader().fill(value));
    let typed = fields("-F --field").map(|(_, value)| match value.strip_prefix('@') {
        Some(file) => reader().read(gh, file),
        None => reader().fill(value),
    });
    let is_about_prose = args
        .operands
        .iter()
        .any(|it| ["/pulls", "/issues", "/releases"].iter().any(|part| it.text.contains(part)));
    // A JSON body's strings stand between quotes.
    let input = args
        .values("--input")
        .filter(|_| is_about_prose)
        .map(|file| reader().read(gh, file).replace('"', "\n"));
    raw.chain(typed).chain(input).collect()
}

/// Whether a gap in `text` could hold a credit line. A date, a count, an id or a list of subjects cannot.
fn hides_lines(script: &Script, text: &str) -> bool {
    let is_short_fact = |source: &Invocation| match GitCommand::of(source) {
        Some(git) if git.verb == "log" => {
            let args = git.args("");
            let has_body = |format: &str| ["%b", "%B", "%("].iter().any(|part| format.contains(part));
            args.value("--format --pretty")
                .map_or(args.has("--oneline"), |it| it.contains('%') && !has_body(it))
        }
        Some(git) => is_one_of(git.verb, "rev-parse describe branch symbolic-ref rev-list merge-base"),
        None => is_one_of(source.program(), "date wc basename dirname whoami hostname uname nproc"),
    };
    text.lines().any(|line| {
        Gap::within(line).any(|gap| match gap {
            Gap::Output(index) => !script.invocations.get(index).is_some_and(is_short_fact),
            Gap::Unset | Gap::Unknown => line.trim().chars().count() == 1,
        })
    })
}

/// Catches what a hook, an editor or a script added after we looked.
pub fn advise_rewording(ctx: &Context) -> Result<Verdict> {
    let committed =
        GitCommand::all(ctx.script()).filter(|command| is_one_of(command.verb, COMMITTING)).last();
    let Some(command) = committed.filter(|_| ctx.settings().get(&keys::SELF_CREDIT)) else {
        return Ok(Verdict::Pass);
    };
    // The event's directory has already followed the command's own `cd`.
    let git = if command.repo().is_some() { command.git(ctx.env) } else { Git::new(ctx.env, &ctx.event.cwd) };
    let commits = git.commits_since(ctx.env.now - RECENT_MS)?;
    let credited = commits.iter().filter_map(|(id, message)| Some((id, credit::find(message, Medium::Git)?)));
    let (ids, lines): (Vec<_>, Vec<_>) =
        credited.filter(|(id, _)| ctx.state().is_news(&format!("credited {id}"))).unzip();
    Ok(lines.first().map_or(Verdict::Pass, |line| {
        let (ids, line) = (list(&ids, 5), quoted(line));
        Verdict::Advise(format!(
            "commit {ids} credits an AI: {line}. reword it without that line, unless it is pushed."
        ))
    }))
}
