//! Text that may leave the machine: redacted first, and only then cut.

use crate::text::redact_outbound;

/// How much is redacted beyond what can be kept, to see a secret that straddles the cut.
const MARGIN: usize = 8 << 10;

/// The first `limit` characters.
pub fn head(text: &str, limit: usize) -> String {
    let mut window = &text[..text.floor_char_boundary(limit * 4 + MARGIN)];
    if window.len() < text.len() {
        // Masks are shorter than what they hide, so the window's broken last word could come within the limit.
        window = window.trim_end_matches(|c: char| c.is_ascii_graphic());
    }
    redact_outbound(window).chars().take(limit).collect()
}

/// The last `limit` characters.
pub fn tail(text: &str, limit: usize) -> String {
    let mut window = &text[text.ceil_char_boundary(text.len().saturating_sub(limit * 4 + MARGIN))..];
    if window.len() < text.len() {
        window = window.split_once('\n').or_else(|| window.split_once(' ')).map_or("", |(_, whole)| whole);
    }
    let clean = redact_outbound(window);
    clean.chars().skip(clean.chars().count().saturating_sub(limit)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_shows_part_of_a_secret() {
        let text = "one password=hunter2 ghp_0123456789abcdefghij two";
        for limit in 0..text.len() {
            for kept in [head(text, limit), tail(text, limit)] {
                assert!(kept.chars().count() <= limit && !kept.contains(['2', '0', 'j', '_']), "{kept}");
            }
        }
        let huge = format!("{} ghp_0123456789abcdefghij", "A1b".repeat((100 * 4 + MARGIN - 8) / 3));
        assert_eq!(head(&huge, 100), "[REDACTED] ");
    }
}
