//! Programs that turn text into text.

use super::{Invocation, Syntax, Word};

/// These print their input, at most laid out anew.
pub const PASSES_ON: &str = "cat fold fmt expand envsubst";

/// A filter, apart from the files that it reads.
pub struct Filter<'a> {
    /// The command that does the same from stdin to stdout.
    pub words: Vec<Word>,
    /// `-` is stdin.
    pub files: Vec<&'a str>,
}

impl<'a> Filter<'a> {
    pub fn of(invocation: &'a Invocation) -> Option<Self> {
        // The options that take a value, and how many operands come before the files.
        let (valued, own_operands) = match invocation.program() {
            "cat" | "uniq" => ("", 0),
            "fold" | "fmt" | "expand" => ("-w -t --width", 0),
            "head" | "tail" => ("-n -c --lines --bytes", 0),
            "cut" => ("-b -c -d -f", 0),
            "sort" => ("-k -t", 0),
            "grep" | "egrep" | "fgrep" => ("-e --regexp -m -A -B -C", 1),
            "sed" => ("-e --expression", 1),
            "awk" => ("-F -v", 1),
            "tr" | "envsubst" => ("", usize::MAX),
            _ => return None,
        };
        let is_sed = invocation.program() == "sed";
        let mut args = Syntax::new(valued).parse(invocation.args());
        // BSD's `sed -i` takes a suffix, which is usually empty.
        args.operands.retain(|word| !(is_sed && word.text.is_empty()));
        let own_operands = if args.value("-e --regexp --expression").is_some() { 0 } else { own_operands };
        let files = args.operands.get(own_operands..).unwrap_or_default();

        let is_file = |word: &Word| files.iter().any(|file| std::ptr::eq(*file, word));
        let is_in_place =
            |text: &str| text.is_empty() || text.starts_with("-i") || text.starts_with("--in-place");
        let words =
            invocation.words.iter().filter(|word| !(is_file(word) || is_sed && is_in_place(&word.text)));
        Some(Self {
            words: words.cloned().collect(),
            files: if files.is_empty() { vec!["-"] } else { files.iter().map(|it| &*it.text).collect() },
        })
    }
}
