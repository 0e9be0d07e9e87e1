//! Which changes can alter the result of a test or a build.

use std::path::Path;

use crate::host::Change;
use crate::text::is_one_of;

const SLASH_COMMENTS: &str = "rs go c h cc cpp cxx hpp hh m mm cs fs java kt kts scala groovy gradle swift dart js jsx mjs cjs \
                              ts tsx mts cts vue svelte astro php zig sol proto cu";
const HASH_COMMENTS: &str = "py pyx rb rake ex exs pl pm r jl nim cr sh bash zsh cmake";
const DASH_COMMENTS: &str = "lua hs elm sql";
const OTHER_SOURCES: &str = "erl hrl clj cljs cljc ml mli vb f90 erb csproj fsproj";
const MANIFESTS: &str = "Cargo.toml go.mod pom.xml CMakeLists.txt tsconfig.json Gemfile pubspec.yaml \
                         pytest.ini phpunit.xml requirements.txt package.json pyproject.toml composer.json";
/// Manifests that also hold scripts and the settings of other tools. Of those, only the dependencies count.
const MIXED_MANIFESTS: &str = "package.json pyproject.toml composer.json";
/// Languages in which moving a line sideways changes what it means.
const INDENTED: &str = "py pyx nim hs elm fs";

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Whether `path`, given from the top of its working tree, is code. What is not known to be is not.
pub fn is_code(path: &Path) -> bool {
    let is_aside = |part: &std::ffi::OsStr| {
        let part = part.to_string_lossy();
        // The scripts that agents and git run on their own events live in dot folders, and can be under test.
        is_one_of(
            &part,
            ".git .anti-hall .github .vscode .venv docs doc node_modules target dist vendor coverage tmp scratch",
        )
    };
    let extension = extension(path);
    let is_source = [SLASH_COMMENTS, HASH_COMMENTS, DASH_COMMENTS, OTHER_SOURCES]
        .iter()
        .any(|it| is_one_of(&extension, it));
    let sets_up_linter = || {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (name.starts_with('.') || name.contains(".config."))
            && (name.contains("lint") || name.contains("prettier"))
    };
    (is_source && !sets_up_linter() || is_manifest(path)) && !path.iter().any(is_aside)
}

fn is_manifest(path: &Path) -> bool {
    is_named(path, MANIFESTS)
}

fn is_named(path: &Path, names: &str) -> bool {
    path.file_name().is_some_and(|name| is_one_of(&name.to_string_lossy(), names))
}

/// Whether an edit changes more than comments and layout.
pub fn changes_meaning(path: &Path, change: &Change) -> bool {
    let Change::Replace(replacements) = change else { return true };
    replacements.iter().any(|it| substance(&it.old, path) != substance(&it.new, path))
}

/// Whether a line of a manifest cannot bear on what is built or tested.
fn is_idle_setting(line: &str, is_mixed: bool) -> bool {
    let key = line.trim_start_matches('"').split([' ', '=', '"']).next().unwrap_or_default();
    let pins_version = || {
        line.as_bytes().windows(3).any(|it| {
            b"^~=>\"".contains(&it[0])
                && it[1].is_ascii_digit()
                && (it[2] == b'.' || it[2].is_ascii_digit() || it[2] == b'"')
        }) && !key.contains("version")
    };
    // A bare word is a piece of some line, which may be any.
    let is_whole_line = line.contains(|c| "\"=[]{}".contains(c));
    is_one_of(key, "version description license authors keywords categories repository readme")
        || is_mixed && is_whole_line && !pins_version()
}

/// A fragment of code without its comments and the spaces outside its strings.
fn substance(fragment: &str, path: &Path) -> String {
    let extension = &*extension(path);
    let is_indented = is_one_of(extension, INDENTED);
    let marker = match () {
        () if is_one_of(extension, SLASH_COMMENTS) => "//",
        () if is_one_of(extension, DASH_COMMENTS) => "--",
        () => "#",
    };
    let (open, close) = if marker == "//" { ("/*", "*/") } else { ("\"\"\"", "\"\"\"") };
    let (is_manifest, is_mixed) = (is_manifest(path), is_named(path, MIXED_MANIFESTS));
    let is_blurb = |line| is_manifest && is_idle_setting(line, is_mixed);
    let mut kept = String::with_capacity(fragment.len());
    let mut is_in_block = false;
    for line in fragment.lines() {
        let text = line.trim_start();
        let body = if is_in_block { Some(text) } else { text.strip_prefix(open) };
        // A fragment can start in the middle of a block comment.
        let continues_block =
            marker == "//" && (text == "*" || text.starts_with("* ") || text.starts_with("*/"));
        if let Some(body) = body {
            is_in_block = !body.contains(close);
        } else if !continues_block && !text.is_empty() && !text.starts_with(marker) && !is_blurb(text) {
            if is_indented {
                kept.extend(["\n", &line[..line.len() - text.len()]]);
            }
            // A line of JSON gains its comma when another follows it.
            push_code(&mut kept, if is_mixed { text.trim_end_matches(',') } else { text }, marker);
        }
    }
    kept
}

fn push_code(kept: &mut String, line: &str, marker: &str) {
    let mut quote = None;
    for (at, c) in line.char_indices() {
        match quote {
            None if c.is_whitespace() && line[at + c.len_utf8()..].starts_with(marker) => return,
            None if c.is_whitespace() => continue,
            None if "\"'`".contains(c) => quote = Some(c),
            Some(open) if c == open => quote = None,
            _ => {}
        }
        kept.push(c);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Replacement;

    #[test]
    fn comments_and_layout_are_no_change() {
        for (file, old, new, expected) in [
            ("a.rs", "f(a,b); // sum", "// Adds.\nf(a, b);", false),
            ("a.rs", "f(a);", "// f(a);", true),
            ("a.ts", " * old words\n */\nf()", " * new words\n */\nf()", false),
            ("a.ts", "get('a //b')", "get('a //c')", true),
            ("Cargo.toml", "version = \"0.4.0\"", "version = \"0.4.1\"", false),
            ("package.json", r#""react": "^18.2.0""#, r#""react": "^19.0.0""#, true),
            ("package.json", r#""version": "1.0.0","#, r#""version": "1.1.0","#, false),
            ("package.json", r#""test": "jest""#, "\"test\": \"jest\",\n\"lint\": \"eslint .\"", false),
            ("pyproject.toml", r#""pydantic>=1.10","#, r#""pydantic>=2","#, true),
            ("pyproject.toml", "[tool.ruff]", "[tool.ruff]\nline-length = 100", false),
            ("a.c", "*p = 1;", "*p = 2;", true),
            (
                "a.py",
                "def f():\n    g()",
                "def f():\n    \"\"\"Calls g.\n\n    Once.\"\"\"\n    g()  # noqa",
                false,
            ),
            ("a.py", "if a:\n    f()\ng()", "if a:\n    f()\n    g()", true),
        ] {
            let change =
                Change::Replace(vec![Replacement { old: old.into(), new: new.into(), everywhere: false }]);
            assert_eq!(changes_meaning(Path::new(file), &change), expected, "{new}");
        }
    }
}
