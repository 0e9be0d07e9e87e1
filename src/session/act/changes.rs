//! What a shell command does to the code: changing it, deleting it, and putting it back.

use std::path::Path;

use super::{Edit, MOST_KEPT, code_edit, is_throwaway, tree_of};
use crate::effects::{Effect, FileEffect};
use crate::evidence::source;
use crate::git::GitCommand;
use crate::host::{Change, Replacement};
use crate::os::{Env, paths};
use crate::shell::{Input, Invocation, Script, Word};
use crate::text::{excerpt, is_one_of};

const SOURCE_FOLDERS: &str = "src lib app pkg internal cmd test tests spec";

pub fn last_change(script: &Script, effects: &[FileEffect], cwd: &Path) -> Option<Edit> {
    // A file that the same command deletes was only a trial.
    let is_kept = |it: &&FileEffect| {
        effects.iter().all(|other| other.effect != Effect::Removed || other.path != it.path)
    };
    let edit = |effect: &FileEffect| {
        let editor = script.invocations.get(effect.after.saturating_sub(1));
        match &effect.path {
            Some(path) if editor.is_some_and(|it| is_cosmetic(it, path)) => None,
            Some(_) => edit_of(effect, cwd),
            None => editor
                .filter(|_| effect.effect == Effect::Edited)
                .and_then(|it| edit_of_found_files(script, it, cwd)),
        }
    };
    let listed = effects.iter().rev().take(MOST_KEPT).filter(is_kept).filter_map(edit);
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

/// Whether `editor` is a `sed` that only sets a version, trims lines, or rewords a comment.
fn is_cosmetic(editor: &Invocation, path: &Path) -> bool {
    let replacement = |word: &Word| {
        let script = word.text.strip_prefix('s')?;
        let mut parts = script.split(script.chars().next().filter(char::is_ascii_punctuation)?).skip(1);
        let (old, new, _flags) = (parts.next()?, parts.next()?, parts.next()?);
        let trims = new.is_empty()
            && ["[[:space:]]", "[ \\t]", "\\s", " "]
                .iter()
                .any(|blank| old.strip_prefix(blank).is_some_and(|rest| is_one_of(rest, "*$ +$ \\+$")));
        let sets_version = new.contains("version") && new.contains(|c: char| c.is_ascii_digit());
        let change =
            Change::Replace(vec![Replacement { old: old.into(), new: new.into(), everywhere: true }]);
        Some(trims || sets_version || !source::changes_meaning(path, &change))
    };
    let mut scripts = editor.args().iter().filter_map(replacement).peekable();
    is_one_of(editor.program(), "sed gsed")
        && scripts.peek().is_some()
        && scripts.all(|is_cosmetic| is_cosmetic)
}

/// An edit in place of the files that a search finds, where the search is for code or in a folder of it.
fn edit_of_found_files(script: &Script, editor: &Invocation, cwd: &Path) -> Option<Edit> {
    let is_search = |it: &&Invocation| is_one_of(it.program(), "find fd grep rg git ls");
    let search = script.invocations[..editor.index].iter().rfind(is_search)?;
    let dir = search.dir.as_deref().filter(|_| is_one_of(editor.program(), "sed gsed perl"))?;
    let words = || search.args().iter().take_while(|word| word.text != "-exec").filter_map(Word::known);
    let globs = || words().filter_map(|word| Some(&word[word.find("*.")?..]));
    let folder = words().find(|word| {
        is_one_of(word.trim_start_matches("./").split('/').next().unwrap_or_default(), SOURCE_FOLDERS)
    });
    if globs().next().is_none() {
        return Some(Edit { step: editor.index, tree: tree_of(dir, cwd)?, path: excerpt(folder?, 80) });
    }
    let is_elsewhere = words().any(|word| word.starts_with('/') && !Path::new(word).starts_with(cwd));
    globs().filter(|_| !is_elsewhere).find_map(|glob| code_edit(&dir.join(glob), editor.index, cwd))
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
