//! The way from a module to one of its members.

use std::fmt;

use serde::Serialize;

use super::Language;
use crate::text::is_one_of;

/// The module that holds JavaScript's globals.
pub const GLOBALS: &str = "globalThis";

/// A module, then the names that lead from it, separated by spaces: `os path join`. Dots would not do, since the
/// names of packages hold them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Member(String);

impl Member {
    /// Longer ways are cut, since no runtime has anything to say about their ends.
    const MOST_NAMES: usize = 8;

    pub fn module(name: &str) -> Self {
        Self(name.replace(' ', "_"))
    }

    pub fn dotted(path: &str) -> Self {
        let mut names = path.split('.');
        Self::module(names.next().unwrap_or_default()).join_all(names)
    }

    pub fn join(&self, name: &str) -> Self {
        self.clone().join_all([name])
    }

    pub fn join_all<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        for name in names.into_iter().take(Self::MOST_NAMES - self.names().count()) {
            self.0.push(' ');
            self.0.extend(name.chars().map(|c| if c == ' ' { '_' } else { c }));
        }
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split(' ')
    }

    pub fn root(&self) -> &str {
        self.names().next().unwrap_or_default()
    }

    pub fn is_module(&self) -> bool {
        !self.0.contains(' ')
    }

    pub fn key(&self) -> &str {
        &self.0
    }

    /// The keys of the module, of each owner on the way, and of the member itself.
    pub fn steps(&self) -> impl Iterator<Item = &str> {
        self.0.match_indices(' ').map(|(at, _)| &self.0[..at]).chain([self.key()])
    }

    /// The first `count` names.
    pub fn head(&self, count: usize) -> Self {
        Self(self.steps().take(count).last().unwrap_or_default().to_owned())
    }

    /// As far as the first dunder, which the language or a tool may supply.
    pub fn before_dunder(&self) -> Self {
        self.head(1 + self.names().skip(1).take_while(|name| !name.contains("__")).count())
    }

    /// Whether the member exists only on some systems, in some builds or at some moments.
    pub fn is_conditional(&self, language: Language) -> bool {
        let table = match language {
            Language::Python => include_str!("conditional_python.txt"),
            Language::JavaScript => include_str!("conditional_node.txt"),
        };
        let shown = self.to_string();
        let Some((owner, name)) = shown.rsplit_once('.') else { return false };
        let rows = table.lines().filter_map(|line| line.split_once(": "));
        rows.filter(|(owners, _)| is_one_of(owner, owners) || *owners == "*")
            .flat_map(|(_, names)| names.split(' '))
            .any(|known| known.strip_suffix('*').map_or(known == name, |prefix| name.starts_with(prefix)))
    }
}

impl fmt::Display for Member {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let global = self.0.strip_prefix(GLOBALS).and_then(|rest| rest.strip_prefix(' '));
        out.write_str(&global.unwrap_or(self.0.trim_start_matches("node:")).replace(' ', "."))
    }
}
