//! Word expansion: quotes, variables, substitutions, tildes, braces, field splitting and globs.
//!
//! A word is first flattened to one string in which the characters that kept their special meaning are
//! replaced by marks. Braces, fields and globs are then read from the marks, so quoting needs no further care.

use std::rc::Rc;

use shuck_ast::{
    CommandSubstitutionSyntax, Heredoc, HeredocBodyPart, LiteralText, Span, StmtSeq, WordPart, WordPartNode,
};

use super::variables::unknown;
use super::walk::{Frame, Walker};
use super::{FileWrite, Gap, Sink, Word};

const SPLIT: char = '\u{10FFF0}';
/// Keeps a field that is empty, as quotes do.
const KEEP: char = '\u{10FFF1}';
const OPEN: char = '\u{10FFF2}';
const COMMA: char = '\u{10FFF3}';
const CLOSE: char = '\u{10FFF4}';
const BRACES: [(char, char); 3] = [('{', OPEN), (',', COMMA), ('}', CLOSE)];
const GLOBS: [(char, char); 4] =
    [('*', '\u{10FFF5}'), ('?', '\u{10FFF6}'), ('[', '\u{10FFF7}'), (']', '\u{10FFF8}')];
const MAX_BRACE_WORDS: usize = 256;
/// Nested lists give the same few words in very many ways.
const MAX_BRACE_STEPS: usize = 4 * MAX_BRACE_WORDS;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    Double,
    Heredoc,
}

fn marked(c: char, marks: &[(char, char)]) -> char {
    marks.iter().find(|(plain, _)| *plain == c).map_or(c, |(_, mark)| *mark)
}

fn unmarked(c: char, marks: &[(char, char)]) -> Option<char> {
    marks.iter().find(|(_, mark)| *mark == c).map(|(plain, _)| *plain)
}

/// The word that a flattened field stands for.
fn finish(field: &str) -> Word {
    let plain = |c| match c {
        KEEP => None,
        SPLIT => Some(' '),
        c if c < SPLIT => Some(c),
        c => unmarked(c, &BRACES).or(unmarked(c, &GLOBS)).or(Some(c)),
    };
    let has = |index: usize| field.contains(GLOBS[index].1);
    let glob = (!field.is_ascii() && (has(0) || has(1) || has(2) && has(3))).then(|| {
        let quote =
            |c: char| if "*?[]".contains(c) { Some(format!("[{c}]")) } else { plain(c).map(String::from) };
        field.chars().filter_map(quote).collect()
    });
    Word { text: field.chars().filter_map(plain).collect(), glob }
}

/// Expands `a{b,c}` to `ab` and `ac`, innermost list first.
fn expand_braces(flat: String) -> Vec<String> {
    let mut pending = vec![flat];
    let mut words = Vec::new();
    let mut steps = 0;
    while let Some(word) = pending.pop() {
        steps += 1;
        let list = word.find(CLOSE).and_then(|close| Some((word[..close].rfind(OPEN)?, close)));
        match list.map(|(open, close)| (open, &word[open + OPEN.len_utf8()..close], close + CLOSE.len_utf8()))
        {
            Some(_) if words.len() + pending.len() > MAX_BRACE_WORDS || steps > MAX_BRACE_STEPS => {
                words.push(Gap::Unknown.into());
            }
            Some((open, items, end)) if items.contains(COMMA) => {
                pending.extend(items.rsplit(COMMA).map(|item| [&word[..open], item, &word[end..]].concat()));
            }
            Some((open, range, end)) if let Some(items) = counted(range) => {
                pending.extend(items.iter().rev().map(|item| [&word[..open], item, &word[end..]].concat()));
            }
            _ if words.contains(&word) => {}
            _ => words.push(word),
        }
    }
    words
}

/// The items of `{1..3}` or `{3..1}`.
fn counted(range: &str) -> Option<Vec<String>> {
    let (first, last) = range.split_once("..")?;
    let width = usize::from(u8::try_from(if first.starts_with('0') { first.len() } else { 0 }).ok()?);
    let (first, last) = (first.parse::<u32>().ok()?, last.parse::<u32>().ok()?);
    let steps = (0..=first.abs_diff(last)).take(MAX_BRACE_WORDS);
    let numbers = steps.map(|step| if first <= last { first + step } else { first - step });
    Some(numbers.map(|number| format!("{number:0width$}")).collect())
}

/// The command between backticks, if it holds the escapes that the shell removes first and the parser does not.
fn unescaped_backticks(written: &str, quoting: Quoting) -> Option<String> {
    let body = written.strip_prefix('`')?.strip_suffix('`').filter(|body| body.contains('\\'))?;
    let is_escaped = |next: &char| "$`\\".contains(*next) || *next == '"' && quoting == Quoting::Double;
    let mut chars = body.chars().peekable();
    let unescaped =
        || chars.next().map(|c| if c == '\\' { chars.next_if(is_escaped).unwrap_or(c) } else { c });
    Some(std::iter::from_fn(unescaped).collect())
}

