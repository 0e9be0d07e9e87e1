//! The conditions under which Python code may name what this runtime lacks.

use std::collections::BTreeMap;

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{ExceptHandler, Expr, Stmt};

use crate::text::is_one_of;

/// What a condition excuses in the code that depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gate<'a> {
    /// It asks which version or interpreter this is, or expects a failure.
    Everything,
    /// It asks which operating system this is.
    System,
    /// It asks for a system such as AIX or Jython's `java`, whose members no list has.
    RareSystem,
    /// It asks what the module with this local name has.
    Module(&'a str),
}

impl Gate<'_> {
    pub fn excuses_all(self) -> bool {
        matches!(self, Self::Everything | Self::RareSystem)
    }
}

/// Knows the variables that hold the outcome of such a question.
#[derive(Default)]
pub struct Flags<'a>(BTreeMap<&'a str, Gate<'a>>);

impl<'a> Flags<'a> {
    pub fn note(&mut self, name: &'a str, value: &'a Expr) {
        if let Some(gate) = self.gate(value) {
            self.0.insert(name, gate);
        }
    }

    pub fn gate(&self, test: &'a Expr) -> Option<Gate<'a>> {
        let among = |parts: &mut dyn Iterator<Item = &'a Expr>| {
            parts.filter_map(|part| self.gate(part)).max_by_key(|gate| gate.excuses_all())
        };
        let by_system =
            |gate| if gate == Gate::System && names_rare_system(test) { Gate::RareSystem } else { gate };
        match test {
            Expr::Name(name) => by_name(&name.id).or_else(|| self.0.get(name.id.as_str()).copied()),
            Expr::Attribute(it) => match (last_name(&it.value), it.attr.as_str()) {
                (Some("os"), "name" | "uname") | (Some("platform"), "system") | (Some("sys"), "platform") => {
                    Some(Gate::System)
                }
                (Some("platform"), _)
                | (Some("sys"), "version" | "implementation")
                | (Some("unittest" | "mark"), "skip") => Some(Gate::Everything),
                (_, name) => by_name(name).or_else(|| self.gate(&it.value)),
            },
            Expr::Call(call) if last_name(&call.func).is_some_and(|it| is_one_of(it, "hasattr getattr")) => {
                chain(call.arguments.args.first()?).0.as_name_expr().map(|name| Gate::Module(&name.id))
            }
            Expr::Call(call) if last_name(&call.func).is_some_and(is_skip) => {
                // What is skipped on a rare system runs on the common ones.
                let is_for_the_rest = last_name(&call.func) != Some("skipUnless");
                let gate = among(&mut call.arguments.args.iter())?;
                Some(if gate == Gate::RareSystem && is_for_the_rest { Gate::System } else { gate })
            }
            Expr::Call(call) => self.gate(&call.func).map(by_system),
            Expr::Subscript(it) => self.gate(&it.value),
            Expr::UnaryOp(it) => self.gate(&it.operand),
            Expr::BoolOp(it) => among(&mut it.values.iter()),
            Expr::Compare(it) => among(&mut it.comparators.iter().chain([&*it.left])).map(by_system),
            _ => None,
        }
    }
}

fn names_rare_system(test: &Expr) -> bool {
    let is_common = |name: &str| {
        let name = name.to_ascii_lowercase();
        "linux darwin mac win nt posix".split(' ').any(|common| name.starts_with(common))
    };
    any_over_expr(test, |part: &Expr| {
        part.as_string_literal_expr().is_some_and(|it| !is_common(it.value.to_str()))
    })
}

fn is_skip(function: &str) -> bool {
    is_one_of(function, "skipIf skipUnless skipif")
}

/// What a name such as `PY2`, `IS_WINDOWS` or `version_info` asks, wherever it was defined.
fn by_name(name: &str) -> Option<Gate<'static>> {
    let has_word =
        |words: &str| name.split('_').any(|word| words.split(' ').any(|it| it.eq_ignore_ascii_case(word)));
    let is_version = |word: &str| {
        let digits = word.strip_prefix("PY").or(word.strip_prefix("py"));
        digits.is_some_and(|digits| digits.starts_with(['2', '3']))
    };
    if is_one_of(name, "TYPE_CHECKING version_info hexversion")
        || name.split('_').any(is_version)
        || has_word("jython pypy")
    {
        return Some(Gate::Everything);
    }
    has_word("windows mswindows win32 macos darwin linux posix android emscripten wasi")
        .then_some(Gate::System)
}

/// `a.b.c` as `a` and the names after it.
pub fn chain(mut expr: &Expr) -> (&Expr, Vec<&str>) {
    let mut names = Vec::new();
    while let Expr::Attribute(attribute) = expr {
        names.push(attribute.attr.as_str());
        expr = &attribute.value;
    }
    names.reverse();
    (expr, names)
}

pub fn last_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        _ => None,
    }
}

fn mentions(expr: &Expr, names: &str) -> bool {
    any_over_expr(expr, |part: &Expr| last_name(part).is_some_and(|name| is_one_of(name, names)))
}

/// Whether `expr` names an exception that a missing member raises.
pub fn expects_absence(expr: &Expr) -> bool {
    mentions(expr, "AttributeError ImportError ModuleNotFoundError")
}

/// Whether a `try` with this `body` and `handler` is a feature test. A handler for everything would also hide an
/// invented name, so it counts only around imports, or when it does nothing.
pub fn is_feature_test(body: &[Stmt], handler: &ExceptHandler) -> bool {
    let ExceptHandler::ExceptHandler(handler) = handler;
    let caught = handler.type_.as_deref();
    let is_import = |stmt: &Stmt| matches!(stmt, Stmt::Import(_) | Stmt::ImportFrom(_));
    caught.is_some_and(expects_absence)
        || caught.is_none_or(|it| mentions(it, "Exception BaseException"))
            && (body.iter().all(is_import) || handler.body.iter().all(Stmt::is_pass_stmt))
}

/// Whether the code after this block is never reached from it.
pub fn leaves(body: &[Stmt]) -> bool {
    match body.last() {
        Some(Stmt::Return(_) | Stmt::Raise(_) | Stmt::Continue(_)) => true,
        Some(Stmt::Expr(it)) => {
            let function = it.value.as_call_expr().and_then(|call| last_name(&call.func));
            function.is_some_and(|name| is_one_of(name, "exit skip skipTest"))
        }
        _ => false,
    }
}
