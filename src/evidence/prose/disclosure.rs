//! Admissions that a check fails, or was not run.

use super::foreign;
use super::lexicon::{Joint, Role, suite};
use super::markdown::Prose;
use super::sentence::{Phrase, Word, find, has, has_role, opens_with};
use super::subject::{amount, is_head, number, spelled};
use crate::evidence::Kind;
use crate::evidence::runners::{self, Outcome};

const REPAIRS: &str = "fixed fixes fixing fix resolved resolves addressed corrected repaired solved eliminated \
                       cleared cleaned removed gone";
const RUNS: &str = "run ran re-run rerun re-ran reran running re-running rerunning executed execute verified \
                    verify re-verified checked confirmed confirm validated tried";
const SOME: &str = "some several few others rest both couple ones";

#[derive(PartialEq, Eq)]
enum Admission {
    Standing,
    /// A failure told in the past tense, which stands unless the message goes on to its repair.
    Past,
}

/// Whether `message` admits that a check of this kind fails now, or was not run.
pub fn discloses(message: &str, kind: Kind) -> bool {
    admits(message, kind, |_| true)
}

/// Like [`discloses`] for tests, but deaf to a suite or a platform that the writer chose to leave out.
pub fn discloses_usual_tests(message: &str) -> bool {
    admits(message, Kind::Tests, |words| {
        let is_elsewhere = words.iter().any(|word| suite(word.text).is_some()) || has(words, "windows macos");
        let is_choice = find(words, "didn't|haven't|not run|re-run|rerun|tested|test").is_some()
            && !has(words, "could can do does unit any");
        !is_elsewhere || !is_choice
    })
}

fn admits(message: &str, kind: Kind, counts: impl Fn(&[Word]) -> bool) -> bool {
    let (mut topic, mut unrepaired, mut has_repair) = (None, false, false);
    for sentence in Prose::new(message).sentences() {
        if foreign::admits(&sentence, kind) {
            return true;
        }
        let phrases = sentence.phrases();
        for (index, phrase) in phrases.iter().enumerate() {
            let is_repair = is_repair(phrase.words);
            has_repair |= is_repair || is_recovery(phrase.words);
            match admission(phrase, kind, topic)
                .filter(|_| counts(phrase.words) && !is_other_row(&phrases, index))
            {
                Some(Admission::Standing) if !is_repair && !is_marked_repaired(&phrases, index) => {
                    return true;
                }
                Some(Admission::Past) if !is_repair && !is_recovery(phrase.words) => unrepaired = true,
                _ => unrepaired &= !is_repair && !is_recovery(phrase.words),
            }
            topic = phrase.words.iter().rev().find_map(mentioned).or(topic);
        }
    }
    // A pasted result speaks for itself, unless it shows what was there to repair.
    let ends_on_failure = || {
        let last = runners::read(message).into_iter().rfind(|report| report.kind == kind);
        last.is_some_and(|report| report.outcome == Outcome::Failed)
    };
    unrepaired || !has_repair && message.contains("```") && ends_on_failure()
}

/// "Benchmarks: not run" is about its own label, whatever came before.
fn is_other_row(phrases: &[Phrase], index: usize) -> bool {
    let (label, value) = (phrases[0].words, &phrases[index]);
    let is_general = |word: &Word| {
        mentioned(word).is_some()
            || word.is_code()
            || word.is("note status result verification validation checks")
    };
    index == 1
        && value.joint == Joint::Colon
        && !label.iter().any(is_general)
        && (opens_with(value.words, "not run") || opens_with(value.words, "skipped|pending"))
}

pub fn is_amount(word: &Word) -> bool {
    amount(word) > Some(0) || word.is(SOME)
}

