//! References in JavaScript and TypeScript. Each global, `require` and import is followed up the tree through the
//! members taken from it, and on through the variables that hold them.

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{
    Argument, BindingIdentifier, BindingPattern, CallExpression, Expression, IdentifierReference,
    ImportDeclaration, ImportDeclarationSpecifier, Statement, TSModuleReference,
};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{AstNode, NodeId, Semantic, SemanticBuilder};
use oxc_span::{GetSpan, SourceType, Span};

use super::{References, Role};
use crate::api::member::{GLOBALS, Member};
use crate::text::is_one_of;

/// The globals that are the same in Node and in browsers, or that only Node has.
const JUDGED_GLOBALS: &str = "AbortController AbortSignal AggregateError Array ArrayBuffer Atomics BigInt \
    BigInt64Array BigUint64Array Boolean Buffer DataView Date Error EvalError FinalizationRegistry Float32Array \
    Float64Array Function Int16Array Int32Array Int8Array Intl Iterator JSON Map Math Number Object Promise \
    RangeError ReferenceError Reflect RegExp Set SharedArrayBuffer String Symbol SyntaxError TextDecoder \
    TextEncoder TypeError URIError URL URLSearchParams Uint16Array Uint32Array Uint8Array Uint8ClampedArray \
    WeakMap WeakRef WeakSet console process";

pub fn references(source: &str, extension: &str) -> Option<References> {
    let kind = SourceType::from_extension(extension).ok()?;
    let kind = if kind.is_javascript() { kind.with_jsx(true) } else { kind };
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, source, kind).with_options(options).parse();
    if parsed.panicked {
        return None;
    }
    let semantic = SemanticBuilder::new().with_build_nodes(true).build(&parsed.program).semantic;
    let mut finder = Finder { semantic: &semantic, pending: Vec::new(), found: References::default() };
    semantic.nodes().iter().for_each(|node| finder.start_at(node));
    while let Some((node, member)) = finder.pending.pop() {
        finder.follow(node, member);
    }
    let is_judged = |it: &Member| {
        it.root() != GLOBALS
            || it.names().nth(1).is_some_and(|name| is_one_of(name, JUDGED_GLOBALS)) && it.names().count() > 2
    };
    finder.found.used.retain(|member, _| is_judged(member));
    Some(finder.found)
}

struct Finder<'s, 'a> {
    semantic: &'s Semantic<'a>,
    /// Expressions whose value is a known member.
    pending: Vec<(NodeId, Member)>,
    found: References,
}

impl Finder<'_, '_> {
    fn start_at(&mut self, node: &AstNode) {
        match node.kind() {
            AstKind::IdentifierReference(name) if self.is_global(name) => {
                let globals = Member::module(GLOBALS);
                if is_one_of(&name.name, "globalThis global window") {
                    self.pending.push((node.id(), globals));
                } else if is_one_of(&name.name, JUDGED_GLOBALS) {
                    self.pending.push((node.id(), globals.join(&name.name)));
                }
            }
            AstKind::CallExpression(call) => {
                let module = self.required(call).and_then(|specifier| self.module(specifier));
                self.pending.extend(module.map(|module| (node.id(), module)));
            }
            AstKind::AwaitExpression(it) => {
                if let Expression::ImportExpression(import) = &it.argument
                    && let Expression::StringLiteral(specifier) = &import.source
                    && let Some(module) = self.module(&specifier.value)
                {
                    self.pending.push((node.id(), module));
                }
            }
            AstKind::ImportDeclaration(import) => self.import(import),
            AstKind::ExportFromDeclaration(export) if self.semantic.source_type().is_javascript() => {
                let Some(module) = self.module(&export.source.value) else { return };
                for specifier in &export.specifiers {
                    self.found.add(&child(&module, &specifier.local.name()), Role::Used);
                }
            }
            AstKind::TSImportEqualsDeclaration(import) => {
                if let TSModuleReference::ExternalModuleReference(it) = &import.module_reference
                    && let Some(module) = self.module(&it.expression.value)
                {
                    self.follow_variable(&import.id, &module);
                }
            }
            // These declare what something else adds at run time.
            AstKind::TSGlobalDeclaration(_) => self.found.add(&Member::module(GLOBALS), Role::Assigned),
            _ => {}
        }
    }

