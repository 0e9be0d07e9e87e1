//! The parts of a repository that a change can belong to, and that a claim can be limited to.

use crate::evidence::mentions;
use crate::text::is_one_of;

/// Each language as runs record it, its extensions, and the words that may name its tests.
const LANGUAGES: [(&str, &str, &str); 6] = [
    ("shell", "sh bash zsh", "shell bash bats script"),
    ("rust", "rs", "rust cargo backend"),
    ("go", "go", "go backend"),
    ("python", "py pyx", "python pytest django backend"),
    ("ruby", "rb rake", "ruby rspec rails backend"),
    (
        "javascript",
        "js jsx mjs cjs ts tsx mts cts vue svelte",
        "js javascript ts typescript jest vitest frontend",
    ),
];

const SHOWCASE_FOLDERS: &str = "examples example samples benches benchmarks scripts notebooks fuzz";

/// Where a changed file lies.
#[derive(PartialEq, Eq)]
pub struct Area<'a> {
    pub is_test: bool,
    /// An example, a benchmark, a story, a declaration of types or a script: the code does not use it.
    pub is_showcase: bool,
    pub language: Option<&'static str>,
    /// Its package in a monorepo, unless the name says that others build on it.
    pub package: Option<&'a str>,
}

impl<'a> Area<'a> {
    pub fn of(path: &'a str) -> Self {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let package = match path.split_once('/') {
            Some(("packages" | "apps" | "services" | "crates", rest)) => rest.split('/').next(),
            Some((top @ ("backend" | "frontend" | "web" | "client" | "server" | "mobile"), _)) => Some(top),
            _ => None,
        };
        let is_test = mentions(path, "test tests spec");
        // Below `src`, such a folder is a module like any other.
        let mut folders = path.split('/').take_while(|part| *part != "src");
        let is_showcase = path.starts_with('.')
            || path.contains(".stories.")
            || path.ends_with(".d.ts")
            || folders.any(|part| is_one_of(part, SHOWCASE_FOLDERS));
        Self {
            is_test,
            is_showcase: is_showcase && !is_test,
            language: LANGUAGES.iter().find(|it| is_one_of(extension, it.1)).map(|it| it.0),
            package: package.filter(|name| !mentions(name, "shared common core util utils lib types config")),
        }
    }
}

/// The words that say which tests a sentence is about: "Python" in "the Python tests", or a label before a colon.
pub struct Qualifiers(String);

impl Qualifiers {
    pub fn of(sentence: &str) -> Self {
        let label = sentence.split_once(':').map(|it| it.0).filter(|label| label.split(' ').count() <= 3);
        let mut found: Vec<_> = label.into_iter().collect();
        let words: Vec<_> = sentence.split(' ').collect();
        let is_boundary = |word: &str| word.ends_with([',', ';', ':']) || mentions(word, "all the so now");
        for at in
            (1..words.len()).filter(|&at| mentions(words[at], "tests specs suite") && words[at - 1] != "and")
        {
            found.extend(words[..at].iter().rev().take(3).take_while(|word| !is_boundary(word)));
        }
        Self(found.join(" "))
    }

    pub fn name(&self, name: &str) -> bool {
        name.split(['-', '_']).all(|word| mentions(&self.0, word))
    }

    pub fn name_language(&self, language: &str) -> bool {
        LANGUAGES.iter().any(|it| it.0 == language && mentions(&self.0, it.2))
    }
}
