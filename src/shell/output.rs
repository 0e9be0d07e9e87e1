//! What simple programs would print, and what files would hold, worked out without running anything.

use std::path::Path;

use super::{Gap, Input, Invocation, Script, Syntax, Word};
use crate::os::{Env, files};
use crate::text::is_one_of;

/// The end of a longer file is read: trailers and footers are there.
const FILE_BYTES: u64 = 1 << 20;
/// How many files and substitutions are followed for one text.
const MAX_READS: usize = 64;

impl Input {
    /// The text of a heredoc or pipe, gaps included.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Pipe { text, .. } => Some(text),
            Self::Inherited | Self::File(_) => None,
        }
    }
}

/// What `invocation` prints, if its words and input alone decide that.
pub(super) fn foreseen(invocation: &Invocation, env: &Env) -> Option<String> {
    let args = invocation.args();
    match invocation.program() {
        "echo" => Some(echo(args)),
        "printf" => printf(args),
        "cat" if args.iter().all(|word| word.text == "-") => invocation.stdin.text().map(str::to_owned),
        "tee" => invocation.stdin.text().map(str::to_owned),
        "true" | ":" | "test" | "[" | "sleep" => Some(String::new()),
        "pwd" => Some(format!("{}\n", invocation.dir.as_ref()?.display())),
        "dirname"
            if let [path] = args
                && path.known().is_some() =>
        {
            let parent = Path::new(&path.text).parent().map_or("/".into(), Path::to_string_lossy);
            Some(format!("{}\n", if parent.is_empty() { "." } else { &parent }))
        }
        "basename"
            if let [path] = args
                && path.known().is_some() =>
        {
            Some(format!("{}\n", Path::new(&path.text).file_name()?.display()))
        }
        "which" if args.len() == 1 => Some(format!("{}\n", args[0].text)),
        "command" if args.len() == 2 => Some(format!("{}\n", args[1].text)),
        // Like the real one, this path is in temp and holds nothing yet.
        "mktemp" => Some(format!("{}/tmp.XXXXXX{}\n", env.temp_dir().display(), invocation.index)),
        _ => None,
    }
}

fn echo(args: &[Word]) -> String {
    let is_option = |word: &&Word| {
        word.text
            .strip_prefix('-')
            .is_some_and(|flags| !flags.is_empty() && flags.chars().all(|c| "neE".contains(c)))
    };
    let (options, words) = args.split_at(args.iter().take_while(is_option).count());
    let has = |flag| options.iter().any(|option| option.text.contains(flag));
    let line = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    (if has('e') { unescape(&line) } else { line }) + if has('n') { "" } else { "\n" }
}

pub(super) fn printf(args: &[Word]) -> Option<String> {
    let (format, values) = args.strip_prefix(&["--".into()]).unwrap_or(args).split_first()?;
    let format = unescape(&format.text);
    let mut values = values.iter().map(|word| word.text.as_str());
    let mut printed = String::new();
    loop {
        let unused = values.len();
        let mut chars = format.chars();
        while let Some(c) = chars.next() {
            match (c == '%').then(|| chars.find(|c| c.is_ascii_alphabetic() || *c == '%')) {
                None => printed.push(c),
                Some(None | Some('%')) => printed.push('%'),
                Some(Some('b')) => printed += &unescape(values.next().unwrap_or_default()),
                Some(Some(_)) => printed += values.next().unwrap_or_default(),
            }
        }
        if values.len() == 0 || values.len() == unused {
            return Some(printed);
        } else if printed.len() > super::MAX_BYTES {
            return None;
        }
    }
}

fn unescape(text: &str) -> String {
    let pieces =
        text.split("\\\\").map(|piece| piece.replace("\\n", "\n").replace("\\t", "\t").replace("\\0", "\0"));
    pieces.collect::<Vec<_>>().join("\\")
}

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

/// Follows one text through the files and substitutions that it is made of.
pub struct Reader<'a> {
    script: &'a Script,
    uses_disk: bool,
    reads: usize,
}

impl<'a> Reader<'a> {
    /// Without the disk, only the files that the command itself writes are known.
    pub fn new(script: &'a Script, uses_disk: bool) -> Self {
        Self { script, uses_disk, reads: 0 }
    }

    pub fn fill(&mut self, text: &str) -> String {
        let mut filled = String::with_capacity(text.len());
        for c in text.chars() {
            match Gap::of(c) {
                Some(Gap::Output(index))
                    if let Some(cat) = self.script.invocations.get(index)
                        && cat.program() == "cat" =>
                {
                    let files = Syntax::new("").parse(cat.args()).operands;
                    if files.is_empty() {
                        filled += &self.read(cat, "-");
                    }
                    filled.extend(files.iter().map(|file| self.read(cat, &file.text)));
                }
                _ => filled.push(c),
            }
        }
        filled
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
                    _ => Gap::Unknown.into(),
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
