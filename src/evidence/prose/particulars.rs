//! Specific figures and states that a message gives.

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
pub(super) fn split_figure(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').unwrap_or(text.len()))
}
