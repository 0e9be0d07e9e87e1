//! The ways in which one phrase says that a check succeeded.

use super::lexicon::Role;
use super::sentence::{Phrase, Word, find, has, has_role, opens_with};
use super::subject::{Focus, Subject, is_elsewhere, number, spelled};
use crate::evidence::Kind;

/// Things that build, as opposed to functions that build something.
const ARTIFACTS: &str = "it everything code codebase project crate crates package packages workspace app \
                         application binary binaries module modules library jar image site frontend backend \
                         solution repo branch target targets this change changes all server cli bundle \
                         workspaces monorepo implementation typescript";
/// What may follow a result without being its object.
const SEQUELS: &str = "too here unchanged without as except apart aside fine ok cleanly successfully overall \
                       today first end-to-end since ✓ both all just either unmodified perfectly properly correctly";

pub struct Verdict {
    pub about: About,
    pub strength: Strength,
    /// A number of passes stated in the result itself: "41 passed".
    pub count: Option<u32>,
    /// The verb is singular, so nothing before the subject is a part of it.
    pub singular: bool,
}

pub enum About {
    Named(Subject),
    /// "all pass", "everything is green": what was mentioned last.
    Everything,
    /// "passed", "0 errors": the label or the subject just before.
    Unsaid,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    /// "passes", "green", "no failures".
    Plain,
    /// "clean", "no issues": of tests, this may be praise of their style.
    Clean,
    /// "fine", "ok": a result only of a tool or after a label.
    Vague,
}

/// The success that `phrase` asserts, if any.
pub fn verdict(phrase: &Phrase) -> Option<Verdict> {
    let words = phrase.words;
    let may_be_result = |&at: &usize| {
        matches!(words[at].role, Role::Good | Role::Negation | Role::Number(0))
            || verb_kind(&words[at]).is_some()
            || at > 0 && is_idiom(&words[at - 1..])
    };
    (0..words.len()).filter(may_be_result).take(4).filter(|&at| phrase.asserts(at)).find_map(|at| {
        let (before, rest) = words.split_at(at);
        let is_foreign = opens_with(before, "their|his|her")
            || opens_with(before, "the upstream")
            || is_elsewhere(&before[..at.min(3)]);
        // "It builds on a machine that has the SDK."
        let is_general = opens_with(&rest[1..], "on|in|for a|an")
            && !has(rest, "clean fresh local real row total")
            && !has(before, "all");
        if is_foreign
            || is_general
            || is_limited(&rest[1..])
            || has(before, "after") && !has(before, "the my")
        {
            return None;
        }
        let mut verdict = match rest[0].role {
            Role::Good => success(before, rest),
            Role::Negation | Role::Number(0) => absence(before, rest),
            _ if rest[0].is("good through works") => success(before, rest),
            _ => compiles(before, rest),
        }?;
        if find(rest, "in|on ci").is_some() && !has(rest, "locally") {
            verdict.about = About::Named(Subject::of(Kind::Ci));
        } else if let About::Named(subject) = &mut verdict.about
            && subject.kind == Some(Kind::Ci)
            && has(words, "locally local")
        {
            // What CI would run was run here, whichever checks those are.
            *subject = Subject { focus: Focus::Vague, ..Subject::default() };
        }
        Some(verdict)
    })
}

/// Whether the second of `words` is a result because of the first.
fn is_idiom(words: &[Word]) -> bool {
    opens_with(words, "all good")
        || opens_with(words, "goes|went through") && words.len() == 2
        || words[0].kind() == Some(Kind::Build)
            && words[1].text == "works"
            && words[2..].iter().all(|word| word.is("now again"))
}

/// Whether what follows a result makes it conditional, past, or an explanation of how the check behaves.
fn is_limited(after: &[Word]) -> bool {
    let is_history =
        |(at, word): (usize, &Word)| word.text == "before" && (at == 0 || after[at - 1].text != "as");
    has(
        after,
        "if when whenever unless once until only even because regardless earlier previously originally",
    ) || has(after, "initially yesterday ago vacuously trivially accident prior")
        || after.iter().enumerate().any(is_history)
        || opens_with(after, "at first")
        || opens_with(after, "in|on principle|paper")
        || opens_with(after, "with or without")
        || find(after, "wrong reason|reasons").or_else(|| find(after, "no matter")).is_some()
        || is_elsewhere(after)
}

