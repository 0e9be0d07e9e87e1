//! Which paths of a repository a list of globs covers.

use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::devswarm::refuse;
use crate::text::excerpt;

pub struct Globs(GlobSet);

impl Globs {
    /// `*` stays within a folder and `**` does not. A glob that names a folder covers what is in it.
    pub fn new(globs: &[String]) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let plain = glob.trim_start_matches("./").trim_matches('/');
            let within = (!plain.ends_with('*')).then(|| format!("{plain}/**"));
            for pattern in [Some(plain), within.as_deref()].into_iter().flatten() {
                match GlobBuilder::new(pattern).literal_separator(true).build() {
                    Ok(built) => set.add(built),
                    Err(error) => {
                        refuse!("invalid-glob", "{:?} is no glob: {}", excerpt(glob, 80), error.kind())
                    }
                };
            }
        }
        Ok(Self(set.build()?))
    }

    pub fn covers(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

/// The entries of comma-separated lists. A comma within braces belongs to its glob.
pub fn split(lists: &[impl AsRef<str>]) -> Vec<String> {
    let mut entries = Vec::new();
    for list in lists {
        let mut depth = 0;
        let parts = list.as_ref().split(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth <= 0
        });
        entries.extend(parts.map(str::trim).filter(|entry| !entry.is_empty()).map(str::to_owned));
    }
    entries
}
