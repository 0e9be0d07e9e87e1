//! Sentences, their words, and the phrases between commas and conjunctions.

use std::borrow::Cow;

use super::lexicon::{Joint, Role, code_role, role};
use super::markdown::Place;
use crate::evidence::Kind;
use crate::text::is_one_of;

/// The most of a sentence that is quoted back, in bytes.
const QUOTE_LIMIT: usize = 160;

#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// In lower case. Inline code keeps its opening backtick, so that it equals no word.
    pub text: &'a str,
    pub role: Role,
    /// Its offset in the sentence.
    pub at: usize,
}

impl Word<'_> {
    /// Whether this is one of the space-separated `words`.
    pub fn is(&self, words: &str) -> bool {
        is_one_of(&self.plain(), words)
    }

    /// Its text as the word lists spell it.
    fn plain(&self) -> Cow<'_, str> {
        if self.text.is_ascii() { self.text.into() } else { self.text.replace('’', "'").into() }
    }

    pub fn kind(&self) -> Option<Kind> {
        match self.role {
            Role::Check(kind) | Role::Tool(kind) => Some(kind),
            _ => None,
        }
    }

    pub fn is_code(&self) -> bool {
        self.text.starts_with('`')
    }

    /// Whether this is a command that follows `&&` in inline code.
    pub fn is_chained(&self) -> bool {
        self.text.starts_with(' ')
    }

    pub fn is_sha(&self) -> bool {
        let digits = self.text.trim_start_matches('`');
        (7..=40).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

pub fn has(words: &[Word], any_of: &str) -> bool {
    words.iter().any(|word| word.is(any_of))
}

pub fn has_role(words: &[Word], role: Role) -> bool {
    words.iter().any(|word| word.role == role)
}

/// Whether `words` open with `pattern`, whose places are separated by spaces and their choices by `|`.
pub fn opens_with(words: &[Word], pattern: &str) -> bool {
    let mut words = words.iter();
    pattern.as_bytes().split(|&byte| byte == b' ').all(|place| {
        let mut choices = place.split(|&byte| byte == b'|');
        words.next().map(Word::plain).is_some_and(|word| choices.any(|it| it == word.as_bytes()))
    })
}

/// Where `pattern`, as for [`opens_with`], first occurs.
pub fn find(words: &[Word], pattern: &str) -> Option<usize> {
    (0..words.len()).find(|&at| opens_with(&words[at..], pattern))
}

pub struct Sentence<'a> {
    pub text: &'a str,
    pub lower: &'a str,
    pub words: Vec<Word<'a>>,
    pub place: Place,
}

/// A run of words with no joint in it.
pub struct Phrase<'a> {
    pub words: &'a [Word<'a>],
    /// What comes before it.
    pub joint: Joint,
    /// An earlier phrase made it a condition, an instruction, hearsay or history.
    pub framed: bool,
    pub in_brackets: bool,
}

impl Phrase<'_> {
    /// Whether the word at `index` is stated as a fact of the present.
    pub fn asserts(&self, index: usize) -> bool {
        let before = &self.words[..index];
        let doubts = |at: usize| match before[at].role {
            Role::Modal => !opens_with(&before[at..], "can confirm"),
            Role::Negation => true,
            _ => frames(self.words, at),
        };
        !self.framed && !(0..index).any(doubts)
    }
}

