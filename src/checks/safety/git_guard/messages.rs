//! The text that a command would put into git's history or onto GitHub, and whether it credits an AI.

use anyhow::Result;

use super::credit::{self, Medium};
use super::github;
use super::identity::is_ai;
use super::text::Text;
use crate::checks::{Context, Verdict, quoted};
use crate::git::{COMMIT, Git, GitCommand};
use crate::os::Env;
use crate::settings::keys;
use crate::shell::{Args, Script};
use crate::text::{is_one_of, list};

const COMMITTING: &str = "commit merge rebase cherry-pick revert am pull commit-tree";
const RECENT_MS: i64 = 15 * 60_000;

pub fn judge(text: &Text) -> Option<Verdict> {
    text.script.invocations.iter().find_map(|invocation| match GitCommand::of(invocation) {
        Some(command) => judge_git(text, &command),
        None => github::judge(text, invocation),
    })
}

/// The messages and the prose for GitHub that the command would publish.
pub fn texts(text: &Text) -> Vec<String> {
    let texts = text.script.invocations.iter().filter_map(|invocation| match GitCommand::of(invocation) {
        Some(command) => {
            writes_message(&command).then(|| git_texts(text, &command, &COMMIT.parse(command.words)))
        }
        None => github::Prose::of(text, invocation).map(|prose| [prose.titles, prose.bodies].concat()),
    });
    texts.flatten().collect()
}

fn writes_message(command: &GitCommand) -> bool {
    is_one_of(command.verb, COMMITTING) || is_one_of(command.verb, "tag notes interpret-trailers")
}

fn judge_git(text: &Text, command: &GitCommand) -> Option<Verdict> {
    if !writes_message(command) {
        return None;
    }
    let args = COMMIT.parse(command.words);
    if args.has("--dry-run --help") {
        return None;
    }
    if let Some(author) = identities(text.script, command, &args).into_iter().find(|it| is_ai(it)) {
        let fact = format!("this names an AI as the author: {}.", quoted(&author));
        return Some(Verdict::block(fact, "commit as the user."));
    }
    let texts = git_texts(text, command, &args);
    texts.iter().find_map(|text| credit::find(text, Medium::Git).map(credit::refuse))
}

/// The authors and committers that the command names, as `Name <address>`.
fn identities(script: &Script, command: &GitCommand, args: &Args) -> Vec<String> {
    let config = command.config_after(script);
    let setting = |key: &str| config.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value);
    let variable = |name| command.invocation.variable(name);
    let pairs = [
        (variable("GIT_AUTHOR_NAME"), variable("GIT_AUTHOR_EMAIL")),
        (variable("GIT_COMMITTER_NAME"), variable("GIT_COMMITTER_EMAIL")),
        (setting("user.name"), setting("user.email")),
    ];
    let named = pairs.into_iter().filter_map(|(name, address)| match address {
        Some(address) => Some(format!("{} <{address}>", name.unwrap_or_default())),
        None => name.map(str::to_owned),
    });
    args.values("--author").map(str::to_owned).chain(named).collect()
}

fn git_texts(text: &Text, command: &GitCommand, args: &Args) -> Vec<String> {
    let config = command.config_after(text.script);
    let read = |file: &str| match command.path(file).filter(|_| file != "-") {
        Some(path) => text.read(command.invocation, &path.to_string_lossy()),
        None => text.read(command.invocation, file),
    };
    let mut texts: Vec<String> = args.values("-m --message").map(|message| text.fill(message)).collect();
    texts.extend(args.values("-F --file").map(read));
    if texts.is_empty() {
        texts.extend(match command.verb {
            "commit" => text.env().and_then(|env| inherited(env, text.script, command, args, &read)),
            "commit-tree" => Some(read("-")),
            _ => None,
        });
    }
    texts.extend(args.values("--trailer").map(|trailer| {
        let (token, value) = trailer.split_once([':', '=']).unwrap_or((trailer, ""));
        let rename = format!("trailer.{}.key", token.trim().to_lowercase());
        let key = config.iter().rfind(|(name, _)| *name == rename).map_or(token, |(_, key)| key);
        format!("{}: {}", key.trim_end_matches([':', ' ']), text.fill(value.trim()))
    }));
    texts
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
        let is_edited =
            commit.invocation.variable("GIT_EDITOR").is_some_and(|editor| !is_one_of(editor, "true :"));
        return if commit.follows_new_head(script) && revision == "HEAD" || is_edited {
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
