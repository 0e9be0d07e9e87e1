//! From a command's expanded words to what it starts: a function, a wrapped program, more shell text, or itself.

use std::path::Path;
use std::rc::Rc;

use shuck_ast::SimpleCommand;

use super::flow::Jump;
use super::script::program_name;
use super::walk::{Frame, Walker};
use super::wrappers::{self, Wrapper};
use super::{
    Delegation, FileWrite, Gap, Input, Invocation, Limit, MAX_DEPTH, Reader, Sink, Syntax, Word, output,
};
use crate::text::is_one_of;

const SHELLS: &str = "sh bash zsh dash ksh ash fish";
const SHELL: Syntax = Syntax::new("-o -O --rcfile --init-file").in_order();

pub fn joined<'w>(words: impl IntoIterator<Item = &'w Word>) -> String {
    words.into_iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

impl Walker<'_> {
    pub fn simple(&mut self, command: &SimpleCommand, frame: &Frame) -> String {
        let is_nameless = command.name.span.slice(&self.source).is_empty() && command.args.is_empty();
        let words = self.fields(std::iter::once(&command.name).chain(&command.args), frame);
        self.succeeded = None;
        if self.jump.is_some() {
            return String::new();
        }
        if words.is_empty() || is_nameless && words[0].text.is_empty() {
            command.assignments.iter().for_each(|assignment| self.assign(assignment, frame));
            self.succeeded = None;
            // `$(<file)` prints the file.
            let prints_input = command.assignments.is_empty() && matches!(frame.stdin, Input::File(_));
            return if prints_input {
                self.launch(vec!["cat".into()], Vec::new(), frame)
            } else {
                String::new()
            };
        }
        let mut variables = Vec::new();
        for assignment in &command.assignments {
            variables
                .push((assignment.target.name.to_string(), joined(&self.assigned_value(assignment, frame))));
        }
        let name = words[0].text.clone();
        if self.running_functions.contains(&name) {
            return self.launch(words, variables, frame);
        }
        // Quoting a name keeps an alias from replacing it.
        let alias = self.scope.aliases.get(&name).filter(|_| command.name.span.slice(&self.source) == name);
        if let Some(text) = alias.map(|body| format!("{body} \"$@\"")) {
            self.call(words, |walker| walker.text(&text, frame))
        } else if let Some(function) = self.scope.functions.get(&name).cloned() {
            let source = std::mem::replace(&mut self.source, Rc::clone(&function.source));
            let printed = self.call(words, |walker| walker.statement(&function.body, frame));
            self.source = source;
            printed
        } else {
            self.launch(words, variables, frame)
        }
    }

    /// Walks the `body` of the function or alias that `words` call.
    fn call(&mut self, words: Vec<Word>, body: impl FnOnce(&mut Self) -> String) -> String {
        // A body without braces is no sequence, and so adds no depth of its own.
        if self.running_functions.len() > MAX_DEPTH {
            self.script.past_limit = Some(Limit::Depth);
            return String::new();
        }
        self.running_functions.push(words[0].text.clone());
        let (parameters, shadowed) = (self.scope.parameters.replace(words.into()), self.scope.shadowed.len());
        let printed = body(self);
        self.scope.parameters = parameters;
        self.scope.unshadow(shadowed);
        self.running_functions.pop();
        self.jump.take_if(|jump| *jump == Jump::Return);
        printed
    }

    fn launch(&mut self, words: Vec<Word>, variables: Vec<(String, String)>, frame: &Frame) -> String {
        let Some((first, args)) = words.split_first() else { return String::new() };
        if frame.wrappers.len() > MAX_DEPTH {
            self.script.past_limit = Some(Limit::Depth);
            return String::new();
        }
        let program = program_name(first);
        let inner = || frame.inside(program);
        if let Some(wrapped) = Wrapper::named(program).and_then(|wrapper| wrapper.unwrap(args)) {
            let variables = [variables, wrapped.variables].concat();
            let Some(dir) = wrapped.dir else { return self.launch(wrapped.words, variables, &inner()) };
            return self.subshell(|walker| {
                walker.scope.dir = Word::from(dir).path_from(walker.scope.dir.as_deref()).map(Into::into);
                walker.launch(wrapped.words, variables, &inner())
            });
        }
        let delegated = match program {
            "eval" => {
                self.scope.has_hidden_variables |= args.iter().any(|word| word.known().is_none());
                Some(self.text(&joined(args), &inner()))
            }
            "trap" => args.first().map(|action| {
                self.subshell(|walker| {
                    // It runs later, when more is set.
                    walker.scope.has_hidden_variables = true;
                    walker.text(&action.text, &inner().ignoring_failure())
                })
            }),
            "watch" => {
                let command = joined(Syntax::new("-n --interval").in_order().parse(args).operands);
                Some(self.subshell(|walker| walker.text(&command, &inner())))
            }
            "su" | "runuser" | "script" | "nix-shell" => Syntax::new("-c --command --run")
                .parse(args)
                .value("-c --command --run")
                .map(|command| self.subshell(|walker| walker.text(command, &inner()))),
            "source" | "." => {
                self.scope.has_hidden_variables = true;
                args.first().and_then(|file| self.fed_text(file, frame)).map(|it| self.text(&it, &inner()))
            }
            "xargs" => self.xargs(args, &variables, &inner()),
            "parallel" => self.parallel(args, &inner()),
            shell if is_one_of(shell, SHELLS) => self.shell(args, &variables, &inner()),
            _ => None,
        };
        delegated.unwrap_or_else(|| self.record(words, variables, frame))
    }

    fn record(&mut self, words: Vec<Word>, variables: Vec<(String, String)>, frame: &Frame) -> String {
        let variables = [self.scope.exports(), variables].concat();
        self.spend(variables.iter().map(|(name, value)| name.len() + value.len() + 48).sum());
        let invocation = Invocation {
            index: self.script.invocations.len(),
            words,
            variables,
            wrappers: frame.wrappers.clone(),
            dir: self.scope.dir.clone(),
            stdin: frame.stdin.clone(),
            stdout: frame.stdout.clone(),
            decides_exit: frame.decides_exit,
        };
        let inner = || frame.inside(invocation.program());
        let also = match (self.delegations)(&invocation) {
            Some(Delegation::Instead(words)) => {
                return self.launch_paid(words, &invocation.variables, &inner());
            }
            Some(Delegation::Also(commands)) => commands,
            None => self.also_started(&invocation).into_iter().collect(),
        };
        let also: Vec<_> = also.into_iter().map(|words| (words, inner())).collect();
        self.succeeded = self.rehearsed_success(&invocation);
        let is_builtin = self.apply_builtin(invocation.program(), invocation.args(), frame);
        let printed = if is_builtin || frame.stdout == Sink::Result {
            String::new()
        } else {
            output::foreseen(&invocation, self.env)
                .or_else(|| self.rehearsed_output(&invocation))
                .unwrap_or_else(|| Gap::Output(invocation.index).into())
        };
        self.spend(printed.len());
        if invocation.program() == "tee" {
            self.tee(&invocation);
        }
        let is_file_content = self.rehearsal.is_some() && invocation.program() == "cat";
        let find = (invocation.program() == "find").then(|| invocation.clone());
        self.script.invocations.push(invocation);
        if let Some(find) = find {
            self.find(&find, frame);
        }
        for (words, frame) in also {
            self.launch_paid(words, &[], &frame.ignoring_failure());
            self.succeeded = None;
        }
        if is_file_content { self.script.fill(&printed) } else { printed }
    }

    /// The command that a project's runner is asked for, or the script that an earlier step wrote.
    fn also_started(&self, invocation: &Invocation) -> Option<Vec<Word>> {
        let skipped = usize::from(is_one_of(invocation.program(), SHELLS));
        let mut words =
            invocation.words[skipped..].iter().skip_while(|word| is_one_of(&word.text, "-e -x -ex -eu"));
        let file = words.next().filter(|file| skipped == 1 || file.text.contains('/'));
        let Some(text) = file.and_then(|file| self.written(&invocation.path(file)?)) else {
            return wrappers::run_by_runner(&invocation.words);
        };
        let interpreter = text.lines().next()?.strip_prefix("#!").unwrap_or("sh");
        let is_shell = skipped == 1 || interpreter.split(['/', ' ']).any(|word| is_one_of(word, SHELLS));
        is_shell
            .then(|| ["sh", "-c", &text, "sh"].map(Word::from).into_iter().chain(words.cloned()).collect())
    }

    /// What the command has put into a file so far.
    fn written(&self, path: &Path) -> Option<String> {
        let is_replaced = self.script.writes.iter().any(|it| !it.append && it.path.as_deref() == Some(path));
        let text = is_replaced
            .then(|| Reader::new(&self.script, false).content(path, self.script.invocations.len()));
        text.filter(|text| !text.starts_with(|c| Gap::of(c).is_some()))
    }

    fn tee(&mut self, tee: &Invocation) {
        let args = Syntax::new("").parse(tee.args());
        for file in args.operands.iter().filter(|file| !file.text.starts_with("/dev/")) {
            let content = tee.stdin.text().map_or_else(|| Gap::Unknown.into(), str::to_owned);
            if self.spend(content.len()) {
                let (after, append) = (tee.index + 1, args.has("-a --append"));
                self.script.writes.push(FileWrite { after, path: tee.path(file), append, content });
            }
        }
    }

    /// The text that a shell reads from `file`, if that is its stdin or a process substitution.
    fn fed_text(&self, file: &Word, frame: &Frame) -> Option<String> {
        if is_one_of(&file.text, "- /dev/stdin") {
            return frame.stdin.text().map(str::to_owned);
        }
        let is_named = |write: &&FileWrite| write.path.as_deref() == Some(file.text.as_ref());
        self.script.substituted.iter().find(is_named).map(|write| write.content.clone())
    }

    fn shell(&mut self, words: &[Word], variables: &[(String, String)], frame: &Frame) -> Option<String> {
        // Before `-c`, a word such as `+e` is an option.
        let script_at = words.iter().position(|word| word.text == "-c").unwrap_or(0);
        let as_option =
            |(at, word): (usize, &Word)| match word.text.strip_prefix('+').filter(|_| at < script_at) {
                Some(letters) => format!("-{letters}").into(),
                None => word.clone(),
            };
        let options: Vec<Word> = words.iter().enumerate().map(as_option).collect();
        let args = SHELL.parse(&options);
        let mut parameters: Vec<Word> = args.operands.iter().copied().cloned().collect();
        let mut frame = frame.clone();
        let text = if args.has("-n") {
            return None;
        } else if args.has("-c") {
            (!parameters.is_empty()).then(|| parameters.remove(0).text)?
        } else {
            if args.has("-s") || parameters.is_empty() {
                parameters.insert(0, "-".into());
            }
            let text = self.fed_text(&parameters[0], &frame)?;
            frame.stdin = Input::Inherited;
            text
        };
        if parameters.is_empty() {
            parameters.push("sh".into());
        }
        Some(self.subshell(|walker| {
            (walker.scope.errexit, walker.scope.pipefail) = (false, false);
            if walker.rehearsal.is_some() {
                walker.scope.keep_only_exported();
            }
            walker.scope.shell_options = args.values("-O").map(str::to_owned).collect();
            walker.set_options(&words[..words.len() - args.operands.len()]);
            walker.scope.parameters = Some(parameters.into());
            for (name, value) in variables {
                walker.scope.set(name, [value.as_str().into()]);
                walker.scope.export(name);
            }
            walker.text(&text, &Frame { may_abort: frame.decides_exit, ..frame })
        }))
    }

    /// Launches words that were multiplied rather than written, charging for their size.
    pub fn launch_paid(&mut self, words: Vec<Word>, variables: &[(String, String)], frame: &Frame) -> String {
        let size = words.iter().map(|word| word.text.len() + 64).sum();
        if self.spend(size) { self.launch(words, variables.to_vec(), frame) } else { String::new() }
    }
}
