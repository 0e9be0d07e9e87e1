//! References in Python. One pass collects each scope's bindings and each use of a name, and the uses are resolved
//! at the end, since a binding holds for its whole scope.

use std::collections::BTreeMap;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Comprehension, ExceptHandler, Expr, Pattern, Stmt};

use super::python_gates::{self as gates, Flags, Gate, chain, last_name};
use super::{References, Role};
use crate::api::member::Member;
use crate::text::is_one_of;

/// Modules whose names other modules export for something else, so that `import *` may rebind them.
const OFTEN_REBOUND: &str = "array calendar copy datetime glob platform pprint random select signal time";

pub fn references(source: &str) -> Option<References> {
    let parsed = ruff_python_parser::parse_module(source).ok()?;
    let mut finder = Finder { scopes: vec![Scope::default()], ..Finder::default() };
    finder.visit_body(parsed.suite());
    for Use { scope, name, members, role } in std::mem::take(&mut finder.uses) {
        if let Some(imported) = finder.resolve(scope, name) {
            finder.found.add(&imported.clone().join_all(members), role);
        }
    }
    Some(finder.found)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Function,
    Class,
    Comprehension,
}

#[derive(Default)]
struct Scope<'a> {
    kind: Kind,
    parent: Option<usize>,
    /// `None` for a name that is, or may be, anything but one import.
    bindings: BTreeMap<&'a str, Option<Member>>,
    /// The scopes that `global` and `nonlocal` names belong to.
    outer: BTreeMap<&'a str, usize>,
}

struct Use<'a> {
    scope: usize,
    name: &'a str,
    members: Vec<&'a str>,
    role: Role,
}

#[derive(Default)]
struct Finder<'a> {
    scopes: Vec<Scope<'a>>,
    current: usize,
    uses: Vec<Use<'a>>,
    flags: Flags<'a>,
    /// The conditions that the code being visited depends on.
    gates: Vec<Gate<'a>>,
    found: References,
}

impl<'a> Finder<'a> {
    fn resolve(&self, start: usize, name: &str) -> Option<&Member> {
        let start = self.scopes[start].outer.get(name).copied().unwrap_or(start);
        let mut sees_class = true;
        for index in std::iter::successors(Some(start), |&index| self.scopes[index].parent) {
            let scope = &self.scopes[index];
            if let Some(binding) =
                scope.bindings.get(name).filter(|_| sees_class || scope.kind != Kind::Class)
            {
                return binding.as_ref();
            }
            sees_class &= scope.kind == Kind::Comprehension;
        }
        None
    }

    fn bind(&mut self, name: &'a str, import: Option<Member>) {
        let index = self.scopes[self.current].outer.get(name).copied().unwrap_or(self.current);
        let binding = self.scopes[index].bindings.entry(name);
        binding
            .and_modify(|known| *known = known.take().filter(|it| Some(it) == import.as_ref()))
            .or_insert(import);
    }

    /// The nearest scope from `start` outwards that is not of the `skipped` kind.
    fn enclosing(&self, start: Option<usize>, skipped: Kind) -> usize {
        let mut outwards = std::iter::successors(start, |&index| self.scopes[index].parent);
        outwards.find(|&index| self.scopes[index].kind != skipped).unwrap_or(0)
    }

