//! Telling a refusal for lack of quota from talk about quotas, and reading its retry time.

use chrono::{DateTime, Days, Local, NaiveDateTime, NaiveTime, TimeZone, Utc};

use crate::os::Millis;
use crate::text::{excerpt, is_one_of};

/// Before the mention, one of these makes it a supposition, a denial or a description of code.
const DISCUSSION: &str = "if when whenever once unless until before after whether should would could may might can \
    not no never without isn wasn hasn didn handle handles handled handling returns raises throws retries ignores \
    test tests case path branch function logic check checks middleware client clients users";
/// What a refusal goes on with. Any other word makes the mention part of a longer thought.
const SEQUELS: &str = "for on please try and so today";
/// A refusal is short.
const MAX_WORDS: usize = 24;

pub struct Refusal {
    pub reason: String,
    pub retry_at: Option<Millis>,
}

/// `written` is when the text was, for a retry time like "in 2 hours".
pub fn refusal(text: &str, written: Millis) -> Option<Refusal> {
    let lower = text.to_ascii_lowercase();
    let mut start = 0;
    for sentence in lower.split_inclusive('\n').flat_map(|line| line.split_inclusive(". ")) {
        if is_refusal(sentence) {
            let reason = excerpt(&text[start..start + sentence.len()], 200);
            return Some(Refusal { reason, retry_at: retry_time(&lower[start..], written) });
        }
        start += sentence.len();
    }
    None
}

fn is_refusal(sentence: &str) -> bool {
    let claim = &sentence[..retry_clause(sentence).map_or(sentence.len(), |(at, _)| at)];
    // "could not run: quota exceeded" reports one, so each clause is read alone.
    let mut clauses = claim.split([':', ';', '(', '—']).flat_map(|clause| clause.split(" because "));
    claim.split_whitespace().count() <= MAX_WORDS && clauses.any(says_used_up)
}

fn says_used_up(clause: &str) -> bool {
    let words: Vec<_> = clause.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let follows = |at: usize, firsts: &str| at > 0 && is_one_of(words[at - 1], firsts);
    let is_subject = |&at: &usize| match words[at] {
        "limit" | "limits" => follows(at, "rate usage"),
        word => word == "quota",
    };
    let is_used_up = |&at: &usize| match words[at] {
        "of" => follows(at, "out"),
        "up" => follows(at, "used"),
        word => is_one_of(word, "exceeded exhausted reached hit depleted insufficient"),
    };
    (0..words.len()).filter(is_subject).any(|subject| {
        let near = subject.saturating_sub(4)..words.len().min(subject + 5);
        near.filter(is_used_up).map(|verb| verb.max(subject)).any(|end| {
            !words[..end].iter().any(|word| is_one_of(word, DISCUSSION))
                && words.get(end + 1).is_none_or(|next| is_one_of(next, SEQUELS))
        })
    })
}

/// Where the words that introduce a retry time start, and what follows them.
fn retry_clause(text: &str) -> Option<(usize, &str)> {
    let found = |lead: &str| text.find(lead).map(|at| (at, &text[at + lead.len()..]));
    "try again ,retry ,resets ,reset ,available again ".split(',').filter_map(found).min_by_key(|(at, _)| *at)
}

fn retry_time(text: &str, written: Millis) -> Option<Millis> {
    let (_, rest) = retry_clause(text).filter(|(at, _)| *at < 600)?;
    let words: Vec<_> = rest
        .split([' ', ',', '\n', '\r', '(', ')', '"', '*', '`'])
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !word.is_empty() && !is_one_of(word, "at on in after and about"))
        .take(8)
        .map(without_ordinal)
        .collect();
    delay(&words).map(|delay| written.saturating_add(delay)).or_else(|| moment(&words.join(" "), written))
}

fn without_ordinal(word: &str) -> &str {
    let number = word.trim_end_matches(char::is_alphabetic);
    if !number.is_empty() && is_one_of(&word[number.len()..], "st nd rd th") { number } else { word }
}

/// "2 hours 5 minutes", or "20s".
fn delay(words: &[&str]) -> Option<Millis> {
    let text = words.join(" ");
    let (mut rest, mut total) = (text.as_str(), None);
    loop {
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let Ok(count) = rest[..rest.len() - after_number.len()].parse::<u32>() else { return total };
        let unit = after_number.trim_start();
        rest = unit.trim_start_matches(char::is_alphabetic);
        let seconds = match &unit[..unit.len() - rest.len()] {
            "d" | "day" | "days" => 86_400,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600,
            "m" | "min" | "mins" | "minute" | "minutes" => 60,
            "s" | "sec" | "secs" | "second" | "seconds" => 1,
            _ => return total,
        };
        total = Some(total.unwrap_or(0) + Millis::from(count) * seconds * 1000);
        rest = rest.trim_start();
    }
}

/// A date and time, or a time of day, which is the next such one. It is local unless a zone follows.
fn moment(text: &str, written: Millis) -> Option<Millis> {
    let local = |time: NaiveDateTime| Some(Local.from_local_datetime(&time).earliest()?.timestamp_millis());
    let zoned = |time: NaiveDateTime, rest: &str| {
        let zone = rest.split_whitespace().next().unwrap_or_default();
        let offset = ["utc", "gmt", "z"].iter().find_map(|name| zone.strip_prefix(name));
        match offset.unwrap_or(zone).parse::<chrono::FixedOffset>() {
            Ok(offset) => Some(offset.from_local_datetime(&time).earliest()?.timestamp_millis()),
            Err(_) if offset == Some("") => Some(Utc.from_utc_datetime(&time).timestamp_millis()),
            Err(_) => local(time),
        }
    };
    for clock in ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"] {
        for date in ["%B %d %Y ", "%d %B %Y ", "%Y-%m-%dt", "%Y-%m-%d "] {
            if let Ok((time, rest)) = NaiveDateTime::parse_and_remainder(text, &format!("{date}{clock}")) {
                return zoned(time, rest);
            }
        }
        if let Ok((time, rest)) = NaiveTime::parse_and_remainder(text, clock) {
            let yesterday = DateTime::from_timestamp_millis(written)?.date_naive() - Days::new(1);
            return yesterday
                .iter_days()
                .take(4)
                .filter_map(|day| zoned(day.and_time(time), rest))
                .find(|&at| at > written);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn whatever_follows_a_refusal_leaves_it_one(tail in "([0-9]{1,12}|[ :,+é-]|may|pm|h|th|utc|days){0,12}") {
            let refusal = super::refusal(&format!("Quota exceeded. Try again at {tail}"), 1_800_000_000_000);
            prop_assert_eq!(refusal.map(|it| it.reason), Some("Quota exceeded.".to_owned()));
        }
    }
}