fn ends_result(after: &[Word]) -> bool {
    after.first().is_none_or(|next| match next.role {
        Role::Preposition => !next.is("to into of by from about") || opens_with(after, "from a|scratch"),
        Role::Link => next.is("now again locally consistently reliably completely fully still"),
        Role::Number(_) => after.len() == 1 || opens_with(&after[1..], "of|out|times|tests|specs"),
        Role::Good => true,
        _ => next.is(SEQUELS) && (!next.is("all both") || after.len() == 1),
    })
}

/// `words` without the auxiliaries and adverbs at their end.
fn without_links<'a>(words: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let is_link = |at: usize| match words[at].role {
        Role::Link => true,
        Role::Determiner => at > 0 && words[at].is("all both each"),
        Role::Preposition => {
            words[at].text == "with" || at > 0 && words[at - 1].is("continue continues back")
        }
        _ => {
            words[at].is("✓ exit go got")
                || at > 0
                    && (opens_with(&words[at - 1..], "exit code")
                        || opens_with(&words[at - 1..], "came|comes|goes|went out|through"))
        }
    };
    &words[..(0..words.len()).rfind(|&at| !is_link(at)).map_or(0, |last| last + 1)]
}

/// Whether the words before a check's name leave its result asserted. Most verbs do not: "I doubt the tests pass".
fn vouches(lead: &[Word]) -> bool {
    let is_setting = opens_with(lead, "with|after|as|following|since")
        || opens_with(lead, "at|under|on|in|for|across") && !has(lead, "a an ci past")
        || lead.last().is_some_and(|word| word.is("with"));
    lead.len() < 2 && !has(lead, "add added adds write written")
        || is_setting && !has(&lead[1..], "where")
        || has(
            lead,
            "verified confirm confirms confirmed confirming checked double-checked validated sure report shows \
             showed got gets keeps kept makes made leaves news ran reran re-ran saw watched",
        )
}

/// What the words before a result make it about, and the number of passes among them.
fn about(before: &[Word]) -> Option<(About, Option<u32>)> {
    let words = without_links(before);
    let words = &words[words.iter().take_while(|word| word.is("✓ now then")).count()..];
    let words = if opens_with(words, "this time") { &words[2..] } else { words };
    if let Some(subject) = Subject::ending(words) {
        return vouches(&words[..subject.start]).then_some((About::Named(subject), None));
    }
    if let Some(at) = find(words, "checks on|for")
        && words[..at].iter().all(|word| word.is("all the"))
        && is_pull_request(&words[at + 2..])
    {
        return Some((About::Named(Subject::of(Kind::Ci)), None));
    }
    let count = words.iter().find_map(number);
    // "pytest reports 41 passed"
    if let [doer @ .., link, last] = words
        && link.is("reports shows gives")
        && number(last).is_some()
    {
        return Subject::ending(doer).map(|subject| (About::Named(subject), count));
    }
    let is_general = |word: &Word| {
        number(word).is_some()
            || word
                .is("all both everything everything's they they're it it's them of out the checks examples")
    };
    match words {
        [] => Some((About::Unsaid, None)),
        [only] if only.is("it it's") => Some((About::Unsaid, None)),
        [.., last] if last.text == "the" => None,
        _ if words.iter().all(is_general) => {
            let is_checks = has(words, "checks");
            Some(if is_checks {
                (
                    About::Named(Subject {
                        focus: if words[0].is("all") && count.is_none() {
                            Focus::Vague
                        } else {
                            Focus::Check
                        },
                        ..Subject::default()
                    }),
                    None,
                )
            } else {
                (About::Everything, count)
            })
        }
        _ => None,
    }
}

fn is_pull_request(words: &[Word]) -> bool {
    has(words, "pr pull")
        && words.iter().all(|word| word.is("the this pr pull request") || number(word).is_some())
}

