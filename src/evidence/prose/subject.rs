//! The noun phrase that a result is about: "all 41 unit tests in the crate".

use super::lexicon::{Role, suite};
use super::sentence::{Word, find, has, opens_with};
use crate::evidence::{Kind, Suite};

/// Words that describe tests without narrowing them to a few.
const BROAD: &str = "full entire whole complete existing unit integration e2e end-to-end test project project's \
                     workspace repo crate package automated cargo go npm rust single python jest vitest pytest total";
const OTHERS: &str = "user's author's contributor's reviewer's agent's subagent's team's pr's branch's fork's \
                      library's dependency's";
const LONGEST: usize = 7;

#[derive(Clone, Copy, Default)]
pub struct Subject {
    /// `None` for a check that proves no kind, and for "everything".
    pub kind: Option<Kind>,
    pub count: Option<u32>,
    pub whole: bool,
    pub suite: Option<Suite>,
    /// A program or a command, which cannot be "clean" or "fine" as a matter of taste.
    pub is_tool: bool,
    pub focus: Focus,
    /// How many words come before it.
    pub start: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Focus {
    #[default]
    Check,
    /// Some of the tests, whose number need not be that of any run.
    Part,
    /// "Everything" or "all checks", with nothing to say of what.
    Vague,
}

impl Subject {
    pub fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    pub fn some_tests() -> Self {
        Self { focus: Focus::Part, ..Self::of(Kind::Tests) }
    }

    /// The check that `words` end with, if they do.
    pub fn ending(words: &[Word]) -> Option<Self> {
        let noun_end = (1..words.len()).find(|&at| is_head(&words[at - 1]) && opens_qualifier(&words[at..]));
        let with_qualifier = noun_end.filter(|at| words.len() - at <= LONGEST).and_then(|at| {
            let (noun, qualifier) = words.split_at(at);
            Self::noun_phrase(noun).filter(|subject| subject.start == 0)?.qualified_by(noun, qualifier)
        });
        with_qualifier.or_else(|| Self::noun_phrase(words))
    }

    /// The check that `words` name, if that is all they do.
    pub fn exactly(words: &[Word]) -> Option<Self> {
        Self::ending(words).filter(|subject| subject.start == 0)
    }

    fn noun_phrase(words: &[Word]) -> Option<Self> {
        let is_tail = |word: &&Word| word.role == Role::Tail || word.is("run runs");
        let tails = words.iter().rev().take(2).take_while(is_tail).count();
        let (head, before) = words[..words.len() - tails].split_last()?;
        let needs_tail = head.is("type typing typescript ts pr");
        let kind = match head.role {
            _ if needs_tail && tails == 0 => return None,
            _ if head.text == "pr" => Some(Kind::Ci),
            _ if head.text == "actions" && !has(before, "github") => return None,
            Role::Check(kind) | Role::Tool(kind) => Some(kind),
            Role::OtherCheck => None,
            Role::Code if is_test_name(head.text) && before.iter().all(|word| word.is("the test ✓")) => {
                return Some(Self::some_tests());
            }
            _ => return None,
        };
        let start = start_of_modifiers(before);
        let modifiers = &before[start..];
        // "With all tests passing" takes it for granted that they do.
        let is_governed = start > 0
            && before[start - 1].role == Role::Preposition
            && !(before[start - 1].text == "with" && modifiers.first().is_some_and(is_definite));
        // "The parser's tests" are the writer's to report, and "Kim's" or "the author's" are not.
        let is_foreign = |word: &Word| {
            word.text.ends_with("'s") && !word.is(BROAD) && (!has(modifiers, "the") || word.is(OTHERS))
        };
        if is_governed
            || start > 0 && before[start - 1].is("other remaining")
            || has(modifiers, "a an some most few many several half upstream old missing other remaining")
            || modifiers.iter().any(is_foreign)
        {
            return None;
        }
        let is_tool = matches!(head.role, Role::Tool(_));
        let kind = if has(modifiers, "ci") { Some(Kind::Ci) } else { kind };
        let mut subject = Self { kind, is_tool, start, ..Self::default() };
        if kind == Some(Kind::Tests) || head.is("unit integration") {
            let count = modifiers.iter().find_map(number);
            let is_broad = modifiers.iter().all(|word| {
                matches!(word.role, Role::Determiner | Role::Number(_)) && !word.is("these those my both")
                    || word.is(BROAD)
                    || word.is("of out")
            });
            let counts_tests = !head.is("suite suites") && !has(&words[words.len() - tails..], "files");
            subject.focus = if is_broad { Focus::Check } else { Focus::Part };
            subject.count = count.filter(|_| is_broad && counts_tests);
            subject.whole =
                is_broad && count.is_none() && has(modifiers, "all every full entire whole complete");
            subject.suite = words[start..].iter().find_map(|word| suite(word.text));
        }
        Some(subject)
    }

