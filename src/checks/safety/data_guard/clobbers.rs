//! Overwrites that are no edits.
//!
//! Replacing a file is how agents edit, format and restore, so it passes unless the new content cannot be a version of
//! the old.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::disposable;
use crate::git::GitCommand;
use crate::os::{files, paths};
use crate::shell::{FileWrite, Filter, Gap, Input, Invocation, Script, Sink, Syntax};
use crate::text::{is_one_of, is_secret_variable};

/// Options with which `cp` and `mv` may spare what is there.
pub const SPARING: &str = "-n -i -u -b --no-clobber --interactive --update --backup";
/// Besides the filters, these print a changed copy of the file that is their last argument.
const CONVERTERS: &str = "jq yq gsed gawk tac rev nl column iconv base64 prettier clang-format";
/// Files that people add a line to, and so lose to a `>` that should have been `>>`.
const ADDED_TO: &str = ".bashrc .bash_profile .profile .zshrc .zshenv .zprofile .gitconfig authorized_keys";
const MAX_LOOK_BACK: usize = 32;
const MAX_GLOBS: usize = 16;

pub struct Clobber {
    /// How many invocations start before it.
    pub after: usize,
    pub file: PathBuf,
    pub with: Replacement,
}

pub enum Replacement {
    Nothing,
    /// What a program makes of the file, which the shell has emptied by then.
    Itself,
    /// Variables, without any that the file has now or without one of its secrets.
    OtherVariables,
    /// One line in place of several.
    Line,
    /// Another file, which is no edit if it is committed as it is.
    File {
        source: PathBuf,
        moves: bool,
    },
}

/// What the command's redirects write to each file, in order.
pub struct Writes<'a>(HashMap<&'a Path, Vec<&'a FileWrite>>);

impl<'a> Writes<'a> {
    pub fn of(script: &'a Script) -> Self {
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for (file, write) in script.writes.iter().filter_map(|it| Some((it.path.as_deref()?, it))) {
            by_file.entry(file).or_default().push(write);
        }
        Self(by_file)
    }

    /// Those that are complete before the invocation with this index starts, and the rest.
    pub fn around(&self, file: &Path, index: usize) -> (&[&'a FileWrite], &[&'a FileWrite]) {
        let writes = self.0.get(file).map_or(&[][..], Vec::as_slice);
        writes.split_at(writes.partition_point(|write| write.after <= index))
    }
}

/// Those that meet a file with content. Only the disk is asked.
pub fn all(script: &Script) -> Vec<Clobber> {
    let redirected = script.writes.iter().filter(|write| !write.append).filter_map(by_redirect);
    let launched =
        script.invocations.iter().filter_map(|it| by_transfer(it).or_else(|| by_output(it, script)));
    let writes = LazyCell::new(|| Writes::of(script));
    let found = redirected.chain(launched).filter(|it| it.may_meet_content() && it.is_blind(script, &writes));
    found.map(|it| Clobber { file: paths::real(&it.file), ..it }).collect()
}

/// Those of a rehearsal whose files the text itself shows. `cat *.md > all.md` does not mean to read its last output.
pub fn among(script: &Script, shown: &BTreeSet<PathBuf>) -> Vec<Clobber> {
    let globs = shown.iter().filter_map(|it| it.to_str()).filter(|it| it.contains('*')).take(MAX_GLOBS);
    let globs: Vec<_> = globs.filter_map(|it| glob::Pattern::new(it).ok()).collect();
    let mut found = all(script);
    found.retain(|it| shown.contains(&it.file) || globs.iter().any(|glob| glob.matches_path(&it.file)));
    found
}

impl Clobber {
    /// Until a rehearsal, a loop's variable holds its glob.
    fn may_meet_content(&self) -> bool {
        is_file(&self.file)
            || matches!(self.with, Replacement::Itself) && self.file.to_string_lossy().contains('*')
    }

    /// Whether the rest of the command gives no sign of an edit either.
    fn is_blind(&self, script: &Script, writes: &Writes) -> bool {
        let (earlier, later) = writes.around(&self.file, self.after);
        let replaces = || later.first().is_none_or(|write| !write.append);
        match &self.with {
            Replacement::Nothing => earlier.len() <= 1 && later.is_empty(),
            Replacement::Itself => replaces(),
            Replacement::OtherVariables => {
                earlier.len() == 1 && are_other_variables(&self.file, &[earlier, later].concat())
            }
            Replacement::Line => {
                let text = || files::read_text(&self.file).ok().flatten().unwrap_or_default();
                earlier.len() == 1 && later.is_empty() && text().trim().contains('\n')
            }
            // A namesake is a copy that is being brought up to date.
            Replacement::File { source, .. } => {
                replaces()
                    && later.len() <= 1
                    && source.file_name() != self.file.file_name()
                    && writes.around(source, self.after).0.is_empty()
                    && is_file(source)
                    && !script.invocations[..self.after]
                        .iter()
                        .rev()
                        .take(MAX_LOOK_BACK)
                        .any(|it| may_edit(it, source))
            }
        }
    }
}