    fn scoped(&mut self, kind: Kind, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.current, self.scopes.len());
        self.scopes.push(Scope { kind, parent: Some(outer), ..Scope::default() });
        visit(self);
        self.current = outer;
    }

    /// The gates that `visit` opens are closed after it.
    fn gated(&mut self, gate: Option<Gate<'a>>, visit: impl FnOnce(&mut Self)) {
        let depth = self.gates.len();
        self.open(gate);
        visit(self);
        self.gates.truncate(depth);
    }

    fn open(&mut self, gate: Option<Gate<'a>>) {
        self.gates.extend(gate.filter(|gate| !self.gates.contains(gate)));
    }

    fn role_of(&self, name: &str) -> Role {
        let is_gated = self.gates.iter().any(|&gate| gate.excuses_all() || gate == Gate::Module(name));
        match (is_gated, self.gates.contains(&Gate::System)) {
            (true, _) => Role::Tested,
            (false, true) => Role::OnSomeSystem,
            (false, false) => Role::Used,
        }
    }

    fn import(&mut self, import: &'a ast::StmtImport) {
        for alias in &import.names {
            let module = Member::dotted(&alias.name);
            self.found.add(&module, self.role_of(module.root()));
            match &alias.asname {
                Some(name) => self.bind(name, Some(module)),
                None => self.bind(alias.name.split('.').next().unwrap_or_default(), Some(module.head(1))),
            }
        }
    }

    fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let module = import.module.as_ref().filter(|_| import.level == 0).map(|name| Member::dotted(name));
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                let is_source = |name| module.as_ref().is_some_and(|it| it.root() == name);
                let bindings = self.scopes[self.current].bindings.iter_mut();
                bindings
                    .filter(|(name, _)| is_source(**name) || is_one_of(name, OFTEN_REBOUND))
                    .for_each(|it| *it.1 = None);
                continue;
            }
            let member = module.as_ref().map(|module| module.join(&alias.name));
            if let Some(member) = &member {
                self.found.add(member, self.role_of(member.root()));
            }
            self.bind(alias.asname.as_ref().unwrap_or(&alias.name), member);
        }
    }

    /// A function or a class. `outside` is evaluated in the enclosing scope, and `inside` in a new one.
    fn definition(
        &mut self,
        (name, kind): (&'a str, Kind),
        decorators: &'a [ast::Decorator],
        outside: impl FnOnce(&mut Self),
        inside: impl FnOnce(&mut Self),
    ) {
        self.bind(name, None);
        self.gated(None, |this| {
            for decorator in decorators {
                this.visit_decorator(decorator);
                this.open(this.flags.gate(&decorator.expression));
            }
            outside(this);
            this.scoped(kind, inside);
        });
    }

    fn bind_parameters(&mut self, parameters: &'a ast::Parameters) {
        for parameter in parameters {
            self.bind(parameter.name(), None);
        }
    }

    fn branches(&mut self, stmt: &'a ast::StmtIf) {
        let later = stmt.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let mut lasting = None;
        self.gated(None, |this| {
            for (test, body) in [(Some(&*stmt.test), &stmt.body[..])].into_iter().chain(later) {
                if let Some(test) = test {
                    this.visit_expr(test);
                    let gate = this.flags.gate(test);
                    this.open(gate);
                    lasting = lasting.or(gate.filter(|_| gates::leaves(body)));
                }
                this.visit_body(body);
            }
        });
        // After an early exit, the rest of the enclosing block is the other branch.
        self.open(lasting);
    }

    fn comprehension(&mut self, generators: &'a [Comprehension], expr: &'a Expr) {
        self.scoped(Kind::Comprehension, |this| {
            let gate = generators.iter().flat_map(|it| &it.ifs).find_map(|test| this.flags.gate(test));
            this.gated(gate, |this| visitor::walk_expr(this, expr));
        });
    }

    fn attribute(&mut self, expr: &'a Expr, is_stored: bool) {
        let (base, members) = chain(expr);
        let Expr::Name(name) = base else { return self.visit_expr(base) };
        let (scope, name) = (self.current, name.id.as_str());
        if is_stored {
            let owner = members[..members.len() - 1].to_vec();
            self.uses.push(Use { scope, name, members: owner, role: self.role_of(name) });
        }
        let role = if is_stored { Role::Assigned } else { self.role_of(name) };
        self.uses.push(Use { scope, name, members, role });
    }

    /// A member that is named in a string, as in `hasattr(os, "fork")`.
    fn named_member(&mut self, owner: &'a Expr, name: &'a Expr, role: Role) {
        if let ((Expr::Name(base), mut members), Expr::StringLiteral(name)) = (chain(owner), name) {
            members.push(name.value.to_str());
            self.uses.push(Use { scope: self.current, name: &base.id, members, role });
        }
    }

    fn call(&mut self, call: &'a ast::ExprCall) {
        match (last_name(&call.func), &call.arguments.args[..]) {
            (Some("patch" | "setattr"), [Expr::StringLiteral(target), ..]) => {
                self.found.add(&Member::dotted(target.value.to_str()), Role::Assigned);
            }
            (Some("setattr" | "object"), [owner, name, ..]) => self.named_member(owner, name, Role::Assigned),
            (_, [owner, name, ..]) if last_name(&call.func).is_some_and(|it| it.contains("attr")) => {
                self.named_member(owner, name, Role::Tested);
            }
            _ => {}
        }
    }

    /// `"fork" in dir(os)`, in `vars(os)` or in `os.__dict__`.
    fn membership(&mut self, compare: &'a ast::ExprCompare) {
        let owner = match compare.comparators.first() {
            Some(Expr::Call(call)) if matches!(last_name(&call.func), Some("dir" | "vars")) => {
                call.arguments.args.first()
            }
            Some(Expr::Attribute(it)) if it.attr.starts_with("__") => Some(&*it.value),
            _ => None,
        };
        if let Some(owner) = owner {
            self.named_member(owner, &compare.left, Role::Tested);
        }
    }
}

