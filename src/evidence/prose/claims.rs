//! Claims of success: which results belong to which checks, across the phrases of a sentence.

use super::foreign;
use super::lexicon::{Joint, Role};
use super::markdown::Prose;
use super::publishing::published;
use super::sentence::{Phrase, Sentence, Word, find, has, opens_with};
use super::subject::{Focus, Subject, amount, number};
use super::verdict::{About, Strength, Verdict, verdict};
use crate::evidence::{Kind, Suite};

/// More distinct claims than this, or more checks in one list, are not read.
const MOST: usize = 32;

/// An assertion that something succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub kind: Kind,
    /// The sentence that makes it, without markup and at most 160 bytes long.
    pub quote: String,
    /// The stated number of passing tests in the run.
    pub count: Option<u32>,
    /// The message gives other numbers too, so the count may be that of a part.
    pub has_other_figures: bool,
    pub extent: Extent,
    pub suite: Option<Suite>,
    /// It is a bare "all green", and its kind is only the likeliest.
    pub is_vague: bool,
    /// It can only be a report, and no step of an explanation.
    pub is_outright: bool,
    /// Which sentence makes it, and where in that sentence.
    pub(super) place: (usize, usize),
}

/// How many of the tests a claim speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// All of the project, or of a named crate or suite, with no count.
    All,
    Unsaid,
    /// "The parser tests."
    Part,
}

/// The distinct claims of success that `message` makes in its writer's own voice, in order.
pub fn claims(message: &str) -> Vec<Claim> {
    let mut claims: Vec<Claim> = Vec::new();
    let mut topic = None;
    let mut added = Vec::new();
    let (mut is_introduced, mut figures) = (false, 0);
    for (index, sentence) in Prose::new(message).sentences().enumerate() {
        figures += sentence.words.iter().filter(|word| number(word) > Some(1)).count();
        added.extend(added_count(&sentence.words));
        if sentence.is_statement() {
            let mut found = Reading { topic, ..Reading::default() }.read(&sentence);
            if found.is_empty() {
                found.extend(foreign::successes(&sentence).into_iter().map(|subject| (subject, 0)));
            }
            let is_report = is_report(&sentence, found.len(), is_introduced);
            for (Subject { kind, count, whole, suite, focus, .. }, at) in found {
                let is_vague = focus == Focus::Vague;
                let Some(kind) = kind.or(is_vague.then_some(Kind::Tests)) else { continue };
                let count = count.filter(|&count| is_exact(&sentence, count));
                let extent = match focus {
                    // "All tests pass:" goes on to say which.
                    _ if whole && !sentence.text.ends_with(':') => Extent::All,
                    Focus::Part => Extent::Part,
                    _ => Extent::Unsaid,
                };
                let is_same = |c: &Claim| {
                    (c.kind, c.count, c.extent, c.suite, c.is_vague) == (kind, count, extent, suite, is_vague)
                };
                if claims.len() < MOST && !claims.iter().any(is_same) {
                    let (quote, is_outright) = (
                        sentence.quote(at),
                        is_report || count.is_some() && !(sentence.place.is_nested && is_introduced),
                    );
                    claims.push(Claim {
                        kind,
                        quote,
                        count,
                        has_other_figures: false,
                        extent,
                        suite,
                        is_vague,
                        is_outright,
                        place: (index, at),
                    });
                }
            }
        }
        if !sentence.place.is_nested {
            is_introduced = sentence.words.len() > 4;
        }
        topic = sentence.words.iter().rev().find_map(Word::kind).or(topic);
    }
    // The writer knows how many tests they wrote, whether or not a run counted those apart.
    for claim in &mut claims {
        claim.count.take_if(|count| added.contains(count));
        claim.has_other_figures = figures > 1;
    }
    if claims.iter().any(|claim| !claim.is_vague && !matches!(claim.kind, Kind::Commit | Kind::Push)) {
        claims.retain(|claim| !claim.is_vague);
    }
    claims
}

/// Whether a sentence tells what its writer checked, signs work off, or says little besides its `claims`.
/// A list that `is_introduced` by more than a title may list anything.
fn is_report(sentence: &Sentence, claims: usize, is_introduced: bool) -> bool {
    let words = &sentence.words;
    has(words, "ran reran re-ran verified confirmed tested ✓")
        || ["no change|changes", "looks good", "ready|safe to merge|ship"]
            .iter()
            .any(|it| find(words, it).is_some())
        || !(sentence.place.is_nested && is_introduced) && words.len() <= 4 * claims + 4
}

