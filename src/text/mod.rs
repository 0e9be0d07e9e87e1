//! Making outside text safe to show and to store.

mod redact;

use chrono::{DateTime, Local, SecondsFormat};

pub use redact::{is_secret_variable, redact, redact_outbound};

/// `text` as one line of at most `limit` characters, without secrets, control characters or the marks that
/// reorder a terminal's text.
pub fn excerpt(text: &str, limit: usize) -> String {
    // Enough of the text to fill the line, and to see a secret that straddles the cut.
    let head = &text[..text.floor_char_boundary(limit * 4 + 4096)];
    let is_blank = |c: char| {
        c.is_whitespace() || c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line = redact(head).split(is_blank).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit && head.len() == text.len() {
        return line;
    }
    line.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// `text` with line ends that `str::lines` knows, if it was saved with CR alone.
pub fn mend_line_ends(text: String) -> String {
    if text.contains("\r\n") { text } else { text.replace('\r', "\n") }
}

/// The first `limit` items, then how many more there are.
pub fn list(items: &[impl AsRef<str>], limit: usize) -> String {
    let named = items.iter().take(limit).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(limit) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// `1 turn`, `2 turns`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The time that an RFC 3339 stamp names, in milliseconds since the epoch.
pub fn timestamp(text: &str) -> Option<i64> {
    DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp_millis())
}

/// A time in UTC, as JavaScript writes it.
pub fn iso_time(millis: i64) -> String {
    let time = DateTime::from_timestamp_millis(millis).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// A time in UTC, in a `strftime` format. Empty if it is past any calendar.
pub fn utc_time(millis: i64, format: &str) -> String {
    DateTime::from_timestamp_millis(millis).map(|time| time.format(format).to_string()).unwrap_or_default()
}

/// Like [`utc_time`], in the user's zone.
pub fn local_time(millis: i64, format: &str) -> String {
    let time = DateTime::from_timestamp_millis(millis).map(|time| time.with_timezone(&Local));
    time.map(|time| time.format(format).to_string()).unwrap_or_default()
}

/// `safety.gitGuard` as `safety_git_guard`, and `PreToolUse` as `pre_tool_use`.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 4);
    for c in name.chars() {
        if c == '.' || c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.extend((c != '.').then_some(c.to_ascii_lowercase()));
    }
    snake
}

/// Whether `word` is one of the space-separated `words`. Tables written this way need no relocations, which
/// every start of the binary would pay for.
pub fn is_one_of(word: &str, words: &str) -> bool {
    let (word, words) = (word.as_bytes(), words.as_bytes());
    let is_edge = |at: Option<usize>| at.and_then(|at| words.get(at)).is_none_or(u8::is_ascii_whitespace);
    let is_at = |at: usize| {
        is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len())) && words[at..].starts_with(word)
    };
    word.first().is_some_and(|&first| memchr::memchr_iter(first, words).any(is_at))
        && !word.iter().any(u8::is_ascii_whitespace)
}

/// A short, stable stand-in for `text` (FNV-1a), to recognise it again without storing it.
pub fn fingerprint(text: &str) -> u64 {
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    // 48 bits, which any JSON reader holds exactly.
    (hash ^ (hash >> 48)) & 0xffff_ffff_ffff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_is_one_of_a_list() {
        let is_listed = |word: &&str| is_one_of(word, "run runs\n  é a");
        let tried = ["run", "runs", "é", "a", "", "ru", "uns", "run runs", " a", "ab"];
        assert_eq!(tried.into_iter().filter(is_listed).collect::<Vec<_>>(), tried[..4]);
    }

    #[test]
    fn an_excerpt_is_one_short_harmless_line() {
        assert_eq!(excerpt("a\n\x1b[2Jb\u{202e}c", 20), "a [2Jb c");
        assert_eq!(excerpt("ééééééé", 4), "ééé…");
    }
}