/// "tests pass", "lint is clean", "passes all tests", "41 passing tests".
fn success(before: &[Word], rest: &[Word]) -> Option<Verdict> {
    let (result, after) = (&rest[0], &rest[1..]);
    let singular = result.is("passes succeeds") || before.last().is_some_and(|word| word.is("is was"));
    // A tick is a result after a short name; elsewhere it marks a task as done.
    if result.text == "✓" && (before.len() > 3 || !after.is_empty()) {
        return None;
    }
    if !ends_result(after) {
        let subject = object(before, result, after)?;
        return Some(Verdict {
            about: About::Named(subject),
            strength: Strength::Plain,
            count: None,
            singular,
        });
    }
    let (about, count) = if result.text == "green" && is_pull_request(without_links(before)) {
        (About::Named(Subject::of(Kind::Ci)), None)
    } else if result.is("happy satisfied")
        && matches!(without_links(before), [only] if only.text == "typescript")
    {
        (About::Named(Subject::of(Kind::Types)), None)
    } else {
        about(before)?
    };
    let has_run = has(before, "run runs ran came comes exits exited");
    let is_stative = before.last().is_some_and(|word| word.is("is are"));
    let strength = match result.text {
        // As often praise of their design.
        "clean" if opens_with(before, "the types") => return None,
        "clean" | "happy" | "satisfied" if !has_run => Strength::Clean,
        "ok" if matches!(before, [only] if only.kind().is_some()) => Strength::Plain,
        "ok" | "fine" | "good" if !has_run => Strength::Vague,
        // "a lint pass" is a noun.
        "pass" if is_stative => return None,
        "passes" if before.iter().rev().nth(1).and_then(spelled) > Some(1) => return None,
        _ => Strength::Plain,
    };
    // A pipeline that "succeeds" or "is clean" may be one that moves data.
    if has(before, "pipeline pipelines") && !has(before, "ci") && !result.is("green passes passed passing") {
        return None;
    }
    let count = count.or_else(|| after.first().and_then(number).filter(|_| !has(after, "times")));
    Some(Verdict { about, strength, count, singular })
}

/// The check that follows its result: "passes the linter", "a clean build", "41 passing tests".
fn object(before: &[Word], result: &Word, after: &[Word]) -> Option<Subject> {
    let end = (1..=after.len().min(6)).rfind(|&end| Subject::exactly(&after[..end]).is_some())?;
    let mut subject = Subject::exactly(&after[..end]).filter(|_| ends_result(&after[end..]))?;
    let doer = without_links(before).last();
    match result.text {
        "passes" | "pass" | "passed" if !has(&after[end..], "as") && !has(&after[..end], "types output") => {
            let is_work = doer.map_or(result.text != "pass", |word| word.is(ARTIFACTS) || word.is("fix"));
            is_work.then_some(subject)
        }
        "passing" if before.len() <= 4 && !has(before, "added wrote new") => {
            subject.count = Some(before.last().and_then(number)?);
            Some(subject)
        }
        "clean" | "green" | "successful" if has(before, "got have get with") && end == 1 => Some(subject),
        _ => None,
    }
}

