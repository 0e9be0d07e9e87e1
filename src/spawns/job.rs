//! What a spawn's brief asks for, read from its words.
//!
//! Each table is a list of whole words and phrases, separated by commas.

use crate::host::Spawn;
use crate::text::is_one_of;

const MAX_BYTES: usize = 128 << 10;

const EXECUTION: &str = "run script, run scripts, run test, run tests, install, build, git push, deploy";
const ERRANDS: &str = "fetch, download, curl, grep, glob, search files, run command, run commands, dump, export, tail, read logs, list, \
     check status";
const THINKING: &str = "plan, design, architect, architecture, review, audit, regression, coupling, merge order, critique, debate, \
     validate, simulate, root cause, logic, mockup, security, analyse, analyze, analysis, summarise, summarize, \
     compare, evaluate, reconcile, implement, refactor, fix, debug";
const RESEARCH: &str = "research, investigate, find, search, survey, locate, explore, trace, read only";
const WRITING: &str = "write, edit, create, modify, change, update, add, remove, delete, rename, replace, save, commit, apply, patch, \
     implement, refactor, fix";
const SENSITIVE: &str = "deploy, redeploy, migrate, rollback, roll back, key rotation, token rotation, rotate key, rotate keys, \
     rotate token, rotate tokens, rotate api key, rotate api keys, terraform, wrangler, kubectl apply, helm install, \
     helm upgrade";
const SCRATCH: &str = "scratch clone, scratch copy, scratch directory, scratch dir, scratch folder, in scratchpad, under scratchpad, \
     temp clone, temporary clone, throwaway clone, separate clone, own clone, own worktree, separate worktree, \
     work in /tmp, work under /tmp, work only in /tmp, only under /tmp, cd /tmp";
/// Passed over inside a phrase, so that "run all the tests" is "run tests".
const FILLERS: &str = "a an the all this that these our your its";
/// Stands for the punctuation that ends a clause.
const STOP: &str = ".";

/// Claude's models, cheapest first. Fable ranks with opus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Haiku,
    Sonnet,
    Opus,
}

impl Tier {
    /// From an alias or a full model id.
    pub fn of(model: &str) -> Option<Self> {
        model.to_lowercase().split(|c: char| !c.is_alphabetic()).find_map(|word| match word {
            "haiku" => Some(Self::Haiku),
            "sonnet" => Some(Self::Sonnet),
            "opus" | "fable" => Some(Self::Opus),
            _ => None,
        })
    }
}

#[expect(clippy::struct_excessive_bools, reason = "a brief can have any of these traits at once")]
pub struct Job {
    /// It runs something, and not only fetches or lists.
    pub executes: bool,
    pub is_mechanical: bool,
    pub is_research: bool,
    pub is_sensitive: bool,
    pub writes: bool,
    /// It is asked to design, plan, review code or find a root cause.
    pub needs_judgement: bool,
    /// The description names a seat of a review.
    pub is_reviewer: bool,
    pub writes_handover: bool,
    pub updates_anti_hall: bool,
}

impl Job {
    pub fn of(description: &str, prompt: &str) -> Self {
        let text = opening(description, prompt);
        let prose = without_code(&text);
        let words = Words::of(&prose);
        let executes = words.has(EXECUTION);
        let secrets = ["production", "secret, secrets", "credential, credentials"];
        Self {
            executes,
            is_mechanical: (executes || words.has(ERRANDS)) && !words.has(THINKING),
            is_research: words.has(RESEARCH),
            is_sensitive: words.has(SENSITIVE) || secrets.iter().filter(|term| words.has(term)).count() >= 2,
            writes: words.has_unnegated(WRITING),
            needs_judgement: words.asks_for_judgement(),
            is_reviewer: Words::of(&opening(description, "")).has("reviewer, auditor, critic, deadly loop"),
            writes_handover: words
                .asks_for("write, prepare, create, draft, update, refresh", "handover handoff"),
            // A command is usually in a code span.
            updates_anti_hall: text.contains("anti-hall") && asks_for_update(&text),
        }
    }
}

/// Whether the brief plainly sends its agent to work outside the working tree.
pub fn works_in_scratch(spawn: &Spawn) -> bool {
    let text =
        opening(&spawn.description, &spawn.prompt).replace("/private/tmp", "/tmp").replace("/tmp/", "/tmp ");
    Words::of(&text).has_unnegated(SCRATCH)
}

fn opening(description: &str, prompt: &str) -> String {
    let head = |text: &str, bytes| text[..text.floor_char_boundary(bytes)].to_lowercase();
    head(description, MAX_BYTES) + "\n" + &head(prompt, MAX_BYTES.saturating_sub(description.len()))
}

