//! `PLAN.md`, as ship-it writes it and ship-it-guard reads it.

pub mod check;
mod overlap;
pub mod state;

use std::path::{Path, PathBuf};

use crate::text::is_one_of;

pub const FIELDS: &str = "depends_on parallel_group files read_first steps edge_cases acceptance";
const PHASES: &str = "phases";

pub fn find(root: &Path) -> Option<PathBuf> {
    ["PLAN.md", "plan.md"].iter().map(|name| root.join(name)).find(|path| path.is_file())
}

#[derive(Default)]
pub struct Plan<'a> {
    pub text: &'a str,
    pub title: &'a str,
    /// The first has no heading, and holds what stands before the others.
    sections: Vec<Section<'a>>,
    pub phases: Vec<Phase<'a>>,
}

#[derive(Default)]
struct Section<'a> {
    heading: &'a str,
    lines: Vec<&'a str>,
}

#[derive(Default)]
pub struct Phase<'a> {
    /// Its heading. Fields that stand before the first heading make a phase without one.
    pub label: &'a str,
    lines: Vec<&'a str>,
    fields: Vec<Field<'a>>,
}

/// A `- name: value` item, with the lines indented below it.
struct Field<'a> {
    name: String,
    depth: usize,
    lines: Vec<&'a str>,
    is_open: bool,
}

impl<'a> Plan<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut plan = Self { text, ..Self::default() };
        let mut section = Section::default();
        for (line, is_code) in with_fences(text.lines()) {
            let heading = |marks| {
                let text = line.trim().strip_prefix(marks)?.strip_prefix(char::is_whitespace)?;
                (!is_code).then_some(text.trim())
            };
            if let Some(heading) = heading("##") {
                plan.sections.push(std::mem::replace(&mut section, Section { heading, lines: Vec::new() }));
                continue;
            }
            section.lines.push(line);
            if plan.title.is_empty() {
                plan.title = heading("#").unwrap_or_default();
            }
            if !section.is(PHASES) {
                continue;
            }
            let label = heading("###");
            if label.is_some() || plan.phases.is_empty() {
                plan.phases.push(Phase { label: label.unwrap_or_default(), ..Phase::default() });
            }
            if let Some(phase) = plan.phases.last_mut() {
                phase.add(line, is_code);
            }
        }
        plan.sections.push(section);
        plan.phases.retain(|phase| !phase.label.is_empty() || !phase.fields.is_empty());
        plan
    }

    fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.is(name))
    }

    /// The lines that the owner approves: all but the sections that record how the work goes.
    fn agreed_lines(&self) -> impl Iterator<Item = &'a str> {
        let agreed = self.sections.iter().filter(|it| !it.is("progress") && !it.is("owner actions"));
        agreed.flat_map(|section| std::iter::once(section.heading).chain(section.lines.iter().copied()))
    }

    /// The phase that `2`, `Phase 2` or its whole heading means.
    pub fn phase(&self, name: &str) -> Option<&Phase<'a>> {
        let id = id_in(name);
        self.phases.iter().find(|phase| phase.label == name || (id.is_some() && phase.id() == id))
    }
}

impl Section<'_> {
    /// A heading may be numbered, and may go on after the name.
    fn is(&self, name: &str) -> bool {
        let words = self.heading.trim_start_matches(|c: char| !c.is_alphabetic());
        words.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
    }
}

impl<'a> Phase<'a> {
    fn add(&mut self, line: &'a str, is_code: bool) {
        self.lines.push(line);
        if line.trim().is_empty() {
            return;
        }
        let depth = line.len() - line.trim_start().len();
        let named = line.split_once(':').filter(|_| !is_code).map(|(name, value)| {
            (name.trim_matches([' ', '\t', '-', '*', '`']).to_lowercase().replace([' ', '-'], "_"), value)
        });
        if let Some((name, value)) = named.filter(|(name, _)| is_one_of(name, FIELDS)) {
            let value = if value == "**" { "" } else { value.trim_start_matches("** ") };
            self.fields.push(Field { name, depth, lines: vec![value], is_open: true });
        } else if let Some(field) = self.fields.last_mut() {
            field.is_open &= depth > field.depth || is_code;
            field.lines.extend(field.is_open.then_some(line));
        }
    }

    /// `2b` in `Phase 2b: …`, in lower case.
    pub fn id(&self) -> Option<String> {
        id_in(self.label)
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &'a str> {
        let lines = self.fields.iter().filter(move |field| field.name == name).flat_map(|it| &it.lines);
        lines.map(|line| line.trim()).filter(|line| !line.is_empty())
    }