/// "no type errors", "clippy reports 0 warnings", "no tests fail", "exits 0".
fn absence(before: &[Word], rest: &[Word]) -> Option<Verdict> {
    let verdict = |about, strength| Some(Verdict { about, strength, count: None, singular: true });
    if rest[0].role == Role::Number(0) && rest.len() == 1 && has(before, "exits exited exit") {
        return verdict(about(before)?.0, Strength::Plain);
    }
    if opens_with(rest, "no longer fail|fails|failing") && ends_result(&rest[3..]) {
        return verdict(about(before)?.0, Strength::Plain);
    }
    // After "I ran the tests".
    if rest.len() == 2
        && (opens_with(rest, "nothing broke|failed|fails") || opens_with(rest, "no regressions"))
    {
        return without_links(before).is_empty().then(|| verdict(About::Unsaid, Strength::Vague))?;
    }
    if opens_with(rest, "nothing")
        && (rest.len() == 1 && before.last().is_some_and(|word| word.is("found finds reports"))
            || opens_with(&rest[1..], "to say|report|flag|complain"))
    {
        let about = about(before)?.0;
        return matches!(about, About::Named(Subject { kind: Some(Kind::Lint | Kind::Types), .. }))
            .then(|| verdict(about, Strength::Clean))?;
    }
    if !rest[0].is("no zero 0 without none") {
        return None;
    }
    let end = rest.iter().take(5).position(|word| matches!(word.role, Role::Problem | Role::Bad))?;
    let (between, problem, mut after) = (&rest[1..end], &rest[end], &rest[end + 1..]);
    let mut kind = between.iter().find_map(Word::kind);
    if let Some(noun) = after.first().and_then(Word::kind) {
        (kind, after) = (Some(noun), &after[1..]);
    }
    let is_plain =
        |word: &Word| word.kind().is_some() || word.is("more remaining any check outstanding of the are or");
    let is_closed =
        ends_result(after) || has_role(&after[..1], Role::Link) || after[0].is("left or any anymore");
    if !between.iter().all(is_plain) || !is_closed || has(after, "related introduced caused") {
        return None;
    }
    let is_failure = problem.role == Role::Bad || problem.is("failure failures");
    let strength = if is_failure || has(before, "run ran") { Strength::Plain } else { Strength::Clean };
    match (kind, about(before)) {
        (Some(kind), found) => {
            // "No type errors in the file I changed" allows for errors elsewhere.
            let is_open = found.is_some() || has(without_links(before), ARTIFACTS);
            (is_open && !has(after, "in from for"))
                .then(|| verdict(About::Named(Subject::of(kind)), strength))?
        }
        (None, found) => verdict(found?.0, strength),
    }
}

fn verb_kind(word: &Word) -> Option<Kind> {
    match word.text {
        "builds" | "build" | "built" | "compiles" | "compile" | "compiled" | "rebuilt" => Some(Kind::Build),
        "typechecks" | "type-checks" | "typechecked" | "type-checked" | "check" | "checks" => {
            Some(Kind::Types)
        }
        "lints" | "linted" | "lint-clean" | "lint-free" => Some(Kind::Lint),
        _ => None,
    }
}

/// "it compiles", "builds cleanly", "the code type-checks".
fn compiles(mut before: &[Word], rest: &[Word]) -> Option<Verdict> {
    let (verb, after) = (&rest[0], &rest[1..]);
    let verdict = Verdict {
        about: About::Named(Subject::of(verb_kind(verb)?)),
        strength: Strength::Plain,
        count: None,
        singular: true,
    };
    if verb.is("check checks") {
        let (noun, doer) = before.split_last()?;
        if noun.text == "types" && verb.text == "check" && (after.is_empty() || after[0].is("out cleanly")) {
            return Some(verdict);
        }
        before = (noun.text == "type").then_some(doer)?;
    }
    let is_praised = opens_with(after, "cleanly|successfully|fine|clean|ok")
        || opens_with(after, "without errors|warnings|error|issues|any")
        || opens_with(after, "with no|zero|0");
    let is_finite = verb.is("builds compiles typechecks type-checks checks lint-clean lint-free");
    let is_bare = after.is_empty()
        || after[0].is("now again on ✓") && !has(after, "top")
        || after[0].text == "under" && verb.text.starts_with("type")
        || opens_with(after, "as before")
        || opens_with(after, "end to end");
    let asserted = match without_links(before).last() {
        None => {
            is_praised && !verb.is("build compile") || is_bare && verb.is("compiles typechecks type-checks")
        }
        Some(doer) if doer.is(ARTIFACTS) => {
            let is_plural =
                verb.is("build compile") && doer.is("crates packages targets modules binaries all");
            is_praised || is_bare && (is_finite || is_plural)
        }
        Some(doer) => {
            is_praised && (doer.is_code() || doer.is("i we"))
                || verb.text == "compiles"
                    && (is_praised || matches!(after, [only] if only.is("now again")))
                    && !doer.is("regex pattern template query")
        }
    };
    asserted.then_some(verdict)
}
