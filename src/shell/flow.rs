//! Chains, pipelines, branches and loops.
//!
//! Every branch is taken, since any of them might be, unless a rehearsal knows how its condition ends.

use std::ops::Range;
use std::rc::Rc;

use shuck_ast::{
    BinaryCommand, BinaryOp, CaseCommand, Command, CompoundCommand, ForCommand, IfCommand, Span, Stmt,
    StmtSeq, WhileCommand,
};

use super::scope::Variables;
use super::walk::{Frame, Walker};
use super::{Gap, Input, Sink, Word};

/// A loop is walked once for each of its words until the script has this many invocations.
const UNROLLED_INVOCATIONS: usize = 2000;
const REHEARSED_INVOCATIONS: usize = 50_000;

/// Why a rehearsal passes over the statements that follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

impl Walker<'_> {
    /// Walks what may or may not run, so that a jump in it holds no further.
    fn perhaps(&mut self, walk: impl FnOnce(&mut Self) -> String) -> String {
        let jump = self.jump;
        let printed = walk(self);
        self.jump = jump;
        printed
    }

    fn started(&self) -> usize {
        self.script.invocations.len()
    }

    /// Notes that what started since `first` ended only runs where `first` failed or never ran.
    fn note_alternative(&mut self, first: Range<usize>) {
        if self.rehearsal.is_some() {
            let second = first.end..self.started();
            self.script.alternatives.push([first, second]);
        }
    }

    /// Of branches that exclude one another, the last leaves its variables, unless this is another's reading.
    /// `outcomes` are the variables before the first branch and after each.
    fn settle(&mut self, mut outcomes: Vec<Variables>) {
        outcomes.dedup_by(|one, other| Rc::ptr_eq(one, other));
        // Holding a table makes the next assignment copy it.
        self.spend(outcomes.iter().skip(1).map(|variables| variables.len() * 16).sum());
        let rivals = outcomes.get(1..outcomes.len().saturating_sub(1)).unwrap_or_default();
        self.rival_branches = self.rival_branches.max(rivals.len());
        for rival in rivals {
            let is_same =
                |name: &String, value| rival.get(name).is_some_and(|other| Rc::ptr_eq(other, value));
            let differing = self.scope.variables.iter().filter(|(name, value)| !is_same(name, value));
            self.contested.extend(differing.map(|(name, _)| name.clone()));
        }
        if let Some(chosen) = self.favoured_branch.and_then(|index| rivals.get(index)) {
            self.scope.variables = Rc::clone(chosen);
        }
    }

    fn variables(&self) -> Variables {
        Rc::clone(&self.scope.variables)
    }

    /// Walks a whole chain in a loop, since its tree is as deep as it is long.
    pub fn binary(&mut self, chain: &BinaryCommand, frame: &Frame) -> String {
        let is_pipe = |op| matches!(op, BinaryOp::Pipe | BinaryOp::PipeAll);
        let mut links = vec![chain];
        while let Command::Binary(link) = &links[links.len() - 1].left.command
            && is_pipe(link.op) == is_pipe(chain.op)
            && !links[links.len() - 1].left.negated
        {
            links.push(link);
        }
        links.reverse();
        if is_pipe(chain.op) {
            let steps = std::iter::once(&*links[0].left).chain(links.iter().map(|link| &*link.right));
            return self.pipeline(&steps.collect::<Vec<_>>(), frame);
        }
        // Up to the right of the last `||`, a step may fail or be passed over and the chain still succeed.
        let first_decisive = links.iter().rposition(|link| link.op == BinaryOp::Or).map_or(0, |at| at + 2);
        let lenient = frame.ignoring_failure();
        let frame_of = |index| if index < first_decisive { &lenient } else { frame };
        let (mut previous, mut before) = (self.started(), self.variables());
        let mut printed = self.statement(&links[0].left, frame_of(0));
        for (index, link) in links.iter().enumerate() {
            let (start, runs_after) = (self.started(), link.op == BinaryOp::And);
            let step = |walker: &mut Self| walker.statement(&link.right, frame_of(index + 1));
            let between = self.variables();
            match self.succeeded {
                Some(succeeded) if succeeded == runs_after => printed += &step(self),
                Some(_) => {}
                None => {
                    printed += &self.perhaps(step);
                    self.succeeded = self.succeeded.filter(|&succeeded| succeeded != runs_after);
                    if !runs_after {
                        self.note_alternative(previous..start);
                        self.settle(vec![before, Rc::clone(&between), self.variables()]);
                    }
                }
            }
            (previous, before) = (start, between);
        }
        printed
    }

    fn pipeline(&mut self, steps: &[&Stmt], frame: &Frame) -> String {
        let mut stdin = frame.stdin.clone();
        let Some((last, writers)) = steps.split_last() else { return String::new() };
        for writer in writers {
            self.pipes += 1;
            let id = self.pipes;
            let outer = if self.scope.pipefail { frame.clone() } else { frame.ignoring_failure() };
            let frame = Frame { stdin, stdout: Sink::Pipe(id), ..outer };
            stdin = Input::Pipe { id, text: self.subshell(|walker| walker.statement(writer, &frame)).into() };
        }
        self.subshell(|walker| walker.statement(last, &Frame { stdin, ..frame.clone() }))
    }

    pub fn compound(&mut self, compound: &CompoundCommand, frame: &Frame) -> String {
        let maybe = frame.ignoring_failure();
        let printed = match compound {
            CompoundCommand::Subshell(body) => return self.subshell(|walker| walker.sequence(body, frame)),
            CompoundCommand::BraceGroup(body) => return self.sequence(body, frame),
            CompoundCommand::Time(time) => {
                return self
                    .nested(|walker| time.command.iter().map(|it| walker.statement(it, frame)).collect());
            }
            CompoundCommand::Conditional(test) => {
                let start = self.started();
                self.succeeded = self.condition(&test.expression, frame);
                // Here the parser takes a `case` pattern's bracket for the end of a substitution.
                let written = test.span.slice(&self.source);
                let substitutions = written.matches("$(").count() - written.matches("$((").count();
                if self.started() - start < substitutions || substitutions > 0 && written.contains("esac") {
                    self.mark_unparsed();
                }
                return String::new();
            }
            CompoundCommand::Coproc(coproc) => self.subshell(|it| it.statement(&coproc.body, &maybe)),
            CompoundCommand::For(each) => self.for_loop(each, &maybe),
            CompoundCommand::If(choice) => self.choose(choice, &maybe),
            CompoundCommand::Case(choice) => self.case(choice, &maybe),
            CompoundCommand::While(repeat) => self.while_loop(repeat, &maybe),
            CompoundCommand::Until(repeat) => self.once(&[&repeat.condition, &repeat.body], &maybe),
            CompoundCommand::Repeat(repeat) => self.once(&[&repeat.body], &maybe),
            CompoundCommand::Always(guarded) => self.once(&[&guarded.body, &guarded.always_body], &maybe),
            CompoundCommand::ArithmeticFor(repeat) => {
                self.arithmetic([repeat.init_span, repeat.condition_span, repeat.step_span], frame);
                self.once(&[&repeat.body], &maybe)
            }
            CompoundCommand::Foreach(each) => self.with_unknown_variable(&each.words, &each.body, &maybe),
            CompoundCommand::Select(menu) => self.with_unknown_variable(&menu.words, &menu.body, &maybe),
            CompoundCommand::Arithmetic(sum) => {
                self.arithmetic([sum.expr_span], frame);
                String::new()
            }
        };
        self.succeeded = None;
        printed
    }

    fn once(&mut self, bodies: &[&StmtSeq], frame: &Frame) -> String {
        bodies.iter().map(|body| self.perhaps(|walker| walker.sequence(body, frame))).collect()
    }

    fn arithmetic(&mut self, spans: impl IntoIterator<Item = Option<Span>>, frame: &Frame) {
        let source = Rc::clone(&self.source);
        self.scope.has_hidden_variables = true;
        spans.into_iter().flatten().for_each(|span| self.substitutions_in(span.slice(&source), frame));
    }

    fn with_unknown_variable(&mut self, words: &[shuck_ast::Word], body: &StmtSeq, frame: &Frame) -> String {
        self.evaluate(words, frame);
        self.scope.has_hidden_variables = true;
        self.once(&[body], frame)
    }

    fn choose(&mut self, choice: &IfCommand, frame: &Frame) -> String {
        let others = choice.elif_branches.iter().map(|(condition, body)| (Some(condition), body));
        let branches = std::iter::once((Some(&choice.condition), &choice.then_branch))
            .chain(others)
            .chain(choice.else_branch.iter().map(|body| (None, body)));
        let mut printed = String::new();
        let (mut doubtful, mut outcomes) = (Vec::new(), Vec::new());
        for (condition, body) in branches {
            self.succeeded = Some(true);
            printed.extend(condition.map(|condition| self.sequence(condition, frame)));
            let (start, holds) = (self.started(), self.succeeded);
            match holds {
                Some(false) => {}
                Some(true) if doubtful.is_empty() => printed += &self.sequence(body, frame),
                _ => {
                    outcomes.extend(doubtful.is_empty().then(|| self.variables()));
                    printed += &self.once(&[body], frame);
                    doubtful.push(start..self.started());
                    outcomes.push(self.variables());
                }
            }
            if holds == Some(true) {
                break;
            }
        }
        for branch in doubtful {
            self.note_alternative(branch);
        }
        self.settle(outcomes);
        printed
    }

    fn case(&mut self, choice: &CaseCommand, frame: &Frame) -> String {
        let subject = self.scalar(&choice.word, frame);
        let (mut printed, mut outcomes) = (String::new(), vec![self.variables()]);
        for case in &choice.cases {
            let fits: Vec<_> =
                case.patterns.iter().map(|pattern| self.fits(&subject, pattern, frame)).collect();
            let is_taken = fits.contains(&Some(true));
            if is_taken {
                printed += &self.sequence(&case.body, frame);
            } else if fits.contains(&None) {
                printed += &self.once(&[&case.body], frame);
            }
            outcomes.push(self.variables());
            if is_taken {
                break;
            }
        }
        self.settle(outcomes);
        printed
    }

    /// Walks `round` for each value, and past the limit once for all that remain.
    fn unroll(&mut self, values: Vec<Word>, mut round: impl FnMut(&mut Self, Word) -> String) -> String {
        let limit = if self.rehearsal.is_some() { REHEARSED_INVOCATIONS } else { UNROLLED_INVOCATIONS };
        let mut printed = String::new();
        for value in values {
            let is_last = self.started() > limit;
            printed += &round(self, if is_last { Gap::Unknown.into() } else { value });
            let left = self.jump.take_if(|jump| matches!(jump, Jump::Continue | Jump::Break));
            if is_last || left == Some(Jump::Break) || self.jump.is_some() {
                break;
            }
        }
        printed
    }

    fn for_loop(&mut self, each: &ForCommand, frame: &Frame) -> String {
        let values = match &each.words {
            Some(words) => self.fields(words, frame),
            None => self.lookup("@").to_vec(),
        };
        self.unroll(values, |walker, value| {
            for name in each.targets.iter().filter_map(|target| target.name.as_ref()) {
                walker.scope.set(name, [value.clone()]);
            }
            walker.sequence(&each.body, frame)
        })
    }

    fn while_loop(&mut self, repeat: &WhileCommand, frame: &Frame) -> String {
        let reads = repeat.condition.span.slice(&self.source).split_whitespace().any(|word| word == "read");
        let Some(input) = reads.then(|| self.input(frame)).flatten() else {
            return self.once(&[&repeat.condition, &repeat.body], frame);
        };
        self.unroll(records(&input).map(Word::from).collect(), |walker, line| {
            let frame = Frame { stdin: Input::Text(line.text.into()), ..frame.clone() };
            walker.sequence(&repeat.condition, &frame) + &walker.sequence(&repeat.body, &frame)
        })
    }
}

/// The lines of `text`, or what its NULs separate if it has any.
pub fn records(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator(if text.contains('\0') { '\0' } else { '\n' })
}