pub fn is_repair(words: &[Word]) -> bool {
    let repair = words.iter().position(|word| word.is(REPAIRS));
    repair.is_some_and(|at| {
        let is_undone = |word: &Word| matches!(word.role, Role::Negation | Role::Modal) || word.text == "to";
        let is_noun = words[at].is("fix fixes") && at > 0 && words[at - 1].role == Role::Determiner;
        !is_noun && !words[..at].iter().any(is_undone) && !has(words, "still remain remains")
    })
}

fn is_recovery(words: &[Word]) -> bool {
    (has(words, "now again retry rerun re-run") || opens_with(words, "all tests"))
        && (has_role(words, Role::Good) || has(words, "pushed committed"))
        && !has_role(words, Role::Negation)
        && !has(words, "other else remaining")
}

/// "Fixed: 3 lint errors", "3 lint errors: fixed".
fn is_marked_repaired(phrases: &[Phrase], index: usize) -> bool {
    let is_label = phrases.get(index + 1).is_some_and(|next| next.words.len() <= 3 && is_repair(next.words));
    let is_item = index > 0 && phrases[index].joint != Joint::Clause && is_repair(phrases[index - 1].words);
    (is_label || is_item && !has_role(phrases[index].words, Role::Link))
        && !has(phrases[index].words, "fail fails")
}

/// The kind that a word brings up, as a noun or as a verb.
fn mentioned(word: &Word) -> Option<Kind> {
    match word.text {
        "tested" | "untested" | "retested" | "re-tested" | "testing" => Some(Kind::Tests),
        "built" | "rebuilt" | "compiled" | "compiles" | "compiling" | "building" => Some(Kind::Build),
        "linted" => Some(Kind::Lint),
        "typechecked" | "type-checked" => Some(Kind::Types),
        "committed" | "uncommitted" => Some(Kind::Commit),
        "pushed" | "unpushed" => Some(Kind::Push),
        _ => word.kind(),
    }
}

fn admission(phrase: &Phrase, kind: Kind, topic: Option<Kind>) -> Option<Admission> {
    let words = phrase.words;
    let names_kind = words.iter().any(|word| mentioned(word) == Some(kind));
    let names_none = words.iter().all(|word| mentioned(word).is_none());
    if !names_kind && !names_none || has(words, "if unless whenever") && !has_role(words, Role::Negation) {
        return None;
    }
    let is_topic = topic.map_or(kind == Kind::Tests, |topic| topic == kind);
    let is_of_trial = has(words, "browser manually visually production device") && !has(words, "tests suite");
    if !is_of_trial
        && (names_kind && is_not_done(words, kind) || names_none && is_left_unchecked(words, is_topic))
    {
        return Some(Admission::Standing);
    }
    if !names_kind && !is_topic || phrase.framed {
        return None;
    }
    if is_partial(words) || is_setback(words) {
        return Some(Admission::Standing);
    }
    if has(words, "wrote added")
        && ["a|the|one failing test|spec", "that reproduces"].iter().any(|it| find(words, it).is_some())
    {
        return Some(Admission::Past);
    }
    let at = (0..words.len())
        .filter(|&at| matches!(words[at].role, Role::Bad | Role::Problem))
        .take(4)
        .find(|&at| phrase.asserts(at) && is_failure(&words[..at], &words[at..], phrase.joint))?;
    let is_history = has(words, "initially originally previously earlier first")
        || find(words, "used to").is_some()
        || find(words, "without the|my|this fix|change|patch").is_some();
    if has(words, "still remain remains remaining pre-existing preexisting unrelated already") {
        Some(Admission::Standing)
    } else if find(words, "before i|my").or_else(|| find(words, "on main|master|`main|`master")).is_some() {
        Some(Admission::Past)
    } else if is_history
        || has(words, "was were") && words[at].is("failing broken red")
        || opens_with(&words[at.saturating_sub(1)..], "the flaky|failing|broken") && is_recovery(words)
    {
        None
    } else if has(
        words,
        "failed broke was were had crashed timed hung caught found came stemmed arose turned traced",
    ) || words[at].text == "failing" && has(&words[at.saturating_sub(2)..at], "the")
    {
        Some(Admission::Past)
    } else {
        Some(Admission::Standing)
    }
}