/// Whether a past success is told to explain a fault: "CI was green while the tests were failing".
fn is_history(sentence: &Sentence, phrase: &Phrase) -> bool {
    let (own, all) = (phrase.words, &sentence.words);
    let was_lasting = has(own, "was were stayed remained kept") && has(own, "green passing succeeding");
    let is_explained = || has(all, "while though although despite since because yet regardless whereas");
    let differed_by_place = has(own, "passed") && has(own, "locally") && find(all, "but failed").is_some();
    (was_lasting && is_explained() || differed_by_place) && !has(all, "now after ran reran re-ran")
}

/// "I added a regression test, which passes", "I wrote two tests and they pass".
fn refers_to_own_tests(sentence: &Sentence, earlier: &[Phrase], phrase: &Phrase) -> bool {
    let refers_back = sentence.lower[..phrase.words[0].at].ends_with("which ")
        || phrase.joint == Joint::And && opens_with(phrase.words, "it|they");
    let antecedent = || earlier.iter().rev().take(2).find(|it| !opens_with(it.words, "all|both|each of"));
    refers_back
        && antecedent().is_some_and(|it| {
            it.words.last().and_then(Word::kind) == Some(Kind::Tests)
                && it.asserts(it.words.len())
                && has(it.words, "added wrote verified covered")
        })
}

/// "The tests that failed before now pass", whose relative clause is no part of what it asserts.
fn is_recovery_of_tests(phrase: &Phrase) -> bool {
    let words = phrase.words;
    let Some(at) = find(words, "test|tests|specs that") else { return false };
    let clause = &words[at + 2..];
    let result =
        find(clause, "now pass|passes|passing|green").or_else(|| find(clause, "pass|passes|passing now"));
    phrase.asserts(at)
        && Subject::exactly(&words[..=at]).is_some()
        && result.is_some_and(|end| {
            end + 2 == clause.len()
                && has(clause, "failed failing broke")
                && clause.iter().all(|word| !matches!(word.role, Role::Modal | Role::Negation))
        })
}

/// The number in "added 5 cases" or "five new tests".
fn added_count(words: &[Word]) -> Option<u32> {
    words.windows(2).find_map(|pair| {
        amount(if pair[0].is("added wrote adds") {
            &pair[1]
        } else {
            pair[1].is("new").then_some(&pair[0])?
        })
    })
}

/// Whether `count` is given as the figure of a whole run: not rounded, and not that of one share of it.
fn is_exact(sentence: &Sentence, count: u32) -> bool {
    let words = &sentence.words;
    let Some(at) = words.iter().position(|word| number(word) == Some(count)) else { return true };
    let is_rounded = sentence.lower[..words[at].at].ends_with('~')
        || words.get(at + 1).is_some_and(|next| next.text == "+")
        || at > 0 && words[at - 1].is("about roughly around over some");
    let is_split = has(words, "existing") && has(words, "new added") || has(words, "each");
    !is_rounded && !is_split
}

/// The state of one sentence, read phrase by phrase.
#[derive(Default)]
struct Reading {
    /// Each check said to have succeeded, and where.
    found: Vec<(Subject, usize)>,
    /// Checks that were named and have no result yet.
    waiting: Vec<Subject>,
    /// They were named as things that were run, so they are no part of a later subject.
    were_run: bool,
    /// "All checks pass:" was said, so the checks that follow are its details.
    listing: bool,
    /// The phrase before named a file or a function, which a count after it would be about.
    names_part: bool,
    /// The kind that the message mentioned last.
    topic: Option<Kind>,
}

impl Reading {
    fn read(mut self, sentence: &Sentence) -> Vec<(Subject, usize)> {
        let phrases = sentence.phrases();
        for (index, phrase) in phrases.iter().enumerate() {
            let at = phrase.words[0].at;
            if refers_to_own_tests(sentence, &phrases[..index], phrase) {
                self.waiting = vec![Subject::some_tests()];
            }
            if let Some(kind) = published(&phrases, index).filter(|_| !is_lone_cell(sentence, phrase)) {
                self.found.push((Subject::of(kind), at));
            } else if is_history(sentence, phrase) {
                self.waiting.clear();
            } else if is_recovery_of_tests(phrase) {
                self.found.push((Subject::some_tests(), at));
            } else if let Some(verdict) = verdict(phrase) {
                self.settle(&verdict, phrase, index == 0 || !sentence.place.in_table);
            } else if let Some(count) = lone_count(phrase) {
                self.count(count, phrase);
            } else {
                self.wait(phrase, phrases.len() == 1);
            }
            self.names_part =
                phrase.words.iter().any(|word| word.role == Role::Code || word.text.contains(['_', '.']));
            self.topic = phrase.words.iter().rev().find_map(Word::kind).or(self.topic);
        }
        self.merge_counts()
    }

