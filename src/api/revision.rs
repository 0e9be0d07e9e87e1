//! What a source file would hold after a tool call.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Language;
use crate::host::{Change, FileEdit, Host, Replacement};
use crate::os::files;
use crate::shell::{FileWrite, Gap};

const MAX_BYTES: usize = 600 << 10;

/// Stands for text that only the shell knows. It is a dunder, so no name that holds it is judged.
const UNKNOWN_TEXT: &str = "__unknown__";

pub struct Revision {
    pub(super) path: PathBuf,
    pub(super) language: Language,
    pub(super) after: String,
    /// Where the earlier text is, which differs from `path` for a renamed file.
    origin: PathBuf,
}

impl Revision {
    pub fn of_edits(edits: &[FileEdit], host: Host) -> Vec<Self> {
        let mut revisions = Vec::new();
        let mut moved_from = None;
        for FileEdit { path, change } in edits {
            let origin = moved_from.take().unwrap_or(path);
            match change {
                Change::Move => moved_from = Some(path),
                Change::Delete => revisions.retain(|it: &Self| it.path != *path),
                Change::Write(text) => revise(&mut revisions, path, origin, |_| Some(clean(text))),
                Change::Replace(replacements) => revise(&mut revisions, path, origin, |pending| {
                    let text = pending.or_else(|| read(origin))?;
                    match host {
                        Host::Claude => replacements.iter().try_fold(text, |text, it| replace(&text, it)),
                        Host::Codex => patch(&text, replacements),
                    }
                }),
            }
        }
        revisions
    }

    pub fn of_writes(writes: &[FileWrite]) -> Vec<Self> {
        let mut revisions = Vec::new();
        for write in writes {
            let Some(path) = &write.path else { continue };
            revise(&mut revisions, path, path, |pending| {
                let kept = if write.append { pending.or_else(|| read(path))? } else { String::new() };
                Some(kept + &clean(&write.content).replace(|c| Gap::of(c).is_some(), UNKNOWN_TEXT))
            });
        }
        revisions
    }

    /// The text before the call, if it can be known.
    pub(super) fn before(&self) -> Option<String> {
        read(&self.origin)
    }
}

/// Records what `change` makes of a file, given what earlier parts of the same call made of it.
fn revise(
    revisions: &mut Vec<Revision>,
    path: &Path,
    origin: &Path,
    change: impl FnOnce(Option<String>) -> Option<String>,
) {
    let Some(language) = Language::of(path) else { return };
    let pending = revisions.iter().position(|it| it.path == origin).map(|at| revisions.remove(at).after);
    if let Some(after) = change(pending).filter(|text| text.len() <= MAX_BYTES) {
        revisions.push(Revision { path: path.to_owned(), language, after, origin: origin.to_owned() });
    }
}

/// A file that is not there yet is empty.
fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    match files::open_regular(path) {
        Ok(file) => drop(file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?),
        Err(error) if files::is_absent(&error) => {}
        Err(_) => return None,
    }
    (bytes.len() <= MAX_BYTES).then(|| clean(&String::from_utf8_lossy(&bytes)))
}

fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Claude Code's edit. `None` if the client will refuse it.
fn replace(text: &str, replacement: &Replacement) -> Option<String> {
    let (old, new) = (clean(&replacement.old), clean(&replacement.new));
    if text.is_empty() {
        return Some(new);
    }
    let count = if replacement.everywhere { text.matches(&old).count() } else { 1 };
    let fits = count.saturating_mul(new.len()) <= MAX_BYTES;
    (fits && !old.is_empty() && text.contains(&old)).then(|| text.replacen(&old, &new, count))
}

/// Codex's hunks, which match whole lines, in order. One with nothing to match goes at the end.
fn patch(text: &str, hunks: &[Replacement]) -> Option<String> {
    let mut lines: Vec<_> = text.lines().collect();
    let mut next = 0;
    for hunk in hunks {
        let old: Vec<_> = hunk.old.lines().collect();
        if old.is_empty() {
            lines.extend(hunk.new.lines());
            continue;
        }
        let found = find_lines(&lines, &old, next)?;
        next = found.start + hunk.new.lines().count();
        lines.splice(found, hunk.new.lines());
    }
    Some(lines.into_iter().flat_map(|line| [line, "\n"]).collect())
}

/// An exact match if there is one, or else one that differs in the space around lines.
fn find_lines(lines: &[&str], wanted: &[&str], from: usize) -> Option<Range<usize>> {
    let windows = || lines[from..].windows(wanted.len());
    let is_close = |window: &[&str]| window.iter().zip(wanted).all(|(a, b)| a.trim() == b.trim());
    let start = from + windows().position(|it| it == wanted).or_else(|| windows().position(is_close))?;
    Some(start..start + wanted.len())
}
