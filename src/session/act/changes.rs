//! What a shell command does to the code: changing it, deleting it, and putting it back.

use std::path::Path;

use super::{Edit, MOST_KEPT, code_edit, is_throwaway, tree_of};
use crate::effects::{Effect, FileEffect};
use crate::git::GitCommand;
use crate::os::{Env, paths};
use crate::shell::{Input, Invocation, Script, Word};
use crate::text::is_one_of;

pub fn last_change(script: &Script, effects: &[FileEffect], cwd: &Path) -> Option<Edit> {
    // A file that the same command deletes was only a trial.
    let is_kept = |it: &&FileEffect| {
        effects.iter().all(|other| other.effect != Effect::Removed || other.path != it.path)
    };
    let listed = effects.iter().rev().take(MOST_KEPT).filter(is_kept).filter_map(|it| edit_of(it, cwd));
    let unlisted = script.invocations.iter().rev().find_map(|it| unlisted_change(it, cwd));
    listed.chain(unlisted).max_by_key(|it| it.step)
}

pub fn last_removal(effects: &[FileEffect], cwd: &Path) -> Option<Edit> {
    let removals = effects.iter().rev().filter(|it| it.effect == Effect::Removed);
    removals.take(MOST_KEPT).find_map(|it| edit_of(it, cwd))
}

pub fn last_restoration(script: &Script, cwd: &Path, env: &Env) -> Option<usize> {
    let is_backup = |path: &Path| {
        path.extension().is_some_and(|it| is_one_of(&it.to_string_lossy(), "bak orig backup"))
            || is_throwaway(path, cwd, env)
    };
    let restores = |it: &&Invocation| match GitCommand::of(it) {
        Some(git) => match git.verb {
            "stash" => has_any(git.words, "pop apply"),
            "checkout" | "switch" => !has_any(git.words, "-b -B -c -C"),
            "restore" => !has_any(git.words, "--staged"),
            "reset" => has_any(git.words, "--hard"),
            _ => git.verb == "apply" && has_any(git.words, "-R --reverse"),
        },
        None => {
            is_one_of(it.program(), "cp mv")
                && matches!(it.args(), [.., from, _] if it.path(from).is_some_and(|path| is_backup(&path)))
        }
    };
    script.invocations.iter().rfind(restores).map(|it| it.index)
}

fn has_any(words: &[Word], any_of: &str) -> bool {
    words.iter().any(|word| is_one_of(&word.text, any_of))
}

fn edit_of(effect: &FileEffect, cwd: &Path) -> Option<Edit> {
    code_edit(effect.path.as_deref()?, effect.after.saturating_sub(1), cwd)
}

/// A change that [`Script::files_changed`] does not list: by git, by a patch, or by inline code.
fn unlisted_change(invocation: &Invocation, cwd: &Path) -> Option<Edit> {
    let step = invocation.index;
    let git = GitCommand::of(invocation);
    let dir = git.as_ref().and_then(|git| git.dir.as_deref()).or(invocation.dir.as_deref())?;
    let is_idle =
        || has_any(invocation.args(), "--check --stat --numstat --cached --dry-run -n -R --reverse");
    match git.as_ref().map_or(invocation.program(), |git| git.verb) {
        "rm" | "mv" if !is_idle() => {
            git.as_ref()?.words.iter().find_map(|word| code_edit(&paths::join(dir, word.known()?), step, cwd))
        }
        verb @ ("apply" | "patch") if git.is_some() == (verb == "apply") && !is_idle() => match &invocation
            .stdin
        {
            Input::Text(patch) => {
                let mut files = patch.lines().filter_map(|line| line.strip_prefix("+++ "));
                files.find_map(|file| code_edit(&paths::join(dir, file.trim_start_matches("b/")), step, cwd))
            }
            _ => Some(Edit { step, tree: tree_of(dir, cwd)?, path: "a patched file".to_owned() }),
        },
        "python" | "python3" | "node" => {
            let code = match &invocation.stdin {
                Input::Text(code) => code,
                _ => invocation.args().last()?.text.as_str(),
            };
            code_edit(&paths::join(dir, rewritten_file(code)?), step, cwd)
        }
        _ => None,
    }
}

/// The file of a snippet that reads one, replaces text and writes it back.
fn rewritten_file(code: &str) -> Option<&str> {
    let has = |signs: &[&str]| signs.iter().any(|sign| code.contains(sign));
    if !has(&[".replace(", "re.sub("]) || !has(&["'w')", "\"w\")", ".write_text(", "writeFileSync("]) {
        return None;
    }
    let is_path = |text: &&str| {
        text.rsplit_once('.')
            .is_some_and(|(stem, extension)| !stem.is_empty() && (1..6).contains(&extension.len()))
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte))
    };
    let mut named = code.split(['\'', '"']).filter(is_path);
    let first = named.next()?;
    // With a second file, the first may only be read.
    named.all(|other| other == first).then_some(first)
}
