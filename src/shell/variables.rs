//! The values of variables, and the operators of `${…}`.

use std::rc::Rc;

use shuck_ast::{BourneParameterExpansion as Bourne, ParameterExpansion, ParameterOp, Pattern, VarRef};

use super::bytes::text_of;
use super::flow::Jump;
use super::rehearsal::FRESH;
use super::walk::{Frame, Walker};
use super::{Gap, Word};
use crate::text::is_one_of;

/// Set by the shell itself, and so absent from our environment.
const OWN_VARIABLES: &str = "? $ ! # _ 0 RANDOM BASHPID BASH_SOURCE BASH_REMATCH PPID UID EUID SECONDS EPOCHSECONDS \
    HOSTNAME OSTYPE LINENO";
const MAX_OPERAND_BYTES: usize = 1024;

impl Walker<'_> {
    pub fn lookup(&self, name: &str) -> Rc<[Word]> {
        let one = |text: &str| Rc::from([Word::from(text)]);
        if let Some(value) = self.scope.variables.get(name) {
            self.has_used_contested.update(|has_used| has_used || self.contested.contains(name));
            return Rc::clone(value);
        }
        match (name, name.parse::<usize>(), &self.scope.parameters) {
            ("PWD", ..) => self.scope.dir.as_deref().map_or_else(unknown, |dir| one(&text_of(dir))),
            ("@" | "*", _, Some(parameters)) => parameters[1..].into(),
            (_, Ok(index), Some(parameters)) => [parameters.get(index).cloned().unwrap_or_default()].into(),
            ("IFS", ..) => one(" \t\n"),
            ("OLDPWD", ..) => {
                self.scope.previous_dir.as_deref().map_or_else(unknown, |dir| one(&text_of(dir)))
            }
            ("$" | "BASHPID" | "RANDOM" | "EPOCHSECONDS", ..) if self.rehearsal.is_some() => one(FRESH),
            _ if is_one_of(name, OWN_VARIABLES) => unknown(),
            // Words are shown and logged, so outside a rehearsal only paths are taken from the environment.
            _ => match self.env.path(name) {
                Some(value) if value.is_absolute() || self.rehearsal.is_some() => one(&text_of(value)),
                Some(_) => unknown(),
                None if self.rehearsal.is_some() && !self.scope.has_hidden_variables => one(""),
                None => [Gap::Unset.into()].into(),
            },
        }
    }

    pub fn reference(&self, reference: &VarRef) -> Rc<[Word]> {
        let value = self.lookup(&reference.name);
        match &reference.subscript {
            Some(subscript) if !subscript.is_array_selector() => {
                let index = subscript.text.slice(&self.source).parse::<usize>();
                index
                    .ok()
                    .and_then(|index| value.get(index))
                    .map_or_else(unknown, |word| [word.clone()].into())
            }
            _ => value,
        }
    }

    pub fn parameter(&mut self, parameter: &ParameterExpansion, frame: &Frame) -> Rc<[Word]> {
        match parameter.bourne() {
            Some(Bourne::Access { reference }) => {
                self.subscript(reference, frame);
                self.reference(reference)
            }
            Some(Bourne::Operation { reference, operator, operand_word_ast, .. }) => {
                self.operation(reference, operator, operand_word_ast.as_deref(), frame)
            }
            Some(Bourne::Slice { offset_word_ast, length_word_ast, .. }) => {
                self.evaluate([&**offset_word_ast].into_iter().chain(length_word_ast.as_deref()), frame);
                unknown()
            }
            _ => unknown(),
        }
    }

    /// Runs the substitutions in `name[…]`.
    pub fn subscript(&mut self, reference: &VarRef, frame: &Frame) {
        let source = Rc::clone(&self.source);
        if let Some(subscript) = &reference.subscript {
            self.substitutions_in(subscript.text.slice(&source), frame);
        }
    }

    pub fn operation(
        &mut self,
        reference: &VarRef,
        operator: &ParameterOp,
        operand: Option<&shuck_ast::Word>,
        frame: &Frame,
    ) -> Rc<[Word]> {
        let value = self.reference(reference);
        // The parser ends the expansion at a brace inside a substitution, as in `${a:-$(b @{u}; c)}`.
        let written = operand.map_or("", |word| word.span.slice(&self.source));
        if written.contains("$(") && written.matches('(').count() > written.matches(')').count() {
            self.mark_unparsed();
        }
        let operand: Rc<[Word]> = [operand.map(|word| self.scalar(word, frame)).unwrap_or_default()].into();
        let is_empty = value.iter().all(|word| word.text.chars().all(|c| Gap::of(c) == Some(Gap::Unset)));
        match operator {
            ParameterOp::UseDefault if is_empty => operand,
            ParameterOp::AssignDefault if is_empty => {
                self.scope.set(&reference.name, Rc::clone(&operand));
                operand
            }
            ParameterOp::UseReplacement if is_empty => [].into(),
            ParameterOp::UseReplacement => operand,
            ParameterOp::UseDefault | ParameterOp::AssignDefault | ParameterOp::Error if !is_empty => value,
            ParameterOp::Error if value.iter().all(|word| word.text.is_empty()) => {
                self.jump_to(Jump::Exit);
                unknown()
            }
            ParameterOp::ReplaceFirst { pattern, replacement_word_ast, .. }
            | ParameterOp::ReplaceAll { pattern, replacement_word_ast, .. } => {
                let (old, new) = (self.pattern(pattern, frame), self.scalar(replacement_word_ast, frame));
                let times = if matches!(operator, ParameterOp::ReplaceAll { .. }) { usize::MAX } else { 1 };
                old.and_then(|old| replaced(&value, old.as_str(), &new.text, times))
                    .map_or_else(unknown, |word| [word].into())
            }
            ParameterOp::RemovePrefixShort { pattern }
            | ParameterOp::RemovePrefixLong { pattern }
            | ParameterOp::RemoveSuffixShort { pattern }
            | ParameterOp::RemoveSuffixLong { pattern } => {
                self.trimmed(&value, operator, pattern, frame).map_or_else(unknown, |word| [word].into())
            }
            _ => unknown(),
        }
    }

    /// `${name#pattern}` and its kin.
    fn trimmed(
        &mut self,
        value: &[Word],
        operator: &ParameterOp,
        pattern: &Pattern,
        frame: &Frame,
    ) -> Option<Word> {
        use ParameterOp::{RemovePrefixLong, RemovePrefixShort, RemoveSuffixShort};

        let pattern = self.pattern(pattern, frame)?;
        let text = short_text(value)?;
        let is_prefix = matches!(operator, RemovePrefixShort { .. } | RemovePrefixLong { .. });
        let mut remainders = (0..=text.len()).filter_map(|at| {
            let (head, tail) = text.split_at_checked(at)?;
            let (removed, kept) = if is_prefix { (head, tail) } else { (tail, head) };
            pattern.matches(removed).then_some(kept)
        });
        let cuts_late = matches!(operator, RemovePrefixLong { .. } | RemoveSuffixShort { .. });
        Some(if cuts_late { remainders.next_back() } else { remainders.next() }.unwrap_or(text).into())
    }
}

/// The value, if it is one known word that is cheap to search and to multiply.
fn short_text(value: &[Word]) -> Option<&str> {
    let [word] = value else { return None };
    word.known().filter(|text| text.len() < MAX_OPERAND_BYTES)
}

/// `${name/old/new}`, where `old` is plain text.
fn replaced(value: &[Word], old: &str, new: &str, times: usize) -> Option<Word> {
    let is_plain =
        !old.is_empty() && !old.contains(['*', '?', '[', '#', '%']) && new.len() < MAX_OPERAND_BYTES;
    short_text(value).filter(|_| is_plain).map(|text| text.replacen(old, new, times).into())
}

pub fn unknown() -> Rc<[Word]> {
    [Gap::Unknown.into()].into()
}
