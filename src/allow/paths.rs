//! Globs of files that the main thread may change.

use glob::{MatchOptions, Pattern};

use crate::text::is_one_of;

/// What configures the tools that guard the agent, or runs by itself.
const OUT_OF_REACH: &str = ".git .anti-hall .claude .codex .husky .githooks hooks.json";

pub fn allows(glob: &str, path: &str) -> bool {
    objection(glob).is_none() && !is_out_of_reach(path) && glob_matches(glob, path)
}

pub fn objection(glob: &str) -> Option<&'static str> {
    let glob = glob.trim();
    Some(if glob.starts_with(['/', '~', '\\']) {
        "it is not relative to the project"
    } else if glob.split(['/', '\\']).any(|part| part == "..") {
        "it has a `..`"
    } else if glob.chars().all(|c| "*?./".contains(c)) {
        "it matches everything"
    } else if is_out_of_reach(glob) {
        "it names hooks or tool configuration, which no glob reaches"
    } else if compile(glob).is_none() {
        "it is not a valid glob"
    } else {
        return None;
    })
}

fn is_out_of_reach(path: &str) -> bool {
    path.to_lowercase().split('/').any(|part| is_one_of(part, OUT_OF_REACH))
}

/// Only `**` crosses a `/`. A name with brackets, like `[id].tsx`, also matches itself.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    glob == path || compile(glob).is_some_and(|pattern| pattern.matches_with(path, options))
}

fn compile(glob: &str) -> Option<Pattern> {
    // The library takes `**` only as a whole component, and people write `docs/**.md`.
    let spelled_out = |part: &str| match part.strip_prefix("**") {
        Some(rest) if !rest.is_empty() => format!("**/*{rest}"),
        _ => part.to_owned(),
    };
    let parts: Vec<_> = glob.trim().trim_start_matches("./").split('/').map(spelled_out).collect();
    Pattern::new(&parts.join("/")).ok()
}
