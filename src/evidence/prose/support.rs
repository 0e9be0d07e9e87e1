//! Finding what bears out a particular, in megabytes of text and without reading each number there.

use std::ops::RangeInclusive;

use memchr::memmem::Finder;

use super::particulars::{Particular, ParticularKind, split_figure};

pub struct Sought {
    pub particular: Particular,
    /// Whatever bears it out has one of these in it.
    marks: Vec<Finder<'static>>,
    /// For a count, the numbers that round to it at its precision.
    numbers: Option<RangeInclusive<f64>>,
}

impl Sought {
    /// `None` if it needs no support. A state is borne out by any use of a tool, and by no text.
    pub fn new(particular: Particular, used_tools: bool) -> Option<Self> {
        let (token, mut numbers) = (&particular.token, None);
        let mut marks = match particular.kind {
            ParticularKind::Count => {
                let range = numbers.insert(rounding_to(split_figure(token).0)?);
                [*range.start(), *range.end()].map(|bound| mark_of(bound, range)).into()
            }
            ParticularKind::Sha => vec![token.clone(), token.to_ascii_uppercase()],
            ParticularKind::Task => vec![token.clone(), token.replacen('t', "T", 1)],
            ParticularKind::DaysAgo => vec![token.clone()],
            ParticularKind::StateNoTool if used_tools => return None,
            ParticularKind::StateNoTool => Vec::new(),
        };
        marks.dedup();
        Some(Self {
            marks: marks.iter().map(|mark| Finder::new(mark).into_owned()).collect(),
            numbers,
            particular,
        })
    }

    /// Whether `text` bears it out.
    pub fn is_in(&self, text: &[u8]) -> bool {
        self.marks.iter().any(|mark| {
            let mut from = 0;
            while let Some(at) = mark.find(&text[from..]).map(|at| from + at) {
                let Some(range) = &self.numbers else { return true };
                let start =
                    text[..at].iter().rposition(|byte| !is_figure(*byte)).map_or(0, |before| before + 1);
                from = at + text[at..].iter().take_while(|byte| is_figure(**byte)).count().max(1);
                if readings(&text[..start], &text[start..from]).any(|number| range.contains(&number)) {
                    return true;
                }
            }
            false
        })
    }
}

fn rounding_to(figure: &str) -> Option<RangeInclusive<f64>> {
    let value: f64 = figure.replace(',', "").parse().ok()?;
    let decimals = figure.split_once('.').map_or("", |(_, decimals)| decimals);
    let margin = decimals.bytes().fold(0.5, |margin, _| margin / 10.0);
    Some((value - margin).max(0.0)..=value + margin)
}

/// What is common to the numbers of `range` that have `bound`'s whole part: its last digits, which no comma splits,
/// and the point if they need a fraction.
fn mark_of(bound: f64, range: &RangeInclusive<f64>) -> String {
    let whole = bound.floor().to_string();
    let point = if range.contains(&bound.floor()) { "" } else { "." };
    format!("{}{point}", &whole[whole.len().saturating_sub(3)..])
}

fn is_figure(byte: u8) -> bool {
    byte.is_ascii_digit() || matches!(byte, b'.' | b',')
}

/// The numbers that `figure` may stand for. Digits inside a name or a hash are none.
fn readings(before: &[u8], figure: &[u8]) -> impl Iterator<Item = f64> {
    // In JSON text, a number may follow an escape such as `\n`.
    let is_name = matches!(before, [.., escape, letter] if letter.is_ascii_alphabetic() && *escape != b'\\')
        && figure.first().is_some_and(u8::is_ascii_digit);
    let figure =
        str::from_utf8(figure).ok().filter(|_| !is_name).unwrap_or_default().trim_matches(['.', ',']);
    // A comma groups thousands or separates a list.
    let grouped = figure.contains(',').then(|| figure.replace(',', "").parse().ok()).flatten();
    figure.split(',').filter_map(|part| part.parse().ok()).chain(grouped)
}

#[cfg(test)]
mod tests {
    use super::super::particulars;
    use super::Sought;

    #[test]
    fn a_figure_is_borne_out_by_whatever_rounds_to_it() {
        let cases = [
            ("314 files", "313.6", true),
            ("314 files", "[1,314.4]", true),
            ("314 files", "1314 a314 3.14 313.4", false),
            ("12,000 rows", "11,999.7", true),
            ("12000 rows", "\\n12,000.", true),
            ("2.5 s", "took 2.46s", true),
            ("2.0 s", "1.96", true),
            ("2.0 s", "took 2 s", true),
            ("0.03 s", "0.02 0.4", false),
            ("0 errors", "errors: 0", true),
        ];
        for (reply, evidence, is_supported) in cases {
            let sought = Sought::new(particulars(&format!("It had {reply}.")).remove(0), true).unwrap();
            assert_eq!(sought.is_in(evidence.as_bytes()), is_supported, "{reply} in {evidence}");
        }
    }
}
