//! Whether the members that code refers to exist in the installed runtimes.
//!
//! ```text
//! tool call ─ Revision ─ scan ─ References ─ Runtime (cache, then probe) ─ Report
//! ```

mod inspect;
mod member;
mod project;
mod revision;
mod runtime;
mod scan;

use std::path::Path;

pub use inspect::{Absence, Inspector, Report};
pub use revision::Revision;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    Python,
    /// With TypeScript and JSX.
    JavaScript,
}

impl Language {
    fn of(path: &Path) -> Option<Self> {
        match extension(path)?.as_str() {
            "py" | "pyi" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Some(Self::JavaScript),
            _ => None,
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::Python => "python3",
            Self::JavaScript => "node",
        }
    }

    fn runtime_name(self) -> &'static str {
        match self {
            Self::Python => "Python",
            Self::JavaScript => "Node",
        }
    }
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}
