//! What files would hold, and what a text is once the files and filters that make it are followed.

use std::path::Path;

use super::filter::{Filter, PASSES_ON};
use super::{Gap, Input, Invocation, Script, Syntax};
use crate::os::files;
use crate::text::is_one_of;

/// The end of a longer file is read: trailers and footers are there.
const FILE_BYTES: u64 = 1 << 20;
/// How many files and substitutions are followed for one text.
const MAX_READS: usize = 64;

/// Text that needs the disk as well as the command. Gaps remain where even that does not tell.
impl Script {
    /// `text` with each `$(cat file)` replaced by what the file would hold.
    pub fn fill(&self, text: &str) -> String {
        Reader::new(self, true).fill(text)
    }

    /// What `reader` would get from `file`, where `-` is its stdin.
    pub fn read(&self, reader: &Invocation, file: &str) -> String {
        Reader::new(self, true).read(reader, file)
    }
}

fn may_create_files(invocation: &Invocation) -> bool {
    !is_one_of(invocation.program(), "cd echo printf cat ls set git gh")
}

/// Whether it edits the file in place, or puts another there.
fn rewrites(invocation: &Invocation, file: &Path) -> bool {
    let is_last =
        || invocation.args().last().and_then(|word| invocation.path(word)).is_some_and(|it| it == file);
    match invocation.program() {
        "cp" | "mv" => is_last(),
        "sed" | "gsed" | "perl" => is_last() && Syntax::new("").parse(invocation.args()).has("-i --in-place"),
        _ => false,
    }
}

/// What an invocation prints, where the caller can tell.
type Output<'a> = &'a dyn Fn(&Invocation) -> Option<String>;

/// Follows one text through the files and substitutions that it is made of.
pub struct Reader<'a> {
    script: &'a Script,
    uses_disk: bool,
    output: Output<'a>,
    reads: usize,
}

impl<'a> Reader<'a> {
    /// Without the disk, only the files that the command itself writes are known.
    pub fn new(script: &'a Script, uses_disk: bool) -> Self {
        Self { script, uses_disk, output: &|_| None, reads: 0 }
    }

    /// Also follows the programs that `output` answers for. It is given a filter with all its input on stdin.
    pub fn asking(self, output: Output<'a>) -> Self {
        Self { output, ..self }
    }

    pub fn fill(&mut self, text: &str) -> String {
        let mut filled = String::with_capacity(text.len());
        for c in text.chars() {
            match Gap::of(c).and_then(|gap| self.printed_by(self.script.source_of(gap)?)) {
                Some(printed) => filled += &printed,
                None => filled.push(c),
            }
        }
        filled
    }

    fn printed_by(&mut self, source: &Invocation) -> Option<String> {
        let Some(Filter { words, files }) = Filter::of(source) else {
            self.reads += 1;
            return (self.reads <= MAX_READS).then(|| (self.output)(source))?;
        };
        let input: String = files.iter().map(|file| self.read(source, file)).collect();
        if is_one_of(source.program(), PASSES_ON) {
            return Some(input);
        }
        // Gaps pass through a filter like other characters, but it makes nothing of gaps alone.
        let is_unknown = Gap::within(&input).next().is_some() && Gap::is_all_of(&input);
        let fed = || Invocation { words, stdin: Input::Text(input.into()), ..source.clone() };
        (!is_unknown).then(|| (self.output)(&fed()))?
    }

    pub fn read(&mut self, reader: &Invocation, file: &str) -> String {
        self.reads += 1;
        let path = match (file, &reader.stdin) {
            _ if self.reads > MAX_READS => None,
            ("-" | "/dev/stdin", Input::Text(text) | Input::Pipe { text, .. }) => return self.fill(text),
            ("-" | "/dev/stdin", Input::File(path)) => path.clone(),
            ("-" | "/dev/stdin", Input::Inherited) => return String::new(),
            _ => reader.path(&file.into()),
        };
        path.map_or_else(|| Gap::Unknown.into(), |path| self.content(&path, reader.index))
    }

    /// What the file would hold when the invocation with index `before` starts.
    pub(super) fn content(&mut self, path: &Path, before: usize) -> String {
        let all = self.script.writes.iter().chain(&self.script.substituted);
        let writes: Vec<_> =
            all.filter(|it| it.after <= before && it.path.as_deref() == Some(path)).collect();
        let replaced = writes.iter().rposition(|write| !write.append);
        let mut since = replaced.map_or(0, |at| writes[at].after);
        let earlier = &self.script.invocations[..before];
        let rewriter = earlier.iter().skip(since).rev().take(MAX_READS).find(|it| rewrites(it, path));
        let mut content = match (rewriter, replaced) {
            (Some(rewriter), _) => {
                since = rewriter.index + 1;
                match Syntax::new("").parse(rewriter.args()).operands[..] {
                    [source, _] if is_one_of(rewriter.program(), "cp mv") => {
                        self.read(rewriter, &source.text)
                    }
                    _ => self.printed_by(rewriter).unwrap_or_else(|| Gap::Unknown.into()),
                }
            }
            (None, None) if self.uses_disk => match files::read_tail(path, FILE_BYTES) {
                Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
                Err(_) if writes.is_empty() && earlier.iter().any(may_create_files) => Gap::Unknown.into(),
                Err(_) => String::new(),
            },
            _ => String::new(),
        };
        let later = writes[replaced.unwrap_or(0)..].iter().filter(|write| write.after >= since);
        content.extend(later.map(|write| self.fill(&write.content)));
        content
    }
}