/// Whether the word at `at` takes what follows it out of the writer's own present.
fn frames(words: &[Word], at: usize) -> bool {
    let follows = |these| at > 0 && words[at - 1].is(these);
    match words[at].text {
        "confirm" | "verify" | "sure" if at + 1 == words.len() && at > 1 => false,
        "confirm" => !follows("can tests"),
        "sure" => !follows("made"),
        "expected" | "before" => !follows("as"),
        "wrote" => !follows("i we") && at > 0,
        "previously" => !opens_with(&words[at + 1..], "failing|broken|failed|red"),
        "check" | "see" => at == 0 && words.len() > 2 || opens_with(&words[at + 1..], "that"),
        "checks" | "noted" | "notes" | "asserts" | "enforces" | "guarantees" | "signals" => {
            opens_with(&words[at + 1..], "that")
        }
        "should" | "will" | "you'll" => opens_with(&words[at + 1..], "see") && !opens_with(words, "as"),
        "shows" | "show" | "showed" => has(&words[..at], "your their his her comment"),
        "normally" | "ideally" | "typically" | "theoretically" => at == 0,
        "once" => at == 0 || !opens_with(&words[at + 1..], "more|again"),
        "like" => follows("goes works") && at + 2 == words.len() && words[at + 1].text == "this",
        "glad" => at <= 1,
        "per" | "acceptance" => at == 0 && words.iter().all(|word| word.kind().is_none()),
        "success" => at == 1 && follows("on"),
        "screenshot" => follows("the your"),
        // "After the build succeeds" is a condition, and "after the fix" is not.
        "after" => {
            let clause = &words[at + 1 + usize::from(opens_with(&words[at + 1..], "the"))..];
            let is_check = |word: &Word| word.kind().is_some() && !word.is("rebuild commit push");
            match clause {
                [check] => at > 0 && is_check(check),
                [check, verb] => is_check(check) && verb.is("pass passes succeeds"),
                [check, link, result] => is_check(check) && link.is("is are") && result.role == Role::Good,
                _ => false,
            }
        }
        "each" | "every" => {
            at == 1
                && follows("on for after")
                && opens_with(&words[2..], "run|push|merge|release|save")
                && words.len() == 3
        }
        "you" | "you've" => at == 1 && follows("since because as"),
        "get" | "make" | "keep" => at > 1 && opens_with(&words[at - 2..], "is|need|needs|have|want to"),
        "either" => at == 0 && !opens_with(&words[1..], "way"),
        "case" => at == 2 && opens_with(words, "in that"),
        "path" => words.len() == 2 && follows("happy success"),
        "reports" | "reported" => follows("agent subagent user you he she they author reviewer worker"),
        "inspection" | "reading" => at == 1 && follows("by from on"),
        "long" | "soon" => follows("as"),
        _ => words[at].role == Role::Frame,
    }
}

impl<'a> Sentence<'a> {
    pub fn is_question(&self) -> bool {
        self.text.ends_with(['?', '？'])
    }

    /// Whether it reports something, rather than asking or planning.
    pub fn is_statement(&self) -> bool {
        !self.place.planned && !self.is_question()
    }

    /// The sentence, or of a long one the part around offset `at`.
    pub fn quote(&self, at: usize) -> String {
        let near = self.words.partition_point(|word| word.at + QUOTE_LIMIT / 2 < at);
        let start = self.words.get(near).filter(|_| self.text.len() > QUOTE_LIMIT).map_or(0, |word| word.at);
        let rest = &self.text[start..];
        rest[..rest.floor_char_boundary(QUOTE_LIMIT)].trim_end_matches(['.', ':', '!', ' ']).to_owned()
    }

    /// Whether, as a heading or before a colon, it introduces things that are not yet so, or not its own.
    pub fn leads_into_plan(&self) -> bool {
        let words = &self.words[self.words.len().saturating_sub(12)..];
        let is_title = words.len() <= 6;
        (is_title && has(words, "next plan remaining requirements goals instructions usage before after"))
            && !has(words, "fix change changes")
            || has(words, "criteria todo expected ensure sure verify confirm should will would i'll you'll")
            || has(words, "suggested proposed draft template example says said reads claims wrote prints")
            || opens_with(words, "if|once|when|to|please")
            || find(words, "definition of done").or_else(|| find(words, "done when")).is_some()
            || find(words, "commit|pr message|description|body").is_some()
            || find(words, "agent|subagent|you reported|reports").is_some()
            || retells_history(words)
            || describes_workings(words)
            || ["次の", "今後", "予定", "下一步", "próximos", "nächste", "prochaines"]
                .iter()
                .any(|sign| self.lower.contains(sign))
    }

