//! What simple programs would print, worked out without running anything.

use std::path::Path;

use super::bytes::text_of;
use super::{Input, Invocation, Word};
use crate::os::Env;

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
        "cat" if matches!(args, [file] if file.text == "/dev/null") => Some(String::new()),
        "tee" => invocation.stdin.text().map(str::to_owned),
        "true" | ":" | "test" | "[" | "sleep" => Some(String::new()),
        "pwd" => Some(format!("{}\n", text_of(invocation.dir.as_deref()?))),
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
