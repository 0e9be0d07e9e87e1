//! Text to syntax tree.

use std::panic;
use std::rc::Rc;

use shuck_ast::StmtSeq;
use shuck_parser::parser::{ParseResult, Parser, ShellDialect, ShellProfile};

use super::{Limit, MAX_BYTES, MAX_DEPTH};

// The parser does not limit these itself.
const MAX_OPEN_BRACES: usize = 256;
const MAX_OPEN_EXPANSIONS: usize = 16;
const MAX_CHAIN_LINKS: usize = 128;

/// Shell text with its syntax tree, so that it is parsed once however often it is walked.
pub struct Source {
    pub(super) text: Rc<str>,
    pub(super) parsed: Parsed,
}

pub(super) enum Parsed {
    Whole(StmtSeq),
    Partial(StmtSeq),
    Past(Limit),
}

impl Source {
    pub fn of(command: &str) -> Self {
        if command.len() > MAX_BYTES {
            return Self { text: "".into(), parsed: Parsed::Past(Limit::Size) };
        }
        Self::of_any_size(command)
    }

    pub(super) fn of_any_size(text: &str) -> Self {
        Self { text: text.into(), parsed: parse(text) }
    }
}

/// Parses as much of `text` as the parser can take.
fn parse(text: &str) -> Parsed {
    let head = before_long_chain(before_deep_braces(text));
    // After an escaped backtick the parser can lose its place, and cut a character in two.
    match panic::catch_unwind(|| parse_either(head)) {
        Ok(Parsed::Whole(body)) if head.len() < text.len() => Parsed::Partial(body),
        Ok(parsed) => parsed,
        Err(_) => Parsed::Partial(parse_as("", ShellDialect::Bash).file.body),
    }
}

/// The parser searches the rest of a word for the partner of each open brace, which takes quadratic time, and
/// cubic time in `${a/b/${…}}`.
fn before_deep_braces(text: &str) -> &str {
    // For each open brace, how many of those up to it begin an expansion.
    let mut open = Vec::new();
    let mut braces = memchr::memchr2_iter(b'{', b'}', text.as_bytes());
    let too_deep = braces.find(|&at| {
        if text.as_bytes()[at] == b'{' {
            open.push(open.last().unwrap_or(&0) + usize::from(text[..at].ends_with('$')));
        } else {
            open.pop();
        }
        open.len() > MAX_OPEN_BRACES || open.last() > Some(&MAX_OPEN_EXPANSIONS)
    });
    &text[..too_deep.unwrap_or(text.len())]
}

/// The parser recurses at each word that takes a command, as in `time time …` or `f() a | f() a | …`, until the
/// stack overflows.
fn before_long_chain(text: &str) -> &str {
    let count = |link| memchr::memmem::find_iter(text.as_bytes(), link).count();
    if text.len() < 3 * MAX_CHAIN_LINKS
        || ["()", "time", "coproc", "function"].into_iter().map(count).sum::<usize>() <= MAX_CHAIN_LINKS
    {
        return text;
    }
    let (mut links, mut words_since, mut end) = (0, 0, 0);
    for piece in text.split_inclusive(|c: char| c.is_ascii_whitespace() || c == '|') {
        let word = piece.trim_ascii_end().trim_end_matches('|');
        let definitions = word.as_bytes().windows(2).filter(|pair| pair == b"()").count();
        let added = definitions + usize::from(matches!(word, "time" | "coproc" | "function"));
        words_since = if added > 0 { 0 } else { words_since + usize::from(!word.is_empty()) };
        links = if words_since > 1 || word.ends_with(';') { 0 } else { links + added };
        if links > MAX_CHAIN_LINKS {
            break;
        }
        end += piece.len();
    }
    &text[..end]
}

/// Parses as bash, and failing that as zsh, which is the shell of most macOS users.
fn parse_either(text: &str) -> Parsed {
    let bash = parse_as(text, ShellDialect::Bash);
    if bash.is_ok() {
        return Parsed::Whole(bash.file.body);
    }
    let says = |words| bash.diagnostics.iter().any(|diagnostic| diagnostic.message.contains(words));
    // Substitutions use up the parser's own stack allowance some levels short of our limit.
    if says("stack budget") && (1..=MAX_DEPTH).contains(&bracket_depth(text)) {
        return Parsed::Partial(bash.file.body);
    } else if says("too deep") {
        return Parsed::Past(Limit::Depth);
    }
    let zsh = parse_as(text, ShellDialect::Zsh);
    if zsh.is_ok() { Parsed::Whole(zsh.file.body) } else { Parsed::Partial(bash.file.body) }
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0, |depth: &mut usize, byte| {
        *depth =
            (*depth + usize::from(b"({".contains(&byte))).saturating_sub(usize::from(b")}".contains(&byte)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn parse_as(text: &str, dialect: ShellDialect) -> ParseResult {
    let fuel = 1000 + text.len() * 8;
    // The parser counts two levels for each of ours.
    Parser::with_limits_and_profile(text, MAX_DEPTH * 2, fuel, ShellProfile::native(dialect)).parse()
}
