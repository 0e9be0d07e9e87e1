//! Command patterns: regular expressions that name one program and cannot take in any number of words.

use regex::Regex;
use regex_syntax::ast::{self, Ast};
use regex_syntax::hir::translate::Translator;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// With one of these, the text that a pattern sees is not all that would run.
const SHELL_SYNTAX: &str = ";&|<>$`\\\n\r";

pub fn allows(pattern: &str, command: &str) -> bool {
    let command = command.trim();
    !command.contains(|c| SHELL_SYNTAX.contains(c))
        // Compiling costs more than all the rest of a hook, so only a pattern that could match pays for it.
        && opening(pattern).is_ok_and(|opening| command.as_bytes().starts_with(&opening))
        && Regex::new(pattern).is_ok_and(|regex| regex.is_match(command))
}

pub fn objection(pattern: &str) -> Option<String> {
    opening(pattern).err().or_else(|| Regex::new(pattern).err().map(|_| "it is too large".to_owned()))
}

/// The literal text that a sound pattern starts with, or what is wrong with it.
fn opening(pattern: &str) -> Result<Box<[u8]>, String> {
    let invalid = |cause: &dyn std::fmt::Display| format!("it is not a valid regular expression ({cause})");
    let tree = ast::parse::Parser::new().parse(pattern).map_err(|error| invalid(error.kind()))?;
    // Translation would move a shared `^make` out of the branches, and so hide this.
    if matches!(tree, Ast::Alternation(_)) {
        return Err("it has a `|` outside parentheses".into());
    }
    let hir = Translator::new().translate(pattern, &tree).map_err(|error| invalid(error.kind()))?;
    let is = |part: &Hir, look| *part.kind() == HirKind::Look(look);
    let parts = match hir.kind() {
        HirKind::Concat(parts) if is(&parts[0], Look::Start) && is(&parts[parts.len() - 1], Look::End) => {
            parts
        }
        _ => return Err("it must start with `^` and end with `$`".into()),
    };
    let text = match parts[1].kind() {
        HirKind::Literal(text)
            if text.0[0] != b' ' && (text.0.contains(&b' ') || ends_word(&parts[2..]) == Some(true)) =>
        {
            text.0.clone()
        }
        _ => return Err("it must start with a literal command word".into()),
    };
    if spans_words(&hir) {
        return Err("it has an unlimited repetition that can span words; use `\\S+` for each word".into());
    }
    Ok(text)
}

/// Whether whatever `parts` match starts with a blank or the end. `None` if they do so or match nothing.
fn ends_word(parts: &[Hir]) -> Option<bool> {
    let of = |part: &Hir| ends_word(std::slice::from_ref(part));
    parts.iter().find_map(|part| match part.kind() {
        HirKind::Look(Look::End) => Some(true),
        HirKind::Empty | HirKind::Look(_) => None,
        HirKind::Literal(text) => Some(text.0[0] == b' '),
        HirKind::Class(_) => Some(!can_match(part, false)),
        HirKind::Capture(group) => of(&group.sub),
        HirKind::Concat(parts) => ends_word(parts),
        HirKind::Repetition(repeat) => of(&repeat.sub).filter(|&ends| !ends || repeat.min > 0),
        HirKind::Alternation(branches) => {
            let ends: Vec<_> = branches.iter().map(of).collect();
            if ends.contains(&Some(false)) {
                Some(false)
            } else {
                ends.iter().all(Option::is_some).then_some(true)
            }
        }
    })
}

fn spans_words(hir: &Hir) -> bool {
    matches!(hir.kind(), HirKind::Repetition(it) if it.max.is_none() && can_match(hir, true) && can_match(hir, false))
        || hir.kind().subs().iter().any(spans_words)
}

/// Whether any part of `hir` can match a blank, or with `blank` false, something other than whitespace.
fn can_match(hir: &Hir, blank: bool) -> bool {
    let is_wanted = |c: char| if blank { matches!(c, ' ' | '\t') } else { !c.is_whitespace() };
    // A range that holds a blank reaches it within the first few characters.
    let holds = |start: char, end: char| (start..=end).take(64).any(is_wanted);
    match hir.kind() {
        HirKind::Literal(text) => text.0.iter().any(|&byte| is_wanted(byte.into())),
        HirKind::Class(Class::Unicode(class)) => class.iter().any(|range| holds(range.start(), range.end())),
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().any(|it| holds(it.start().into(), it.end().into()))
        }
        other => other.subs().iter().any(|part| can_match(part, blank)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

        #[test]
        fn no_sound_pattern_takes_another_program_or_any_number_of_words(
            parts in prop::collection::vec(
                prop::sample::select(vec![" ", "x", ".", "\\s", "\\S", "[^a]", "( x)", "(x| )", "(|x)", "*", "+", "?", "|", "$"]),
                0..6,
            ),
        ) {
            let pattern = format!("^make{}$", parts.concat());
            for command in ["makex", "makex x", "x", &format!("make{}", " x".repeat(12))] {
                let is_named = pattern.starts_with("^makex") && command.starts_with("makex");
                prop_assert!(is_named || !allows(&pattern, command), "{pattern} allows {command}");
            }
        }
    }
}
