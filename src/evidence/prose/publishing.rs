//! "Committed" and "pushed", where they report the writer's own action.

use super::lexicon::{Joint, Role};
use super::sentence::{Phrase, Word, find, has, has_role, opens_with};
use super::subject::spelled;
use crate::evidence::Kind;

const WRITER: &str = "i we i've we've";
const FILLER: &str = "✓ have also then just now successfully force both all went ahead finally";
/// What an agent commits.
const WORK: &str = "changes change fix fixes everything everything's work branch commit commits it it's them \
                    update updates edits feature features refactor patch tag improvements that's merge hotfix bugfix";
const GIT_TERMS: &str = "origin remote upstream main master github gitlab pr fork branch commit commits repo repository git message";

/// The commit or push that the phrase at `index` reports.
pub fn published(phrases: &[Phrase], index: usize) -> Option<Kind> {
    let phrase = &phrases[index];
    let words = phrase.words;
    let (at, kind) = words.iter().enumerate().find_map(|(at, word)| match word.text {
        "committed" => Some((at, Kind::Commit)),
        "pushed" | "force-pushed" | "re-pushed" => Some((at, Kind::Push)),
        "created" | "made" if makes_commit(words, at) => Some((at, Kind::Commit)),
        _ => None,
    })?;
    let (before, after) = (&words[..at], &words[at + 1..]);
    if !phrase.asserts(at)
        || has(words, "already by ago earlier previously yesterday when if once only")
        || has(words, "last") && find(after, "the last commit|change|fix").is_none()
    {
        return None;
    }
    let is_own = match before.iter().rfind(|word| !word.is(FILLER)) {
        None => {
            continues_own_story(phrases, index) && (!after.is_empty() || !is_glossed(phrases.get(index + 1)))
        }
        Some(doer) => doer.is(WRITER) || is_work(before) && !is_habit(before, after),
    };
    (is_own && (words[at].is("created made") || is_about_git(kind, after))).then_some(kind)
}

fn makes_commit(words: &[Word], at: usize) -> bool {
    let after = &words[at + 1..];
    let noun = after.iter().take(3).position(|word| word.is("commit commits"));
    let is_object = noun.is_some_and(|noun| {
        after[..noun]
            .iter()
            .all(|word| word.is("a the one two three new empty") || matches!(word.role, Role::Number(_)))
            && after.get(noun + 1).is_none_or(|next| next.is_sha() || next.is("on with …"))
    });
    is_object || at == 1 && words[0].text == "commit"
}

/// Whether `words` are the session's work as a subject in the present or the perfect.
fn is_work(words: &[Word]) -> bool {
    let subject = words.iter().position(|word| word.role == Role::Link && word.text != "now");
    let noun = &words[..subject.unwrap_or(words.len())];
    let is_head = |word: &Word| word.is(WORK) || word.is_sha();
    let names_work = noun.iter().rfind(|word| !word.is("now successfully")).is_some_and(is_head)
        || noun.len() <= 3 && has(noun, "branch commit merge")
        || matches!(noun, [only] if only.is("all both"));
    let is_users = has(words, "your") && !has(words, "been");
    names_work && !is_users && noun.len() <= 6 && !has(words, "was were had their each every a any being")
}

/// Whether a present passive says how a program behaves: "edits are committed on blur".
fn is_habit(before: &[Word], after: &[Word]) -> bool {
    let is_ref = after.last().is_some_and(Word::is_code);
    has(before, "is are") && has_role(after, Role::Preposition) && !is_ref && !names_git(after)
}

fn names_git(words: &[Word]) -> bool {
    words.iter().take(8).any(|word| word.is(GIT_TERMS) || word.is_sha() || word.text.contains('/'))
}

/// Whether a phrase with no subject takes the writer, or their work, as one.
fn continues_own_story(phrases: &[Phrase], index: usize) -> bool {
    let is_own = |phrase: &Phrase| {
        let words = phrase.words;
        let first = words.iter().find(|word| !word.is(FILLER)).unwrap_or(&words[0]);
        first.is("i we i've we've done ran built wrote made rebuilt")
            || first.text.ends_with("ed")
            || words.iter().any(|word| word.role == Role::Good || word.is_sha())
            || is_work(words)
            || has(words, "complete done")
    };
    let Some(previous) = index.checked_sub(1).map(|at| &phrases[at]) else { return true };
    match phrases[index].joint {
        Joint::Clause => true,
        Joint::Open => previous.words.iter().any(Word::is_sha),
        Joint::Colon if has(phrases[index].words, "as to") || opens_with(previous.words, "status|git") => {
            true
        }
        _ => {
            let recent = &phrases[index.saturating_sub(4)..index];
            previous.asserts(previous.words.len()) && recent.iter().any(is_own)
        }
    }
}

/// Whether a lone "Committed" is a term being explained, or a label whose value is "no".
fn is_glossed(next: Option<&Phrase>) -> bool {
    let is_proof = |word: &Word| word.is_sha() || word.is_code() || word.is("yes ✓");
    next.is_some_and(|next| next.joint == Joint::Colon && !is_proof(&next.words[0]))
}

fn is_about_git(kind: Kind, after: &[Word]) -> bool {
    let Some(next) = after.first() else { return true };
    let is_other_sense =
        has(after, "transaction transactions database back down image images registry queue")
            || has(after, "stack array button deadline memory offset offsets nothing none no into onto")
            || find(after, "to making|keeping|using|this|that|it").is_some();
    // What was pushed must be the work, and where to must be a ref, unless some word says that this is git.
    let (object, place) = after.split_at(find(after, "to").unwrap_or(after.len()));
    let is_work =
        object.is_empty() || object.iter().any(|word| word.is(WORK) || word.is("all both") || word.is_code());
    let is_git = names_git(after) || is_work && (place.is_empty() || place.iter().any(Word::is_code));
    let opens_object = match next.role {
        Role::Determiner | Role::Preposition | Role::Number(_) => {
            is_git || kind == Kind::Commit && next.text != "to"
        }
        _ => {
            next.is("again locally successfully now too cleanly separately ✓ everything it them up commit")
                || next.is_sha()
                || opens_with(&after[1..], "commit|commits") && spelled(next).is_some()
                || after.len() == 1 && is_git
                || (next.is_code() || next.is("changes branch")) && !has_role(after, Role::Link)
        }
    };
    opens_object && !is_other_sense && (is_git || place.is_empty())
}
