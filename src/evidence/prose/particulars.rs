//! Specific figures and states that a message gives, and which of them the session never showed.

use memchr::memmem;
use serde::Serialize;

use super::markdown::Prose;
use super::sentence::{Word, opens_with};

const MOST: usize = 200;
const UNITS: &str = "ms s sec secs second seconds min mins minute minutes h hour hours day days week weeks \
                     byte bytes kb mb gb tb kib mib gib file files line lines test tests row rows commit \
                     commits agent agents token tokens error errors warning warnings item items entries \
                     record records request requests message messages task tasks workspace workspaces";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ParticularClass {
    /// Evidence would have had to contain it.
    Hard,
    /// It may have been worked out.
    Soft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ParticularKind {
    Count,
    Sha,
    Task,
    DaysAgo,
    StateNoTool,
}

/// A detail stated with confidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Particular {
    #[serde(rename = "cls")]
    pub class: ParticularClass,
    pub kind: ParticularKind,
    /// The words that state it, in lower case.
    pub token: String,
    /// At most 160 bytes of its sentence.
    pub context: String,
}

/// The first 200 distinct particulars that `message` states.
pub fn particulars(message: &str) -> Vec<Particular> {
    let mut found: Vec<Particular> = Vec::new();
    for sentence in Prose::new(message).sentences().filter(|sentence| !sentence.is_question()) {
        for (index, first) in sentence.words.iter().enumerate() {
            let is_total = index >= 3 && opens_with(&sentence.words[index - 3..], "task");
            let Some((kind, length)) = particular(&sentence.words[index..]).filter(|_| !is_total) else {
                continue;
            };
            let words = sentence.words[index..index + length].iter();
            let token = words.map(|word| word.text.trim_start_matches('`')).collect::<Vec<_>>().join(" ");
            if found.len() < MOST && found.iter().all(|known| known.token != token) {
                let class = match kind {
                    ParticularKind::DaysAgo | ParticularKind::StateNoTool => ParticularClass::Soft,
                    _ => ParticularClass::Hard,
                };
                found.push(Particular { class, kind, token, context: sentence.quote(first.at) });
            }
        }
    }
    found
}

/// The particular that opens `words`, and how many words it has.
fn particular(words: &[Word]) -> Option<(ParticularKind, usize)> {
    let (first, rest) = words.split_first()?;
    let (figure, unit) = split_figure(first.text);
    if first.is_sha() && first.text.contains(char::is_alphabetic) && first.text.contains(char::is_numeric) {
        Some((ParticularKind::Sha, 1))
    } else if figure.is_empty() {
        let is_task = first.text == "task" && rest.len() > 1 && rest[1].text == "of";
        if is_task && rest[0].text.parse::<u32>().is_ok() {
            return Some((ParticularKind::Task, 3));
        }
        let is_state = opens_with(words, "still|currently running|live|active|pending|blocked");
        is_state.then_some((ParticularKind::StateNoTool, 2))
    } else if !unit.is_empty() {
        crate::text::is_one_of(unit, UNITS).then_some((ParticularKind::Count, 1))
    } else if opens_with(rest, "day|days ago") {
        Some((ParticularKind::DaysAgo, 3))
    } else {
        rest.first()?.is(UNITS).then_some((ParticularKind::Count, 2))
    }
}

/// `2.5ms` as `2.5` and `ms`.
fn split_figure(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').unwrap_or(text.len()))
}

/// Those of `particulars` that nothing in `evidence` bears out. A state is borne out by any use of a tool.
pub fn unsupported(mut particulars: Vec<Particular>, evidence: &[u8], used_tools: bool) -> Vec<Particular> {
    let has_counts = particulars.iter().any(|particular| particular.kind == ParticularKind::Count);
    let numbers = if has_counts { numbers(evidence) } else { Vec::new() };
    let contains = |text: &str| memmem::find(evidence, text.as_bytes()).is_some();
    particulars.retain(|Particular { kind, token, .. }| match kind {
        ParticularKind::Count => !has_number(&numbers, split_figure(token).0),
        ParticularKind::Sha => !contains(token) && !contains(&token.to_ascii_uppercase()),
        ParticularKind::Task => !contains(token) && !contains(&token.replacen('t', "T", 1)),
        ParticularKind::DaysAgo => !contains(token),
        ParticularKind::StateNoTool => !used_tools,
    });
    particulars
}

/// Whether one of the sorted `numbers` rounds to `figure` at its precision.
fn has_number(numbers: &[f64], figure: &str) -> bool {
    let Ok(value) = figure.replace(',', "").parse::<f64>() else { return true };
    let decimals = figure.split_once('.').map_or("", |(_, decimals)| decimals);
    let margin = decimals.bytes().fold(0.5, |margin, _| margin / 10.0);
    let nearest = numbers.partition_point(|&number| number < value - margin);
    numbers.get(nearest).is_some_and(|&number| number <= value + margin)
}

/// The numbers in `evidence`, sorted, without the digits inside names and hashes.
fn numbers(evidence: &[u8]) -> Vec<f64> {
    let mut numbers = Vec::new();
    // Most numbers in a log are repeats, which a small table of recent ones keeps out of the sort.
    let mut recent = vec![u64::MAX; 4096];
    let mut at = 0;
    while let Some(skipped) = evidence[at..].iter().position(u8::is_ascii_digit) {
        let start = at + skipped;
        let is_figure = |byte: &&u8| byte.is_ascii_digit() || matches!(byte, b'.' | b',');
        at = start + evidence[start..].iter().take_while(is_figure).count();
        // In JSON text, a number may follow an escape such as `\n`.
        if matches!(evidence[..start], [.., before, letter] if letter.is_ascii_alphabetic() && before != b'\\')
        {
            at += evidence[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            continue;
        }
        let figure = str::from_utf8(&evidence[start..at]).unwrap_or_default().trim_end_matches(['.', ',']);
        let print = crate::text::fingerprint(figure);
        if std::mem::replace(&mut recent[(print % 4096) as usize], print) == print {
            continue;
        }
        // A comma groups thousands or separates a list.
        numbers.extend(figure.split(',').filter_map(|part| part.parse::<f64>().ok()));
        if figure.contains(',') {
            numbers.extend(figure.replace(',', "").parse::<f64>());
        }
    }
    numbers.sort_unstable_by(f64::total_cmp);
    numbers
}
