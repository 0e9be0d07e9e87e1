//! What a shell remembers from one command to the next, and a subshell forgets.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use shuck_ast::Stmt;

use super::Word;

/// A function's body, with the text that its spans point into.
pub struct Function {
    pub source: Rc<str>,
    pub body: Stmt,
}

/// A scalar is a list of one.
pub type Variables = Rc<BTreeMap<String, Rc<[Word]>>>;

/// Cheap to clone: the tables are shared until one side writes.
#[derive(Clone, Default)]
pub struct Scope {
    pub dir: Option<Arc<Path>>,
    pub previous_dir: Option<Arc<Path>>,
    pub pushed_dirs: Vec<Option<Arc<Path>>>,
    pub variables: Variables,
    pub exported: Rc<Vec<String>>,
    pub functions: Rc<BTreeMap<String, Rc<Function>>>,
    pub aliases: Rc<BTreeMap<String, String>>,
    /// The values that `local` hides, oldest first.
    pub shadowed: Vec<(String, Rc<[Word]>)>,
    /// `$0` and the positional parameters, where they are known.
    pub parameters: Option<Rc<[Word]>>,
    /// Something that we did not follow, such as a sourced file, may have set variables.
    pub has_hidden_variables: bool,
    /// What `shopt` has turned on.
    pub shell_options: Vec<String>,
    pub errexit: bool,
    pub pipefail: bool,
}

impl Scope {
    pub fn set(&mut self, name: &str, value: impl Into<Rc<[Word]>>) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), value.into());
    }

    pub fn shadow(&mut self, name: &str) {
        self.shadowed.extend(self.variables.get(name).map(|value| (name.to_owned(), Rc::clone(value))));
    }

    /// Gives back all but the first `kept` of the hidden values.
    pub fn unshadow(&mut self, kept: usize) {
        for (name, value) in self.shadowed.split_off(kept).into_iter().rev() {
            self.set(&name, value);
        }
    }

    pub fn export(&mut self, name: &str) {
        if !self.exported.iter().any(|exported| exported == name) {
            Rc::make_mut(&mut self.exported).push(name.to_owned());
        }
    }

    pub fn exports(&self) -> Vec<(String, String)> {
        let pair = |name: &String| Some((name.clone(), self.variables.get(name)?.first()?.text.clone()));
        self.exported.iter().filter_map(pair).collect()
    }

    /// Forgets the variables that a new shell would not inherit.
    pub fn keep_only_exported(&mut self) {
        Rc::make_mut(&mut self.variables).retain(|name, _| self.exported.contains(name));
    }

    pub fn change_dir(&mut self, dir: Option<Arc<Path>>) {
        self.previous_dir = std::mem::replace(&mut self.dir, dir);
    }
}
