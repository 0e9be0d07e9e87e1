//! What a Flutter app's own files say about its readiness.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::os::files;

const BINDING: &str = "MarionetteBinding.ensureInitialized(";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct App {
    #[serde(skip)]
    pub dir: PathBuf,
    /// It depends on `marionette_flutter`.
    pub has_package: bool,
    pub has_binding: bool,
    /// `lib/main.dart` has one `main` and one `runApp`, so the binding has only one place to go.
    pub is_main_standard: bool,
}

impl App {
    pub fn around(start: &Path) -> Result<Self> {
        let dir = start.ancestors().find(|dir| dir.join("pubspec.yaml").is_file());
        let dir = dir.context("there is no pubspec.yaml here or above; run this in the app's folder")?;
        let pubspec = code(&dir.join("pubspec.yaml"), "#")?.replace(['"', '\'', ' ', '\t'], "");
        ensure!(pubspec.contains("sdk:flutter"), "{} does not depend on Flutter", dir.display());
        let main = code(&dir.join("lib/main.dart"), "//")?;
        // Flavours have an entry point each, and often share their start-up in a file beside them.
        let mut sources = files::matching(dir, "lib/**/*.dart").into_iter();
        Ok(Self {
            dir: dir.to_owned(),
            has_package: pubspec.lines().any(|line| line.starts_with("marionette_flutter:")),
            has_binding: sources.any(|path| code(&path, "//").is_ok_and(|code| code.contains(BINDING))),
            is_main_standard: calls(&main, "runApp") == 1 && calls(&main, "main") == 1,
        })
    }
}

/// The file without its line comments.
fn code(path: &Path, comment: &str) -> Result<String> {
    let text = files::read_text(path)?.unwrap_or_default();
    Ok(text.lines().filter_map(|line| line.split(comment).next()).collect::<Vec<_>>().join("\n"))
}

fn calls(code: &str, name: &str) -> usize {
    let is_call = |&(at, _): &(usize, &str)| {
        !code[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && code[at + name.len()..].trim_start().starts_with('(')
    };
    code.match_indices(name).filter(is_call).count()
}
