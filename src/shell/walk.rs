//! Walking the syntax tree in the order in which a shell would run it.
//!
//! Each step returns what it prints, gaps included.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use shuck_ast::{
    BinaryOp, BuiltinCommand, Command, Redirect, RedirectKind, RedirectTarget, Stmt, StmtSeq, StmtTerminator,
};

use super::flow::Jump;
use super::parse::{Parsed, Source};
use super::scope::{Function, Scope};
use super::{Delegations, FileWrite, Gap, Input, Limit, MAX_BYTES, MAX_DEPTH, Rehearsal, Script, Sink};
use crate::os::Env;

/// Bytes of expansion that one command may cost. Variables, loops and functions can multiply its size.
const FUEL: usize = 48 * MAX_BYTES;
const MAX_OTHER_READINGS: usize = 3;

/// What a statement inherits from those around it.
#[derive(Clone, Default)]
pub struct Frame {
    pub stdin: Input,
    pub stdout: Sink,
    pub decides_exit: bool,
    /// Under `set -e`, whether a failure here ends the command with that failure.
    pub may_abort: bool,
    pub wrappers: Vec<String>,
}

impl Frame {
    /// The frame of what `wrapper` runs.
    pub fn inside(&self, wrapper: &str) -> Self {
        Self { wrappers: [&self.wrappers[..], &[wrapper.to_owned()]].concat(), ..self.clone() }
    }

    /// The frame of a step whose failure the command survives.
    pub fn ignoring_failure(&self) -> Self {
        Self { decides_exit: false, may_abort: false, ..self.clone() }
    }
}

pub struct Walker<'a> {
    pub env: &'a Env,
    pub delegations: Delegations<'a>,
    pub rehearsal: Option<Rehearsal<'a>>,
    pub script: Script,
    pub scope: Scope,
    /// The text that the spans of the tree being walked point into.
    pub source: Rc<str>,
    pub running_functions: Vec<String>,
    /// How the last statement ended, where a rehearsal knows.
    pub succeeded: Option<bool>,
    pub jump: Option<Jump>,
    pub pipes: usize,
    /// The most branches of one choice that set variables and were overruled by a later one.
    pub rival_branches: usize,
    /// The one of those whose variables are to hold instead.
    pub favoured_branch: Option<usize>,
    /// The variables that those branches set differently, and whether a command has used one.
    pub contested: BTreeSet<String>,
    pub has_used_contested: Cell<bool>,
    depth: usize,
    fuel: usize,
}

impl<'a> Walker<'a> {
    pub fn new(
        cwd: &Path,
        env: &'a Env,
        delegations: Delegations<'a>,
        rehearsal: Option<Rehearsal<'a>>,
    ) -> Self {
        Self {
            env,
            delegations,
            rehearsal,
            script: Script::default(),
            scope: Scope { dir: cwd.is_absolute().then(|| cwd.into()), ..Scope::default() },
            source: "".into(),
            running_functions: Vec::new(),
            succeeded: None,
            jump: None,
            pipes: 0,
            rival_branches: 0,
            favoured_branch: None,
            contested: BTreeSet::new(),
            has_used_contested: Cell::new(false),
            depth: 0,
            fuel: FUEL,
        }
    }

    /// Walks a whole command, and leaves the scope as it was.
    pub fn reading(&mut self, command: &Source) -> Script {
        let frame = Frame { decides_exit: true, may_abort: true, ..Frame::default() };
        self.subshell(|walker| walker.run(command, &frame));
        if self.fuel == 0 {
            self.script.unparsed = Some(command.text.to_string());
        }
        let rival_branches = if self.has_used_contested.get() { self.rival_branches } else { 0 };
        Script { rival_branches, ..std::mem::take(&mut self.script) }
    }

    pub fn other_readings(&mut self, command: &Source, first: &Script) -> Vec<Script> {
        let reading = |branch| {
            self.favoured_branch = Some(branch);
            self.reading(command)
        };
        (0..first.rival_branches.min(MAX_OTHER_READINGS)).map(reading).collect()
    }