impl Walker<'_> {
    /// Expands words as a command's arguments.
    pub fn fields<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w shuck_ast::Word>,
        frame: &Frame,
    ) -> Vec<Word> {
        let mut fields: Vec<Word> = Vec::new();
        let mut previous_end = None;
        for word in words {
            // The parser takes `--file=<(…)` for two words.
            let is_attached = previous_end.replace(word.span.end) == Some(word.span.start)
                && matches!(
                    word.parts.first().map(|part| &part.kind),
                    Some(WordPart::ProcessSubstitution { .. })
                );
            if let Some(last) = fields.last_mut().filter(|_| is_attached) {
                last.text += &self.scalar(word, frame).text;
                continue;
            }
            for flat in expand_braces(self.flatten(word, frame)) {
                if self.spend(flat.len()) {
                    let words = flat.split(SPLIT).filter(|field| !field.is_empty()).map(finish);
                    fields.extend(words.flat_map(|word| self.matches(word)));
                }
            }
        }
        fields
    }

    /// Expands a word that stays one word, such as the value of an assignment.
    pub fn scalar(&mut self, word: &shuck_ast::Word, frame: &Frame) -> Word {
        let mut flat = String::new();
        self.parts(&word.parts, Quoting::Bare, false, frame, &mut flat);
        Word { glob: None, ..finish(&self.with_home(flat, word)) }
    }

    fn flatten(&mut self, word: &shuck_ast::Word, frame: &Frame) -> String {
        let mut flat = String::new();
        self.parts(&word.parts, Quoting::Bare, true, frame, &mut flat);
        self.with_home(flat, word)
    }

    fn with_home(&self, flat: String, word: &shuck_ast::Word) -> String {
        let is_bare = word.parts.first().is_some_and(|part| match &part.kind {
            WordPart::Literal(text) => text.syntax_str(&self.source, part.span).starts_with('~'),
            _ => false,
        });
        match flat.strip_prefix('~').filter(|_| is_bare) {
            Some(rest) => {
                let (name, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let variable = match name {
                    "+" => "PWD",
                    "-" => "OLDPWD",
                    user if user.is_empty() || self.env.home.ends_with(user) => "HOME",
                    _ => return flat,
                };
                self.lookup(variable).iter().map(|dir| dir.text.as_str()).chain([path]).collect()
            }
            None => flat,
        }
    }

    pub fn heredoc(&mut self, heredoc: &Heredoc, frame: &Frame) -> String {
        let mut text = String::new();
        for part in &heredoc.body.parts {
            match &part.kind {
                HeredocBodyPart::Literal(literal) if heredoc.delimiter.quoted => {
                    text += literal.as_str(&self.source, part.span);
                }
                HeredocBodyPart::Literal(literal) => {
                    self.literal(literal, part.span, Quoting::Heredoc, &mut text);
                }
                HeredocBodyPart::Variable(name) => self.push(&self.lookup(name), false, &mut text),
                HeredocBodyPart::Parameter(parameter) => {
                    let value = self.parameter(parameter, frame);
                    self.push(&value, false, &mut text);
                }
                HeredocBodyPart::CommandSubstitution { body, .. } => {
                    text += &self.substitute(body, part.span, frame);
                }
                HeredocBodyPart::ArithmeticExpansion { expression_word_ast, .. } => {
                    self.evaluate([&**expression_word_ast], frame);
                    text.push(Gap::Unknown.to_char());
                }
            }
        }
        if heredoc.delimiter.strip_tabs {
            text = text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect();
        }
        if text.is_ascii() { text } else { finish(&text).text }
    }

    fn parts(
        &mut self,
        parts: &[WordPartNode],
        quoting: Quoting,
        splits: bool,
        frame: &Frame,
        flat: &mut String,
    ) {
        for part in parts {
            let value: Rc<[Word]> = match &part.kind {
                WordPart::Literal(literal) => {
                    self.literal(literal, part.span, quoting, flat);
                    continue;
                }
                WordPart::SingleQuoted { value, .. } => {
                    flat.push(KEEP);
                    flat.push_str(value.slice(&self.source));
                    continue;
                }
                WordPart::DoubleQuoted { parts, .. } => {
                    flat.push(KEEP);
                    self.parts(parts, Quoting::Double, false, frame, flat);
                    continue;
                }
                WordPart::Variable(name) => self.lookup(name),
                WordPart::ArrayAccess(reference) => self.reference(reference),
                WordPart::Parameter(parameter) => self.parameter(parameter, frame),
                WordPart::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
                    self.operation(reference, operator, operand_word_ast.as_deref(), frame)
                }
                WordPart::CommandSubstitution { syntax: CommandSubstitutionSyntax::Backtick, .. }
                    if let Some(text) = unescaped_backticks(part.span.slice(&self.source), quoting) =>
                {
                    [self.capture(frame, |walker, frame| walker.text(&text, frame)).into()].into()
                }
                WordPart::CommandSubstitution { body, .. } => {
                    [self.substitute(body, part.span, frame).into()].into()
                }
                WordPart::ProcessSubstitution { body, .. } => {
                    [self.substitute_process(body, part.span, frame)].into()
                }
                WordPart::ArithmeticExpansion { expression_word_ast, .. } => {
                    self.evaluate([&**expression_word_ast], frame);
                    unknown()
                }
                _ => unknown(),
            };
            self.push(&value, splits, flat);
        }
    }

    fn literal(&mut self, literal: &LiteralText, span: Span, quoting: Quoting, flat: &mut String) {
        let source = Rc::clone(&self.source);
        let mut chars = literal.syntax_str(&source, span).chars().peekable();
        let is_cooked = matches!(literal, LiteralText::Owned(_));
        let mut has_swallowed_operator = false;
        while let Some(c) = chars.next() {
            let is_escaped = |next: &char| match quoting {
                Quoting::Bare => true,
                Quoting::Double => "$`\"\\\n".contains(*next),
                Quoting::Heredoc => "$`\\\n".contains(*next),
            };
            if c == '\\'
                && !is_cooked
                && let Some(escaped) = chars.next_if(is_escaped)
            {
                flat.extend((escaped != '\n').then_some(escaped));
            } else if quoting == Quoting::Bare {
                has_swallowed_operator |=
                    !is_cooked && matches!(c, ';' | '&' | '|' | '\n') && flat.contains(OPEN);
                flat.push(marked(marked(c, &BRACES), &GLOBS));
            } else {
                flat.push(c);
            }
        }
        // The parser takes all that follows an unclosed brace for one word.
        if has_swallowed_operator {
            self.mark_unparsed();
        }
    }

    /// Appends an expansion's value. Where it `splits`, its blanks separate fields and its globs are live.
    fn push(&mut self, value: &[Word], splits: bool, flat: &mut String) {
        for (index, word) in value.iter().enumerate() {
            if index > 0 {
                flat.push(SPLIT);
            }
            if !self.spend(word.text.len()) {
                return;
            }
            // A loop variable holds its glob, in place of each file that the glob would match.
            let globs = splits || word.glob.is_some();
            flat.extend(word.text.chars().map(|c| match c {
                ' ' | '\t' | '\n' if splits => SPLIT,
                c if globs => marked(c, &GLOBS),
                c => c,
            }));
        }
    }

    fn substitute(&mut self, body: &StmtSeq, span: Span, frame: &Frame) -> String {
        // The parser leaves a body that it cannot read empty, and says nothing.
        let source = Rc::clone(&self.source);
        let written = if body.is_empty() { span.slice(&source) } else { "" };
        let opened = ["$(", "<(", ">(", "`"].iter().find_map(|opener| written.strip_prefix(opener));
        match opened.and_then(|rest| rest.strip_suffix([')', '`'])) {
            Some(text) => self.capture(frame, |walker, frame| walker.text(text, frame)),
            None => self.capture(frame, |walker, frame| walker.sequence(body, frame)),
        }
    }

    fn capture(&mut self, frame: &Frame, walk: impl FnOnce(&mut Self, &Frame) -> String) -> String {
        let frame = Frame { stdout: Sink::Captured, ..frame.ignoring_failure() };
        let mut printed = self.subshell(|walker| walk(walker, &frame));
        printed.truncate(printed.trim_end_matches('\n').len());
        printed
    }

    /// Stands for `<(…)` by a file that holds what it prints.
    fn substitute_process(&mut self, body: &StmtSeq, span: Span, frame: &Frame) -> Word {
        let content = self.substitute(body, span, frame);
        let path = format!("/dev/fd/{}", 63 + self.script.substituted.len());
        let after = self.script.invocations.len();
        self.script.substituted.push(FileWrite {
            after,
            path: Some(path.clone().into()),
            append: false,
            content,
        });
        path.into()
    }

    /// Runs the substitutions in text that the parser leaves whole, such as arithmetic.
    pub fn substitutions_in(&mut self, text: &str, frame: &Frame) {
        if text.contains("$(") || text.contains('`') {
            self.text(&format!("_=\"{}\"", text.trim_matches('"')), &frame.ignoring_failure());
        }
    }
}