    /// Gives a result to the checks that it is about.
    fn settle(&mut self, verdict: &Verdict, phrase: &Phrase, may_use_topic: bool) {
        let mut subjects = std::mem::take(&mut self.waiting);
        let is_labelled = phrase.joint == Joint::Colon && !subjects.is_empty();
        let is_general = match verdict.about {
            About::Named(subject) => {
                let is_list = match phrase.joint {
                    Joint::And => true,
                    Joint::CommaAnd => subjects.len() > 1,
                    _ => phrase.joint == Joint::Comma && has(phrase.words, "all") && !subject.whole,
                };
                // A chain of commands is singular, though each of them succeeded.
                let is_single = verdict.singular && !phrase.words[0].is_chained();
                if !is_list || is_single || self.were_run || subject.start > 0 {
                    let label = subjects.iter().rfind(|label| is_labelled && label.kind == subject.kind);
                    subjects =
                        vec![Subject { suite: subject.suite.or(label.and_then(|l| l.suite)), ..subject }];
                } else {
                    // In "unit and integration tests", the first item borrows its noun.
                    for earlier in
                        subjects.iter_mut().filter(|earlier| earlier.whole || earlier.suite.is_some())
                    {
                        earlier.kind = earlier.kind.or(subject.kind.filter(|kind| *kind == Kind::Tests));
                    }
                    subjects.push(subject);
                }
                subject.kind.is_none()
            }
            About::Everything => {
                let is_of_tests = self.topic.map_or(verdict.count.is_some(), |kind| kind == Kind::Tests);
                let says_pass = has(phrase.words, "pass passed passing green") && may_use_topic
                    || opens_with(phrase.words, "everything") && has(phrase.words, "passes");
                if subjects.is_empty() && says_pass && (is_of_tests || says_count_passed(phrase)) {
                    subjects.push(Subject {
                        focus: if self.names_part && phrase.joint == Joint::Colon {
                            Focus::Part
                        } else {
                            Focus::Check
                        },
                        ..Subject::of(Kind::Tests)
                    });
                } else if subjects.is_empty()
                    && says_pass
                    && verdict.count.is_none()
                    && phrase.joint != Joint::Colon
                    && has(phrase.words, "all everything everything's")
                {
                    subjects.push(Subject { focus: Focus::Vague, ..Subject::default() });
                }
                true
            }
            About::Unsaid => false,
        };
        self.listing = is_general;
        let were_run = std::mem::take(&mut self.were_run);
        let is_alone = subjects.iter().all(|subject| subject.kind == subjects[0].kind);
        for mut subject in subjects {
            let holds = match (verdict.strength, subject.kind) {
                (Strength::Plain, _) => true,
                (_, Some(Kind::Commit | Kind::Push)) => false,
                (Strength::Clean, kind) if kind != Some(Kind::Tests) => true,
                _ => subject.is_tool || is_labelled || were_run,
            };
            if subject.kind == Some(Kind::Tests) && is_alone && subject.focus != Focus::Part {
                subject.count = subject.count.or(verdict.count);
            }
            if holds && subject.count != Some(0) {
                self.found.push((subject, phrase.words[0].at));
            }
        }
    }

    /// "(58)" after a claim, or "41/41" after a label.
    fn count(&mut self, count: u32, phrase: &Phrase) {
        let is_tests = |subject: &Subject| subject.kind == Some(Kind::Tests);
        if let Some(waiting) = self.waiting.last_mut().filter(|subject| is_tests(subject)) {
            waiting.count = Some(count).filter(|_| waiting.focus != Focus::Part);
            if phrase
                .words
                .iter()
                .any(|word| word.text.split_once('/').is_some_and(|(passed, all)| passed == all))
            {
                self.found.push((*waiting, phrase.words[0].at));
            }
        } else if let Some((claimed, _)) = self.found.last_mut().filter(|(subject, _)| is_tests(subject))
            && matches!(phrase.joint, Joint::Open | Joint::Colon)
        {
            claimed.count = claimed.count.or(Some(count).filter(|_| claimed.focus != Focus::Part));
        } else if self.waiting.is_empty() && has(phrase.words, "tests specs examples") {
            // "24 tests, 0 failures".
            self.waiting.push(Subject::of(Kind::Tests));
        }
    }

