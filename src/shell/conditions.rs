//! How `test`, `[[ ]]` and patterns turn out. Only a rehearsal decides them; otherwise the answer is `None`.

use shuck_ast::{ConditionalBinaryOp as Binary, ConditionalExpr, Pattern, PatternPart};

use super::rehearsal::FRESH;
use super::walk::{Frame, Walker};
use super::{Gap, Invocation, Word};

impl Walker<'_> {
    /// The outcome of `test` with these arguments.
    pub fn test(&self, words: &[Word]) -> Option<bool> {
        self.rehearsal?;
        let texts: Vec<_> = words.iter().map(Word::known).collect::<Option<_>>()?;
        let is_negated = texts.len() > 1 && texts[0] == "!";
        let holds = match texts[usize::from(is_negated)..] {
            [] | ["-z", ""] => true,
            ["-z", _] => false,
            [text] | ["-n", text] => !text.is_empty(),
            [left, _, right] if left.contains(FRESH) || right.contains(FRESH) => return None,
            [left, "=" | "==", right] => left == right,
            [left, "!=", right] => left != right,
            [kind @ ("-e" | "-d" | "-f" | "-r" | "-s"), file] => {
                !file.is_empty() && self.is_on_disk(kind, file)?
            }
            _ => return None,
        };
        Some(holds != is_negated && !texts.is_empty())
    }

    fn is_on_disk(&self, kind: &str, file: &str) -> Option<bool> {
        let path = Word::from(file).path_from(self.scope.dir.as_deref())?;
        let holds = path.metadata().is_ok_and(|meta| match kind {
            "-d" => meta.is_dir(),
            "-f" => !meta.is_dir(),
            "-s" => meta.len() > 0,
            _ => true,
        });
        let is_in_doubt = if holds { self.may_have_removed(&path) } else { self.may_have_changed_disk() };
        (!is_in_doubt).then_some(holds)
    }

    /// How a program ends that fails only for want of a file, or hardly ever.
    pub fn foreseen_success(&self, invocation: &Invocation) -> Option<bool> {
        match (invocation.program(), invocation.args()) {
            ("echo" | "printf", _) => Some(true),
            ("ls" | "stat", [options @ .., file])
                if !file.text.starts_with('-') && options.iter().all(|it| it.text.starts_with('-')) =>
            {
                self.is_on_disk("-e", file.known()?).filter(|&it| it)
            }
            ("cat", [file]) => self.is_on_disk("-f", file.known()?).filter(|&it| it),
            ("mkdir", [option, ..]) if option.text == "-p" => Some(true),
            _ => None,
        }
    }

    /// Runs the substitutions of a `[[ ]]`, and gives its outcome.
    pub fn condition(&mut self, test: &ConditionalExpr, frame: &Frame) -> Option<bool> {
        // A chain of `&&` and `||` is as deep as it is long.
        let mut first = test;
        let mut links = Vec::new();
        while let ConditionalExpr::Binary(both) = first
            && matches!(both.op, Binary::And | Binary::Or)
        {
            links.push(both);
            first = &both.left;
        }
        let mut holds = self.comparison(first, frame);
        for link in links.into_iter().rev() {
            let (next, decisive) = (self.condition(&link.right, frame), Some(link.op == Binary::Or));
            holds = if holds == decisive || next == decisive { decisive } else { holds.and(next) };
        }
        holds
    }

    fn comparison(&mut self, test: &ConditionalExpr, frame: &Frame) -> Option<bool> {
        match test {
            ConditionalExpr::Parenthesized(inner) => self.condition(&inner.expr, frame),
            ConditionalExpr::Unary(one) if one.op.as_str() == "!" => {
                self.condition(&one.expr, frame).map(|it| !it)
            }
            ConditionalExpr::Unary(one) => {
                let operand = self.operand(&one.expr, frame);
                self.test(&[one.op.as_str().into(), operand])
            }
            ConditionalExpr::Binary(both) => {
                let left = self.operand(&both.left, frame);
                if let ConditionalExpr::Pattern(pattern) = &*both.right {
                    return self
                        .fits(&left, pattern, frame)
                        .map(|fits| fits != (both.op == Binary::PatternNe));
                }
                let right = self.operand(&both.right, frame);
                self.test(&[left, both.op.as_str().into(), right])
            }
            _ => {
                let operand = self.operand(test, frame);
                self.test(&[operand])
            }
        }
    }

    fn operand(&mut self, operand: &ConditionalExpr, frame: &Frame) -> Word {
        match operand {
            ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => return self.scalar(word, frame),
            ConditionalExpr::Pattern(pattern) => drop(self.pattern(pattern, frame)),
            ConditionalExpr::VarRef(_) => {}
            nested => drop(self.condition(nested, frame)),
        }
        Gap::Unknown.into()
    }

    /// Runs the pattern's substitutions, and says whether `subject` matches it.
    pub fn fits(&mut self, subject: &Word, pattern: &Pattern, frame: &Frame) -> Option<bool> {
        let pattern = self.pattern(pattern, frame).filter(|_| self.rehearsal.is_some())?;
        Some(pattern.matches(subject.known().filter(|text| !text.contains(FRESH))?))
    }

    pub fn pattern(&mut self, pattern: &Pattern, frame: &Frame) -> Option<glob::Pattern> {
        let mut text = String::new();
        for part in &pattern.parts {
            match &part.kind {
                PatternPart::Literal(it) => {
                    text += &glob::Pattern::escape(it.as_str(&self.source, part.span));
                }
                PatternPart::Word(word) => text += &glob::Pattern::escape(&self.scalar(word, frame).text),
                PatternPart::AnyString if text.ends_with('*') => {}
                PatternPart::AnyString => text.push('*'),
                PatternPart::AnyChar => text.push('?'),
                PatternPart::CharClass(_) | PatternPart::Group { .. } => text.push(Gap::Unknown.to_char()),
            }
        }
        glob::Pattern::new(Word::from(text).known()?).ok()
    }
}
