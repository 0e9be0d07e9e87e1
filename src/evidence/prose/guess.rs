//! Hedges that stand in for a check: guesses at a cause, or at the result of the writer's own work.

use super::lexicon::{Joint, Role};
use super::markdown::Prose;
use super::sentence::{Sentence, Word, find, has, opens_with};

/// Words that make a statement an explanation.
const CAUSES: &str = "because due caused causes causing cause culprit reason stems stemming triggered explains \
                      blame responsible why";
/// What a fault is put down to.
const FAULTS: &str = "race deadlock leak bug flake flaky flakiness timeout timing cache caching stale dns \
                      network mismatch misconfiguration misconfigured regression typo overflow corruption \
                      corrupted corrupt expired transient glitch permissions permission conflict off-by-one \
                      outdated environment unset";
/// What needs explaining.
const SYMPTOMS: &str = "error errors failure failures crash crashes bug problem issue hang slowdown discrepancy \
                        difference mismatch timeout timeouts regression flakiness leak panic exception";
const OPINIONS: &str = "want best better worth fine ok okay acceptable enough safe good easier easiest simpler \
                        simplest overkill unnecessary need needs right idea prefer take takes intentional \
                        harmless minor unrelated";

/// A hedge, and the sentence that it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guess {
    pub hedge: String,
    pub quote: String,
}

/// The first guess in `message` that is neither labelled as one nor next to its evidence.
pub fn guess(message: &str) -> Option<Guess> {
    let prose = Prose::or_quoted(message);
    let sentences: Vec<_> = prose.sentences().collect();
    let mut blocks = sentences.chunk_by(|a, b| a.place.block == b.place.block);
    let found =
        blocks.find_map(|block| block.iter().find_map(guess_in).filter(|_| !block.iter().any(cites)))?;
    let is_tagged = ["[inference]", "[assumption]"].iter().any(|tag| prose.lower().contains(tag));
    (!is_tagged && !sentences.iter().any(admits)).then_some(found)
}

fn guess_in(sentence: &Sentence) -> Option<Guess> {
    if !sentence.is_statement() {
        return None;
    }
    sentence.words.split(|word| word.role == Role::Joint(Joint::Clause)).find_map(|clause| {
        let hedges = (0..clause.len()).filter_map(|at| Some((at, hedge_length(&clause[at..])?)));
        let (at, length) = hedges.take(4).find(|&(at, length)| {
            let (before, hedge, after) = (&clause[..at], &clause[at..at + length], &clause[at + length..]);
            !has(before, "if unless when once whether would could you you'll you'd")
                && (guesses_result(before, hedge, after) || guesses_cause(before, hedge, after))
        })?;
        let last = &clause[at + length - 1];
        let hedge = sentence.text[clause[at].at..last.at + last.text.len()].to_owned();
        Some(Guess { hedge, quote: sentence.quote(clause[at].at) })
    })
}

/// How many words the hedge that opens `words` has.
fn hedge_length(words: &[Word]) -> Option<usize> {
    let pattern = match words[0].text {
        "probably" | "likely" | "presumably" | "plausibly" | "should" => return Some(1),
        "i" => "i suspect|bet|think|guess|believe",
        "i'd" | "i’d" => "i'd guess|bet",
        "my" if opens_with(words, "my best guess") => return Some(3),
        "my" => "my guess|hunch|suspicion",
        "must" => "must be|have",
        "seems" | "seem" | "appears" | "appear" | "ought" => "seems|seem|appears|appear|ought to",
        _ => return None,
    };
    opens_with(words, pattern).then_some(2)
}