/// Each span or fence becomes one word without meaning. A backtick without a partner is text.
fn without_code(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find('`') {
        let inside = rest[start..].trim_start_matches('`');
        let fence = &rest[start..rest.len() - inside.len()];
        prose.extend([&rest[..start], " _ "]);
        rest = inside.split_once(fence).map_or(inside, |(_, after)| after);
    }
    prose + rest
}

fn asks_for_update(text: &str) -> bool {
    let text = text.replace("anti-hall:update", "anti-hall update").replace("anti-hall's", "anti-hall");
    let text = text.replace("/anti-hall ", " anti-hall ").replace("--check", " only_check ");
    let words = Words::of(&text);
    words.matches("anti hall update, update anti hall").any(|(start, end)| {
        let (before, after) = (words.clause_before(start), words.0.get(end).copied().unwrap_or(STOP));
        let is_command = words.0[start] == "anti";
        let is_told =
            before.iter().rev().take(3).any(|word| is_one_of(word, "run execute invoke use perform"));
        // "update anti-hall docs" and "anti-hall update fails" are about something else.
        let is_whole = is_one_of(after, ". to and then now");
        !words.is_negated(start)
            && after != "only_check"
            && (is_command && is_told || words.opens_clause(start) && is_whole)
    })
}

/// Lower-case text as whole words. A path or identifier is one word.
pub(super) struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let is_inner = |c: char| c.is_alphanumeric() || "_/.'’".contains(c);
        let mut words = Vec::new();
        for piece in text.split_inclusive(|c| !is_inner(c)) {
            let word = piece.trim_matches(|c: char| !is_inner(c) || ".'’".contains(c));
            words.extend((!word.is_empty()).then_some(word));
            if piece.trim_end_matches([' ', ')', '"']).ends_with(['.', '!', '?', ':', ';', '\n', '\r']) {
                words.push(STOP);
            }
        }
        Self(words)
    }

    /// Where each occurrence of one of `phrases` starts and ends.
    fn matches(&self, phrases: &'static str) -> impl Iterator<Item = (usize, usize)> {
        phrases.split(", ").flat_map(|phrase| {
            let (first, rest) = phrase.split_once(' ').unwrap_or((phrase, ""));
            let starts = self.0.iter().enumerate().filter(move |(_, word)| **word == first);
            starts.filter_map(|(start, _)| {
                let end = rest.split_whitespace().try_fold(start + 1, |at, wanted| {
                    let next = at + self.0[at..].iter().position(|word| !is_one_of(word, FILLERS))?;
                    (self.0[next] == wanted).then_some(next + 1)
                });
                Some((start, end?))
            })
        })
    }

    pub fn has(&self, phrases: &'static str) -> bool {
        self.matches(phrases).next().is_some()
    }

    pub fn has_negated(&self, phrases: &'static str) -> bool {
        self.matches(phrases).any(|(start, _)| self.is_negated(start))
    }

    fn has_unnegated(&self, phrases: &'static str) -> bool {
        self.matches(phrases).any(|(start, _)| !self.is_negated(start))
    }

    /// The few words before `at` in its clause.
    fn clause_before(&self, at: usize) -> &[&'a str] {
        self.0[at.saturating_sub(5)..at].rsplit(|word| *word == STOP).next().unwrap_or_default()
    }

    fn is_negated(&self, at: usize) -> bool {
        self.clause_before(at).iter().any(|word| is_one_of(word, "no not never don't don’t without avoid"))
    }

    /// Whether the word at `at` stands where an instruction's verb would.
    fn opens_clause(&self, at: usize) -> bool {
        !self.is_negated(at)
            && self
                .clause_before(at)
                .last()
                .is_none_or(|word| is_one_of(word, "and then please to must should"))
    }

    /// The few words from `at` on in its clause.
    fn clause_from(&self, at: usize) -> &[&'a str] {
        self.0[at..self.0.len().min(at + 5)].split(|word| *word == STOP).next().unwrap_or_default()
    }

    /// Whether one of `verbs` is an instruction with one of the space-separated `objects`.
    fn asks_for(&self, verbs: &'static str, objects: &str) -> bool {
        self.matches(verbs).any(|(start, end)| {
            self.opens_clause(start) && self.clause_from(end).iter().any(|word| is_one_of(word, objects))
        })
    }

    fn asks_for_judgement(&self) -> bool {
        let is_verb = |(start, end)| {
            self.opens_clause(start)
                && self
                    .clause_from(end)
                    .first()
                    .is_some_and(|next| !is_one_of(next, "file files doc docs is are"))
        };
        self.matches("design, architect, plan").any(is_verb)
            || self.asks_for(
                "review, audit",
                "code diff pr pull patch change changes implementation module branch",
            )
            || self.asks_for("do, perform, conduct", "review")
            || self.has_unnegated("root cause")
    }
}