fn may_edit(invocation: &Invocation, file: &Path) -> bool {
    !invocation.only_reads()
        && invocation.args().iter().take(MAX_LOOK_BACK).any(|word| names(invocation, &word.text, file))
}

fn is_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_file() && meta.len() > 0)
}

fn by_redirect(write: &FileWrite) -> Option<Clobber> {
    let file = write.path.as_ref()?;
    let with = match write.content.trim() {
        "" => Replacement::Nothing,
        _ if disposable::is_env_file(file) => Replacement::OtherVariables,
        line if is_one_of(file.file_name()?.to_str()?, ADDED_TO)
            && !line.contains('\n')
            && !Gap::is_all_of(line) =>
        {
            Replacement::Line
        }
        _ => return None,
    };
    Some(Clobber { after: write.after, file: file.clone(), with })
}

fn by_transfer(invocation: &Invocation) -> Option<Clobber> {
    let (args, moves) = match invocation.program() {
        program @ ("cp" | "mv") => (Syntax::new("").parse(invocation.args()), program == "mv"),
        "git" if invocation.args().iter().any(|word| word.text == "mv") => {
            let git = GitCommand::of(invocation)
                .filter(|git| git.verb == "mv" && git.dir.as_deref() == invocation.dir.as_deref())?;
            (Some(git.args("")).filter(|args| args.has("-f --force"))?, true)
        }
        _ => return None,
    };
    let [source, file] = args.operands[..] else { return None };
    let (source, file) = (invocation.path(source)?, invocation.path(file).filter(|_| !args.has(SPARING))?);
    let with = if source == Path::new("/dev/null") {
        Replacement::Nothing
    } else {
        Replacement::File { source, moves }
    };
    Some(Clobber { after: invocation.index, file, with })
}

fn by_output(last: &Invocation, script: &Script) -> Option<Clobber> {
    let Sink::File(Some(file)) = &last.stdout else { return None };
    let is_piped = matches!(last.stdin, Input::Pipe { .. });
    let upstream = script.invocations[..last.index].iter().rev();
    let upstream = upstream.take_while(|it| is_piped && matches!(it.stdout, Sink::Pipe(_)));
    let with = match last.args() {
        _ if std::iter::once(last).chain(upstream).any(|it| reads(it, file)) => Replacement::Itself,
        [source] if last.program() == "cat" => Replacement::File { source: last.path(source)?, moves: false },
        _ => return None,
    };
    Some(Clobber { after: last.index, file: file.clone(), with })
}

/// Whether `file` is surely its input, and not a pattern or the value of an option.
fn reads(reader: &Invocation, file: &Path) -> bool {
    if matches!(&reader.stdin, Input::File(Some(input)) if input == file) {
        return true;
    }
    let Some(at) = reader.words.iter().rposition(|word| names(reader, &word.text, file)).filter(|&at| at > 0)
    else {
        return false;
    };
    let is_input = match Filter::of(reader) {
        Some(filter) => filter.files.iter().any(|name| names(reader, name, file)),
        None => {
            is_one_of(reader.program(), CONVERTERS)
                && at == reader.args().len()
                && !reader.args().iter().any(|word| is_one_of(&word.text, "-n --null-input"))
        }
    };
    is_input && !reader.words[at - 1].text.starts_with("--")
}

fn names(invocation: &Invocation, text: &str, file: &Path) -> bool {
    let name = text.rsplit('/').next().unwrap_or(text);
    file.file_name().is_some_and(|it| it == name)
        && invocation.path(&text.into()).is_some_and(|it| it == file)
}

fn are_other_variables(file: &Path, writes: &[&FileWrite]) -> bool {
    let new: String = writes.iter().map(|write| write.content.as_str()).collect();
    let old = files::read_text(file).ok().flatten().unwrap_or_default();
    let names: HashSet<_> = variables(&new).map(|(name, _)| name).collect();
    let keeps_some = variables(&old).any(|(name, _)| names.contains(name));
    let is_loss = |(name, value): (&str, &str)| {
        !value.is_empty() && (!keeps_some || !names.contains(name) && is_secret_variable(name))
    };
    !new.lines().any(|line| line.trim_start().starts_with(|c| Gap::of(c).is_some()))
        && variables(&old).any(is_loss)
}

fn variables(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().map(|line| line.trim().trim_start_matches("export "));
    lines.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='))
}