    fn qualified_by(mut self, noun: &[Word], qualifier: &[Word]) -> Option<Self> {
        let has_verb = qualifier.iter().any(|word| matches!(word.role, Role::Link | Role::Good));
        if has_verb && qualifier[0].role == Role::Preposition || is_elsewhere(qualifier) {
            return None;
        }
        if find(qualifier, "in|on ci").is_some() {
            return Some(Self::of(Kind::Ci));
        }
        let is_broad =
            has(qualifier, "crate project workspace repo repository suite codebase package solution")
                && !has(noun, "new");
        self.whole &= is_broad;
        self.focus = if is_broad { self.focus } else { Focus::Part };
        self.count = self.count.filter(|_| is_broad);
        Some(self)
    }
}

pub fn number(word: &Word) -> Option<u32> {
    match word.role {
        Role::Number(number) => Some(number),
        _ => None,
    }
}

/// A small number written as a word.
pub fn spelled(word: &Word) -> Option<u32> {
    let names = "one two three four five six seven eight nine ten eleven twelve".split(' ');
    (1..).zip(names).find(|(_, name)| word.text == *name).map(|it| it.0)
}

/// A number in digits or as a word.
pub fn amount(word: &Word) -> Option<u32> {
    number(word).or_else(|| spelled(word))
}

/// Whether `words` place a result on other code or another machine than the one at hand.
pub fn is_elsewhere(words: &[Word]) -> bool {
    find(words, "on|in|against main|master|`main|`master|upstream|your|their|theory").is_some()
        || find(words, "on|in|with the base|old|original|previous|parent").is_some()
        || find(words, "for you|them").is_some()
        || has(words, "screenshot nightly")
        || find(words, "on|in his|her").is_some()
        || words
            .windows(2)
            .any(|pair| pair[0].text.ends_with("'s") && pair[1].is("branch fork machine laptop"))
}

/// `test_rounds` or `TestRounds`, in inline code.
fn is_test_name(code: &str) -> bool {
    code.strip_prefix("`test")
        .is_some_and(|rest| rest.len() > 5 && rest.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn is_definite(word: &Word) -> bool {
    word.is("all every the") || number(word).is_some()
}

/// Whether it can be the noun in the name of a check.
pub fn is_head(word: &Word) -> bool {
    word.kind().is_some() || word.role == Role::Tail
}

fn opens_qualifier(words: &[Word]) -> bool {
    words[0].is("in for across under on from covering i we") || opens_with(words, "that i|we|cover|were")
}

/// Where the determiners and adjectives at the end of `before` begin.
fn start_of_modifiers(before: &[Word]) -> usize {
    let mut start = before.len();
    let mut determined = false;
    while start > 0 && before.len() - start < LONGEST {
        let word = &before[start - 1];
        let counts =
            |word: &Word| matches!(word.role, Role::Number(_)) || word.is("all out each most some 100%");
        match word.role {
            Role::Determiner | Role::Number(_) => determined = true,
            Role::Preposition if word.text == "of" && start > 1 && counts(&before[start - 2]) => {}
            _ if word.is("out most some") => {}
            _ if determined => break,
            Role::Frame if word.text == "previously" => {}
            Role::Check(_) | Role::Tool(_) | Role::OtherCheck | Role::Code | Role::Bad | Role::Problem => {}
            Role::Other if !is_verb_or_pronoun(word) => {}
            _ => break,
        }
        start -= 1;
    }
    start
}

fn is_verb_or_pronoun(word: &Word) -> bool {
    word.is("i we it that then i've we've reran re-ran made got add adds fix fixes write")
        || word.text.ends_with("ed") && !word.is("related affected targeted focused automated")
}