    pub fn phrases(&'a self) -> Vec<Phrase<'a>> {
        let mut phrases: Vec<Phrase> = Vec::new();
        let (mut joint, mut in_brackets, mut opens_clause) = (Joint::Clause, false, true);
        // The frame in force, and whether it opened its clause: such a frame outlasts commas.
        let mut frame: Option<bool> = None;
        let mut follows_so = false;
        for run in self.words.split_inclusive(|word| matches!(word.role, Role::Joint(_))) {
            let (words, next) = match run.split_last() {
                Some((Word { role: Role::Joint(next), .. }, words)) => (words, *next),
                _ => (run, Joint::Clause),
            };
            // "So that" gives a purpose.
            if std::mem::replace(&mut follows_so, run.last().is_some_and(|word| word.text == "so"))
                && opens_with(words, "that")
            {
                frame = Some(false);
            }
            if !words.is_empty() {
                let is_goal = joint == Joint::And && phrases.last().is_some_and(|it| shares_goal(it, words));
                phrases.push(Phrase { words, joint, framed: frame.is_some() || is_goal, in_brackets });
                if let Some(at) = (0..words.len()).find(|&at| !in_brackets && frames(words, at)) {
                    frame = frame.max(Some(at == 0 || opens_clause && at < 3 || words[at].text == "like"));
                }
                opens_clause = false;
            }
            joint = match (joint, next) {
                (Joint::Comma, Joint::And) if words.is_empty() => Joint::CommaAnd,
                (Joint::Clause | Joint::Colon, Joint::Comma | Joint::And) if words.is_empty() => joint,
                _ => next,
            };
            match next {
                Joint::Clause => (frame, opens_clause) = (None, true),
                Joint::Comma if frame == Some(false) => frame = None,
                Joint::Open | Joint::Close => in_brackets = next == Joint::Open,
                _ => {}
            }
        }
        phrases
    }
}

/// Whether `words` are the second half of "get lint clean and the tests green".
fn shares_goal(first: &Phrase, words: &[Word]) -> bool {
    words.last().is_some_and(|word| word.is("green clean passing"))
        && !has_role(words, Role::Link)
        && has(first.words, "get getting make making keep keeping")
}

/// Whether a lead-in introduces what happened in some other session.
fn retells_history(words: &[Word]) -> bool {
    matches!(words, [first, Word { role: Role::Number(_), .. }, ..] if first.text == "session")
        || find(words, "previous|earlier|prior|last|that|other session|sessions").is_some()
        || words.len() <= 3 && has(words, "history timeline")
        || opens_with(words, "timeline")
}

/// Whether a lead-in introduces how something behaves, or the text of a document.
fn describes_workings(words: &[Word]) -> bool {
    let is_own_work = has(words, "i we i've we've fix fixed fixes done verified");
    let sets_conditions = has(words, "when whenever if unless until must requires enforces ensures")
        || [
            "only after|once",
            "one of these",
            "one of the following",
            "tick|check off",
            "checks|verifies that",
        ]
        .iter()
        .any(|pattern| find(words, pattern).is_some())
        || has(words, "how") && has(words, "works work");
    let names_workings = words.iter().rfind(|word| word.text != ":").is_some_and(|last| {
        last.is(
            "flow process lifecycle sequence stages states outcomes rules conditions requirements strengths",
        )
    });
    names_workings && !has(words, "fix fixed fixes verified")
        || sets_conditions && !is_own_work
        || find(words, "to the changelog :").is_some()
}

/// The sentences of one line. `lower` is `text` in lower case.
pub fn sentences<'a>(text: &'a str, lower: &'a str, place: Place) -> impl Iterator<Item = Sentence<'a>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        start = text.len() - text[start..].trim_start().len();
        if start == text.len() {
            return None;
        }
        let (words, length) = read_sentence(&lower[start..]);
        let range = start..start + length;
        start = range.end;
        Some(Sentence { text: &text[range.clone()], lower: &lower[range], words, place })
    })
}

