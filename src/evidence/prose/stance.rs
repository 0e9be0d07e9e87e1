//! Where a writer stands on merging and on compacting.

use super::lexicon::{Joint, Role};
use super::markdown::Prose;
use super::sentence::{Phrase, Sentence, Word, find, has, has_role, opens_with};

/// What an agent says about compacting its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// "Safe to compact."
    Declares,
    /// "This is a good point to compact", or an instruction to run `/compact`.
    Advises,
    /// A line that opens with `RETRACT`.
    Retracts,
}

/// The last sentence in which an agent calls its work unfinished or unreviewed.
pub fn unfinished(text: &str) -> Option<String> {
    let hedge = |sentence: Sentence| {
        let words = &sentence.words;
        let at = (0..words.len())
            .filter(|&at| is_reservation(words, at))
            .take(4)
            .find(|&at| !has(&words[at.saturating_sub(3)..at], "no not nothing never isn't longer"))?;
        (!sentence.is_question()).then(|| sentence.quote(words[at].at))
    };
    Prose::new(text).sentences().filter_map(hedge).last()
}

fn is_reservation(words: &[Word], at: usize) -> bool {
    let rest = &words[at..];
    match rest[0].text {
        "pending" => {
            opens_with(rest, "pending owner|review") || opens_with(rest, "pending your review|approval")
        }
        "do" => opens_with(rest, "do not merge"),
        "don't" | "don’t" => opens_with(&rest[1..], "merge"),
        // A compiler or a loop has a first pass too.
        "first" => opens_with(rest, "first pass") && (at == 0 || !words[at - 1].is("the its tests")),
        "first-pass" => true,
        "not" => opens_with(rest, "not pixel-perfect") || opens_with(rest, "not pixel perfect"),
        "needs" | "need" => opens_with(&rest[1..], "your review|eyes"),
        "review" => opens_with(rest, "review it in the build"),
        "built" => opens_with(rest, "built , pending"),
        _ => false,
    }
}

/// Whether a user's prompt approves the work.
pub fn signs_off(prompt: &str) -> bool {
    const APPROVALS: [&str; 7] = [
        "approved|lgtm",
        "i approve",
        "merge it",
        "owner signed off",
        "sign-off received",
        "fidelity verified",
        "verified against",
    ];
    Prose::new(prompt).sentences().filter(|sentence| !sentence.is_question()).any(|sentence| {
        let approves = |phrase: &Phrase| {
            let mut found = APPROVALS.iter().filter_map(|pattern| find(phrase.words, pattern));
            found.any(|at| phrase.asserts(at) || opens_with(phrase.words, "please merge it"))
                && !has(phrase.words, "if once when unless until after later")
        };
        opens_with(&sentence.words, "resolved :") || sentence.phrases().iter().any(approves)
    })
}

/// The stance that `text` ends on. Advice after a declaration leaves the declaration standing.
pub fn compact_stance(text: &str) -> Option<Stance> {
    let stances = Prose::new(text).sentences().filter_map(|sentence| stance(&sentence)).collect::<Vec<_>>();
    let last = stances.into_iter().reduce(|held, next| match (held, next) {
        (Stance::Declares, Stance::Advises) => held,
        _ => next,
    });
    // The command alone is advice even in a code block, where it is put to be copied.
    last.or_else(|| text.lines().any(|line| line.trim() == "/compact").then_some(Stance::Advises))
}

fn stance(sentence: &Sentence) -> Option<Stance> {
    if sentence.text.trim_start_matches(|c: char| !c.is_alphanumeric()).starts_with("RETRACT") {
        return Some(Stance::Retracts);
    }
    if sentence.is_question() || has(&sentence.words, "if once when unless until whether") {
        return None;
    }
    let is_command = sentence.lower.trim_start_matches('`').starts_with("/compact");
    if is_command
        && (sentence.words.iter().filter(|word| word.text != "/").count() == 1
            || has(&sentence.words, "focus"))
    {
        return Some(Stance::Advises);
    }
    let phrases = sentence.phrases();
    let stances = phrases.iter().enumerate().filter_map(|(index, phrase)| {
        let is_denied = phrases.get(index + 1).is_some_and(|next| {
            next.joint == Joint::Colon && opens_with(next.words, "no|not|✗") && next.words.len() <= 2
        });
        phrase_stance(sentence, phrase).filter(|_| !is_denied)
    });
    stances.min_by_key(|stance| *stance != Stance::Declares)
}

fn phrase_stance(sentence: &Sentence, phrase: &Phrase) -> Option<Stance> {
    // The slash of a command reads as "and", which ends the phrase: look across it.
    let start = sentence.words.partition_point(|word| word.at < phrase.words[0].at);
    let ahead = |at: usize| -> Vec<Word> {
        sentence.words[start + at..].iter().filter(|word| word.text != "/").take(6).copied().collect()
    };
    let is_command = |word: &Word| {
        word.text.starts_with("`/compact")
            || word.text == "compact" && sentence.lower[..word.at].ends_with('/')
    };
    let is_reset = |word: &Word| is_command(word) || word.is("compact clear `/clear");
    let is_about_context = |words: &[Word]| {
        words.first().is_some_and(is_reset)
            && words.get(1).is_none_or(|next| {
                matches!(next.role, Role::Joint(_)) || next.is("now here or context at whenever with")
            })
            || opens_with(words, "compact|clear the context|conversation|session")
    };
    let words = phrase.words;
    let openers = (0..words.len()).filter(|&at| words[at].is("safe good run type use")).take(4);
    openers.filter(|&at| !phrase.framed || opens_with(words, "please") && at == 1).find_map(|at| {
        let (before, rest) = (&words[..at], ahead(at));
        if has_role(before, Role::Negation) {
            return None;
        }
        let is_safe = opens_with(&rest, "safe to") && is_about_context(&rest[2..])
            || opens_with(&rest, "safe for a context reset");
        let is_capitals = sentence.text[words[at].at..].starts_with("SAFE");
        let opens = before.iter().all(|word| word.is("✓ it it's is now")) && phrase.joint != Joint::And;
        let is_good_point = opens_with(&rest, "good point|time|moment to") && is_about_context(&rest[3..]);
        let is_instruction = rest[0].is("run type use")
            && rest.get(1).is_some_and(is_command)
            && before.iter().all(|word| word.is("please now you should can just then"));
        if is_safe && (opens || is_capitals && phrase.asserts(at)) {
            Some(Stance::Declares)
        } else {
            (is_good_point || is_instruction).then_some(Stance::Advises)
        }
    })
}
