//! Finding the members that a source file refers to.

mod javascript;
mod python;
mod python_gates;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::member::Member;
use super::{Language, extension};

const MAX_BRACKET_DEPTH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// The code needs it to exist.
    Used,
    /// The code is ready for its absence.
    Tested,
    /// The code needs it on one operating system. The public functions and classes of other systems are all listed
    /// as conditional, so those can still be judged, but their constants and internals are not.
    OnSomeSystem,
    /// The code supplies it.
    Assigned,
}

#[derive(Debug, Default)]
pub struct References {
    /// With how often.
    pub used: BTreeMap<Member, usize>,
    /// The keys of the tested members and their owners.
    tested: BTreeSet<String>,
    assigned: BTreeSet<String>,
}

impl References {
    pub fn is_tested(&self, member: &Member) -> bool {
        self.tested.contains(member.key())
    }

    fn add(&mut self, member: &Member, role: Role) {
        match role {
            Role::Used => *self.used.entry(member.before_dunder()).or_default() += 1,
            Role::OnSomeSystem => {
                let is_listed = |name: &str| !name.starts_with('_') && name.contains(char::is_lowercase);
                self.add(member, if member.names().all(is_listed) { Role::Used } else { Role::Tested });
            }
            Role::Tested => self.tested.extend(member.steps().map(str::to_owned)),
            Role::Assigned => drop(self.assigned.insert(member.key().to_owned())),
        }
    }

    fn finish(mut self) -> Self {
        self.used.retain(|it, _| !it.is_module() && !it.steps().any(|step| self.assigned.contains(step)));
        self
    }
}

/// `None` if the text is not a valid program for our runtimes.
pub fn scan(path: &Path, source: &str, patience: Duration) -> Result<Option<References>> {
    if source.is_empty() {
        return Ok(Some(References::default()));
    }
    if is_for_another_runtime(source) {
        return Ok(None);
    }
    let (language, extension) = (Language::of(path), extension(path).unwrap_or_default());
    let builder = thread::Builder::new().stack_size(stack_for(source)?);
    let source = source.to_owned();
    let (sender, receiver) = mpsc::channel();
    builder.spawn(move || {
        let found = match language {
            Some(Language::Python) => python::references(&source),
            _ => javascript::references(&source, &extension),
        };
        sender.send(found.map(References::finish)).ok();
    })?;
    receiver.recv_timeout(patience).context("the file could not be parsed in time")
}

fn is_for_another_runtime(source: &str) -> bool {
    let shebang = source.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    let is_other = |word: &str| word.starts_with("python2") || matches!(word, "micropython" | "deno" | "bun");
    shebang.split([' ', '/']).any(is_other)
}

/// Parsers and visitors recurse, with or without brackets (`!!!x`, `a + a + a`), but each level takes a token.
/// So this is enough stack for the worst that the text could mean. It is only reserved, and costs nothing unused.
fn stack_for(source: &str) -> Result<usize> {
    const BASE: usize = 1 << 20;
    const PER_BRACKET: usize = 8 << 10;
    const PER_TOKEN: usize = 1 << 10;
    let (mut stack, mut depth, mut is_in_word) = (BASE, 0_usize, false);
    for byte in source.bytes() {
        let was_in_word = std::mem::replace(&mut is_in_word, byte.is_ascii_alphabetic() || !byte.is_ascii());
        match byte {
            b'(' | b'[' | b'{' => {
                depth += 1;
                ensure!(depth <= MAX_BRACKET_DEPTH, "its brackets nest more than {MAX_BRACKET_DEPTH} deep");
                stack += PER_BRACKET;
            }
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'<' => stack += PER_BRACKET,
            b' ' | b'\n' | b'\t' => {}
            _ if was_in_word && is_in_word => {}
            _ => stack += PER_TOKEN,
        }
    }
    Ok(stack)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn text_in_comments_and_strings_is_never_a_reference(text in "(os\\.x|Math\\.y|import |[ (){}=.é]){0,12}") {
            let python = format!("import os\n# {text}\nos.sep + '{text}'\n");
            let javascript = format!("// {text}\nf(Math.PI, '{text}')\n");
            for (file, source, only) in [("a.py", python, "os.sep"), ("a.js", javascript, "Math.PI")] {
                let found = scan(Path::new(file), &source, Duration::from_mins(1)).unwrap().unwrap();
                prop_assert_eq!(found.used.keys().map(Member::to_string).collect::<Vec<_>>(), [only]);
            }
        }

        #[test]
        fn any_text_gets_an_answer(text in "(import |from |os|def |const |require|Math|'fs'|[ \n(){}=.:,*<é]){0,16}") {
            for file in ["a.py", "a.js", "a.tsx"] {
                prop_assert!(scan(Path::new(file), &text, Duration::from_mins(1)).is_ok());
            }
        }
    }
}