    fn is_global(&self, name: &IdentifierReference) -> bool {
        !self.semantic.scoping().has_binding(name.reference_id())
    }

    /// What Node's `require` loads here. A bundle's own `require` is a parameter or a function.
    fn required<'c>(&self, call: &'c CallExpression) -> Option<&'c str> {
        let (Expression::Identifier(name), [Argument::StringLiteral(specifier)]) =
            (&call.callee, &call.arguments[..])
        else {
            return None;
        };
        let is_created = |symbol| {
            let declarator = self.semantic.symbol_declaration(symbol).kind();
            matches!(declarator, AstKind::VariableDeclarator(it) if self.text(it.span).contains("createRequire("))
        };
        let symbol = self.semantic.scoping().get_reference(name.reference_id()).symbol_id();
        (name.name == "require" && symbol.is_none_or(is_created)).then_some(specifier.value.as_str())
    }

    /// The module that `specifier` names, unless it is a path, a URL or an alias of the project's.
    fn module(&mut self, specifier: &str) -> Option<Member> {
        let name = specifier.strip_prefix("node:").unwrap_or(specifier);
        if name.split(['/', '-', '.']).any(|word| is_one_of(word, "polyfill polyfills shim shims"))
            || name.starts_with("core-js")
        {
            self.found.add(&Member::module(GLOBALS), Role::Assigned);
        }
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "@-_.".contains(c))
        };
        name.split('/').all(is_plain).then(|| Member::module(specifier))
    }

    fn import(&mut self, import: &ImportDeclaration) {
        let Some(module) = self.module(&import.source.value) else { return };
        for specifier in import.specifiers.iter().flatten() {
            let member = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => child(&module, &it.imported.name()),
                _ => module.clone(),
            };
            // In TypeScript the name may be a type, so only its uses as a value count.
            if self.semantic.source_type().is_javascript() {
                self.found.add(&member, Role::Used);
            }
            self.follow_variable(specifier.local(), &member);
        }
    }

    fn follow_variable(&mut self, variable: &BindingIdentifier, member: &Member) {
        let (scoping, symbol) = (self.semantic.scoping(), variable.symbol_id());
        if !scoping.symbol_is_mutated(symbol) && scoping.symbol_redeclarations(symbol).is_empty() {
            let values = scoping.get_resolved_references(symbol).filter(|it| it.is_value());
            self.pending.extend(values.map(|reference| (reference.node_id(), member.clone())));
        }
    }

    fn follow_pattern(&mut self, pattern: &BindingPattern, member: &Member, role: Role) {
        match pattern {
            BindingPattern::BindingIdentifier(variable) => self.follow_variable(variable, member),
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    if let Some(name) = property.key.static_name() {
                        self.follow_pattern(&property.value, &child(member, &name), role);
                    }
                }
            }
            BindingPattern::AssignmentPattern(_) => return self.found.add(member, Role::Tested),
            BindingPattern::ArrayPattern(_) => {}
        }
        self.found.add(member, role);
    }

    fn follow(&mut self, mut node: NodeId, mut member: Member) {
        let nodes = self.semantic.nodes();
        loop {
            let span = nodes.kind(node).span();
            match nodes.parent_kind(node) {
                AstKind::StaticMemberExpression(it) => {
                    if it.optional {
                        self.found.add(&member, Role::Tested);
                    }
                    member = child(&member, &it.property.name);
                }
                AstKind::ComputedMemberExpression(it) if it.object.span() == span => match &it.expression {
                    Expression::StringLiteral(name) => member = child(&member, &name.value),
                    _ if it.optional => return self.found.add(&member, Role::Tested),
                    _ => break,
                },
                AstKind::ChainExpression(_)
                | AstKind::TSAsExpression(_)
                | AstKind::TSNonNullExpression(_)
                | AstKind::TSSatisfiesExpression(_) => {}
                AstKind::TSTypeReference(_)
                | AstKind::TSTypeQuery(_)
                | AstKind::TSQualifiedName(_)
                | AstKind::TSInterfaceHeritage(_)
                | AstKind::TSClassImplements(_)
                | AstKind::ExportSpecifier(_) => return,
                _ => break,
            }
            node = nodes.parent_id(node);
        }
        let role = self.role_at(node);
        match nodes.parent_kind(node) {
            AstKind::VariableDeclarator(it) => return self.follow_pattern(&it.id, &member, role),
            AstKind::BinaryExpression(it) if it.operator.is_in() => {
                if let Expression::StringLiteral(name) = &it.left {
                    self.found.add(&member.join(&name.value), Role::Tested);
                }
            }
            AstKind::CallExpression(call) => self.reflection(call, nodes.kind(node).span(), &member),
            _ => {}
        }
        self.found.add(&member, role);
    }

    /// Calls that test or add members of their first argument, as `Object.defineProperty(Array, "x", …)` does.
    fn reflection(&mut self, call: &CallExpression, argument: Span, owner: &Member) {
        let [first, second, ..] = &call.arguments[..] else { return };
        if first.span() != argument {
            return;
        }
        let function = self.text(call.callee.span()).rsplit('.').next().unwrap_or_default();
        match second {
            Argument::StringLiteral(name) => self.found.add(&owner.join(&name.value), Role::Tested),
            _ if is_one_of(function, "assign defineProperty defineProperties") => {
                self.found.add(owner, Role::Assigned);
            }
            _ => {}
        }
    }

    fn role_at(&self, node: NodeId) -> Role {
        let nodes = self.semantic.nodes();
        let span = nodes.kind(node).span();
        let is_tested = match nodes.parent_kind(node) {
            AstKind::AssignmentExpression(it) if it.left.span() == span => return Role::Assigned,
            AstKind::UnaryExpression(it) => matches!(it.operator.as_str(), "typeof" | "!" | "delete"),
            AstKind::IfStatement(_) | AstKind::LogicalExpression(_) => true,
            AstKind::ConditionalExpression(it) => it.test.span() == span,
            AstKind::CallExpression(it) => {
                it.optional && it.callee.span() == span || it.callee.is_specific_id("Boolean")
            }
            AstKind::BinaryExpression(it) => {
                it.left.is_null_or_undefined() || it.right.is_null_or_undefined() || it.right.is_void_0()
            }
            _ => false,
        };
        if is_tested || self.is_gated(node) { Role::Tested } else { Role::Used }
    }

    /// Whether the code runs only on some runtimes, or its failure is ignored on purpose.
    fn is_gated(&self, node: NodeId) -> bool {
        let span = self.semantic.nodes().kind(node).span();
        let depends_on =
            |test: &Expression| !test.span().contains_inclusive(span) && self.asks_for_runtime(test);
        self.semantic.nodes().ancestor_kinds(node).any(|ancestor| match ancestor {
            AstKind::IfStatement(it) => depends_on(&it.test),
            AstKind::ConditionalExpression(it) => depends_on(&it.test),
            AstKind::LogicalExpression(it) => depends_on(&it.left),
            AstKind::TryStatement(it) => {
                let is_silent = it.handler.as_ref().is_some_and(|handler| handler.body.body.is_empty());
                is_silent && matches!(it.block.body[..], [Statement::ExpressionStatement(_)])
            }
            _ => false,
        })
    }

    fn asks_for_runtime(&self, test: &Expression) -> bool {
        const SIGNS: &str = "process.version|nodeVersion|nodeMajor|NODE_VERSION|NODE_MAJOR|typeof window|\
                             typeof document|typeof Deno|typeof Bun|isBrowser";
        let condition = self.text(test.span());
        SIGNS.split('|').any(|sign| condition.contains(sign))
    }

    fn text(&self, span: Span) -> &str {
        span.source_text(self.semantic.source_text())
    }
}

/// A module's default export stands for the module.
fn child(owner: &Member, name: &str) -> Member {
    if owner.is_module() && name == "default" { owner.clone() } else { owner.join(name) }
}