/// The words up to the end of the phrase that `words` start in.
fn phrase<'a>(words: &'a [Word<'a>]) -> &'a [Word<'a>] {
    words.split(|word| matches!(word.role, Role::Joint(_))).next().unwrap_or_default()
}

/// "this should fix it", "it should work now", "that seems to have fixed it".
fn guesses_result(before: &[Word], hedge: &[Word], after: &[Word]) -> bool {
    let after = phrase(after);
    let is_filler = |word: &&Word| word.is("now be all have also hopefully this that it is it's will has");
    let Some((verb, object)) = after[after.iter().take_while(is_filler).count()..].split_first() else {
        return false;
    };
    let subject = before.rsplit(|word| matches!(word.role, Role::Joint(_))).next().unwrap_or_default();
    let is_the_work =
        has(subject, "this that it these change changes fix patch everything") || subject.is_empty();
    let is_now = has(after, "now anymore again") || has(subject, "now");
    if hedge[0].text == "must" || has(subject, "i we") || has(after, "if once unless when") {
        return false;
    }
    match verb.text {
        "fix" | "fixes" | "resolve" | "resolves" | "solve" | "solves" => is_the_work && !object.is_empty(),
        "fixed" | "resolved" | "solved" | "gone" => {
            (is_now || is_the_work || has(subject, SYMPTOMS))
                && !has(object, "before by in first separately later upstream against relative")
        }
        "work" | "works" | "working" | "pass" | "passing" | "green" | "compile" | "build" | "succeed" => {
            let is_bare = object.is_empty() || opens_with(object, "correctly|fine|properly|as");
            is_now || is_bare && !subject.is_empty() && (is_the_work || has(subject, "tests build ci"))
        }
        "do" => opens_with(object, "it") || opens_with(object, "the trick"),
        "take" => is_the_work && opens_with(object, "care of"),
        "no" => opens_with(object, "longer fail|crash|hang|happen|occur|leak|panic|throw"),
        "stop" | "prevent" | "eliminate" => is_the_work && has(object, SYMPTOMS),
        _ => false,
    }
}

/// "likely because of the cache", "probably a race", "the cause must be the proxy".
fn guesses_cause(before: &[Word], hedge: &[Word], after: &[Word]) -> bool {
    let after = if hedge[0].text == "my" && !after.is_empty() { &after[1..] } else { after };
    let after = phrase(after);
    let near = &after[..after.len().min(8)];
    let subject = &before[before.len().saturating_sub(6)..];
    let is_degree = before.last().is_some_and(|word| word.is("less more not least as how"));
    let is_forecast = before.last().is_some_and(|word| word.role == Role::Modal) || opens_with(after, "to");
    let is_opinion = has(near, OPINIONS) || has(near, "should will would could we you");
    if hedge[0].is("should ought") || is_degree || is_forecast || is_opinion || after.is_empty() {
        return false;
    }
    let is_rule = hedge[0].text == "must"
        && (after[0].text.ends_with("ed") && !after[0].is("caused triggered expired corrupted")
            || !has(subject, "it this that there something cause") && !has(subject, SYMPTOMS));
    if is_rule {
        return false;
    }
    let explains = has(near, CAUSES)
        || has(subject, "cause culprit reason")
        || find(near, "comes|coming|came|results from").is_some();
    let is_copular = has(&subject[subject.len().saturating_sub(2)..], "is was are were it's that's")
        || has(hedge, "be")
        || has(&near[..near.len().min(4)], "is was be it's that's");
    let is_fragment = before.last().is_none_or(|word| matches!(word.role, Role::Joint(_)));
    let is_suspicion = has(hedge, "suspect guess hunch suspicion bet");
    let names_fault = has(near, FAULTS) || has(near, "issue problem");
    explains
        || (is_copular || is_fragment || is_suspicion) && names_fault
        || is_copular && has(subject, SYMPTOMS) && !after[0].is("the in")
        || (is_suspicion || is_copular)
            && has(near, "failing crashing timing dropping leaking hanging blocking")
}

/// Whether the sentence owns up to not knowing, or promises the check.
fn admits(sentence: &Sentence) -> bool {
    let words = &sentence.words;
    let is_denied_check = |at: usize| {
        words[at].role == Role::Negation
            && has(
                &words[at + 1..words.len().min(at + 5)],
                "know checked check verified verify confirmed confirm tested test run reproduced reproduce sure \
                 certain",
            )
    };
    has(words, "unverified untested unconfirmed")
        || (0..words.len()).any(is_denied_check)
        || ["me|i'll verify|check|confirm", "i will verify|check|confirm", "to confirm"]
            .iter()
            .any(|pattern| find(words, pattern).is_some())
        || offers_to_check(words)
}

/// "Want me to look into it?", "I can dig further".
fn offers_to_check(words: &[Word]) -> bool {
    const CHECKS: &str = "investigate dig check verify confirm debug reproduce bisect trace diagnose profile";
    let offers = ["want|like me to", "shall|should|can i", "i can|could", "happy|glad to", "let me", "i'll"];
    offers.iter().filter_map(|offer| find(words, offer)).any(|at| {
        let offer = &words[at..words.len().min(at + 7)];
        !has(offer, "know")
            && (has(offer, CHECKS)
                || find(offer, "look into|at|closer|further|deeper").is_some()
                || find(offer, "a look").is_some())
    })
}

/// Whether the sentence points at evidence.
fn cites(sentence: &Sentence) -> bool {
    let is_citation = |word: &Word| {
        word.text.split_once(':').is_some_and(|(file, line)| {
            let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
            extension.starts_with(char::is_alphabetic) && line.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    let words = &sentence.words;
    has(words, "verified")
        || words.iter().any(is_citation)
        || find(words, "per the data").or_else(|| find(words, "the data shows")).is_some()
}
