//! Text to syntax tree.

use shuck_ast::StmtSeq;
use shuck_parser::parser::{ParseResult, Parser, ShellDialect, ShellProfile};

use super::MAX_DEPTH;

pub enum Parsed {
    Whole(StmtSeq),
    Partial(StmtSeq),
    TooDeep,
}

/// Parses as bash, and failing that as zsh, which is the shell of most macOS users.
pub fn parse(text: &str) -> Parsed {
    let bash = parse_as(text, ShellDialect::Bash);
    if bash.is_ok() {
        return Parsed::Whole(bash.file.body);
    }
    let says = |words| bash.diagnostics.iter().any(|diagnostic| diagnostic.message.contains(words));
    // Substitutions use up the parser's own stack allowance some levels short of our limit.
    if says("stack budget") && (1..=MAX_DEPTH).contains(&bracket_depth(text)) {
        return Parsed::Partial(bash.file.body);
    } else if says("too deep") {
        return Parsed::TooDeep;
    }
    let zsh = parse_as(text, ShellDialect::Zsh);
    if zsh.is_ok() { Parsed::Whole(zsh.file.body) } else { Parsed::Partial(bash.file.body) }
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0, |depth: &mut usize, byte| {
        *depth =
            (*depth + usize::from(b"({".contains(&byte))).saturating_sub(usize::from(b")}".contains(&byte)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn parse_as(text: &str, dialect: ShellDialect) -> ParseResult {
    let fuel = 1000 + text.len() * 8;
    // The parser counts two levels for each of ours.
    Parser::with_limits_and_profile(text, MAX_DEPTH * 2, fuel, ShellProfile::native(dialect)).parse()
}
