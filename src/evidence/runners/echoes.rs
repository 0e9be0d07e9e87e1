//! The commands that a task or a hook prints as it starts them. Many checks print nothing else when they pass.

use super::{Kind, Role, lines, role};

/// No task starts more checks than this.
const MOST: usize = 12;
const MARKS: [&str; 6] = ["> ", "$ ", "+ ", "✔ ", "[COMPLETED] ", "[SUCCESS] "];

/// The kinds of check that `output` shows were started. `is_unmarked` is for make and just, which print a bare line.
pub fn echoed(output: &str, is_unmarked: bool) -> Vec<Kind> {
    let (mut kinds, mut searched) = (Vec::new(), 0);
    for line in lines::of(output).take(200) {
        let line = line.trim_ascii();
        let marked =
            |line: &'_ str| MARKS.iter().find(|mark| line.starts_with(**mark)).map(|mark| mark.len());
        let inner = lines::unprefixed(line).filter(|_| marked(line).is_none()).unwrap_or(line);
        // Next lints as a part of its build.
        if inner.trim_start_matches(['✓', ' ']).starts_with("Linting ") {
            kinds.push(Kind::Lint);
        }
        let is_bare = is_unmarked && inner.starts_with(|c: char| c.is_ascii_lowercase() || c == '/');
        let Some(start) = marked(inner).or(is_bare.then_some(0)) else { continue };
        let words: Vec<_> = inner[start..].split_ascii_whitespace().collect();
        for command in words.split(|&word| word == "&&").take(MOST - searched) {
            searched += 1;
            if let Role::Runs(run) = role(command) {
                kinds.extend(run.kinds);
            }
        }
    }
    kinds
}
