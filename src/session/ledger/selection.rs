//! Runs that pick test files, or leave some out.

use super::Run;
use crate::text::is_one_of;

const RUNNERS: &str = "pytest jest vitest mocha rspec";
const EXCLUDING: [&str; 4] = ["--ignore", "--deselect", "--exclude", "Ignore"];

impl Run {
    /// The runner's arguments and the values of its options. None if a glob or a cut hides some.
    fn arguments(&self) -> impl Iterator<Item = &str> {
        let is_legible = !self.command.contains(['…', '*']);
        let words = self.command.split([' ', '=']).take_while(move |_| is_legible);
        words.skip_while(|word| !is_one_of(file_name(word), RUNNERS)).skip(1)
    }

    fn test_files(&self) -> impl Iterator<Item = &str> {
        self.arguments().filter(|word| is_test_file(word))
    }

    fn excludes(&self) -> bool {
        EXCLUDING.iter().any(|option| self.command.contains(option))
    }

    pub fn picks_files(&self) -> bool {
        let is_folder =
            |word| !is_test_file(word) && (word.contains('/') || is_one_of(word, ". tests test spec src"));
        self.test_files().next().is_some() && !self.excludes() && !self.arguments().any(is_folder)
    }

    /// Whether it picks other files than those in which `failed` had failures, or leaves the failures out.
    pub fn avoids(&self, failed: &Self) -> bool {
        let failing = &failed.scope.failing;
        if self.excludes() {
            return self.test_files().any(|it| failing.contains(it));
        }
        self.picks_files()
            && !failing.is_empty()
            && !self.test_files().any(|it| failing.contains(file_name(it)))
    }
}

/// `b.py` of `a/b.py::test_c`.
fn file_name(word: &str) -> &str {
    word.split("::").next().and_then(|path| path.rsplit('/').next()).unwrap_or(word)
}

fn is_test_file(word: &str) -> bool {
    file_name(word).rsplit_once('.').is_some_and(|(stem, extension)| match extension {
        "py" => stem.starts_with("test_") || stem.ends_with("_test"),
        "rb" => stem.ends_with("_spec"),
        _ => {
            stem.rsplit_once('.').is_some_and(|(_, mark)| is_one_of(mark, "test spec"))
                && is_one_of(extension, "js jsx mjs cjs ts tsx mts")
        }
    })
}
