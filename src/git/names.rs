//! Substitutions that print the names of commits, refs or remotes, and so neither an option, a `+` nor a file.

use super::GitCommand;
use crate::shell::{Gap, Invocation, Script};
use crate::text::is_one_of;

/// Whether `text` starts with what such a substitution prints.
pub fn starts_with_name(script: &Script, text: &str) -> bool {
    first_source(script, text).is_some_and(|source| prints_names(script, source))
}

fn first_source<'s>(script: &'s Script, text: &str) -> Option<&'s Invocation> {
    script.source_of(Gap::of(text.chars().next()?)?)
}

fn prints_names(script: &Script, source: &Invocation) -> bool {
    if let Some(git) = GitCommand::of(source) {
        return lists_names(&git);
    }
    let mentions = |mark| source.args().iter().any(|word| word.text.contains(mark));
    match source.program() {
        "date" | "whoami" | "hostname" => true,
        "gh" => mentions("RefName") || mentions("BranchRef"),
        trims if is_one_of(trims, "head tail cut tr grep sed awk sort uniq xargs") && !mentions("+") => {
            let input = source.stdin.text().and_then(|text| first_source(script, text));
            input.filter(|input| input.index < source.index).is_some_and(|input| {
                // As in `git branch | grep '^\*'`. Other lines of that list may start with a `+`.
                let picks_current = mentions("*") && !mentions("-v") && input.texts() == ["git", "branch"];
                picks_current || prints_names(script, input)
            })
        }
        _ => false,
    }
}

fn lists_names(git: &GitCommand) -> bool {
    let args = git.args("--format");
    let format = args.value("--format --pretty").map(|it| it.trim_start_matches("format:"));
    let is_name = |format: &str| format.starts_with("%(refname") || is_one_of(format, "%H %h");
    match git.verb {
        "rev-parse" => !args.has("--show-toplevel --show-prefix --show-cdup --git-dir --git-path"),
        "symbolic-ref" | "name-rev" | "describe" | "merge-base" | "rev-list" | "remote" | "commit-tree" => {
            true
        }
        "tag" => format.is_none_or(is_name),
        "branch" | "for-each-ref" | "log" => args.has("--show-current") || format.is_some_and(is_name),
        "subtree" => args.operands.iter().any(|word| word.text == "split"),
        "config" => args.operands.last().and_then(|key| key.text.rsplit('.').next()).is_some_and(|key| {
            is_one_of(&key.to_ascii_lowercase(), "remote pushremote pushdefault url merge defaultbranch")
        }),
        _ => false,
    }
}