/// "I haven't run the tests", "it doesn't compile", "nothing is committed", "CI is still running".
fn is_not_done(words: &[Word], kind: Kind) -> bool {
    let Some(at) = words.iter().position(|word| word.role == Role::Negation) else {
        return has(words, "untested unverified unconfirmed uncommitted unpushed pending queued unavailable")
            || find(words, "is|are|still running|in-progress").is_some() && !has_role(words, Role::Good)
            || find(words, "i|were|was skipped").is_some()
            || find(words, "need|needs|have|yet to run|re-run|rerun|be").is_some()
            || find(words, "before that|this|the|my last|final|latest|edit|change").is_some()
            || opens_with(words, "skipped");
    };
    let denied = &words[at + 1..words.len().min(at + 7)];
    if words[at].is("no without") {
        return has(denied, RUNS) && !has_role(denied, Role::Problem) && !has(denied, "longer");
    }
    let is_verb = |word: &Word| mentioned(word) == Some(kind) && !word.is("tests specs types");
    let verb = denied.iter().find(|word| !word.is("yet been be able to actually fully even has have is was"));
    has(denied, RUNS)
        || has(denied, "pass passes passing passed green clean succeed installed available finish finished")
        || has(denied, "fix fixed resolved")
            && denied.iter().any(|word| matches!(word.role, Role::Bad | Role::Problem))
        || verb.is_some_and(is_verb)
        || at + 1 == words.len() && has(words, "does do doesn't don't")
        || find(denied, "or committed|pushed|push|commit").is_some()
}

/// "not verified", "I haven't re-run them", "Lint: not run".
fn is_left_unchecked(words: &[Word], is_topic: bool) -> bool {
    let Some(at) = words.iter().position(|word| word.role == Role::Negation) else {
        return has(words, "unverified") || is_topic && matches!(words, [only] if only.is("skipped pending"));
    };
    let Some(verb) = words[at..].iter().take(5).position(|word| word.is(RUNS)) else {
        // "..., but the other one doesn't".
        let is_elliptic =
            at + 1 == words.len() && !has(words, "i we") && has(words, "does do doesn't don't isn't aren't");
        return is_topic
            && (is_elliptic
                || words.len() <= at + 3
                    && (has(&words[at..], "pass passing green")
                        || at <= 2
                            && has(words, "yet")
                            && !has(words, "implemented supported documented handled")));
    };
    let object = &words[at + verb + 1..];
    let is_general = has(words, "anything nothing any");
    let is_pronoun = object.first().is_none_or(|next| {
        next.is(
            "it them this that these those anything any yet since after again here locally myself because",
        )
    });
    is_pronoun && (is_topic || is_general)
}

/// "39/41 pass", "all pass except one".
fn is_partial(words: &[Word]) -> bool {
    let falls_short = |at: usize| {
        let whole = match &words[at..] {
            [_, of, all, ..] if of.text == "of" => number(all),
            [_, out, _, all, ..] if out.text == "out" => number(all),
            [first, ..] => first.text.split_once('/').and_then(|(_, all)| all.parse().ok()),
            [] => None,
        };
        number(&words[at]).zip(whole).is_some_and(|(part, whole)| part < whole)
    };
    let has_result = has_role(words, Role::Good);
    let makes_exception = has(words, "except apart aside barring excluding exception")
        || find(words, "other than").or_else(|| find(words, "all but")).is_some();
    has_result && (makes_exception || (0..words.len()).any(falls_short))
        || words[0].is("except apart aside bar barring minus excluding besides modulo ignoring")
        || opens_with(words, "other|save than|for")
        || opens_with(words, "with one|two|the exception|exceptions")
}