    /// Takes `bytes` of fuel, and says whether any is left.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(bytes);
        self.fuel > 0
    }

    pub fn mark_unparsed(&mut self) {
        let source = Rc::clone(&self.source);
        if self.spend(source.len()) {
            let unparsed = self.script.unparsed.get_or_insert_default();
            unparsed.extend([&source, "\n"]);
        }
    }

    /// Runs shell text in the current scope.
    pub fn text(&mut self, text: &str, frame: &Frame) -> String {
        if self.spend(text.len() * 4) { self.run(&Source::of_any_size(text), frame) } else { String::new() }
    }

    fn run(&mut self, source: &Source, frame: &Frame) -> String {
        let outer = std::mem::replace(&mut self.source, Rc::clone(&source.text));
        let printed = match &source.parsed {
            Parsed::Whole(body) => self.sequence(body, frame),
            Parsed::Partial(body) => {
                self.mark_unparsed();
                self.sequence(body, &frame.ignoring_failure())
            }
            Parsed::Past(limit) => {
                self.script.past_limit = Some(*limit);
                String::new()
            }
        };
        self.source = outer;
        printed
    }

    pub fn subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        // Writing to a shared table copies it.
        self.spend((self.scope.variables.len() + self.scope.shadowed.len() + self.scope.aliases.len()) * 16);
        let outer = (self.scope.clone(), self.jump);
        let result = walk(self);
        (self.scope, self.jump) = outer;
        result
    }

    /// Takes a step one level deeper, unless that is past the limit.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth > MAX_DEPTH {
            self.script.past_limit = Some(Limit::Depth);
            return String::new();
        }
        self.depth += 1;
        let printed = walk(self);
        self.depth -= 1;
        printed
    }

    pub fn sequence(&mut self, body: &StmtSeq, frame: &Frame) -> String {
        self.nested(|walker| walker.statements(body, frame))
    }

    fn statements(&mut self, body: &StmtSeq, frame: &Frame) -> String {
        let mut printed = String::new();
        for (index, statement) in body.iter().enumerate() {
            // `set -e` overlooks a failure in the left of an `&&`.
            let is_list = matches!(&statement.command, Command::Binary(list) if list.op == BinaryOp::And);
            let aborts = self.scope.errexit && frame.may_abort && !is_list;
            let decides_exit = aborts || frame.decides_exit && index + 1 == body.len();
            printed += &self.statement(statement, &Frame { decides_exit, ..frame.clone() });
            if aborts && !statement.negated && self.succeeded == Some(false) {
                self.jump_to(Jump::Exit);
            }
        }
        printed
    }

    pub fn statement(&mut self, statement: &Stmt, frame: &Frame) -> String {
        if !self.spend(64) || self.script.past_limit.is_some() || self.jump.is_some() {
            return String::new();
        }
        self.succeeded = None;
        let in_background = matches!(statement.terminator, Some(StmtTerminator::Background(_)));
        let mut frame =
            if statement.negated || in_background { frame.ignoring_failure() } else { frame.clone() };
        let writes: Vec<_> =
            statement.redirects.iter().filter_map(|it| self.redirect(it, &mut frame)).collect();
        let mut printed = if in_background {
            self.subshell(|walker| walker.command(&statement.command, &frame))
        } else {
            self.command(&statement.command, &frame)
        };
        self.succeeded = self.succeeded.filter(|_| !in_background).map(|it| it != statement.negated);
        for (mut write, is_stdout) in writes {
            write.after = self.script.invocations.len();
            // What `declare -p` and its kin print is not followed.
            let is_known = is_stdout && !matches!(statement.command, Command::Decl(_));
            write.content = if is_known { std::mem::take(&mut printed) } else { Gap::Unknown.into() };
            self.script.writes.push(write);
        }
        printed
    }

    /// Applies a redirect to `frame`. Returns the write that it makes, and whether that is of stdout.
    fn redirect(&mut self, redirect: &Redirect, frame: &mut Frame) -> Option<(FileWrite, bool)> {
        let target = match &redirect.target {
            RedirectTarget::Word(word) => self.scalar(word, frame),
            RedirectTarget::Heredoc(heredoc) => {
                // A value in a document is not worth reading the whole script again for.
                let has_used_contested = self.has_used_contested.get();
                frame.stdin = Input::Text(self.heredoc(heredoc, frame).into());
                self.has_used_contested.set(has_used_contested);
                return None;
            }
        };
        let path = target.path_from(self.scope.dir.as_deref());
        let names_descriptor = target.text == "-" || target.text.parse::<u8>().is_ok();
        match redirect.kind {
            RedirectKind::HereString => frame.stdin = Input::Text(format!("{}\n", target.text).into()),
            RedirectKind::Input if redirect.fd.unwrap_or(0) == 0 => frame.stdin = Input::File(path),
            RedirectKind::DupOutput if redirect.fd.unwrap_or(1) == 1 && target.text == "2" => {
                frame.stdout = Sink::Result;
            }
            RedirectKind::DupOutput if names_descriptor => {}
            RedirectKind::Output
            | RedirectKind::Clobber
            | RedirectKind::Append
            | RedirectKind::OutputBoth
            | RedirectKind::DupOutput => {
                let is_stdout = redirect.fd.unwrap_or(1) == 1;
                if is_stdout {
                    frame.stdout = Sink::File(path.clone());
                }
                let is_device = path.as_ref().is_some_and(|path| path.starts_with("/dev"));
                let append = redirect.kind == RedirectKind::Append;
                let write = FileWrite { after: 0, path, append, content: String::new() };
                return (!is_device).then_some((write, is_stdout));
            }
            _ => {}
        }
        None
    }

    fn command(&mut self, command: &Command, frame: &Frame) -> String {
        match command {
            Command::Simple(simple) => return self.simple(simple, frame),
            Command::Binary(binary) => return self.binary(binary, frame),
            Command::Compound(compound) => return self.compound(compound, frame),
            Command::AnonymousFunction(function) => return self.statement(&function.body, frame),
            Command::Decl(declaration) => self.declare(declaration, frame),
            Command::Builtin(BuiltinCommand::Exit(exit)) => {
                self.evaluate(&exit.code, frame);
                self.jump_to(Jump::Exit);
            }
            Command::Builtin(BuiltinCommand::Return(exit)) => {
                self.evaluate(&exit.code, frame);
                self.jump_to(Jump::Return);
            }
            Command::Builtin(BuiltinCommand::Break(_)) => self.jump_to(Jump::Break),
            Command::Builtin(BuiltinCommand::Continue(_)) => self.jump_to(Jump::Continue),
            Command::Function(definition) => {
                let function =
                    Rc::new(Function { source: Rc::clone(&self.source), body: *definition.body.clone() });
                for name in definition.static_names() {
                    Rc::make_mut(&mut self.scope.functions).insert(name.to_string(), Rc::clone(&function));
                }
            }
        }
        self.succeeded = None;
        String::new()
    }

    pub fn jump_to(&mut self, jump: Jump) {
        self.jump = self.jump.or(self.rehearsal.and(Some(jump)));
    }

    /// Expands words only for the substitutions in them.
    pub fn evaluate<'w>(&mut self, words: impl IntoIterator<Item = &'w shuck_ast::Word>, frame: &Frame) {
        for word in words {
            self.scalar(word, frame);
        }
    }
}