impl<'a> Visitor<'a> for Finder<'a> {
    fn visit_body(&mut self, body: &'a [Stmt]) {
        self.gated(None, |this| visitor::walk_body(this, body));
    }

    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::FunctionDef(it) => self.definition(
                (&it.name, Kind::Function),
                &it.decorator_list,
                |this| {
                    this.visit_parameters(&it.parameters);
                    it.returns.iter().for_each(|returns| this.visit_expr(returns));
                },
                |this| {
                    this.bind_parameters(&it.parameters);
                    this.visit_body(&it.body);
                },
            ),
            Stmt::ClassDef(it) => self.definition(
                (&it.name, Kind::Class),
                &it.decorator_list,
                |this| it.arguments.iter().for_each(|arguments| this.visit_arguments(arguments)),
                |this| this.visit_body(&it.body),
            ),
            Stmt::Global(it) => {
                self.scopes[self.current].outer.extend(it.names.iter().map(|it| (it.as_str(), 0)));
            }
            Stmt::Nonlocal(it) => {
                let owner = self.enclosing(self.scopes[self.current].parent, Kind::Class);
                self.scopes[self.current].outer.extend(it.names.iter().map(|name| (name.as_str(), owner)));
            }
            Stmt::If(it) => self.branches(it),
            Stmt::Try(it) => {
                let is_test = it.handlers.iter().any(|handler| gates::is_feature_test(&it.body, handler));
                self.gated(is_test.then_some(Gate::Everything), |this| visitor::walk_stmt(this, stmt));
            }
            Stmt::With(it) => {
                let is_test = it.items.iter().any(|item| gates::expects_absence(&item.context_expr));
                self.gated(is_test.then_some(Gate::Everything), |this| visitor::walk_stmt(this, stmt));
            }
            Stmt::Match(it) => {
                self.gated(self.flags.gate(&it.subject), |this| visitor::walk_stmt(this, stmt));
            }
            Stmt::Assign(it) => match &it.targets[..] {
                // The stand-in for an optional import leaves its name the module's.
                [Expr::Name(_)] if it.value.is_none_literal_expr() && self.role_of("") != Role::Used => {}
                [Expr::Name(name)] => {
                    self.flags.note(&name.id, &it.value);
                    visitor::walk_stmt(self, stmt);
                }
                _ => visitor::walk_stmt(self, stmt),
            },
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx.is_store() => self.bind(&name.id, None),
            Expr::Attribute(it) => self.attribute(expr, !it.ctx.is_load()),
            Expr::Named(it) => {
                self.visit_expr(&it.value);
                let owner = self.enclosing(Some(self.current), Kind::Comprehension);
                let inner = std::mem::replace(&mut self.current, owner);
                self.visit_expr(&it.target);
                self.current = inner;
            }
            Expr::Lambda(it) => self.scoped(Kind::Function, |this| {
                it.parameters.iter().for_each(|parameters| this.bind_parameters(parameters));
                visitor::walk_expr(this, expr);
            }),
            Expr::ListComp(it) => self.comprehension(&it.generators, expr),
            Expr::SetComp(it) => self.comprehension(&it.generators, expr),
            Expr::DictComp(it) => self.comprehension(&it.generators, expr),
            Expr::Generator(it) => self.comprehension(&it.generators, expr),
            Expr::If(it) => self.gated(self.flags.gate(&it.test), |this| visitor::walk_expr(this, expr)),
            Expr::BoolOp(it) => self.gated(None, |this| {
                for value in &it.values {
                    this.visit_expr(value);
                    this.open(this.flags.gate(value));
                }
            }),
            Expr::Call(call) => {
                self.call(call);
                visitor::walk_expr(self, expr);
            }
            Expr::Compare(compare) => {
                self.membership(compare);
                visitor::walk_expr(self, expr);
            }
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(it) = handler;
        it.name.iter().for_each(|name| self.bind(name, None));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(it) => it.name.as_ref(),
            Pattern::MatchStar(it) => it.name.as_ref(),
            Pattern::MatchMapping(it) => it.rest.as_ref(),
            _ => None,
        };
        if let Some(name) = captured {
            self.bind(name, None);
        }
        visitor::walk_pattern(self, pattern);
    }
}
