//! The commands that change the shell itself: its variables, directory and options.

use std::path::Path;
use std::rc::Rc;

use shuck_ast::{ArrayElem, Assignment, AssignmentValue, DeclClause, DeclOperand};

use super::flow::records;
use super::walk::{Frame, Walker};
use super::{Gap, Input, Syntax, Word, output};

impl Walker<'_> {
    pub fn assigned_value(&mut self, assignment: &Assignment, frame: &Frame) -> Vec<Word> {
        let mut value =
            if assignment.append { self.lookup(&assignment.target.name).to_vec() } else { Vec::new() };
        value.retain(|word| word.gaps().all(|gap| gap != Gap::Unset));
        match &assignment.value {
            AssignmentValue::Scalar(word) => {
                let added = self.scalar(word, frame);
                match value.first_mut() {
                    Some(first) => first.text += &added.text,
                    None => value.push(added),
                }
            }
            AssignmentValue::Compound(array) => {
                let words = array.elements.iter().map(|element| match element {
                    ArrayElem::Sequential(value)
                    | ArrayElem::Keyed { value, .. }
                    | ArrayElem::KeyedAppend { value, .. } => &value.word,
                });
                value.extend(self.fields(words, frame));
            }
        }
        self.spend(value.iter().map(|word| word.text.len() + 16).sum());
        value
    }

    pub fn assign(&mut self, assignment: &Assignment, frame: &Frame) {
        self.subscript(&assignment.target, frame);
        let value = self.assigned_value(assignment, frame);
        self.scope.set(&assignment.target.name, value);
    }

    pub fn declare(&mut self, declaration: &DeclClause, frame: &Frame) {
        let mut exports = declaration.variant == "export";
        for operand in &declaration.operands {
            let name = match operand {
                DeclOperand::Assignment(assignment) => {
                    if declaration.variant == "local" {
                        self.scope.shadow(&assignment.target.name);
                    }
                    self.assign(assignment, frame);
                    &assignment.target.name
                }
                DeclOperand::Name(reference) => &reference.name,
                DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => {
                    let word = self.scalar(word, frame);
                    exports |= word.text.starts_with('-') && word.text.contains('x');
                    self.scope.has_hidden_variables |= !word.text.starts_with('-');
                    continue;
                }
            };
            if exports {
                self.scope.export(name);
            }
        }
    }

    /// Applies what the command does to the shell, and says whether it was such a command.
    pub fn apply_builtin(&mut self, name: &str, words: &[Word], frame: &Frame) -> bool {
        match name {
            "cd" => self.change_dir(words),
            "pushd" => {
                self.scope.pushed_dirs.push(self.scope.dir.clone());
                self.change_dir(words);
            }
            "popd" => {
                let dir = self.scope.pushed_dirs.pop().flatten();
                self.scope.change_dir(dir);
            }
            "set" if !words.is_empty() => self.set_options(words),
            "shopt" => self.scope.shell_options.extend(words.iter().map(|word| word.text.clone())),
            "true" | ":" | "false" => self.succeeded = self.rehearsal.map(|_| name != "false"),
            "test" => self.succeeded = self.test(words),
            "[" => self.succeeded = self.test(&words[..words.len().saturating_sub(1)]),
            "source" | "." | "let" | "getopts" => {
                self.scope.has_hidden_variables = true;
                return false;
            }
            "printf"
                if let [option, name, rest @ ..] = words
                    && option.text == "-v" =>
            {
                self.scope
                    .set(&name.text, [output::printf(rest).unwrap_or_else(|| Gap::Unknown.into()).into()]);
            }
            "alias" => {
                let defined = words.iter().filter_map(|word| word.text.split_once('='));
                Rc::make_mut(&mut self.scope.aliases)
                    .extend(defined.map(|(name, body)| (name.into(), body.into())));
            }
            "unalias" => Rc::make_mut(&mut self.scope.aliases)
                .retain(|name, _| !words.iter().any(|word| word.text == *name || word.text == "-a")),
            "shift" => {
                let shifted =
                    |all: &Rc<[Word]>| all.iter().take(1).chain(all.iter().skip(2)).cloned().collect();
                self.scope.parameters = self.scope.parameters.as_ref().map(shifted);
            }
            "unset" => words.iter().for_each(|name| self.scope.set(&name.text, [Word::default()])),
            "read" => self.read(words, frame),
            "mapfile" | "readarray" => match (words.last(), self.input(frame)) {
                (Some(name), Some(input)) => {
                    self.scope.set(&name.text, records(&input).map(Word::from).collect::<Vec<_>>());
                }
                _ => self.read(words, frame),
            },
            _ => return false,
        }
        true
    }

    fn change_dir(&mut self, words: &[Word]) {
        let args = Syntax::new("").parse(words);
        let home = self.lookup("HOME");
        let dir = match args.operands.first().copied().or(home.first()) {
            Some(word) if word.text == "-" => self.scope.previous_dir.clone(),
            Some(word) if word.glob.is_none() => word.path_from(self.scope.dir.as_deref()).map(Into::into),
            _ => None,
        };
        if self.rehearsal.is_some() {
            self.succeeded =
                dir.as_deref().map(Path::is_dir).filter(|&exists| exists || !self.may_have_changed_disk());
        }
        if self.succeeded != Some(false) {
            self.scope.change_dir(dir);
        }
    }

    pub fn set_options(&mut self, words: &[Word]) {
        let mut turns_on = true;
        for (index, word) in words.iter().enumerate() {
            match word.text.as_str() {
                "--" => return self.scope.parameters = Some(words[index..].into()),
                "pipefail" => self.scope.pipefail = turns_on,
                // With these, a variable that we take for empty ends the command, or is not.
                "nounset" | "allexport" => self.scope.has_hidden_variables = true,
                "errexit" => self.scope.errexit = turns_on,
                flags if flags.starts_with(['-', '+']) && !flags.starts_with("--") => {
                    turns_on = flags.starts_with('-');
                    self.scope.has_hidden_variables |= flags.contains(['u', 'a']);
                    if flags.contains('e') {
                        self.scope.errexit = turns_on;
                    }
                }
                _ => {}
            }
        }
    }

    fn read(&mut self, words: &[Word], frame: &Frame) {
        let args = Syntax::new("-d -n -N -p -t -u").parse(words);
        if let Some(input) = self.input(frame).filter(|input| Gap::within(input).next().is_none()) {
            let delimiter = args.value("-d").map(|given| given.chars().next().unwrap_or('\0'));
            let record = delimiter.map_or_else(|| records(&input).next(), |it| input.split(it).next());
            let mut rest = record.unwrap_or_default().trim();
            let reply = Word::from("REPLY");
            let (last, leading) =
                args.operands.split_last().map_or((&reply, &[][..]), |(it, rest)| (*it, rest));
            for name in leading {
                let (field, others) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                self.scope.set(&name.text, [field.into()]);
                rest = others.trim_start();
            }
            return self.scope.set(&last.text, [rest.into()]);
        }
        let value = match &frame.stdin {
            Input::Text(text) if args.value("-d") == Some("") => text.trim_end().into(),
            Input::Pipe { text, .. } => Gap::within(text).next().unwrap_or(Gap::Unknown).into(),
            _ => Word::from(Gap::Unknown),
        };
        args.operands.iter().for_each(|name| self.scope.set(&name.text, [value.clone()]));
    }
}
