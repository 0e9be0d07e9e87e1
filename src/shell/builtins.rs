//! The commands that change the shell itself: its variables, directory and options.

use std::rc::Rc;

use shuck_ast::{ArrayElem, Assignment, AssignmentValue, DeclClause, DeclOperand};

use super::walk::{Frame, Walker};
use super::{Gap, Input, Syntax, Word};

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
        let value = self.assigned_value(assignment, frame);
        self.scope.set(&assignment.target.name, value);
    }

    pub fn declare(&mut self, declaration: &DeclClause, frame: &Frame) {
        for operand in &declaration.operands {
            let name = match operand {
                DeclOperand::Assignment(assignment) => {
                    self.assign(assignment, frame);
                    &assignment.target.name
                }
                DeclOperand::Name(reference) => &reference.name,
                DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => {
                    self.evaluate([word], frame);
                    continue;
                }
            };
            if declaration.variant == "export" {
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
            "set" => self.set_options(words),
            "shift" => {
                let shifted =
                    |all: &Rc<[Word]>| all.iter().take(1).chain(all.iter().skip(2)).cloned().collect();
                self.scope.parameters = self.scope.parameters.as_ref().map(shifted);
            }
            "unset" => words.iter().for_each(|name| self.scope.set(&name.text, [Word::default()])),
            "read" | "mapfile" | "readarray" => self.read(words, frame),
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
        self.scope.change_dir(dir);
    }

    pub fn set_options(&mut self, words: &[Word]) {
        let mut turns_on = true;
        for (index, word) in words.iter().enumerate() {
            match word.text.as_str() {
                "--" => return self.scope.parameters = Some(words[index..].into()),
                "pipefail" => self.scope.pipefail = turns_on,
                "errexit" => self.scope.errexit = turns_on,
                flags if flags.starts_with(['-', '+']) && !flags.starts_with("--") => {
                    turns_on = flags.starts_with('-');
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
        let value = match &frame.stdin {
            Input::Text(text) if args.value("-d") == Some("") => text.trim_end().into(),
            Input::Pipe { text, .. } => Gap::within(text).next().unwrap_or(Gap::Unknown).into(),
            _ => Word::from(Gap::Unknown),
        };
        args.operands.iter().for_each(|name| self.scope.set(&name.text, [value.clone()]));
    }
}
