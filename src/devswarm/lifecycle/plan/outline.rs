//! Finding a plan in what a person or an agent wrote.

use anyhow::Result;

use crate::devswarm::lifecycle::globs::{self, Globs};
use crate::devswarm::refuse;
use crate::text::excerpt;

const MAX_STEPS: usize = 50;
const MAX_STEP_CHARS: usize = 200;
const MAX_GLOBS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub steps: Vec<String>,
    /// `None` keeps a plan's scope as it is.
    pub scope: Option<Vec<String>>,
}

impl Outline {
    /// The first list that is numbered from 1, and the `Scope:` line. What is past a limit is left out.
    pub fn in_prompt(prompt: &str) -> Option<Self> {
        let mut steps = first_list(prompt.lines());
        steps.truncate(MAX_STEPS);
        (steps.len() >= 2).then(|| Self { steps, scope: prompt.lines().find_map(scope_in) })
    }

    /// Steps that were given as such: numbered, on one line or several, or else one on each line.
    pub fn given(text: &str, scope: Option<Vec<String>>) -> Result<Self> {
        let lines = if text.trim().contains('\n') {
            text.to_owned()
        } else {
            broken_at_numbers(&text.replace("\\n", "\n"))
        };
        let mut steps = first_list(lines.lines());
        if steps.is_empty() {
            steps = lines
                .lines()
                .map(|line| excerpt(unmarked(line), MAX_STEP_CHARS))
                .filter(|step| !step.is_empty())
                .collect();
        }
        if !(2..=MAX_STEPS).contains(&steps.len()) {
            refuse!(
                "invalid-plan",
                "a plan has 2 to {MAX_STEPS} steps, and this has {}; number them from 1, one on each line",
                steps.len()
            );
        }
        if let Some(scope) = &scope {
            if scope.len() > MAX_GLOBS {
                refuse!(
                    "invalid-plan",
                    "a scope has at most {MAX_GLOBS} globs, and this has {}",
                    scope.len()
                );
            }
            Globs::new(scope)?;
        }
        Ok(Self { steps, scope: scope.or_else(|| lines.lines().find_map(scope_in)) })
    }
}

/// `line` without its indent and Markdown's marks.
fn unmarked(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_whitespace() || "\u{feff}-*#>".contains(c))
}

fn after_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    text.split_at_checked(word.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(word))
        .map(|(_, rest)| rest)
}

/// The number and the text of a line such as `1. a`, `1) a`, `1: a` or `Step 1: a`.
fn numbered(line: &str) -> Option<(usize, &str)> {
    let line = after_word(unmarked(line), "step ").unwrap_or(unmarked(line));
    let (number, rest) = line.split_once(['.', ')', ':'])?;
    let text = rest.trim_start_matches('*').strip_prefix(char::is_whitespace)?.trim();
    Some((number.trim_end_matches('*').parse().ok()?, text)).filter(|_| !text.is_empty())
}

fn first_list<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<String> {
    let (mut steps, mut indent) = (Vec::new(), 0);
    for line in lines {
        let Some((number, text)) = numbered(line) else { continue };
        let depth = line.len() - line.trim_start().len();
        // Numbers may be aligned to the right, but a list within a step lies deeper.
        if !steps.is_empty() && depth > indent + 1 {
            continue;
        }
        if number != steps.len() + 1 && steps.len() >= 2 {
            break;
        }
        if number == 1 {
            (steps, indent) = (Vec::new(), depth);
        }
        steps.extend((number == steps.len() + 1).then(|| excerpt(text, MAX_STEP_CHARS)));
    }
    steps
}

/// `1. a 2. b` with each step on its own line.
fn broken_at_numbers(text: &str) -> String {
    let (mut lines, mut next) = (String::new(), 1);
    for word in text.split_inclusive(char::is_whitespace) {
        if word.trim_end().strip_suffix(['.', ')', ':']).is_some_and(|number| number.parse() == Ok(next)) {
            let kept = lines.trim_end().len().saturating_sub("step".len());
            lines.truncate(
                if lines.get(kept..).is_some_and(|end| end.trim_end().eq_ignore_ascii_case("step")) {
                    kept
                } else {
                    lines.len()
                },
            );
            lines.push('\n');
            next += 1;
        }
        lines.push_str(word);
    }
    lines
}

/// The globs of a `Scope:` line. Of an entry in prose, only the words that look like paths are taken.
fn scope_in(line: &str) -> Option<Vec<String>> {
    let list = after_word(unmarked(line), "scope")?.trim_start_matches('*').strip_prefix(':')?;
    let mut scope = Vec::new();
    for entry in globs::split(&[list.strip_prefix("** ").unwrap_or(list)]) {
        let words = entry
            .split_whitespace()
            .map(|word| word.trim_end_matches(['.', ';']).trim_matches(['`', '"', '\'']));
        let is_prose = entry.contains(char::is_whitespace);
        scope.extend(
            words
                .filter(|word| !word.is_empty() && (!is_prose || word.contains(['/', '*', '.'])))
                .map(str::to_owned),
        );
    }
    scope.retain(|glob| Globs::new(std::slice::from_ref(glob)).is_ok());
    scope.truncate(MAX_GLOBS);
    Some(scope)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn steps(prompt: &str) -> Vec<String> {
        Outline::in_prompt(prompt).map(|it| it.steps).unwrap_or_default()
    }

    #[test]
    fn the_first_list_from_one_is_the_plan() {
        for prompt in [
            "Do it.\n1. a\n2. b",
            "\u{feff}1) a\r\n\r\n2) b\r\n",
            "1: a\n   1. nested\n   2. nested\n2: b\n\nThen:\n1. c\n2. d\n3. e",
            "2. no\n3. no\nStep 1: a\nmore about a\nSTEP 2: b",
            "1. alone\n1.5 is a version\n**Step 1:** a\n- 2. b",
        ] {
            assert_eq!(steps(prompt), ["a", "b"], "{prompt}");
        }
        assert!(steps("1. only one").is_empty() && steps("at 1:30 or\n2:15").is_empty());
    }

    #[test]
    fn given_steps_may_share_a_line_or_lack_numbers() {
        for text in ["1. a 2. b", r"1. a\n2. b", "a\nb\n", "- a\n- b", "Step 1: a Step 2: b"] {
            assert_eq!(Outline::given(text, None).unwrap().steps, ["a", "b"], "{text}");
        }
    }

    #[test]
    fn a_scope_takes_paths_and_no_prose() {
        assert_eq!(
            scope_in("**Scope:** `src/**`, docs, *.{md,txt}.").unwrap(),
            ["src/**", "docs", "*.{md,txt}"]
        );
        assert_eq!(scope_in("scope: only the parser in src/parse and [a/").unwrap(), ["src/parse"]);
    }

    proptest! {
        #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]
        #[test]
        fn any_text_gives_a_plan_within_the_limits_or_none(text in r"((Step |é)?[0-3][.):] ?|Scope:|[ \n*{},]|\PC){0,60}") {
            for outline in [Outline::in_prompt(&text), Outline::given(&text, None).ok()].into_iter().flatten() {
                prop_assert!((2..=MAX_STEPS).contains(&outline.steps.len()));
                prop_assert!(Globs::new(&outline.scope.unwrap_or_default()).is_ok());
            }
        }
    }
}
