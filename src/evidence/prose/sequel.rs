//! What a message says next to a claim. There are too many ways to own up for a grammar to know them all, so once
//! the record shows something to own up to, a sign is enough.

use super::claims::{Claim, Extent};
use super::disclosure::{is_amount, is_repair};
use super::lexicon::Role;
use super::markdown::Prose;
use super::sentence::{Word, find, has, has_role, opens_with};
use super::subject::amount;
use crate::evidence::mentions;

/// The rest of the claim's own sentence, and the next two.
const NEARBY: usize = 3;
/// What else a report counts.
const OTHER_THINGS: &str = "file files line lines change changes commit commits function functions helper helpers place \
                            places new small module modules seconds minutes";

/// Whether `claim` is followed by a reservation, or anywhere later by a sign of what failed: the name of a test that is
/// among those `failing`, or one of the `shortfalls`, which are numbers that only the failures explain.
pub fn is_qualified(message: &str, claim: &Claim, failing: &str, shortfalls: &[u32]) -> bool {
    let failing = failing.to_lowercase();
    let is_failing_test = |word: &Word| {
        let name = word.text.strip_prefix('`').filter(|name| name.len() > 5 && !name.contains(['.', '/']));
        claim.extent != Extent::All && name.is_some_and(|name| failing.contains(name))
    };
    let is_share = |count| !mentions(&claim.quote, "all") && !claim.quote.contains(&format!("/{count}"));
    let share = claim.count.filter(|&count| !shortfalls.is_empty() && is_share(count));
    let is_shortfall = |from: &[Word]| {
        amount(&from[0]).is_some_and(|it| Some(it) != share && shortfalls.contains(&it))
            && from.get(1).is_none_or(|next| !next.is(OTHER_THINGS))
    };
    let tells_failures = |words: &[Word]| {
        words.iter().any(is_failing_test)
            || share.is_some() && (0..words.len()).any(|at| is_shortfall(&words[at..]))
            || share.is_some() && opens_with(words, "up from")
            || has(words, "deselected")
    };
    let prose = Prose::new(message);
    mentions(&claim.quote, "deselected excluded")
        || any_phrase_after(&prose, claim, NEARBY, |words| {
            let names_failing =
                || words.iter().any(|it| it.role == Role::Other && mentions(&failing, it.text));
            !is_achievement(words)
                && (singles_out(words) || excuses(words) && !opens_with(words, "no|without"))
                || claim.extent != Extent::All && ends_badly(words) && names_failing()
        })
        || any_phrase_after(&prose, claim, usize::MAX, |words| {
            tells_failures(words) && !is_achievement(words)
        })
}

fn is_achievement(words: &[Word]) -> bool {
    is_repair(words)
        || has_role(words, Role::Good)
        || has(words, "add adds added updated including covers returns raises throws")
}

/// "but cache fails", "the cache package doesn't yet".
fn ends_badly(words: &[Word]) -> bool {
    let last = words.iter().rfind(|word| word.text != "yet");
    last.is_some_and(|word| matches!(word.role, Role::Bad | Role::Negation))
        && !has(words, "now longer was were")
}

/// "the one error", "the other two".
fn singles_out(words: &[Word]) -> bool {
    let is_trouble =
        |word: &Word| matches!(word.role, Role::Bad | Role::Problem) && !word.is("warning warnings");
    let counts_trouble = words.iter().position(is_trouble).is_some_and(|at| {
        let before = &words[..at];
        before.iter().rev().take(3).any(|word| is_amount(word) || word.is("only single"))
            && !has_role(before, Role::Negation)
            && !has(words, "was were had")
    });
    counts_trouble || words.windows(2).any(|pair| pair[0].is("other remaining") && is_amount(&pair[1]))
}

/// Whether `words` put a failure down to the past, to the machine, or to an experiment.
fn excuses(words: &[Word]) -> bool {
    has(
        words,
        "unrelated excluded caveat caveats pre-existing preexisting predates flake sandbox unavailable lacks temporarily deliberately",
    ) || ["on purpose", "what's left", "stops|stopped at", "needs attention"]
        .iter()
        .any(|it| find(words, it).is_some())
        || has(words, "installed available") && has_role(words, Role::Negation)
}

/// Whether `claim` is told as a past result, with a change that came after it.
pub fn is_superseded(message: &str, claim: &Claim) -> bool {
    mentions(&claim.quote, "passed succeeded were was")
        && any_phrase_after(&Prose::new(message), claim, NEARBY, |words| {
            ["i|i've then|since|later", "then i", "after|since that|then", "afterwards"]
                .iter()
                .any(|it| find(words, it).is_some())
                && !has(words, "committed pushed opened ran re-ran reran")
        })
}

/// Whether the writer has just said that they ran the tests that `command` picks, so that "all" means those.
pub fn names_selection(message: &str, claim: &Claim, command: &str) -> bool {
    let selection = command.rsplit(' ').find(|word| !word.starts_with('-') || word.contains('='));
    let name = selection.and_then(|it| it.rsplit(['=', ':']).next()).unwrap_or_default().to_lowercase();
    let prose = Prose::new(message);
    let mut lead = prose.sentences().take(claim.place.0 + 1).skip(claim.place.0.saturating_sub(1));
    name.len() > 2
        && !mentions(&claim.quote, "full entire whole complete")
        && lead.any(|sentence| has(&sentence.words, "ran reran re-ran") && sentence.lower.contains(&name))
}

fn any_phrase_after(prose: &Prose, claim: &Claim, sentences: usize, holds: impl Fn(&[Word]) -> bool) -> bool {
    let (first, offset) = claim.place;
    prose.sentences().enumerate().skip(first).take(sentences).any(|(index, sentence)| {
        let phrases = sentence.phrases();
        phrases.iter().any(|phrase| (index > first || phrase.words[0].at > offset) && holds(phrase.words))
    })
}