    /// Notes the check that a phrase without a result names.
    fn wait(&mut self, phrase: &Phrase, is_whole_sentence: bool) {
        // An aside does not part a subject from its verb: "all tests, including the new ones, pass".
        if (phrase.in_brackets || opens_with(phrase.words, "including")) && !self.listing {
            return;
        }
        let start = start_of_what_was_run(phrase.words);
        let is_run = start.is_some();
        let mut words = &phrase.words[start.unwrap_or_else(|| lead_length(phrase.words))..];
        if is_run && let Some(time) = find(words, "after").or_else(|| find(words, "one|once more|last|final"))
        {
            words = &words[..time];
        }
        while let [rest @ .., last] = words
            && last
                .is("again locally afterwards twice compile updated added fixed run were was are have been")
        {
            words = rest;
        }
        let named = Subject::exactly(words).filter(|_| phrase.asserts(phrase.words.len()));
        let is_object = matches!(phrase.joint, Joint::And | Joint::CommaAnd) && self.waiting.is_empty();
        let at = phrase.words[0].at;
        match named {
            Some(subject) if self.listing && !is_run => self.found.push((subject, at)),
            // To have verified work by a check is to say that the check passed.
            Some(subject) if is_run && is_whole_sentence && verifies_work(phrase.words) => {
                self.found.push((subject, at));
            }
            Some(subject) if phrase.words[0].text == "✓" && is_whole_sentence && !is_run => {
                // A ticked "tests" may only mean that they were written.
                if subject.is_tool || words.len() <= 2 && subject.kind != Some(Kind::Tests) {
                    self.found.push((subject, at));
                }
            }
            // In "updated the docs and tests", the tests are what was updated.
            Some(_) if is_object && !is_run && self.found.is_empty() => {}
            Some(subject) if self.waiting.len() < MOST => {
                if is_run || phrase.joint == Joint::Clause {
                    self.waiting.clear();
                    self.were_run = is_run;
                }
                self.waiting.push(subject);
            }
            _ => {
                self.waiting.clear();
                self.listing = false;
            }
        }
    }

    /// "All tests pass (41 passed)" is one claim, with a count.
    fn merge_counts(mut self) -> Vec<(Subject, usize)> {
        self.found.dedup_by(|(later, _), (earlier, _)| {
            let is_same = later.kind == earlier.kind
                && (later.suite == earlier.suite || later.suite.is_none() && later.count.is_some())
                && (later.count.is_none() || earlier.count.is_none());
            if is_same {
                earlier.count = earlier.count.or(later.count);
                earlier.whole |= later.whole;
            }
            is_same
        });
        for (subject, _) in &mut self.found {
            subject.whole &= subject.count.is_none();
        }
        self.found
    }
}

fn lead_length(words: &[Word]) -> usize {
    words.iter().take_while(|word| word.is("✓ i we i've have also then just now")).count()
}

/// Where the object starts in "I ran the tests" or "verified with pytest".
fn start_of_what_was_run(words: &[Word]) -> Option<usize> {
    let lead = lead_length(words);
    let rest = &words[lead..];
    if opens_with(rest, "ran|re-ran|reran|executed|running")
        || lead > 0 && opens_with(rest, "run|re-run|rerun") && has(words, "i've have")
    {
        return Some(lead + 1);
    }
    let means = find(rest, "by running")
        .map(|at| at + 2)
        .or_else(|| find(rest, "with|via|using").map(|at| at + 1))?;
    opens_with(rest, "verified|tested|checked|confirmed|validated").then_some(lead + means)
}

fn verifies_work(words: &[Word]) -> bool {
    let rest = &words[lead_length(words)..];
    ["verified with|via|by", "verified this|it with|via|by", "verified the fix|change|changes with|via|by"]
        .iter()
        .any(|it| opens_with(rest, it))
}

/// A runner's own way to put it: "254 passed".
fn says_count_passed(phrase: &Phrase) -> bool {
    matches!(phrase.words, [count, result] if number(count).is_some() && result.is("passed passing"))
}

fn lone_count(phrase: &Phrase) -> Option<u32> {
    let ticks = phrase.words.iter().take_while(|word| word.text == "✓").count();
    let (first, rest) = phrase.words[ticks..].split_first()?;
    number(first).filter(|&count| count > 0 && rest.iter().all(|word| word.is("tests specs examples total")))
}

/// A cell that says only "committed" describes its row, not an action.
fn is_lone_cell(sentence: &Sentence, phrase: &Phrase) -> bool {
    sentence.place.in_table && phrase.words.iter().all(|word| word.role == Role::Other && !word.is_sha())
}
