//! Resolving a command against the disk as it is now.
//!
//! A plain resolution lists all that might run. A rehearsal lists what would: globs are expanded, a variable that
//! nothing sets is empty, a `cd` can fail, a branch whose condition is known is taken or left, and the caller may
//! supply what programs print. It still runs nothing itself.

use std::fs;
use std::path::Path;

use glob::{MatchOptions, Pattern};

use super::bytes::{path_of, text_of};
use super::reader::Reader;
use super::walk::{Frame, Walker};
use super::{Input, Invocation, Script, Sink, Word};
use crate::text::is_one_of;

const READERS: &str = "cd pushd popd pwd set shopt read echo printf true false : test [ sleep cat ls du grep head \
    tail wc sort dirname basename realpath which command";
/// Past this many steps, anything may have happened to the disk.
const MAX_LOOK_BACK: usize = 256;
/// Stands for a time or a random number, which commands put into the names of new things.
pub const FRESH: &str = "9999999999";

#[derive(Clone, Copy)]
pub struct Rehearsal<'a> {
    /// What an invocation prints, where the caller can tell.
    pub output: &'a (dyn Fn(&Invocation) -> Option<String> + Sync),
    /// Whether an invocation succeeds, where the caller can tell. Asked only while the disk is as we see it.
    pub succeeds: &'a (dyn Fn(&Invocation) -> Option<bool> + Sync),
    /// Whether the command surely starts in the given directory, so that a path missing from there is missing.
    pub is_dir_certain: bool,
}

impl Invocation {
    /// Whether it is known to leave the disk as it is.
    pub fn only_reads(&self) -> bool {
        match self.texts()[..] {
            ["git", verb, ..] => {
                is_one_of(verb, "status diff diff-index diff-files log rev-parse ls-files fetch")
            }
            _ => is_one_of(self.program(), READERS),
        }
    }
}

impl Walker<'_> {
    /// Whether an earlier step could have made the disk differ from what we see.
    pub fn may_have_changed_disk(&self) -> bool {
        !self.rehearsal.is_some_and(|it| it.is_dir_certain)
            || !self.script.writes.is_empty()
            || self.script.invocations.len() > MAX_LOOK_BACK
            || !self.script.invocations.iter().all(Invocation::only_reads)
    }

    /// Whether an earlier step could have taken `path` or its content away. Builds and installers are taken to leave it.
    pub fn may_have_removed(&self, path: &Path) -> bool {
        let takes = |it: &Invocation| {
            let verb =
                it.args().first().filter(|_| it.program() == "git").map_or(it.program(), |verb| &verb.text);
            is_one_of(verb, "rm rmdir unlink mv truncate")
                && (it.args().len() > MAX_LOOK_BACK
                    || it.args().iter().any(|word| it.path(word).is_none_or(|named| path.starts_with(named))))
        };
        let Script { invocations, writes, .. } = &self.script;
        invocations.len().max(writes.len()) > MAX_LOOK_BACK
            || invocations.iter().any(takes)
            || writes.iter().any(|write| !write.append && write.path.as_deref() == Some(path))
    }

    pub fn rehearsed_output(&self, invocation: &Invocation) -> Option<String> {
        let is_dropped = matches!(&invocation.stdout, Sink::File(Some(path)) if path.starts_with("/dev"));
        let output = self.rehearsal.filter(|_| !is_dropped)?.output;
        if is_one_of(invocation.program(), "date uuidgen") {
            Some(format!("{FRESH}\n"))
        } else {
            output(invocation)
        }
    }

    pub fn rehearsed_success(&self, invocation: &Invocation) -> Option<bool> {
        let succeeds = self.rehearsal?.succeeds;
        self.foreseen_success(invocation)
            .or_else(|| (!self.may_have_changed_disk()).then(|| succeeds(invocation))?)
    }

    /// All of stdin, also where it is a file.
    pub fn rehearsed_input(&self, frame: &Frame) -> Option<String> {
        self.rehearsal?;
        let mut reader = Reader::new(&self.script, true);
        match &frame.stdin {
            Input::File(path) => Some(reader.content(path.as_deref()?, self.script.invocations.len())),
            other => Some(reader.fill(other.text()?)),
        }
    }

    /// As much of stdin as can be known, gaps included.
    pub fn input(&self, frame: &Frame) -> Option<String> {
        self.rehearsed_input(frame).or_else(|| frame.stdin.text().map(str::to_owned))
    }

    /// The files that a glob matches. One that matches none stays as it is.
    pub fn matches(&mut self, word: Word) -> Vec<Word> {
        let pattern = word.glob.as_deref().or(word.text.contains("!(").then_some(&word.text));
        let (Some(_), Some(pattern), Some(_)) = (self.rehearsal, pattern, word.known()) else {
            return vec![word];
        };
        let Some(dir) = self.scope.dir.as_deref().or(pattern.starts_with('/').then_some(Path::new("/")))
        else {
            return vec![word];
        };
        let has_option = |name| self.scope.shell_options.iter().any(|option| option == name);
        let recurses = has_option("globstar") || self.env.var("SHELL").is_some_and(|it| it.ends_with("zsh"));
        let mut found = vec![String::new()];
        for part in pattern.split_inclusive('/') {
            found = if part == "**/" && recurses {
                with_subdirectories(dir, found)
            } else {
                found.iter().flat_map(|above| entries(dir, above, part, has_option("dotglob"))).collect()
            };
        }
        if found.is_empty() || !self.spend(found.iter().map(String::len).sum()) {
            return vec![word];
        }
        found.into_iter().map(Word::from).collect()
    }
}

/// `above` joined to each name below it that fits `part`, which may end in a slash.
fn entries(dir: &Path, above: &str, part: &str, takes_hidden: bool) -> Vec<String> {
    let name = part.trim_end_matches('/');
    let joined = |entry: &str| format!("{above}{entry}{}", &part[name.len()..]);
    let exists = |path: &String| dir.join(path_of(path)).symlink_metadata().is_ok();
    let excluded = name.strip_prefix("!(").and_then(|rest| rest.strip_suffix(')'));
    if excluded.is_none() && !name.contains(['*', '?', '[']) {
        return Some(joined(name)).into_iter().filter(exists).collect();
    }
    let compile = |text: &str| Pattern::new(&text.replace("**", "*").replace("[^", "[!")).ok();
    let wanted = compile(if excluded.is_some() { "*" } else { name });
    let excluded: Vec<_> =
        excluded.into_iter().flat_map(|list| list.split('|')).filter_map(compile).collect();
    let options = MatchOptions { require_literal_leading_dot: !takes_hidden, ..MatchOptions::new() };
    let fits = |entry: &String| {
        wanted.as_ref().is_some_and(|it| it.matches_with(entry, options))
            && !excluded.iter().any(|it| it.matches(entry))
    };
    let listing = fs::read_dir(dir.join(path_of(above))).into_iter().flatten().flatten();
    let names = listing.map(|entry| text_of(entry.file_name())).filter(fits);
    let mut found: Vec<_> = names.map(|it| joined(&it)).filter(|it| name == part || exists(it)).collect();
    found.sort();
    found
}

fn with_subdirectories(dir: &Path, mut found: Vec<String>) -> Vec<String> {
    const MAX_DIRECTORIES: usize = 100_000;
    let mut next = 0;
    while let Some(above) = found.get(next).filter(|_| next < MAX_DIRECTORIES) {
        let mut below = entries(dir, above, "*/", false);
        below.retain(|path| !dir.join(path.trim_end_matches('/')).is_symlink());
        found.extend(below);
        next += 1;
    }
    found
}
