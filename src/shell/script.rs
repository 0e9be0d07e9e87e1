//! What a command would do: its invocations and the files that its redirects write.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Gap, Limit, Word};

#[derive(Debug, Default)]
pub struct Script {
    /// In the order in which they would start. A wrapper is not listed apart from what it wraps.
    pub invocations: Vec<Invocation>,
    pub writes: Vec<FileWrite>,
    /// The files that stand for process substitutions.
    pub(super) substituted: Vec<FileWrite>,
    /// In a rehearsal, pairs of which the second runs only if the first failed or did not run.
    pub alternatives: Vec<[Range<usize>; 2]>,
    /// Text that could be read only in part, so that it may run more than is listed.
    pub unparsed: Option<String>,
    pub past_limit: Option<Limit>,
    /// How many other branches could have set a variable that a command uses. This is the script with the last.
    pub(super) rival_branches: usize,
}

#[derive(Clone, Debug)]
pub struct Invocation {
    /// Its place in [`Script::invocations`].
    pub index: usize,
    /// Never empty.
    pub words: Vec<Word>,
    /// Variables that the command exports or sets for it, oldest first.
    pub variables: Vec<(String, String)>,
    /// The programs that it runs through, outermost first: `sudo`, `xargs`, `bash`.
    pub wrappers: Vec<String>,
    /// `None` after a `cd` to an unknown place.
    pub dir: Option<Arc<Path>>,
    pub stdin: Input,
    pub stdout: Sink,
    /// Whether the command can only exit 0 if this ran and succeeded.
    pub decides_exit: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Input {
    #[default]
    Inherited,
    /// A heredoc or here-string, gaps included.
    Text(Arc<str>),
    File(Option<PathBuf>),
    /// The pipe that earlier invocations write as [`Sink::Pipe`], and what they write.
    Pipe {
        id: usize,
        text: Arc<str>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Sink {
    /// The tool's result, which the agent reads.
    #[default]
    Result,
    Pipe(usize),
    File(Option<PathBuf>),
    /// A command or process substitution.
    Captured,
}

/// A file written by a redirect or by `tee`.
#[derive(Clone, Debug)]
pub struct FileWrite {
    /// How many invocations had started when the file was complete.
    pub after: usize,
    pub path: Option<PathBuf>,
    pub append: bool,
    /// What is written, gaps included.
    pub content: String,
}

impl Invocation {
    /// The program's name without its directory.
    pub fn program(&self) -> &str {
        program_name(&self.words[0])
    }

    pub fn args(&self) -> &[Word] {
        &self.words[1..]
    }

    pub fn texts(&self) -> Vec<&str> {
        self.words.iter().map(|word| word.text.as_str()).collect()
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The absolute path that `word` names for this invocation, if that can be known.
    pub fn path(&self, word: &Word) -> Option<PathBuf> {
        word.path_from(self.dir.as_deref())
    }
}

pub(super) fn program_name(word: &Word) -> &str {
    word.text.rsplit('/').next().unwrap_or_default()
}

impl fmt::Display for Invocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.words[0])?;
        self.args().iter().try_for_each(|word| write!(out, " {word}"))
    }
}

impl Script {
    /// The invocation whose output a gap stands for.
    pub fn source_of(&self, gap: Gap) -> Option<&Invocation> {
        let Gap::Output(index) = gap else { return None };
        self.invocations.get(index)
    }

    /// The last invocation to print into the pipe that `reader` reads.
    pub fn writer_of(&self, reader: &Invocation) -> Option<&Invocation> {
        let Input::Pipe { id, .. } = reader.stdin else { return None };
        self.invocations[..reader.index].iter().rfind(|writer| writer.stdout == Sink::Pipe(id))
    }

    /// The invocation that reads what `writer` prints, if it prints into a pipe.
    pub fn reader_of(&self, writer: &Invocation) -> Option<&Invocation> {
        let Sink::Pipe(pipe) = writer.stdout else { return None };
        let later = &self.invocations[writer.index + 1..];
        later.iter().find(|reader| matches!(reader.stdin, Input::Pipe { id, .. } if id == pipe))
    }
}
