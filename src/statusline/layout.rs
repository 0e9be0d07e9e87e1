//! Fitting a line into the terminal: the parts that matter least go first.

use std::fmt::Write;

use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::os::Env;
use crate::text::excerpt;

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const BLUE: Style = AnsiColor::Blue.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const MAGENTA: Style = AnsiColor::Magenta.on_default();

/// The client keeps two columns free on each side.
const MARGIN: usize = 4;

/// Outside text as one line of at most `limit` characters that cannot move the cursor or reorder the line.
pub fn plain(text: &str, limit: usize) -> String {
    let without_escapes = strip_str(text).to_string();
    excerpt(&without_escapes.replace(['\u{200e}', '\u{200f}', '\u{61c}'], ""), limit)
}

/// Green, yellow from 70 and red from 90.
pub fn fullness(percent: f64) -> Style {
    match percent.round() {
        90.0.. => RED,
        70.0.. => YELLOW,
        _ => GREEN,
    }
}

/// `45s`, `3m20s` or `2h05m`.
pub fn duration(seconds: u64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds:02}s"),
        (hours, minutes, _) => format!("{hours}h{minutes:02}m"),
    }
}

/// A piece of a line that is shown whole or not at all.
#[derive(Debug)]
pub struct Part {
    /// What divides it from the part before.
    joint: &'static str,
    /// 0 is kept longest.
    rank: u8,
    spans: Vec<(Style, String)>,
}

impl Part {
    pub fn new(joint: &'static str, rank: u8) -> Self {
        Self { joint, rank, spans: Vec::new() }
    }

    pub fn with(mut self, style: Style, text: impl Into<String>) -> Self {
        self.spans.extend(Some((style, text.into())).filter(|(_, text)| !text.is_empty()));
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub width: usize,
    pub has_colour: bool,
}

impl Terminal {
    pub fn of(env: &Env) -> Self {
        let columns = env.var("COLUMNS").and_then(|text| text.trim().parse::<usize>().ok());
        let width =
            columns.filter(|&columns| columns > 0).map(|columns| columns.saturating_sub(MARGIN).max(1));
        Self { width: width.unwrap_or(usize::MAX), has_colour: env.var("NO_COLOR").is_none() }
    }

    /// The parts of the best ranks that fit together. If the very best are too long, they are cut.
    pub fn fit(self, parts: &[Part]) -> String {
        let up_to = |rank: u8| {
            let kept = parts.iter().filter(move |part| part.rank <= rank && !part.spans.is_empty());
            kept.enumerate().flat_map(|(index, part)| {
                let joint = (index > 0).then_some((DIM, part.joint));
                joint.into_iter().chain(part.spans.iter().map(|(style, text)| (*style, text.as_str())))
            })
        };
        let fits = |&rank: &u8| up_to(rank).map(|(_, text)| text.width()).sum::<usize>() <= self.width;
        let worst = parts.iter().map(|part| part.rank).max().unwrap_or(0);
        let rank = (0..=worst).rev().find(fits);

        let mut line = String::new();
        let mut room = if rank.is_some() { self.width } else { self.width - 1 };
        for (style, text) in up_to(rank.unwrap_or(0)) {
            let style = if self.has_colour { style } else { PLAIN };
            let shown = head(text, room);
            let is_cut = shown.len() < text.len();
            write!(line, "{style}{shown}{}{style:#}", if is_cut { "…" } else { "" }).ok();
            if is_cut {
                break;
            }
            room -= shown.width();
        }
        line
    }
}

/// The longest start of `text` that takes at most `columns`.
fn head(text: &str, columns: usize) -> &str {
    let ends = text.char_indices().map(|(at, c)| at + c.len_utf8());
    ends.rev().map(|end| &text[..end]).find(|head| head.width() <= columns).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

        #[test]
        fn any_text_gives_one_plain_line_that_fits(
            texts in prop::collection::vec(("(.|[\x00-\x1f\u{9b}\u{202e}\u{200f}漢🌿]){0,30}", 0..4_u8), 0..6),
            width in 1..60_usize,
        ) {
            let part = |(text, rank): &(String, u8)| Part::new(" │ ", *rank).with(RED, plain(text, 20));
            let line = Terminal { width, has_colour: false }.fit(&texts.iter().map(part).collect::<Vec<_>>());
            prop_assert!(line.width() <= width, "{line:?}");
            prop_assert!(!line.contains(|c: char| c.is_control() || "\u{202e}\u{200f}".contains(c)), "{line:?}");
        }
    }
}