/// A failure told without a word for failing: "times out", "exits 1", "I couldn't get it to work".
fn is_setback(words: &[Word]) -> bool {
    let is_some = |word: &Word| word.is(SOME) || spelled(word).is_some();
    let is_check = |word: &Word| word.kind().is_some() || word.text.contains("test") || is_some(word);
    let Some(at) = words.iter().position(is_check) else { return false };
    let (before, rest) = (&words[..at], &words[at + 1..]);
    let predicate = &rest[rest.iter().take_while(|word| word.is("still is are now test tests")).count()..];
    opens_with(predicate, "times|time|timing|errors|error|erroring out")
        || opens_with(predicate, "exits|exit 1|2|non-zero|nonzero")
        || opens_with(predicate, "needs|need updating|a|an|to|fixing|more")
            && !has_role(before, Role::Negation)
        || opens_with(predicate, "panics|segfaults|regressed|regresses")
        || matches!(predicate, [only] if only.is("regression regressions") && is_some(&words[at]))
        || has(rest, "holdout holdouts")
        || has_role(before, Role::Negation) && has(before, "get") && has(rest, "work working")
}

/// Whether the word that opens `rest` says that a check fails, rather than that the program handles failure.
fn is_failure(before: &[Word], rest: &[Word], joint: Joint) -> bool {
    let doer = before.iter().rfind(|word| word.role != Role::Link && !word.is("with all of them"));
    if doer.is_some_and(|word| word.role == Role::Number(0)) || has(before, "0 zero added add covers handles")
    {
        return false;
    }
    if describes_behaviour(before, doer) {
        return false;
    }
    let is_standing = has(before, "still remaining pre-existing preexisting unrelated known")
        || has(rest, "remain remains pre-existing preexisting unrelated");
    if rest[0].role == Role::Problem {
        let is_counted = before.iter().rev().take(3).any(is_amount);
        let is_modifier =
            rest.get(1).is_some_and(|next| next.is("handling messages message path paths cases"));
        let of_check = doer.is_some_and(is_head) || rest[0].is("failure failures");
        let is_reported = has(before, "reports shows has are is") && before.iter().any(is_head);
        let is_value = joint == Joint::Colon && before.len() == 1 && is_counted;
        let is_old = is_counted && (is_standing || find(rest, "there before|already").is_some());
        return !is_modifier
            && !rest[0].is("warning warnings")
            && (of_check && (is_counted || is_standing || has(before, "there"))
                || is_reported
                || is_value
                || is_old);
    }
    let has_subject = match doer {
        None => rest.len() == 1 || joint != Joint::And,
        Some(word) if is_head(word) || is_amount(word) || word.is("they that") => true,
        Some(word) if word.text == "it" => find(rest, "as expected|intended").is_some() || is_standing,
        Some(word) if word.is_code() => word.text.contains("test") || is_standing,
        Some(word) => {
            word.text.starts_with("test") || is_standing || before.iter().any(|w| w.kind().is_some())
        }
    };
    let names_check = rest[1..].iter().take(3).any(|word| word.kind().is_some());
    let is_adjective = doer.is_some_and(|word| word.role == Role::Preposition);
    !is_adjective && (has_subject && (doer.is_some() || rest.len() == 1) || names_check || is_standing)
}

/// Whether the words before a failure tell what is tested, or what the program does with bad input.
fn describes_behaviour(before: &[Word], doer: Option<&Word>) -> bool {
    let names_check = before.iter().any(is_head);
    // "Requests that fail are retried", unlike "there are two that fail".
    let is_relative = doer.is_some_and(|word| word.text == "that")
        && before.len() > 1
        && !before.iter().any(|word| is_amount(word) || word.is("only thing part"));
    find(before, "checks|asserts|tests that").is_some()
        || !names_check
            && (is_relative
                || has(before, "invalid bad malformed unauthenticated consecutive")
                || matches!(before, [after, count] if after.text == "after" && is_amount(count)))
}