/// The words of the first sentence of `lower`, and its length.
fn read_sentence(lower: &str) -> (Vec<Word<'_>>, usize) {
    let mut words: Vec<Word> = Vec::with_capacity(16);
    let mut at = 0;
    while let Some(first) = lower[at..].chars().next() {
        let rest = &lower[at..];
        let mut length = first.len_utf8();
        let ends_word = rest[length..].chars().next().is_none_or(char::is_whitespace);
        match first {
            ' ' => {}
            '.' if words.last().is_some_and(|word| matches!(word.text, "e.g" | "i.e" | "vs")) => {}
            '.' if rest.starts_with("...") => length = 3,
            // An option of a command that was written without backticks.
            '-' if rest.starts_with("--") && rest[2..].starts_with(char::is_alphabetic) => {
                length = 2 + word_length(&rest[2..]);
            }
            '.' | '!' | '?' if ends_word => return (words, at + length),
            '。' | '！' | '？' => return (words, at + length),
            '`' => {
                let code = &rest[..rest[1..].find('`').map_or(rest.len(), |end| end + 1)];
                push_code(&mut words, code, at);
                length = rest.len().min(code.len() + 1);
            }
            _ if first.is_alphanumeric() => {
                length = word_length(rest);
                let (text, after) = rest.split_at(length);
                let parts =
                    contracted_check(text, after).map_or([Some(text), None], |it| [Some(it), Some("is")]);
                words.extend(parts.into_iter().flatten().map(|text| Word { text, role: role(text), at }));
            }
            _ => {
                let text = match first {
                    '✅' | '✔' | '☑' | '🟢' => "✓",
                    '❌' | '✘' | '🔴' => "✗",
                    _ => &rest[..length],
                };
                let mark = mark_role(first, ends_word).map(|role| Word { text, role, at });
                // In "✓ lint ✓ tests" and "lint ✓ tests ✓", only the marks part the items.
                let parts_items = mark.is_some_and(|it| it.is("✓ ✗"))
                    && words.last().and_then(Word::kind).is_some()
                    && matches!(next_role(&rest[length..]), Role::Check(_) | Role::Tool(_));
                if parts_items && words[0].is("✓ ✗") {
                    return (words, at);
                }
                words.extend(mark);
                if parts_items {
                    return (words, at + length);
                }
            }
        }
        at += length;
    }
    (words, at)
}

/// The check in "the build's green".
fn contracted_check<'a>(word: &'a str, after: &str) -> Option<&'a str> {
    let noun = word.strip_suffix("'s").or_else(|| word.strip_suffix("’s"))?;
    let is_check = matches!(role(noun), Role::Check(_) | Role::Tool(_));
    (is_check && matches!(next_role(after), Role::Good | Role::Bad | Role::Link | Role::Negation))
        .then_some(noun)
}

fn next_role(text: &str) -> Role {
    let text = text.trim_start_matches([' ', '\u{fe0f}']);
    role(&text[..word_length(text)])
}

fn mark_role(mark: char, before_space: bool) -> Option<Role> {
    Some(match mark {
        '✅' | '✔' | '☑' | '✓' | '🟢' => Role::Good,
        '❌' | '✘' | '✗' | '🔴' => Role::Bad,
        ',' | '，' | '、' | '·' | '•' => Role::Joint(Joint::Comma),
        ';' | '；' | '|' => Role::Joint(Joint::Clause),
        ':' | '：' | '—' | '–' | '→' => Role::Joint(Joint::Colon),
        '-' | '>' if before_space => Role::Joint(Joint::Colon),
        '&' | '+' | '/' => Role::Joint(Joint::And),
        '(' | '（' => Role::Joint(Joint::Open),
        ')' | '）' => Role::Joint(Joint::Close),
        '…' => Role::Other,
        _ => return None,
    })
}

/// Adds inline code as one word, or a chain of commands as a list of them.
fn push_code<'a>(words: &mut Vec<Word<'a>>, code: &'a str, at: usize) {
    for (index, text) in code.split("&&").enumerate() {
        let role = code_role(text.trim_start_matches('`'));
        if index == 0 {
            words.push(Word { text, role, at });
        } else if matches!(role, Role::Tool(_)) {
            words.extend([Word { text: "and", role: Role::Joint(Joint::And), at }, Word { text, role, at }]);
        }
    }
}

/// Paths, versions, contractions and hyphenated words are one word each; `lint/tests` is two.
fn word_length(text: &str) -> usize {
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |(_, next)| *next);
        let continues = match c {
            '_' | '%' => true,
            '-' | '.' | '\'' | '’' | ':' => next.is_alphanumeric(),
            ',' => next.is_ascii_digit() && text[..at].ends_with(|c: char| c.is_ascii_digit()),
            '/' => {
                let is_listed = at < 12 && matches!(role(&text[..at]), Role::Check(kind) if kind != Kind::Ci);
                next.is_alphanumeric() && (!is_listed || is_path(&text[at..]))
            }
            _ => c.is_alphanumeric(),
        };
        if !continues {
            return at;
        }
    }
    text.len()
}

fn is_path(after_slash: &str) -> bool {
    let next = after_slash[1..].split([' ', '/', ',', ':']).next().unwrap_or_default();
    !matches!(role(next), Role::Check(_) | Role::Tool(_) | Role::OtherCheck)
}