    /// The paths, directories and patterns under `files`, without the prose around them.
    pub fn files(&self) -> Vec<String> {
        let mut found = Vec::new();
        for line in self.values("files") {
            for (index, piece) in without_asides(line).split('`').enumerate() {
                for item in piece.split([',', ';']) {
                    let mut words: Vec<_> =
                        if index % 2 == 1 { vec![item.trim()] } else { item.split_whitespace().collect() };
                    words = words.into_iter().map(bare_path).collect();
                    words.retain(|word| word.contains(char::is_alphanumeric) && !is_filler(word));
                    // `Makefile` looks like prose, so such a name must stand alone.
                    let is_alone = words.len() == 1 && (index % 2 == 1 || !line.contains('`'));
                    words.retain(|word| is_alone || word.contains(['.', '/']));
                    found.extend(words.into_iter().map(str::to_owned));
                }
            }
        }
        found
    }

    /// The ids of the phases that must come first.
    pub fn dependencies(&self) -> Vec<String> {
        self.values("depends_on").flat_map(|line| ids(&without_asides(line))).collect()
    }

    /// `None` for a phase that is built alone.
    fn group(&self) -> Option<String> {
        let value = without_asides(self.values("parallel_group").next()?);
        let name = value.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        (!name.is_empty() && !is_filler(&name)).then_some(name)
    }

    pub fn text(&self) -> String {
        self.lines.join("\n").trim().to_owned()
    }
}

/// Each line, and whether it belongs to a fenced block.
fn with_fences<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = (&'a str, bool)> {
    lines.scan(false, |is_inside, line| {
        let is_fence = line.trim_start().starts_with("~~~")
            || line
                .trim_start()
                .strip_prefix("```")
                .is_some_and(|rest| !rest.trim_matches('`').contains('`'));
        *is_inside ^= is_fence;
        Some((line, *is_inside || is_fence))
    })
}

fn is_filler(word: &str) -> bool {
    is_one_of(&word.to_lowercase(), "and none n/a")
}

fn bare_path(word: &str) -> &str {
    word.trim_matches(['"', '\'']).trim_start_matches("./").trim_end_matches(['.', ':'])
}

/// Drops ` (new)` and the like. The brackets in `app/(auth)/page.tsx` follow no space.
fn without_asides(line: &str) -> String {
    let mut pieces = line.split(" (");
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |kept, piece| kept + piece.split_once(')').map_or("", |(_, rest)| rest))
}

fn id_in(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let rest = name.trim_start_matches(['*', ' ']).trim_start_matches("phase").trim_start();
    rest.starts_with(|c: char| c.is_ascii_digit()).then(|| ids(rest).into_iter().next())?
}

/// The words of `text` that could be a phase's id. `1-3` stands for three of them.
fn ids(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !".-–".contains(c));
    let words = words.map(|word| word.trim_start_matches(|c: char| !c.is_ascii_digit()));
    let expand = |word: &str| {
        let (first, last) = word.split_once(['-', '–']).unwrap_or((word, ""));
        match (first.parse::<u8>(), last.trim_end_matches('.').parse::<u8>()) {
            (Ok(first), Ok(last)) if first < last => (first..=last).map(|id| id.to_string()).collect(),
            _ => vec![first.trim_end_matches('.').to_lowercase()],
        }
    };
    words.filter(|word| !word.is_empty()).flat_map(expand).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn files_are_told_from_the_prose_around_them() {
        let text = "## Phases\n### Phase 1\n- **Files:** Makefile, app/(auth)/a.tsx (new, small) and web/.\n  \
                    - `my dir/b.rs` changes\n  - src/c.rs - the parser\n- steps: edit src/d.rs";
        let files = Plan::parse(text).phases[0].files();
        assert_eq!(files, ["Makefile", "app/(auth)/a.tsx", "web/", "my dir/b.rs", "src/c.rs"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

        #[test]
        fn line_endings_never_change_the_faults(
            lines in prop::collection::vec(
                "(## Phases|### Phase [1-3é]|```|- (files|depends_on|parallel_group):|  -)?[ 1-3a*/é(`–-]{0,8}",
                0..24,
            )
        ) {
            let faults = |ending| check::faults(&Plan::parse(&lines.join(ending)));
            prop_assert_eq!(faults("\n"), faults("\r\n"));
        }
    }
}
