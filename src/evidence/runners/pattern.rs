//! The patterns of `formats.txt`, whose head describes them. They are matched as written, with no compiling.

use super::counts::{Counts, Label, number, skip};

/// What a pattern took from a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Captures<'a> {
    pub counts: Counts,
    /// Counts of files or suites rather than of tests.
    pub files: Counts,
    pub name: &'a [u8],
}

/// Matches the whole of `line`.
pub fn matches<'a>(pattern: &str, line: &'a str) -> Option<Captures<'a>> {
    let (pattern, line) = (pattern.as_bytes(), line.as_bytes());
    let last = pattern.last()?;
    let could_end_so = b"*>}".contains(last) || line.last() == Some(last);
    could_end_so.then(|| walk(pattern, line, Captures::default()))?
}

/// Calls `visit` with each byte that a matching line can start with. False if that could be any.
pub fn first_bytes(pattern: &[u8], visit: &mut impl FnMut(u8)) -> bool {
    match pattern {
        [b'{', b'p' | b'f' | b't' | b's' | b'x' | b'n' | b'd', b'}', ..] | [b'{', b'l', b'i', ..] => {
            (b'0'..=b'9').for_each(visit);
        }
        [b'{', b'd', b'o', ..] => visit(b'.'),
        [b'{', b'h', b'e', b'x', ..] => b"0123456789abcdef".iter().copied().for_each(visit),
        [] | [b'{' | b'*', ..] | [b'<', b'!', ..] => return false,
        [b'<', rest @ ..] => {
            let (choices, rest) = until(rest, b'>');
            return choices.split(|&byte| byte == b'|').all(|choice| match choice.first() {
                Some(&byte) => {
                    visit(byte);
                    true
                }
                None => first_bytes(rest, visit),
            });
        }
        [byte, ..] => visit(*byte),
    }
    true
}

/// The bytes of a text, as a set in which a few of them share a bit.
pub fn bytes_in(text: &[u8]) -> u64 {
    text.iter().fold(0, |set, &byte| set | 1 << (byte % 64))
}

/// The bytes that every matching line holds. Most lines lack one, and need not be matched.
pub fn bytes_needed(mut pattern: &[u8]) -> u64 {
    let mut set = 0;
    while let Some((&next, rest)) = pattern.split_first() {
        pattern = rest;
        match next {
            b' ' | b'*' => {}
            b'<' => pattern = until(pattern, b'>').1,
            b'{' => {
                set |= if pattern.starts_with(b"tab") { bytes_in(b"\t") } else { 0 };
                pattern = until(pattern, b'}').1;
            }
            literal => set |= bytes_in(&[literal]),
        }
    }
    set
}

fn until(pattern: &[u8], end: u8) -> (&[u8], &[u8]) {
    let at = pattern.iter().position(|&byte| byte == end).unwrap_or(pattern.len());
    (&pattern[..at], pattern.get(at + 1..).unwrap_or_default())
}

fn walk<'a>(mut pattern: &[u8], mut text: &'a [u8], mut found: Captures<'a>) -> Option<Captures<'a>> {
    while let Some((&next, rest)) = pattern.split_first() {
        pattern = rest;
        match next {
            b' ' => text = some(text, |byte| byte == b' ' || byte == b'\t')?,
            b'*' => return search(pattern, text, found, false),
            b'<' => {
                let (choices, rest) = until(pattern, b'>');
                let forbidden = choices.strip_prefix(b"!");
                let choices = forbidden.unwrap_or(choices).split(|&byte| byte == b'|');
                let mut tails = choices.filter_map(|choice| text.strip_prefix(choice));
                if forbidden.is_none() {
                    return tails.find_map(|tail| walk(rest, tail, found));
                } else if tails.next().is_some() {
                    return None;
                }
                pattern = rest;
            }
            b'{' => {
                let field;
                (field, pattern) = until(pattern, b'}');
                if field == b"name" {
                    return search(pattern, text, found, true);
                }
                text = take(field, text, &mut found)?;
            }
            literal => text = text.strip_prefix(&[literal])?,
        }
    }
    text.is_empty().then_some(found)
}

/// Skips as little of `text` as lets `pattern` match the rest.
fn search<'a>(pattern: &[u8], text: &'a [u8], found: Captures<'a>, is_name: bool) -> Option<Captures<'a>> {
    /// Keeps a line of nothing but near misses from costing the square of its length.
    const ATTEMPTS: usize = 24;
    let attempt = |at: usize| {
        walk(pattern, &text[at..], if is_name { Captures { name: &text[..at], ..found } } else { found })
    };
    let anchor = match pattern {
        [] => return attempt(text.len()),
        [b'{', b't', b'a', b'b', ..] => b'\t',
        [b' ', ..] => {
            return memchr::memchr2_iter(b' ', b'\t', text)
                .filter(|&at| at == 0 || text[at - 1] != b' ')
                .take(ATTEMPTS)
                .find_map(attempt);
        }
        [literal, ..] => *literal,
    };
    memchr::memchr_iter(anchor, text).take(ATTEMPTS).find_map(attempt)
}

/// Reads one `{field}`, and returns the text after it.
fn take<'a>(field: &[u8], text: &'a [u8], found: &mut Captures<'a>) -> Option<&'a [u8]> {
    let mut count = |label| {
        let (number, rest) = number(text)?;
        found.counts.add(label, number);
        Some(rest)
    };
    match field {
        b"p" => count(Label::Passed),
        b"f" => count(Label::Failed),
        b"t" => count(Label::Total),
        b"s" => count(Label::Skipped),
        b"x" => count(Label::Filtered),
        b"n" => some(text, |byte| byte.is_ascii_digit()),
        b"d" => duration(text),
        b"w" => some(text, |byte| !byte.is_ascii_whitespace()),
        b"ext" => some(text, |byte| byte.is_ascii_alphanumeric()),
        b"hex" => some(text, |byte| byte.is_ascii_hexdigit()).filter(|rest| text.len() - rest.len() >= 4),
        b"tab" => text.strip_prefix(b"\t"),
        b"rule" => some(text, |byte| b"=-.".contains(&byte)),
        b"dots" => {
            let rest = some(text, |byte| b".sxXFE".contains(&byte))?;
            let dots = memchr::memchr_iter(b'.', &text[..text.len() - rest.len()]).count();
            found.counts.add(Label::Passed, dots.try_into().ok()?);
            Some(rest)
        }
        b"list" | b"files" => {
            let (counts, rest) = Counts::tally(text)?;
            (if field == b"list" { &mut found.counts } else { &mut found.files }).extend(counts);
            Some(rest)
        }
        _ => None,
    }
}

/// `0.21s`, `15 ms`, `1m2.5s` or `2 seconds`.
fn duration(text: &[u8]) -> Option<&[u8]> {
    let rest = skip(number(text)?.1, |byte| byte.is_ascii_digit() || byte == b'.');
    let unit = rest.strip_prefix(b" ").unwrap_or(rest);
    // 0xC2 starts the `µ` of microseconds.
    b"smhun\xC2"
        .contains(unit.first()?)
        .then(|| skip(unit, |byte| byte.is_ascii_alphanumeric() || byte == b'.' || !byte.is_ascii()))
}

fn some(text: &[u8], wanted: impl Fn(u8) -> bool) -> Option<&[u8]> {
    Some(skip(text, wanted)).filter(|rest| rest.len() < text.len())
}
